package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"
)

// Checklist is a List whose rows can be ticked. Ticks go by row id, and outlast SetItems.
type Checklist[T any] struct {
	List[T]
	// Changed runs after the person ticks or unticks something.
	Changed func()

	ticked map[string]bool
}

// IsTicked reports whether the row with this id is ticked.
func (c *Checklist[T]) IsTicked(id string) bool { return c.ticked[id] }

// Tick ticks or unticks the row with this id.
func (c *Checklist[T]) Tick(id string, on bool) {
	if c.ticked == nil {
		c.ticked = map[string]bool{}
	}
	c.ticked[id] = on
}

// TickOnly ticks the items that keep accepts, and unticks the rest.
func (c *Checklist[T]) TickOnly(keep func(T) bool) {
	for i, item := range c.items {
		c.Tick(c.id(i), keep(item))
	}
}

// Ticked are the ticked items, in the list's order and whatever the filter.
func (c *Checklist[T]) Ticked() []T {
	var items []T
	for i, item := range c.items {
		if c.ticked[c.id(i)] {
			items = append(items, item)
		}
	}
	return items
}

// toggle ticks the rows at these positions, or unticks them if all are ticked.
func (c *Checklist[T]) toggle(positions ...int) {
	on := slices.ContainsFunc(positions, func(at int) bool { return at >= 0 && !c.ticked[c.id(at)] })
	for _, at := range positions {
		if at >= 0 {
			c.Tick(c.id(at), on)
		}
	}
	if c.Changed != nil {
		c.Changed()
	}
}

// Keys implements Widget.
func (c *Checklist[T]) Keys() []Key {
	return append([]Key{
		c.On("space", "tick", func(T) { c.toggle(c.shown[c.cursor]) }),
		c.On("a", "tick all shown, or none", func(T) { c.toggle(c.shown...) }).Quiet(),
	}, c.List.Keys()...)
}

// Update implements Widget.
func (c *Checklist[T]) Update(msg tea.Msg) {
	if click, ok := msg.(tea.MouseClickMsg); ok {
		if at, ok := c.rowAt(click); ok {
			c.toggle(c.shown[at])
		}
	}
	c.List.Update(msg)
}

// View implements Widget.
func (c *Checklist[T]) View(width, height int) string {
	c.box = func(id string) string { return Checkbox(c.ticked[id]) }
	return c.List.View(width, height)
}
