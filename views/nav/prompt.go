package nav

import (
	"context"

	"patchbay/ui"
)

// Prompt is a form in a dialog.
type Prompt struct {
	Title  string
	Intro  string
	Action string // what enter is called; "save" when empty
	Fields []ui.Field
	Keys   []ui.Key // more keys, which cannot be letters
	// Work, if set, runs in the background on submit. Its error shows in the form, which stays open.
	Work func(ctx context.Context, values []string) error
	// Done, if set, runs after the dialog has closed with success.
	Done func(values []string)
	// Forget empties the fields when Work fails, and Firm keeps esc from cancelling Work.
	Forget, Firm bool
}

type promptScreen struct {
	Page
	keys []ui.Key
}

func (s *promptScreen) Keys() []ui.Key { return s.keys }

// Ask opens a form in a dialog.
func (p *Page) Ask(prompt Prompt) { p.Push(newPrompt(prompt)) }

func newPrompt(prompt Prompt) *promptScreen {
	s := &promptScreen{Page: Page{Title: prompt.Title, Float: dialogWidth + 6}, keys: prompt.Keys}
	var form *ui.Form
	form = ui.NewForm(func(values []string) {
		finish := func(_ struct{}, err error) {
			if form.Err = err; err != nil {
				if prompt.Forget {
					form.Clear()
				}
				return
			}
			s.host.remove(s)
			if prompt.Done != nil {
				prompt.Done(values)
			}
		}
		if prompt.Work == nil {
			finish(struct{}{}, nil)
			return
		}
		Wait(s, "Working", func(ctx context.Context) (struct{}, error) { return struct{}{}, prompt.Work(ctx, values) }, finish)
		s.busy.firm = prompt.Firm
	}, prompt.Fields...)
	form.Intro, form.Action, s.Body = prompt.Intro, prompt.Action, form
	return s
}

// Ask opens a form over whatever is in front and waits for its values. It is for work in the
// background that needs an answer. Closing the form gives context.Canceled.
func (h *Host) Ask(ctx context.Context, prompt Prompt) ([]string, error) {
	answer := make(chan []string, 1)
	gone := make(chan struct{})
	prompt.Done = func(values []string) { answer <- values }
	screen := newPrompt(prompt)
	h.Post(func() {
		h.push(h.tabs[h.active], screen)
		// Posted, so that it comes after Done.
		context.AfterFunc(screen.ctx, func() { h.Post(func() { close(gone) }) })
	})
	select {
	case <-gone:
	case <-h.ctx.Done():
	case <-ctx.Done():
		h.Post(func() { h.remove(screen) })
	}
	select {
	case values := <-answer:
		return values, nil
	default:
		return nil, context.Canceled
	}
}
