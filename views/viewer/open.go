package viewer

import (
	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
	"patchbay/views/nav"
)

type opened struct {
	nav.Page
	pager card.Pager
}

// Open is a screen that shows one card whole. It asks for the card with each frame, so the call may still be running.
func Open(current func() *card.Card) nav.Screen {
	s := &opened{pager: card.Pager{Card: current}}
	s.Title, s.Body = plain.Cut(plain.Line(current().Title), 60), &s.pager
	return s
}

func (s *opened) Keys() []ui.Key {
	return []ui.Key{ui.Bind("c", "copy", func() { s.Copy(s.pager.Shown()) })}
}

// openText shows something that is not a call.
func (v *Viewer) openText(title, note string, text *card.Text) {
	sheet := &card.Card{Title: title, Note: note, Result: text}
	v.Push(Open(func() *card.Card { return sheet }))
}

func (v *Viewer) openDefinition(it item) {
	text := new(card.Text)
	if note := v.note(it); note != "" {
		text.Add(theme.Warn, note)
	}
	if it.Description != "" {
		text.Add(theme.Plain, it.Description).Add(theme.Plain, "")
	}
	v.openText(it.Name, plain.Tokens(it.Tokens()), text.AddJSON(string(it.Raw)))
}
