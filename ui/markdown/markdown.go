// Package markdown styles Markdown for the terminal.
//
// It goes line by line and hides no text, not even a comment or a link's target, because people
// read a skill here to decide whether to trust it. The Markdown libraries build their tables
// at start-up, which every command would pay for.
package markdown

import (
	"strings"

	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
)

// Render returns untrusted Markdown as styled lines of at most width cells.
func Render(text string, width int) string { return render(text, width, false) }

// RenderLines is Render for a chat answer, in which every line break is meant.
func RenderLines(text string, width int) string { return render(text, width, true) }

func render(text string, width int, keepsLines bool) string {
	r := renderer{width: max(width, 8), keepsLines: keepsLines}
	for line := range strings.Lines(plain.Reveal(text)) {
		r.line(strings.TrimRight(line, " \n"))
	}
	r.flush()
	return strings.Trim(strings.Join(r.out, "\n"), "\n")
}

type renderer struct {
	width      int
	keepsLines bool
	out        []string

	fence string // the run of ` or ~ that opened a block of code
	// The open paragraph or list item, and what stands before its first line.
	prefix    string
	paragraph []string
	table     [][]string
}

func (r *renderer) line(line string) {
	text := strings.TrimLeft(line, " ")
	if r.fence != "" {
		if strings.HasPrefix(text, r.fence) && strings.Trim(text, r.fence[:1]) == "" {
			r.fence = ""
		} else {
			r.beside(theme.Faint.Render("│ "), theme.Info.Render(line))
		}
		return
	}
	marks := leadingRun(text)
	rest := text[len(marks):]
	bullet, item := listItem(text)
	switch {
	case text == "":
		r.blank()
	case (strings.HasPrefix(marks, "```") || strings.HasPrefix(marks, "~~~")) && !strings.Contains(rest, "`"):
		r.flush()
		if r.fence = marks; rest != "" {
			r.beside(theme.Faint.Render("│ "), theme.Muted.Render(rest))
		}
	case text[0] == '#' && len(marks) <= 6 && strings.HasPrefix(rest, " "):
		r.blank()
		r.heading(len(marks), rest[1:])
	case rest == "" && strings.Contains("=-", text[:1]) && len(r.paragraph) > 0 && r.prefix == "":
		title := strings.Join(r.paragraph, " ")
		r.paragraph = nil
		r.heading(2, title)
	case rest == "" && len(marks) >= 3 && strings.Contains("-*_", text[:1]):
		r.flush()
		r.out = append(r.out, theme.Faint.Render(strings.Repeat("─", r.width)))
	case text[0] == '|':
		if r.table == nil {
			r.flush()
		}
		if strings.Trim(text, "|-: ") != "" {
			r.table = append(r.table, strings.Split(strings.Trim(text, "|"), "|"))
		}
	case text[0] == '>':
		r.flush()
		r.beside(theme.Accent.Render("┃ "), inline(strings.TrimSpace(rest)))
	case bullet != "":
		r.flush()
		r.prefix = strings.Repeat(" ", min(len(line)-len(text), r.width/4)) + theme.Accent.Render(bullet) + " "
		r.paragraph = []string{item}
	default:
		if r.table != nil || r.keepsLines {
			r.flush()
		}
		r.paragraph = append(r.paragraph, text)
	}
}

// leadingRun is the start of text that repeats its first byte.
func leadingRun(text string) string {
	end := 0
	for end < len(text) && text[end] == text[0] {
		end++
	}
	return text[:end]
}

func listItem(text string) (bullet, item string) {
	marker, item, _ := strings.Cut(text, " ")
	switch sign := strings.TrimLeft(marker, "0123456789"); {
	case marker == "-" || marker == "*" || marker == "+":
		return "•", item
	case (sign == "." || sign == ")") && sign != marker && len(marker) <= 4:
		return marker, item
	}
	return "", ""
}

func (r *renderer) heading(level int, title string) {
	style := theme.Heading
	if level > 2 {
		style = theme.Strong
	}
	r.out = append(r.out, ui.Wrap(style.Render(inline(title)), r.width))
}

// beside wraps text with a bar in front of each of its lines.
func (r *renderer) beside(bar, text string) {
	r.out = append(r.out, bar+strings.ReplaceAll(ui.Wrap(text, r.width-2), "\n", "\n"+bar))
}

func (r *renderer) blank() {
	if r.flush(); len(r.out) > 0 && r.out[len(r.out)-1] != "" {
		r.out = append(r.out, "")
	}
}

func (r *renderer) flush() {
	if len(r.paragraph) > 0 {
		r.out = append(r.out, ui.Hang(r.prefix, inline(strings.Join(r.paragraph, " ")), r.width))
	}
	if len(r.table) > 0 {
		r.flushTable()
	}
	r.prefix, r.paragraph, r.table = "", nil, nil
}

// flushTable lines the columns up if they fit, and else wraps each row by itself.
func (r *renderer) flushTable() {
	var columns []int
	total := -2
	for y, row := range r.table {
		for x, cell := range row {
			if row[x] = inline(strings.TrimSpace(cell)); y == 0 {
				row[x] = theme.Strong.Render(row[x])
			}
			if x == len(columns) {
				columns, total = append(columns, 0), total+2
			}
			wider := max(ui.Width(row[x])-columns[x], 0)
			columns[x], total = columns[x]+wider, total+wider
		}
	}
	for _, row := range r.table {
		if total > r.width {
			r.out = append(r.out, ui.Hang(theme.Faint.Render("│ "), strings.Join(row, theme.Faint.Render(" │ ")), r.width))
			continue
		}
		for x := range row {
			row[x] = ui.Pad(row[x], columns[x])
		}
		r.out = append(r.out, strings.Join(row, "  "))
	}
}
