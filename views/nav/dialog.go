package nav

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/theme"
	"patchbay/ui"
)

const (
	dialogWidth = 66
	// A dialog that came unasked takes keys only after a pause this long, so that typing approves nothing.
	typingPause = 400 * time.Millisecond
)

// Choice is a button of a dialog.
type Choice struct {
	Key    string // presses it at once
	Label  string
	Danger bool   // it destroys something, so enter does not start on it
	Do     func() // runs after the dialog has closed; may be nil
}

// Dialog is a question with buttons. Push one where Choose and Confirm do not give enough.
type Dialog struct {
	Page
	Text    func(width int) string
	Choices []Choice
	Dismiss func() // runs on esc; may be nil
	Unasked bool   // it opens by itself, while the person may be typing

	text      ui.Text
	focus     int
	deafUntil time.Time
	buttons   []area
}

type area struct{ x, y, width int }

func (a area) holds(x, y int) bool { return y == a.y && x >= a.x && x < a.x+a.width }

// Init implements Screen.
func (d *Dialog) Init() {
	d.Float = max(d.Float, dialogWidth)
	d.text.Render, d.Body = d.Text, &d.text
	d.focus = max(slices.IndexFunc(d.Choices, func(c Choice) bool { return !c.Danger }), 0)
	if d.Unasked {
		d.deafUntil = time.Now().Add(typingPause)
	}
}

func (d *Dialog) answer(do func()) func() {
	return func() {
		if time.Now().Before(d.deafUntil) {
			d.deafUntil = time.Now().Add(typingPause)
			return
		}
		d.host.remove(d)
		if do != nil {
			do()
		}
	}
}

// Keys implements Screen.
func (d *Dialog) Keys() []ui.Key {
	var keys []ui.Key
	if n := len(d.Choices); n > 0 {
		keys = []ui.Key{
			ui.Bind("enter", lowerFirst(d.Choices[d.focus].Label), d.answer(d.Choices[d.focus].Do)),
			ui.Bind("right tab l", "next button", func() { d.focus = (d.focus + 1) % n }).Motion(),
			ui.Bind("left shift+tab h", "previous button", func() { d.focus = (d.focus + n - 1) % n }).Motion(),
		}
	}
	var shortcuts []ui.Key
	for _, choice := range d.Choices {
		shortcuts = append(shortcuts, ui.Bind(choice.Key, lowerFirst(choice.Label), d.answer(choice.Do)).Quiet())
	}
	return slices.Concat(shortcuts, keys, []ui.Key{ui.Bind("esc", "close", d.answer(d.Dismiss))})
}

func lowerFirst(label string) string {
	first := min(len(label), 1)
	return strings.ToLower(label[:first]) + label[first:]
}

// Update implements Screen.
func (d *Dialog) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.MouseClickMsg:
		if i := slices.IndexFunc(d.buttons, func(a area) bool { return a.holds(msg.X, msg.Y) }); i >= 0 {
			d.answer(d.Choices[i].Do)()
		}
	case tea.KeyPressMsg:
		if time.Now().Before(d.deafUntil) {
			d.deafUntil = time.Now().Add(typingPause)
		}
	}
	d.text.Update(msg)
}

// View implements Screen.
func (d *Dialog) View(width, height int) string {
	rows := []string{""}
	d.buttons = d.buttons[:0]
	for i, choice := range d.Choices {
		button := choice.button(i == d.focus)
		if last := rows[len(rows)-1]; last != "" && ui.Width(last+button) > width {
			rows = append(rows, "")
		}
		last := &rows[len(rows)-1]
		d.buttons = append(d.buttons, area{ui.Width(*last), len(rows) - 1, ui.Width(button)})
		*last += button + " "
	}
	if len(d.Choices) == 0 {
		return d.text.View(width, height)
	}
	text := d.text.View(width, max(height-len(rows)-1, 1))
	for i := range d.buttons {
		d.buttons[i].y += strings.Count(text, "\n") + 2
	}
	for i := range rows {
		rows[i] = strings.TrimSuffix(rows[i], " ")
	}
	return text + "\n\n" + strings.Join(rows, "\n")
}

func (c Choice) button(focused bool) string {
	key := ""
	if c.Key != "" {
		key = c.Key + " "
	}
	switch {
	case !focused:
		return theme.Selected.Render("  " + theme.Accent.Render(key) + c.Label + "  ")
	case c.Danger:
		return theme.Danger.Render("[ " + key + c.Label + " ]")
	}
	return theme.Button.Render("[ " + key + c.Label + " ]")
}

// Choose asks a question with buttons. The body may be styled, so text from outside must be made plain first.
func (p *Page) Choose(title, body string, choices ...Choice) {
	p.Push(&Dialog{Page: Page{Title: title}, Text: func(width int) string { return ui.Wrap(body, width) }, Choices: choices})
}

// Confirm asks before something that cannot be undone. Y does it; n, esc and a bare enter do not.
func (p *Page) Confirm(title, body, verb string, do func()) {
	p.Choose(title, body, Choice{Key: "y", Label: verb, Danger: true, Do: do}, Choice{Key: "n", Label: "Cancel"})
}

// Fail shows an error until it is dismissed, with any choices that fix it.
func (p *Page) Fail(err error, fixes ...Choice) {
	p.Push(&Dialog{
		Page:    Page{Title: "That did not work"},
		Text:    func(width int) string { return ui.Problem(err, width) },
		Choices: append(slices.Clip(fixes), Choice{Label: "Close"}),
	})
}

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

// Reader is a screen that shows a long text.
func Reader(title string, render func(width int) string) Screen {
	return &Page{Title: title, Body: &ui.Text{Render: render, Static: true}}
}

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
