package card

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"patchbay/base/plain"
	"patchbay/theme"
)

const (
	// blockBytes is about how much text is laid out at a time.
	blockBytes = 4 << 10
	// Past countedBlocks, what is not shown is measured in bytes, since counting its lines takes a layout.
	countedBlocks = 16
	cachedBlocks  = 64
)

// Text is a body of any size, cut into blocks so that showing a part of it costs no more than that part.
type Text struct {
	sources []string
	blocks  []block
	size    int

	cache struct {
		width int
		mode  theme.Mode
		rows  map[int][]string
	}
}

type block struct {
	source string
	offset int // bytes before it in the whole text
	style  theme.Style
	json   *jsonState // how the block begins, if it is JSON
}

// Place is a row of a Text. The zero value is the first.
type Place struct{ block, row int }

// Add appends a paragraph. Escape sequences in it are dropped when it is shown.
func (t *Text) Add(style theme.Style, text string) *Text {
	t.sources = append(t.sources, text)
	for text = strings.TrimRight(text, "\r\n"); len(text) > 2*blockBytes; {
		end, skip := strings.LastIndexByte(text[:2*blockBytes], '\n'), 1
		if end < 0 {
			if end = strings.LastIndexByte(text[:2*blockBytes], ' '); end < blockBytes {
				end, skip = runeStart(text, 2*blockBytes), 0
			}
		}
		t.add(block{source: text[:end], style: style})
		text = text[end+skip:]
	}
	t.add(block{source: text, style: style})
	return t
}

// AddJSON appends JSON, which is indented and coloured when it is shown. It may be cut short.
func (t *Text) AddJSON(text string) *Text {
	t.sources = append(t.sources, text)
	for state := (jsonState{}); text != ""; {
		begins := state
		end := state.skipBlock(text)
		t.add(block{source: text[:end], json: &begins})
		text = text[end:]
	}
	return t
}

func (t *Text) add(b block) {
	b.offset = t.size
	t.blocks, t.size = append(t.blocks, b), t.size+len(b.source)
}

func runeStart(text string, at int) int {
	for back := range utf8.UTFMax {
		if utf8.RuneStart(text[at-back]) {
			return at - back
		}
	}
	return at
}

// Empty reports whether there is nothing to show.
func (t *Text) Empty() bool { return t == nil || len(t.blocks) == 0 }

// String is the text as it was given, for the clipboard or a pipe.
func (t *Text) String() string {
	if t == nil {
		return ""
	}
	return strings.Join(t.sources, "\n")
}

// layout gives the rows of one block: at least one.
func (t *Text) layout(index, width int) []string {
	cache := &t.cache
	if cache.rows == nil || cache.width != width || cache.mode != theme.Current() || len(cache.rows) > cachedBlocks {
		cache.width, cache.mode, cache.rows = width, theme.Current(), map[int][]string{}
	}
	rows, ok := cache.rows[index]
	if ok {
		return rows
	}
	if b := t.blocks[index]; b.json != nil {
		rows = layoutJSON(b.source, *b.json, width)
	} else {
		rows = Wrap(b.style, b.source, width)
	}
	if len(rows) == 0 {
		rows = []string{""}
	}
	cache.rows[index] = rows
	return rows
}

// Rows renders up to count rows from a place on, and returns the place after them.
func (t *Text) Rows(from Place, width, count int) (rows []string, next Place) {
	for !t.Empty() && from.block < len(t.blocks) && len(rows) < count {
		all := t.layout(from.block, width)
		from.row = min(from.row, len(all)-1)
		taken := min(count-len(rows), len(all)-from.row)
		rows = append(rows, all[from.row:from.row+taken]...)
		if from.row += taken; from.row == len(all) {
			from = Place{block: from.block + 1}
		}
	}
	return rows, from
}

// End is the place from which the last rows fill a window.
func (t *Text) End(width, height int) Place {
	if t.Empty() {
		return Place{}
	}
	return t.back(Place{block: len(t.blocks)}, max(height, 1), width)
}

func (t *Text) back(at Place, rows, width int) Place {
	for at.row -= rows; at.row < 0 && at.block > 0; {
		at.block--
		at.row += len(t.layout(at.block, width))
	}
	return Place{at.block, max(at.row, 0)}
}

// Scroll moves the top of a window by some rows, up if negative, and keeps the window full.
func (t *Text) Scroll(top Place, by, width, height int) Place {
	if t.Empty() {
		return Place{}
	}
	if by < 0 {
		return t.back(top, -by, width)
	}
	_, top = t.Rows(top, width, by)
	if rows, _ := t.Rows(top, width, height); len(rows) < height {
		return t.End(width, height)
	}
	return top
}

// Fraction is how much of the text lies before a place, from 0 to 1.
func (t *Text) Fraction(at Place, width int) float64 {
	if t.Empty() || at.block >= len(t.blocks) || t.size == 0 {
		return 1
	}
	b := t.blocks[at.block]
	return (float64(b.offset) + float64(len(b.source)*at.row)/float64(len(t.layout(at.block, width)))) / float64(t.size)
}

// Rest says how much follows a place: "14 more lines", "9.8 MiB more", or nothing.
func (t *Text) Rest(at Place, width int) string {
	if t.Empty() || at.block >= len(t.blocks) {
		return ""
	}
	if len(t.blocks)-at.block > countedBlocks {
		return Size(t.size-t.blocks[at.block].offset) + " more"
	}
	rows := -at.row
	for index := at.block; index < len(t.blocks); index++ {
		rows += len(t.layout(index, width))
	}
	return plain.Count(rows, "more line")
}

// Wrap makes text safe, breaks it into rows of at most width cells, and styles each.
func Wrap(style theme.Style, text string, width int) []string {
	var rows []string
	for line := range strings.SplitSeq(text, "\n") {
		// Line by line, so that an unfinished escape sequence cannot swallow the lines after it.
		for line, first := plain.Text(line), true; first || line != ""; first = false {
			var head string
			head, line = breakLine(line, width)
			rows, line = append(rows, style.Render(head)), strings.TrimLeft(line, " ")
		}
	}
	return rows
}

// breakLine splits safe text after at most width cells: at a space if one is near, never inside
// a character cluster, and never before the first cluster.
func breakLine(text string, width int) (head, rest string) {
	end, cells := 0, 0
	for end < len(text) {
		size, wide := 1, 1
		if text[end] >= utf8.RuneSelf || end+1 < len(text) && text[end+1] >= utf8.RuneSelf {
			cluster, w := ansi.FirstGraphemeCluster(text[end:], ansi.GraphemeWidth)
			size, wide = len(cluster), w
		}
		if cells += wide; cells > width && end > 0 {
			if space := strings.LastIndexByte(text[:end+1], ' '); space > end/2 {
				end = min(space+1, end)
			}
			break
		}
		end += size
	}
	return text[:end], text[end:]
}
