package ui

import (
	"strings"

	"patchbay/base/plain"
	"patchbay/theme"
)

// Frame draws a rounded border, with text set into its rules.
type Frame struct {
	Width int
	Style theme.Style
}

// Inner is the width left for rows.
func (f Frame) Inner() int { return max(f.Width-4, 1) }

// Top is the first rule.
func (f Frame) Top(left, right string) string { return f.Rule("╭", left, right, "╮") }

// Bottom is the last rule.
func (f Frame) Bottom(left, right string) string { return f.Rule("╰", left, right, "╯") }

// Divider parts two groups of rows.
func (f Frame) Divider() string {
	side := f.Style.Render("│")
	return Pad(side+" "+theme.Faint.Render(strings.Repeat("┄", f.Inner()))+" "+side, f.Width)
}

// Holds reports whether a rule has room for both texts, whole.
func (f Frame) Holds(left, right string) bool {
	const cornersAndGaps = 9
	return Width(left)+Width(right)+cornersAndGaps <= f.Width
}

// Rule is a line between two corners. When both texts do not fit, the left one is cut first.
func (f Frame) Rule(start, left, right, end string) string {
	room := f.Width - 4
	if right != "" && room >= 8 {
		right = " " + plain.Cut(right, max(room-14, room/2-2)) + " "
	} else {
		right = ""
	}
	if room -= Width(right); left != "" && room > 3 {
		left = " " + plain.Cut(left, room-3) + " "
	} else {
		left = ""
	}
	dashes := strings.Repeat("─", max(room-Width(left), 0))
	return Pad(f.Style.Render(start+"─")+left+f.Style.Render(dashes)+right+f.Style.Render("─"+end), f.Width)
}

// Rows puts the sides around rendered rows.
func (f Frame) Rows(rows []string) []string {
	side := f.Style.Render("│")
	framed := make([]string, len(rows))
	for i, row := range rows {
		framed[i] = side + " " + Pad(row, f.Inner()) + " " + side
		if f.Width <= 4 {
			framed[i] = Pad(row, f.Width)
		}
	}
	return framed
}

// Box is a Frame around a block. It takes 4 cells of the width and 2 of the height.
type Box struct {
	Title   string // in the top edge
	Corner  string // in the bottom edge, at the right
	Focused bool
}

// Render frames body at exactly this size.
func (b Box) Render(body string, width, height int) string {
	if width < 8 || height < 3 {
		return Fit(body, width, height)
	}
	f := Frame{Width: width, Style: theme.Faint}
	if b.Focused {
		f.Style = theme.Accent
	}
	rows := f.Rows(firstLines(body, height-2))
	return f.Top(b.Title, "") + "\n" + strings.Join(rows, "\n") + "\n" + f.Bottom("", b.Corner)
}
