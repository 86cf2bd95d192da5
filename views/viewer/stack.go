package viewer

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
)

// Past either limit the oldest finished cards go.
const (
	maxCards     = 100
	maxCardBytes = 128 << 20
)

// call is a card with what it takes to cancel or repeat it.
type call struct {
	*card.Card
	item   item
	cancel context.CancelFunc
	folded bool
	err    error
}

// stack is the cards, newest first. It implements ui.Widget.
type stack struct {
	all     []*call
	cursor  int
	top     int
	focused bool
	lines   []int // the card on each line, as last drawn
}

func (s *stack) add(c *call) {
	s.all, s.cursor = slices.Insert(s.all, 0, c), 0
}

func (s *stack) remove(c *call) {
	s.all = slices.DeleteFunc(s.all, func(other *call) bool { return other == c })
	s.move(0)
}

func (s *stack) trim() {
	size := 0
	for at, c := range slices.Clone(s.all) {
		if size += len(c.Raw); at > 0 && !c.Running() && (at >= maxCards || size > maxCardBytes) {
			s.remove(c)
		}
	}
}

func (s *stack) current() *call {
	if len(s.all) == 0 {
		return nil
	}
	return s.all[s.cursor]
}

// running is the call that cancelling means: the current one, and from the list the newest that still runs.
func (s *stack) running() *call {
	if c := s.current(); c.Running() {
		return c
	}
	if at := slices.IndexFunc(s.all, (*call).Running); at >= 0 && !s.focused {
		return s.all[at]
	}
	return nil
}

func (s *stack) move(by int) { s.cursor = max(min(s.cursor+by, len(s.all)-1), 0) }

// render draws a card in at most height rows, folded if its frame would not fit.
func (s *stack) render(at, width, height int) []string {
	c := s.all[at]
	view := card.View{Width: width, Rows: card.Preview, Folded: c.folded, Focused: s.focused && at == s.cursor}
	if at == 0 {
		view.Rows = height
	}
	rows := c.Render(view)
	if extra := len(rows) - height; extra > 0 {
		frame := len(c.InputRows(width-4)) + 2
		if frame > 2 {
			frame++
		}
		view.Rows = height - frame
		view.Folded = view.Rows < 1
		rows = c.Render(view)
	}
	return rows
}

// View implements ui.Widget. The first card drawn leaves a row for each of the next few,
// so that calls which run side by side are all in sight.
func (s *stack) View(width, height int) string {
	var rows []string
	s.top = min(s.top, s.cursor)
	for {
		rows, s.lines = rows[:0], s.lines[:0]
		cursorOpen := false
		for at := s.top; at < len(s.all) && len(rows) < height; at++ {
			room, later := height-len(rows), len(s.all)-at-1
			if room == 1 && later > 0 && at > s.top {
				rows = append(rows, theme.Muted.Render("  ↓ "+plain.Count(later+1, "more card")))
				break
			}
			drawn := s.render(at, width, max(room-min(later, height/4), 1))
			if at == s.cursor {
				cursorOpen = len(drawn) >= min(len(s.render(at, width, height)), card.Preview)
			}
			rows, s.lines = append(rows, drawn...), append(s.lines, slices.Repeat([]int{at}, len(drawn))...)
		}
		if cursorOpen || s.top >= s.cursor {
			return strings.Join(rows, "\n")
		}
		s.top = max(s.top+1, s.cursor-height)
	}
}

// Keys implements ui.Widget.
func (s *stack) Keys() []ui.Key { return ui.Motions("move", 3, s.move) }

// Update implements ui.Widget. A click on the current card folds it.
func (s *stack) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.MouseWheelMsg:
		s.move(ui.Wheel(msg))
	case tea.MouseClickMsg:
		if msg.Y >= 0 && msg.Y < len(s.lines) && s.lines[msg.Y] < len(s.all) {
			at := s.lines[msg.Y]
			if at == s.cursor && s.focused {
				s.all[at].folded = !s.all[at].folded
			}
			s.cursor = at
		}
	}
}

// Typing implements ui.Widget.
func (s *stack) Typing() bool { return false }
