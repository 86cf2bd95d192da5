package ui

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/plain"
	"patchbay/base/search"
)

// Row is how an item shows in a list. Title, Note and Group are plain text, which the list
// makes safe. Mark and Badge are drawn as they are, so they can be styled.
type Row struct {
	ID       string // keeps the cursor on the item when the items change; Title when empty
	Mark     string // a glyph before the title
	Title    string // matched fuzzily
	Note     string // after the title, as far as there is room; matched word by word
	Badge    string // at the right
	Group    string // a heading over each run of rows that share it
	Keywords string // matched like Note, and not shown
}

func (r Row) id() string { return cmp.Or(r.ID, r.Title) }

func (r Row) width() int {
	const pointerAndGaps = 6
	return Width(r.Mark) + Width(r.Title[:min(len(r.Title), longestCell)]) + Width(r.Badge) + pointerAndGaps
}

// List is a filterable list, with a detail pane that follows the cursor if Detail is set.
// It shows a spinner until SetItems is called or Err is set.
type List[T any] struct {
	// Row runs for the visible items of each frame, so a row can show live state.
	Row func(item T) Row
	// Detail runs for each frame. It must wrap its text to width.
	Detail func(item T, width int) string
	// Find, if set, replaces the list's own filter, for items that have an index already.
	// It returns positions in the items, for the empty query too. Rows then have no groups.
	Find  func(query string) []int
	Noun  string // what an item is, in the singular, for the heading's count
	Count string // replaces the heading's count
	Width int    // the most that the list takes beside its detail, for short rows
	Note  string // at the right of the heading
	Empty string // what to do when there are no items
	Err   error  // shown instead of the items
	// FilterStays is for a list that is always being filtered, where esc does something else.
	FilterStays bool

	items  []T
	rows   []Row
	loaded bool
	widest int // the most cells that one of the first rows has needed, without its note
	index  *search.Index
	shown  []int // positions in items; a group's heading is -1
	count  int   // how many of shown are items
	cursor int   // a position in shown
	top    int
	wanted string // the id of a row to select when it comes

	filter    Input
	typing    bool
	detail    Text
	inDetail  bool
	listWidth int // as last drawn; 0 when only the detail was
	page      int
	// box draws a checklist's tick.
	box func(id string) string
}

// SetItems replaces the items. The filter stays, and so does the cursor's item if it is still there.
func (l *List[T]) SetItems(items []T) {
	id, cursor, top := l.selectedID(), l.cursor, l.top
	l.items, l.loaded, l.index, l.Err = items, true, nil, nil
	if l.rows = nil; l.Find == nil {
		l.rows = make([]Row, len(items))
		for i, item := range items {
			l.rows[i] = l.Row(item)
		}
	}
	const measured = 200
	for _, item := range items[:min(len(items), measured)] {
		l.widest = max(l.widest, l.Row(item).width())
	}
	l.match()
	l.top = top
	if id == "" || !l.moveTo(id) {
		l.cursor = cursor
		l.Move(0)
	}
	if l.wanted != "" {
		l.Select(l.wanted)
	}
}

// Ready reports that the items have come, without an error.
func (l *List[T]) Ready() bool { return l.loaded && l.Err == nil }

// Widest is the width at which no title is cut.
func (l *List[T]) Widest() int {
	if l.box != nil {
		return l.widest + Width(Checkbox(false))
	}
	return l.widest
}

// Filtering reports that a filter is being typed or is in force.
func (l *List[T]) Filtering() bool { return l.typing || l.Query() != "" }

// Items are all the items, whatever the filter.
func (l *List[T]) Items() []T { return l.items }

// Shown are the items that pass the filter.
func (l *List[T]) Shown() []T {
	items := make([]T, 0, l.count)
	for _, at := range l.shown {
		if at >= 0 {
			items = append(items, l.items[at])
		}
	}
	return items
}

// Selected is the item under the cursor, if there is one.
func (l *List[T]) Selected() (item T, ok bool) {
	if l.count == 0 {
		return item, false
	}
	return l.items[l.shown[l.cursor]], true
}

func (l *List[T]) id(at int) string {
	if l.rows == nil {
		return l.Row(l.items[at]).id()
	}
	return l.rows[at].id()
}

func (l *List[T]) selectedID() string {
	if l.count == 0 {
		return ""
	}
	return l.id(l.shown[l.cursor])
}

// Select moves the cursor to the row with this id, and clears a filter that hides it.
// A row that is not there yet is selected when SetItems brings it, unless the cursor has moved since.
func (l *List[T]) Select(id string) {
	l.wanted = ""
	if !slices.ContainsFunc(l.items, func(item T) bool { return l.Row(item).id() == id }) {
		l.wanted = id
	} else if !l.moveTo(id) {
		l.SetQuery("")
		l.moveTo(id)
	}
}

func (l *List[T]) moveTo(id string) bool {
	i := slices.IndexFunc(l.shown, func(at int) bool { return at >= 0 && l.id(at) == id })
	if i >= 0 {
		l.cursor = i
	}
	return i >= 0
}

// On binds a key to an action on the selected item. It is off while there is none.
func (l *List[T]) On(names, help string, do func(item T)) Key {
	item, ok := l.Selected()
	return Bind(names, help, func() { do(item) }).Unless(!ok, "nothing is selected")
}

// Query is the filter's text.
func (l *List[T]) Query() string { return l.filter.Value() }

// SetQuery replaces the filter's text.
func (l *List[T]) SetQuery(query string) {
	l.filter.SetValue(query)
	l.match()
}

// StartFilter sends what is typed next to the filter.
func (l *List[T]) StartFilter() { l.typing, l.inDetail = true, false }

// match works out what to show, and puts the cursor on the best match.
func (l *List[T]) match() {
	l.shown, l.cursor, l.top = nil, 0, 0
	if l.Find != nil && len(l.items) > 0 {
		l.shown = l.Find(l.Query())
		l.count = len(l.shown)
		return
	}
	if query := l.Query(); query != "" {
		if l.index == nil {
			l.index = search.New(len(l.rows), func(i int) (string, string) {
				return l.rows[i].Title, l.rows[i].Note + "\n" + l.rows[i].Keywords
			})
		}
		l.shown = l.index.Find(query)
		l.count = len(l.shown)
		return
	}
	group := ""
	for i, row := range l.rows {
		if row.Group != group {
			l.shown, group = append(l.shown, -1), row.Group
		}
		l.shown = append(l.shown, i)
	}
	l.count = len(l.rows)
	l.Move(0)
}

// Move moves the cursor by rows.
func (l *List[T]) Move(by int) {
	if l.count == 0 {
		l.cursor = 0
		return
	}
	l.cursor = min(max(l.cursor+by, 0), len(l.shown)-1)
	if l.shown[l.cursor] < 0 {
		if by < 0 && l.cursor > 0 {
			l.cursor--
		} else {
			l.cursor++
		}
	}
	if by != 0 {
		l.wanted = ""
		l.detail.Reset()
	}
}

// Typing implements Widget.
func (l *List[T]) Typing() bool { return l.typing }

// Keys implements Widget.
func (l *List[T]) Keys() []Key {
	if l.inDetail && l.count > 0 {
		return append(l.detail.Keys(), Bind("esc left", "back to the list", func() { l.inDetail = false }))
	}
	keys := Motions("move", l.page-1, l.Move)
	clearFilter := Bind("esc", "clear filter", func() {
		id := l.selectedID()
		l.typing = false
		l.SetQuery("")
		l.moveTo(id)
	})
	if l.typing {
		return append(keys, Bind("enter", "keep filter", func() { l.typing = false }), clearFilter)
	}
	// A filter can begin before the items come. Otherwise its letters would be taken for shortcuts.
	keys = append(keys, Bind("/", "filter", l.StartFilter).Unless(l.Err != nil || l.loaded && len(l.items) == 0, "there is nothing to filter"))
	if l.Query() != "" {
		keys = append(keys, clearFilter)
	}
	if l.Detail != nil {
		details := Bind("right", "details", func() { l.inDetail = true }).Unless(l.count == 0, "nothing is selected")
		details.IsQuiet = l.detail.height > 0 && l.detail.More() == ""
		keys = append(keys, details)
	}
	return keys
}

// Update implements Widget.
func (l *List[T]) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		if before := l.Query(); l.typing {
			if paste, ok := msg.(tea.PasteMsg); ok {
				msg = tea.PasteMsg{Content: plain.Line(paste.Content)}
			}
			if l.filter.Update(msg); l.Query() != before {
				l.match()
				l.detail.Reset()
			}
		}
	case tea.MouseWheelMsg:
		if msg.X >= l.listWidth {
			l.detail.Update(msg)
		} else {
			l.Move(Wheel(msg))
		}
	case tea.MouseClickMsg:
		if at, ok := l.rowAt(msg); ok {
			l.Move(at - l.cursor)
			l.typing, l.inDetail = false, false
		} else if msg.Y == 0 && msg.X < l.listWidth && len(l.items) > 0 {
			l.StartFilter()
		}
	}
}

func (l *List[T]) rowAt(click tea.MouseClickMsg) (int, bool) {
	at := l.top + click.Y - 1
	return at, click.X < l.listWidth && click.Y >= 1 && click.Y <= l.page && at < len(l.shown) && l.shown[at] >= 0
}

// Opens reports whether a click is on the row that is already selected, and so stands for enter.
func (l *List[T]) Opens(click tea.MouseClickMsg) bool {
	at, ok := l.rowAt(click)
	return ok && at == l.cursor && !l.typing && l.box == nil
}
