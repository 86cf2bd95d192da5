package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/theme"
)

// Facts lays out labels and their values, given in turn, in two columns. A label with no value is left out.
func Facts(width int, pairs ...string) string {
	column := 0
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			column = max(column, Width(pair[0]))
		}
	}
	column = min(column, width/2)
	var lines []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			lines = append(lines, Hang(theme.Muted.Render(Pad(pair[0], column))+"  ", pair[1], width))
		}
	}
	return Lines(lines...)
}

// Section is a heading over a body, or nothing when the body is empty.
func Section(title, body string) string {
	if body == "" {
		return ""
	}
	return theme.Heading.Render(title) + "\n" + body
}

// Problem shows an error: its cause, the end of the program's stderr, and its fix.
func Problem(err error, width int) string {
	if err == nil {
		return ""
	}
	e := model.AsError(err)
	lines := []string{Hang(theme.Failed("")+" ", plain.Text(e.Message), width)}
	for line := range strings.Lines(Wrap(strings.TrimSpace(plain.Text(e.Stderr)), width-4)) {
		lines = append(lines, theme.Faint.Render("  │ ")+theme.Muted.Render(strings.TrimSuffix(line, "\n")))
	}
	if e.Fix != "" {
		lines = append(lines, Hang(theme.Info.Render("→ "), plain.Text(e.Fix), width))
	}
	return Lines(lines...)
}

// Diff colours the lines of a unified diff and wraps them, so that no part of a change is hidden.
// A line that goes on keeps its sign, so that it cannot pass for another line.
func Diff(diff string, width int) string {
	lines := strings.Split(strings.TrimRight(plain.Text(diff), "\n"), "\n")
	for i, line := range lines {
		style, sign := theme.Plain, " "
		switch {
		case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			lines[i] = theme.Muted.Render(wrap(line, width, false))
			continue
		case strings.HasPrefix(line, "+"):
			style, sign = theme.Good, "+"
		case strings.HasPrefix(line, "-"):
			style, sign = theme.Bad, "-"
		}
		text := wrap(strings.TrimPrefix(line, sign), width-2, false)
		lines[i] = style.Render(sign + " " + strings.ReplaceAll(text, "\n", "\n"+sign+"…"))
	}
	return strings.Join(lines, "\n")
}

// Radio shows options side by side, with one chosen.
func Radio(options []string, chosen int) string {
	shown := make([]string, len(options))
	for i, option := range options {
		shown[i] = theme.Muted.Render("( ) " + option)
		if i == chosen {
			shown[i] = theme.Accent.Render("(•) ") + option
		}
	}
	return strings.Join(shown, "   ")
}

// Checkbox shows a tick or an empty box.
func Checkbox(ticked bool) string {
	if ticked {
		return theme.Accent.Render("[x]")
	}
	return theme.Muted.Render("[ ]")
}

// Steps shows where a wizard stands. Too long for width, it names the current step only.
func Steps(names []string, current, width int) string {
	long, short := make([]string, len(names)), make([]string, len(names))
	for i, name := range names {
		switch {
		case i < current:
			short[i] = theme.Done("")
			long[i] = short[i] + " " + theme.Muted.Render(name)
		case i == current:
			short[i] = theme.Heading.Render(theme.Dot + " " + name)
			long[i] = short[i]
		default:
			short[i] = theme.Muted.Render(theme.Ring)
			long[i] = theme.Muted.Render(theme.Ring + " " + name)
		}
	}
	wire := theme.Faint.Render(" ── ")
	if line := strings.Join(long, wire); Width(line) <= width {
		return line
	}
	return strings.Join(short, theme.Faint.Render(" ─ "))
}

// Lit renders text in a style, with the characters at these byte offsets standing out.
func Lit(text string, offsets []int, style theme.Style) string {
	var out strings.Builder
	start, lit := 0, false
	flush := func(end int) {
		if lit {
			out.WriteString(theme.Match.Render(text[start:end]))
		} else {
			out.WriteString(style.Render(text[start:end]))
		}
		start = end
	}
	for at := 0; at < len(text) && len(offsets) > 0; {
		cluster, _ := ansi.FirstGraphemeCluster(text[at:], ansi.GraphemeWidth)
		if _, found := slices.BinarySearch(offsets, at); found != lit {
			flush(at)
			lit = found
		}
		at += max(len(cluster), 1)
	}
	flush(len(text))
	return out.String()
}

// ReadsAndWrites counts tools by kind.
func ReadsAndWrites(reads, writes int) string {
	count := func(n int, noun string, style theme.Style) string {
		if n == 0 {
			style = theme.Muted
		}
		return style.Render(plain.Count(n, noun))
	}
	return Dotted(count(reads, "read", theme.Good), count(writes, "write", theme.Warn))
}
