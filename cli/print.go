package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/pretty"

	"patchbay/base/model"
	"patchbay/base/plain"
)

const (
	columnGap     = 2
	narrowestCell = 8
	// widestPadding keeps one long cell from pushing every other row apart.
	widestPadding = 60
)

// print writes a line of data to stdout, as nothing but text.
func (e *env) print(format string, args ...any) {
	fmt.Fprintln(e.stdout, plain.Text(fmt.Sprintf(format, args...)))
}

// note writes a line of progress, a warning or a hint to stderr, as nothing but text.
func (e *env) note(format string, args ...any) {
	fmt.Fprintln(e.stderr, plain.Text(fmt.Sprintf(format, args...)))
}

// printJSON writes value to stdout, indented on a terminal.
func (e *env) printJSON(value any) error {
	data := append(model.AnswerJSON(value), '\n')
	if isTerminal(e.stdout) {
		data = []byte(plain.Text(string(pretty.Pretty(data))))
	}
	_, err := e.stdout.Write(data)
	return err
}

// printResult writes value under --json, and else the line of text.
func (e *env) printResult(value any, format string, args ...any) error {
	if e.json {
		return e.printJSON(value)
	}
	e.print(format, args...)
	return nil
}

// printList writes items as one array under --json, and else as a row each.
// For an empty list, a terminal is told what to do next.
func printList[T any](e *env, items []T, whenEmpty string, row func(T) []string) error {
	if e.json {
		return e.printJSON(items)
	}
	if len(items) == 0 && isTerminal(e.stdout) {
		e.note("%s", whenEmpty)
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	e.printColumns(rows)
	return nil
}

// printColumns writes aligned rows. On a terminal the widest cells are cut to fit; a pipe gets them whole.
func (e *env) printColumns(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			row[i] = plain.Line(row[i])
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cellWidth(row[i]))
		}
	}
	room := e.width()
	if room > 0 {
		shrink(widths, room)
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			width := min(widths[i], widestPadding)
			if room > 0 {
				width, cell = widths[i], plain.Cut(cell, widths[i])
			}
			if width > 0 {
				line.WriteString(cell + strings.Repeat(" ", max(width-cellWidth(cell), 0)+columnGap))
			}
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	_, _ = io.WriteString(e.stdout, out.String())
}

// cellWidth spares ASCII the slow measure.
func cellWidth(cell string) int {
	if utf8.RuneCountInString(cell) == len(cell) {
		return len(cell)
	}
	return ansi.StringWidth(cell)
}

// shrink narrows the widest columns until all fit. The first, which names the row, gives way last.
func shrink(widths []int, room int) {
	for i := range widths {
		widths[i] = min(widths[i], room)
	}
	for len(widths) > 1 && lineWidth(widths) > room {
		among := widths[1:]
		if slices.Max(among) <= narrowestCell {
			among = widths
		}
		widest := slices.Index(among, slices.Max(among))
		if among[widest] <= 1 {
			return
		}
		among[widest]--
	}
}

func lineWidth(widths []int) int {
	total := -columnGap
	for _, width := range widths {
		if width > 0 {
			total += width + columnGap
		}
	}
	return total
}

// printError writes an error, the end of a program's stderr and the fix.
func (e *env) printError(err error) {
	fmt.Fprintln(e.stderr, bold(e.stderr, "error:"), plain.Text(model.Explain(err)))
}

// bold makes text stand out if it is going to a terminal.
func bold(stream io.Writer, text string) string {
	if !isTerminal(stream) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return text
	}
	return ansi.Style{}.Bold().Styled(text)
}

// listOrDash joins names for a cell, which is "-" when there are none.
func listOrDash(names []string) string { return cmp.Or(strings.Join(names, ", "), "-") }
