package nav

import (
	tea "charm.land/bubbletea/v2"

	"patchbay/ui"
)

// Pick opens a dialog to choose one of many items by typing part of its name.
func Pick[T any](on Screen, title string, items []T, row func(T) ui.Row, done func(T)) {
	on.page().Push(newPicker(title, items, row, done))
}

type picker[T any] struct {
	Page
	list ui.List[T]
	done func(T)
}

func newPicker[T any](title string, items []T, row func(T) ui.Row, done func(T)) *picker[T] {
	s := &picker[T]{Page: Page{Title: title, Float: dialogWidth + 6}, list: ui.List[T]{Row: row, FilterStays: true}, done: done}
	s.list.SetItems(items)
	s.list.StartFilter()
	return s
}

func (s *picker[T]) Typing() bool { return true }

func (s *picker[T]) View(width, height int) string {
	const tallest = 14
	return s.list.View(width, min(height, max(len(s.list.Items())+1, 4), tallest))
}

func (s *picker[T]) choose(item T) {
	s.host.remove(s)
	s.done(item)
}

func (s *picker[T]) Keys() []ui.Key {
	return append(ui.Motions("move", 10, s.list.Move), s.list.On("enter", "choose", s.choose))
}

func (s *picker[T]) Update(msg tea.Msg) {
	s.list.Update(msg)
	// Only a click on a row ends the typing.
	if item, ok := s.list.Selected(); ok && !s.list.Typing() {
		s.choose(item)
	}
}
