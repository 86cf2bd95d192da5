//go:build unix && interop

package picture_test

import (
	"fmt"
	"html"
	"image/color"
	"io"
	"strings"

	"github.com/charmbracelet/x/vt"
)

const (
	cellWidth, cellHeight = 9, 20
	margin, titleBar      = 14, 36
	ink, paper            = "#dfe2ea", "#14161c"
	boldAttribute         = 1
)

// strokes draws the frame characters as paths from a cell's corner, since fonts leave gaps between them.
var strokes = map[string]string{
	"─": "m0 10h9", "━": "m0 9h9m0 1h-9m0 1h9", "┄": "m0 10h2m2.5 0h2", "│": "m4.5 0v20", "┃": "m4 0v20m1 0v-20",
	"╭": "m9 10q-4.5 0-4.5 4.5v5.5", "╮": "m0 10q4.5 0 4.5 4.5v5.5", "╰": "m9 10q-4.5 0-4.5-4.5v-5.5", "╯": "m0 10q4.5 0 4.5-4.5v-5.5",
}

func hex(c color.Color, unset string) string {
	if c == nil {
		return unset
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

// svg plays what a program wrote, and draws the screen in a window. Each word is pinned to its cells, so any font lines up.
func svg(written string) string {
	screen := vt.NewEmulator(columns, rows)
	go func() { _, _ = io.Copy(io.Discard, screen) }()
	defer screen.InputPipe().(io.Closer).Close()
	_, _ = screen.WriteString(written)

	var shapes, words strings.Builder
	for row := range rows {
		y := row * cellHeight
		for column := 0; column < columns; {
			cell, x := screen.CellAt(column, row), column*cellWidth
			text, cells := cell.Content, 1
			joins := func() bool {
				next := screen.CellAt(column+cells, row)
				return next != nil && next.Style.Equal(&cell.Style) && (next.Content == cell.Content || isWord(cell.Content) && isWord(next.Content))
			}
			for ; joins(); cells++ {
				text += screen.CellAt(column+cells, row).Content
			}
			column += cells
			width, fill := cells*cellWidth, hex(cell.Style.Fg, ink)
			if cell.Style.Bg != nil {
				fmt.Fprintf(&shapes, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`, x, y, width, cellHeight, hex(cell.Style.Bg, paper))
			}
			switch path := strokes[cell.Content]; {
			case path != "":
				fmt.Fprintf(&shapes, `<path fill="none" stroke="%s" d="`, fill)
				for i := range cells {
					fmt.Fprintf(&shapes, "M%d %d%s", x+i*cellWidth, y, path)
				}
				shapes.WriteString(`"/>`)
			case cell.Content == "■":
				for i := range cells {
					fmt.Fprintf(&shapes, `<rect x="%d" y="%d" width="7" height="8" rx="1" fill="%s"/>`, x+i*cellWidth+1, y+6, fill)
				}
			case strings.TrimSpace(text) != "":
				weight := ""
				if cell.Style.Attrs&boldAttribute != 0 {
					weight = ` font-weight="bold"`
				}
				fmt.Fprintf(&words, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`, x, y+15, width, fill, weight, html.EscapeString(text))
			}
		}
		shapes.WriteString("\n")
		words.WriteString("\n")
	}
	width, height := columns*cellWidth+2*margin, rows*cellHeight+titleBar+margin
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" font-size="15" `+
		`font-family="JetBrains Mono,SFMono-Regular,Menlo,Consolas,DejaVu Sans Mono,monospace">
<rect width="%[1]d" height="%[2]d" rx="10" fill="%[3]s"/>
<g fill="#3a3d48"><circle cx="28" cy="18" r="6"/><circle cx="48" cy="18" r="6"/><circle cx="68" cy="18" r="6"/></g>
<g transform="translate(%[4]d %[5]d)">
%[6]s%[7]s</g>
</svg>
`, width, height, paper, margin, titleBar, shapes.String(), words.String())
}

func isWord(content string) bool { return len(content) == 1 && content != " " }
