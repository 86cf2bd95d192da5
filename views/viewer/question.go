package viewer

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
	"patchbay/ui/schemaform"
	"patchbay/views/nav"
)

// A question opens by itself, so an enter that was already on its way must not answer it.
const deafFor = 400 * time.Millisecond

// ask puts a server's question to the person, one at a time, and waits. It runs off the app's goroutine.
func (v *Viewer) ask(ctx context.Context, c *call, question model.Elicitation) (model.Elicited, error) {
	v.Post(func() { c.Waiting = "The server waits for your answer." })
	defer v.Post(func() { c.Waiting = "" })
	v.asking.Lock()
	defer v.asking.Unlock()

	answered := make(chan model.Elicited, 1)
	answer := func(reply model.Reply, content json.RawMessage) {
		select {
		case answered <- model.Elicited{Reply: reply, Content: content}:
		default:
		}
	}
	var screen interface {
		nav.Screen
		Pop()
	} = newQuestionForm(c.Title, question, answer)
	if question.WantsVisit() {
		screen = v.visitDialog(c.Title, question, answer)
	}
	v.Post(func() { v.Push(screen) })
	defer v.Post(screen.Pop)
	select {
	case reply := <-answered:
		return reply, nil
	case <-ctx.Done():
		return model.Elicited{}, ctx.Err()
	}
}

func message(question model.Elicitation, width, most int) string {
	text := new(card.Text).Add(theme.Plain, question.Message)
	rows, next := text.Rows(card.Place{}, width, most)
	return ui.Lines(strings.Join(rows, "\n"), theme.Muted.Render(text.Rest(next, width)))
}

// visitDialog shows the whole address and its host, and opens nothing until the person says so.
func (v *Viewer) visitDialog(asker string, question model.Elicitation, answer func(model.Reply, json.RawMessage)) *nav.Dialog {
	page, err := web.Parse(question.URL)
	accept := func(do func()) func() {
		return func() {
			do()
			answer(model.Accept, nil)
		}
	}
	choices := []nav.Choice{{Key: "n", Label: "Decline", Do: func() { answer(model.Decline, nil) }}}
	where := theme.Failed("It is not a web page, so patchbay will not open it.")
	if err == nil {
		where = "The page is on " + theme.Strong.Render(plain.Line(page.Host)) + "."
		choices = append(choices,
			nav.Choice{Key: "o", Label: "Open it", Do: accept(func() { v.Browse(page.String()) })},
			nav.Choice{Key: "c", Label: "Copy the address", Do: accept(func() { v.Copy("the address", page.String()) })})
	}
	return &nav.Dialog{
		Page: nav.Page{Title: asker + " asks you to visit a page"}, Unasked: true, Choices: choices,
		Dismiss: func() { answer(model.Dismiss, nil) },
		Text: func(width int) string {
			address := strings.Join(card.Wrap(theme.Link, plain.Line(question.URL), width), "\n")
			return ui.Sections(message(question, width, 6), ui.Wrap(where, width), address)
		},
	}
}

type questionForm struct {
	nav.Page
	question model.Elicitation
	answer   func(model.Reply, json.RawMessage)
	shown    time.Time
}

func newQuestionForm(asker string, question model.Elicitation, answer func(model.Reply, json.RawMessage)) *questionForm {
	s := &questionForm{Page: nav.Page{Title: asker + " asks", Float: 84}, question: question, answer: answer}
	form := schemaform.New(question.Schema, "send", s.accept)
	if form.UseDefaults(); form.HasFields() {
		s.Body = form
	}
	return s
}

func (s *questionForm) Init() { s.shown = time.Now() }

func (s *questionForm) accept(content json.RawMessage) {
	if time.Since(s.shown) >= deafFor {
		s.answer(model.Accept, content)
	}
}

func (s *questionForm) Header(width int) string { return message(s.question, width, 4) + "\n" }

func (s *questionForm) Keys() []ui.Key {
	return []ui.Key{
		ui.Bind("enter ctrl+s", "accept", func() { s.accept(json.RawMessage("{}")) }),
		ui.Bind("ctrl+n", "decline", func() { s.answer(model.Decline, nil) }),
		ui.Bind("esc", "dismiss", func() { s.answer(model.Dismiss, nil) }),
	}
}

// Status keeps the ways out in sight, since the form's keys can fill the footer.
func (s *questionForm) Status(int) string {
	return "\n" + ui.Hint("ctrl+s", "send") + "   " + ui.Hint("ctrl+n", "decline") + "   " + ui.Hint("esc", "dismiss")
}
