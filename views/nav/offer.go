package nav

import (
	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
)

// Offer is a line at the foot of every tab, which stays until it is taken or dismissed.
// Unlike a dialog, it swallows no key.
type Offer struct {
	Text    string
	Help    string         // what taking it does
	Take    func(on *Page) // on is the screen in front
	Dismiss func(on *Page) // may be nil
}

// Offer shows an offer. Any goroutine may call it.
func (h *Host) Offer(offer Offer) { h.Post(func() { h.offer = &offer }) }

// AddAction puts an action that belongs to no tab in the palette. Any goroutine may call it.
func (h *Host) AddAction(help string, do func(on *Page)) {
	h.Post(func() { h.actions = append(h.actions, ui.Bind("", help, func() { do(h.top().page()) })) })
}

func (h *Host) offerKeys() []ui.Key {
	offer := h.offer
	if offer == nil || len(h.tabs[h.active].stack) > 1 {
		return nil
	}
	end := func(do func(*Page)) func() {
		return func() {
			if h.offer = nil; do != nil {
				do(h.top().page())
			}
		}
	}
	return []ui.Key{ui.Bind("ctrl+o", offer.Help, end(offer.Take)).Quiet(), ui.Bind("ctrl+x", "dismiss", end(offer.Dismiss)).Quiet()}
}

func (h *Host) offerLine(width int) string {
	keys := h.offerKeys()
	if keys == nil {
		return ""
	}
	text := theme.Info.Render(theme.Dot) + " " + plain.Line(h.offer.Text)
	hints := ui.Hint(keys[0].Label(), keys[0].Help) + "   " + ui.Hint(keys[1].Label(), keys[1].Help)
	if ui.Width(text+hints)+3 <= width {
		return theme.Selected.Render(ui.Spread(text, hints, width))
	}
	return theme.Selected.Render(ui.Fit(text+"\n  "+hints, width, 2))
}
