package run

import (
	"strings"

	"patchbay/theme"
	"patchbay/ui/card"
	"patchbay/ui/markdown"
)

// fullRows keeps a huge result from making every frame slow.
const fullRows = 500

// entry is one block of a task: a tool's card, or else text.
type entry struct {
	card     *card.Card
	text     strings.Builder
	style    theme.Style
	markdown bool // the text is the model's

	drawn    string
	drawnFor drawing
}

type drawing struct {
	width, length  int
	whole, running bool
	theme          theme.Mode
}

// render draws an entry again only if it has changed.
func (e *entry) render(width int, whole bool) string {
	now := drawing{width, e.text.Len(), whole, e.card != nil && e.card.Running(), theme.Current()}
	if now == e.drawnFor && !now.running {
		return e.drawn
	}
	var rows []string
	switch {
	case e.markdown:
		rows = []string{markdown.RenderLines(e.text.String(), width)}
	case e.card == nil:
		rows = card.Wrap(e.style, strings.TrimSpace(e.text.String()), width)
	case whole:
		rows = e.card.Render(card.View{Width: width, Rows: fullRows})
	default:
		rows = e.card.Render(card.View{Width: width, Rows: card.Preview})
	}
	e.drawn, e.drawnFor = strings.Join(rows, "\n"), now
	return e.drawn
}
