package ui

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"patchbay/base/plain"
	"patchbay/theme"
)

// Width measures one line in terminal cells.
func Width(line string) int { return ansi.StringWidth(line) }

// Height counts lines. Empty text has none.
func Height(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(text, "\n") + 1
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Pad cuts or fills one line to exactly width cells.
func Pad(line string, width int) string {
	if width <= 0 {
		return ""
	}
	used := Width(line)
	if used > width {
		line = plain.Cut(line, width)
		used = Width(line)
	}
	return line + spaces(width-used)
}

// Fit cuts or fills text to exactly this size.
func Fit(text string, width, height int) string {
	lines := firstLines(text, height)
	for i, line := range lines {
		lines[i] = Pad(line, width)
	}
	return strings.Join(lines, "\n")
}

// firstLines gives exactly count lines, blank ones where text has too few.
func firstLines(text string, count int) []string {
	lines := make([]string, max(count, 0))
	for i := range lines {
		lines[i], text, _ = strings.Cut(text, "\n")
	}
	return lines
}

// Hang wraps text after a prefix, with its later lines under its first.
func Hang(prefix, text string, width int) string {
	indent := Width(prefix)
	return prefix + strings.ReplaceAll(Wrap(text, width-indent), "\n", "\n"+spaces(indent))
}

// Spread puts left and right at the two ends of a line. Left gives way first.
func Spread(left, right string, width int) string {
	room := width - Width(right) - 1
	if right == "" || room < min(Width(left), width/3) {
		return Pad(left, width)
	}
	return Pad(left, room) + " " + right
}

// Beside joins two blocks side by side, with gap cells between them. Left must be of even width, as Fit makes it.
func Beside(left string, gap int, right string) string {
	return lipgloss.JoinHorizontal(lipgloss.Top, left, spaces(gap), right)
}

// Sections joins the blocks that are not empty, with a blank line between them.
func Sections(blocks ...string) string { return join(blocks, "\n\n") }

// Lines joins the blocks that are not empty, one under the other.
func Lines(blocks ...string) string { return join(blocks, "\n") }

// Dotted joins the facts that are not empty on one line.
func Dotted(facts ...string) string { return join(facts, theme.Muted.Render(theme.Separator)) }

func join(parts []string, separator string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// Center puts a block in the middle of an area, a little above it, where the eye looks.
// Lines that begin with a Hint share one left edge, so that their keys line up.
func Center(text string, width, height int) string {
	hintStart, _, _ := strings.Cut(Hint("\x00", ""), "\x00")
	lines, hints := strings.Split(text, "\n"), 0
	for _, line := range lines {
		if strings.HasPrefix(line, hintStart) {
			hints = max(hints, Width(line))
		}
	}
	for i, line := range lines {
		size := Width(line)
		if strings.HasPrefix(line, hintStart) {
			size = hints
		}
		lines[i] = spaces((width-size)/2) + line
	}
	return Fit(strings.Repeat("\n", max(height-len(lines), 0)*2/5)+strings.Join(lines, "\n"), width, height)
}

// Overlay draws front over back with its corner at x, y, and fades what stays of back.
func Overlay(back, front string, x, y int) string {
	lines := strings.Split(ansi.Strip(back), "\n")
	over := strings.Split(front, "\n")
	for i, line := range lines {
		if i < y || i >= y+len(over) {
			lines[i] = theme.Faint.Render(line)
			continue
		}
		left := Pad(ansi.Truncate(line, x, ""), x)
		room := Width(line) - x - Width(over[i-y])
		right := tail(line, room)
		right = spaces(room-Width(right)) + right // a wide character may have lain across the edge
		lines[i] = theme.Faint.Render(left) + over[i-y] + theme.Faint.Render(right)
	}
	return strings.Join(lines, "\n")
}
