package ui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/plain"
	"patchbay/theme"
)

const wheelLines = 3

// Text is a pane that scrolls.
type Text struct {
	// Render gives the text for a width. It runs for each frame, unless Static is set.
	Render func(width int) string
	// Static keeps what Render gave until the width or the theme changes, or Reset is called.
	Static bool
	// Follow stays at the end as the text grows, unless the person has scrolled up.
	Follow bool

	lines       []string
	width       int
	mode        theme.Mode
	top, height int
	left        bool // the end, by scrolling up
}

// Reset forgets the text and goes back to where it starts.
func (t *Text) Reset() { t.lines, t.top, t.left = nil, 0, false }

// View implements Widget. It takes no more lines than it needs.
func (t *Text) View(width, height int) string {
	if !t.Static || t.lines == nil || t.width != width || t.mode != theme.Current() {
		t.lines, t.width, t.mode = strings.Split(t.Render(width), "\n"), width, theme.Current()
	}
	t.height = max(height, 0)
	if t.top = min(t.top, t.last()); t.Follow && !t.left {
		t.top = t.last()
	}
	return strings.Join(t.lines[t.top:min(t.top+t.height, len(t.lines))], "\n")
}

func (t *Text) last() int { return max(len(t.lines)-t.height, 0) }

// Scroll moves by lines.
func (t *Text) Scroll(by int) {
	t.top = min(max(t.top+by, 0), t.last())
	t.left = t.top < t.last()
}

// Page moves on by what is on screen.
func (t *Text) Page() { t.Scroll(max(t.height-1, 1)) }

// More says how much lies below what was last drawn, if anything does.
func (t *Text) More() string {
	if below := t.last() - t.top; below > 0 {
		return theme.Muted.Render("↓ " + plain.Count(below, "more line"))
	}
	return ""
}

// Keys implements Widget.
func (t *Text) Keys() []Key { return Motions("scroll", t.height-1, t.Scroll) }

// Update implements Widget.
func (t *Text) Update(msg tea.Msg) {
	if wheel, ok := msg.(tea.MouseWheelMsg); ok {
		t.Scroll(wheelLines * Wheel(wheel))
	}
}

// Typing implements Widget.
func (t *Text) Typing() bool { return false }
