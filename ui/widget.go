// Package ui holds the widgets that screens are made of. None of them does I/O.
package ui

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"patchbay/theme"
)

// Widget is a part of a screen that takes input.
type Widget interface {
	// View draws the widget within a size, which may be tiny.
	View(width, height int) string
	// Keys lists what can be pressed now.
	Keys() []Key
	// Update gets pastes, the mouse in the widget's own coordinates, and presses that no Key took.
	Update(msg tea.Msg)
	// Typing reports that letters are text now, not shortcuts.
	Typing() bool
}

// Key is an action and its keys. The footer, the help, the palette and the manual are all made from it.
type Key struct {
	Names []string // as Bubble Tea spells them; the first is the one shown
	Help  string
	Long  string // for the help and the palette, where Help is too short to stand alone
	Do    func()
	Off   string // why it does not work now
	// IsQuiet keeps it out of the footer, IsMotion out of the palette too.
	IsQuiet, IsMotion bool
	// IsGlobal offers it in the palette of every tab.
	IsGlobal bool
}

// Bind makes a Key from names with spaces between them. With no names it is found in the palette only.
func Bind(names, help string, do func()) Key {
	return Key{Names: strings.Fields(names), Help: help, Do: do}
}

// Unless turns the key off while off is true. Pressing it then says why.
func (k Key) Unless(off bool, why string) Key {
	if off && k.Off == "" {
		k.Off = why
	}
	return k
}

// As gives the action a longer name, for the help and the palette.
func (k Key) As(long string) Key {
	k.Long = long
	return k
}

// Name is the action's longest name.
func (k Key) Name() string { return cmp.Or(k.Long, k.Help) }

// Quiet leaves the key to the help and the palette.
func (k Key) Quiet() Key {
	k.IsQuiet = true
	return k
}

// Motion leaves the key to the help.
func (k Key) Motion() Key {
	k.IsQuiet, k.IsMotion = true, true
	return k
}

// Global marks an action that needs no selected row, so that any tab's palette can offer it.
func (k Key) Global() Key {
	k.IsGlobal = true
	return k
}

// Label is how the first of the key's names is shown.
func (k Key) Label() string {
	if len(k.Names) == 0 {
		return ""
	}
	return KeyLabel(k.Names[0])
}

// KeyLabel is how a key's name is shown.
func KeyLabel(name string) string {
	if i := slices.Index([]string{"up", "down", "left", "right"}, name); i >= 0 {
		return []string{"↑", "↓", "←", "→"}[i]
	}
	return name
}

// IsText reports whether a key's name stands for something that can be typed into a field.
func IsText(name string) bool { return name == "space" || utf8.RuneCountInString(name) == 1 }

// Hint shows a key and what it does.
func Hint(key, help string) string {
	return theme.Accent.Render(key) + " " + theme.Muted.Render(help)
}

// Shift moves a mouse message into the coordinates of a widget whose corner is at x, y.
func Shift(msg tea.Msg, x, y int) tea.Msg {
	switch m := msg.(type) {
	case tea.MouseClickMsg:
		m.X, m.Y = m.X-x, m.Y-y
		return m
	case tea.MouseWheelMsg:
		m.X, m.Y = m.X-x, m.Y-y
		return m
	}
	return msg
}

// Wheel is how far a turn of the wheel moves: -1 up, 1 down, 0 sideways.
func Wheel(msg tea.MouseWheelMsg) int {
	switch msg.Button {
	case tea.MouseWheelUp:
		return -1
	case tea.MouseWheelDown:
		return 1
	}
	return 0
}

// Motions are the keys that move a cursor or scroll, by lines. A page is that many lines.
func Motions(verb string, page int, move func(by int)) []Key {
	const all = 1 << 30
	by := func(lines int) func() { return func() { move(lines) } }
	return []Key{
		Bind("up k", verb+" up", by(-1)).Motion(),
		Bind("down j", verb+" down", by(1)).Motion(),
		Bind("pgup", "page up", by(-max(page, 1))).Motion(),
		Bind("pgdown", "page down", by(max(page, 1))).Motion(),
		Bind("home", "to the top", by(-all)).Motion(),
		Bind("end", "to the end", by(all)).Motion(),
	}
}
