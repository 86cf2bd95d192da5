package card

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/theme"
	"patchbay/ui"
)

// Pager shows one card whole, and scrolls it. It implements ui.Widget.
type Pager struct {
	// Card is asked for each frame, so that a call can end while it is open.
	Card func() *Card

	part          part
	text          *Text // of the input or the raw result
	top           Place
	width, height int
}

// part is what of a call the pager shows.
type part int

const (
	resultPart part = iota
	inputPart
	rawPart
	parts
)

func (p part) String() string { return [...]string{"result", "input", "raw result"}[p] }

func (p *Pager) shown() *Text {
	if p.part == resultPart {
		return p.Card().Result
	}
	return p.text
}

func (c *Card) source(of part) []byte {
	if of == inputPart {
		return c.Input
	}
	return c.Raw
}

func (p *Pager) nextPart() part {
	next := (p.part + 1) % parts
	for next != resultPart && len(p.Card().source(next)) == 0 {
		next = (next + 1) % parts
	}
	return next
}

// Shown names what is on show and gives its whole text, for the clipboard.
func (p *Pager) Shown() (name, text string) {
	if name = "the " + p.part.String(); p.Card().Outcome == "" {
		name = "the text"
	}
	return name, p.shown().String()
}

// View implements ui.Widget.
func (p *Pager) View(width, height int) string {
	c := p.Card()
	f := ui.Frame{Width: width, Style: theme.Accent}
	var rows []string
	if p.part == resultPart && height > 12 {
		if rows = f.Rows(c.InputRows(f.Inner())); len(rows) > 0 {
			rows = append(rows, f.Divider())
		}
	}
	p.width, p.height = f.Inner(), max(height-2-len(rows), 1)
	text := p.shown()
	p.top = text.Scroll(p.top, 0, p.width, p.height)
	body, next := text.Rows(p.top, p.width, p.height)
	if len(body) == 0 {
		body = c.pending(p.width, false)
	}
	where := text.Rest(next, p.width)
	if p.top != (Place{}) {
		where = ui.Dotted(fmt.Sprintf("%.0f%%", 100*text.Fraction(next, p.width)), where)
	}
	which := ""
	if p.part != resultPart {
		which = theme.Heading.Render(p.part.String())
	}
	rows = append([]string{f.Top(c.Heading(), c.Status(width))}, append(rows, f.Rows(body)...)...)
	return strings.Join(append(rows, f.Bottom(which, theme.Muted.Render(where))), "\n")
}

func (p *Pager) scroll(by int) {
	switch text := p.shown(); {
	case by > mostScrolled:
		p.top = text.End(p.width, p.height)
	case by < -mostScrolled:
		p.top = Place{}
	default:
		p.top = text.Scroll(p.top, by, p.width, p.height)
	}
}

// A longer move is to the top or the end, which need not lay out what lies between.
const mostScrolled = 1 << 16

// Keys implements ui.Widget.
func (p *Pager) Keys() []ui.Key {
	next := p.nextPart()
	return append(ui.Motions("scroll", p.height-1, p.scroll),
		ui.Bind("space", "page down", func() { p.scroll(p.height - 1) }).Motion(),
		ui.Bind("v", next.String(), func() {
			if p.part, p.top = next, (Place{}); next != resultPart {
				p.text = new(Text).AddJSON(string(p.Card().source(next)))
			}
		}).Unless(next == p.part, "there is nothing else to show"))
}

// Update implements ui.Widget.
func (p *Pager) Update(msg tea.Msg) {
	if wheel, ok := msg.(tea.MouseWheelMsg); ok {
		p.scroll(3 * ui.Wheel(wheel))
	}
}

// Typing implements ui.Widget.
func (p *Pager) Typing() bool { return false }
