package nav

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/plain"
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
			ui.Bind("enter", plain.LowerFirst(d.Choices[d.focus].Label), d.answer(d.Choices[d.focus].Do)),
			ui.Bind("right tab l", "next button", func() { d.focus = (d.focus + 1) % n }).Motion(),
			ui.Bind("left shift+tab h", "previous button", func() { d.focus = (d.focus + n - 1) % n }).Motion(),
		}
	}
	var shortcuts []ui.Key
	for _, choice := range d.Choices {
		shortcuts = append(shortcuts, ui.Bind(choice.Key, plain.LowerFirst(choice.Label), d.answer(choice.Do)).Quiet())
	}
	return slices.Concat(shortcuts, keys, []ui.Key{ui.Bind("esc", "close", d.answer(d.Dismiss))})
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

// Reader is a screen that shows a long text.
func Reader(title string, render func(width int) string) Screen {
	return &Page{Title: title, Body: &ui.Text{Render: render, Static: true}}
}
