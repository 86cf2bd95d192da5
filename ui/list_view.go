package ui

import (
	"cmp"
	"fmt"
	"strings"

	"patchbay/base/plain"
	"patchbay/base/search"
	"patchbay/theme"
)

const (
	// TwoPanes is the least width at which two panes stand side by side.
	TwoPanes   = 72
	widestList = 72
	// No row shows more bytes than this, however long a server made a description.
	longestCell = 600
)

// View implements Widget.
func (l *List[T]) View(width, height int) string {
	l.listWidth, l.detail.height = width, 0
	switch {
	case l.Err != nil:
		return Fit(Problem(l.Err, width), width, height)
	case !l.loaded:
		return l.Notice(theme.Spinner()+theme.Muted.Render(" Loading"), width, height)
	case len(l.items) == 0:
		return l.Notice(Wrap(cmp.Or(l.Empty, theme.Muted.Render("Nothing here yet.")), min(width, 64)), width, height)
	case l.Detail == nil, width < TwoPanes && (!l.inDetail || l.count == 0):
		return l.listView(width, height)
	case width < TwoPanes:
		l.listWidth = 0
		return l.detailView(width, height)
	}
	l.listWidth = min(max(width*48/100, min(l.Widest(), width*56/100)), cmp.Or(l.Width, widestList))
	return Beside(l.listView(l.listWidth, height), 1, l.detailView(width-l.listWidth-1, height))
}

// Notice draws a text in the place of the rows, under the filter if there is one.
func (l *List[T]) Notice(text string, width, height int) string {
	if !l.Filtering() {
		return Center(text, width, height)
	}
	return Fit(l.heading(width)+"\n"+Center(text, width, height-1), width, height)
}

func (l *List[T]) detailView(width, height int) string {
	item, ok := l.Selected()
	if !ok {
		return Box{}.Render("", width, height)
	}
	l.detail.Render = func(width int) string { return l.Detail(item, width) }
	body := l.detail.View(max(width-4, 2), height-2)
	box := Box{Title: theme.Strong.Render(cell(l.Row(item).Title)), Corner: l.detail.More(), Focused: l.inDetail}
	return box.Render(body, width, height)
}

func (l *List[T]) listView(width, height int) string {
	l.page = max(height-1, 1)
	if l.count == 0 {
		hint := theme.Muted.Render(fmt.Sprintf("Nothing matches %q.", plain.Cut(l.Query(), 24)))
		if !l.FilterStays {
			hint = Lines(hint, Hint("esc", "clears the filter"))
		}
		return l.Notice(hint, width, height)
	}
	first := l.cursor
	if first > 0 && l.shown[first-1] < 0 {
		first-- // a group's heading comes into view with its first row
	}
	l.top = max(min(l.top, first, len(l.shown)-l.page), l.cursor-l.page+1, 0)
	visible := l.shown[l.top:min(l.top+l.page, len(l.shown))]

	rows := make([]Row, len(visible))
	var columns rowColumns
	for i, at := range visible {
		if at >= 0 {
			rows[i] = l.Row(l.items[at])
			if l.box != nil {
				rows[i].Mark = strings.TrimSpace(l.box(rows[i].id()) + " " + rows[i].Mark)
			}
			rows[i].Title, rows[i].Note = cell(rows[i].Title), cell(rows[i].Note)
			columns.widen(rows[i])
		}
	}
	lines := []string{l.heading(width)}
	for i, at := range visible {
		var line string
		if at < 0 {
			group := "  " + theme.Accent.Render(cell(l.rows[l.shown[l.top+i+1]].Group))
			line = Pad(group+" "+theme.Faint.Render(strings.Repeat("─", max(width-3-Width(group), 0))), width-1)
		} else {
			line = columns.render(rows[i], l.Query(), l.top+i == l.cursor, width-1)
		}
		lines = append(lines, line+l.scrollbar(i))
	}
	return Fit(strings.Join(lines, "\n"), width, height)
}

func cell(text string) string { return plain.Line(text[:min(len(text), longestCell)]) }

func (l *List[T]) heading(width int) string {
	width -= 2
	if !l.Filtering() {
		count := l.Count
		if count == "" && l.Noun != "" {
			count = plain.Count(len(l.items), l.Noun)
		}
		return Spread("  "+theme.Muted.Render(count), cmp.Or(l.Note, Hint("/", "filter")), width)
	}
	count := theme.Muted.Render(plain.Number(l.count) + " of " + plain.Number(len(l.items)))
	l.filter.Placeholder = "type to filter"
	return theme.Heading.Render("/ ") + l.filter.View(width-3-Width(count), 1, l.typing) + " " + count
}

func (l *List[T]) scrollbar(line int) string {
	total := len(l.shown)
	if total <= l.page {
		return " "
	}
	size := max(l.page*l.page/total, 1)
	if start := l.top * (l.page - size) / (total - l.page); line >= start && line < start+size {
		return theme.Faint.Render("┃")
	}
	return " "
}

// rowColumns holds the widest of each part on screen, which line the rows up.
type rowColumns struct{ mark, title, note, badge int }

func (c *rowColumns) widen(row Row) {
	c.mark, c.badge = max(c.mark, Width(row.Mark)), max(c.badge, Width(row.Badge))
	if row.Note != "" { // a title that stands alone takes no room from the notes
		c.title, c.note = max(c.title, Width(row.Title)), max(c.note, Width(row.Note))
	}
}

func (c *rowColumns) render(row Row, query string, selected bool, width int) string {
	const shortestNote = 16 // less of a sentence says nothing
	pointer, title, background := "  ", theme.Plain, theme.Plain
	if selected {
		pointer, title, background = theme.Accent.Render(theme.Pointer)+" ", theme.Strong, theme.Selected
	}
	left := pointer
	if c.mark > 0 {
		left += Pad(row.Mark, c.mark) + " "
	}
	room := width - 1 - Width(left)
	text := Lit(row.Title, search.InName(query, row.Title), title)
	shared, least := room-4-c.badge, min(shortestNote, c.note)
	// A few long titles give up their own notes, and not everyone's.
	column := min(c.title, max(shared-least, room/2))
	if rest := shared - column; row.Note != "" && rest >= least && Width(row.Title) <= column {
		note := plain.Cut(row.Note, rest)
		text = Pad(text, column+2) + Lit(note, search.InText(query, note), theme.Muted)
	}
	return background.Render(Pad(left+Spread(text, row.Badge, room), width))
}
