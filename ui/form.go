package ui

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/theme"
)

// Field is one question of a form.
type Field struct {
	Label       string
	Help        string // under the field
	Value       string // what it starts with
	Placeholder string
	Secret      bool
	Required    bool
	Lines       int      // how many lines long text may take; 1 when 0
	Options     []string // makes it a choice among these
	Check       func(value string) error
}

// Form asks for a few values. Enter goes to the next field, and on the last one submits.
type Form struct {
	Intro  string // above the fields
	Action string // what enter on the last field is called; "save" when empty
	Err    error  // under the fields, until something is typed

	submit func(values []string)
	fields []formField
	focus  int
	top    int
}

type formField struct {
	Field
	input  Input
	chosen int
	err    error
	end    int // the line after its last, as drawn
}

// NewForm makes a form. Submit gets the values in the fields' order once every check has passed.
func NewForm(submit func(values []string), fields ...Field) *Form {
	form := &Form{submit: submit, fields: make([]formField, len(fields))}
	for i, field := range fields {
		form.fields[i] = formField{Field: field, input: Input{Placeholder: field.Placeholder, Secret: field.Secret}}
		form.SetValue(i, field.Value)
	}
	return form
}

// Value is what a field holds, without space around it unless it is secret.
func (f *Form) Value(i int) string {
	switch field := &f.fields[i]; {
	case len(field.Options) > 0:
		return field.Options[field.chosen]
	case field.Secret:
		return field.input.Value()
	default:
		return strings.TrimSpace(field.input.Value())
	}
}

// SetValue replaces what a field holds.
func (f *Form) SetValue(i int, value string) {
	f.fields[i].input.SetValue(value)
	f.fields[i].chosen = max(slices.Index(f.fields[i].Options, value), 0)
}

// Clear empties every field and goes back to the first.
func (f *Form) Clear() {
	for i := range f.fields {
		f.SetValue(i, "")
	}
	f.focus = 0
}

// Focus puts the cursor in a field, going round at the ends.
func (f *Form) Focus(i int) { f.focus = (i + len(f.fields)) % len(f.fields) }

// Typing implements Widget.
func (f *Form) Typing() bool { return true }

// Keys implements Widget.
func (f *Form) Keys() []Key {
	action := "next"
	if f.focus == len(f.fields)-1 {
		if action = f.Action; action == "" {
			action = "save"
		}
	}
	keys := []Key{Bind("enter", action, f.enter)}
	if len(f.fields[f.focus].Options) > 0 {
		keys = append(keys,
			Bind("right", "choose", func() { f.choose(1) }),
			Bind("left", "choose the one before", func() { f.choose(-1) }).Motion())
	}
	if field := &f.fields[f.focus]; field.Lines > 1 {
		keys = append(keys, Bind("ctrl+j alt+enter", "new line", func() { field.input.Update(tea.PasteMsg{Content: lineBreak}) }).Quiet())
	}
	next := Bind("tab down", "next field", func() { f.Focus(f.focus + 1) })
	next.IsQuiet = len(f.fields) == 1
	return append(keys, next,
		Bind("shift+tab up", "previous field", func() { f.Focus(f.focus - 1) }).Motion(),
		Bind("ctrl+s", "submit from any field", f.Submit).Quiet())
}

func (f *Form) choose(by int) {
	field := &f.fields[f.focus]
	field.chosen = (field.chosen + by + len(field.Options)) % len(field.Options)
}

func (f *Form) enter() {
	if f.focus == len(f.fields)-1 {
		f.Submit()
	} else if f.check(f.focus) {
		f.focus++
	}
}

func (f *Form) check(i int) bool {
	field := &f.fields[i]
	field.err = nil
	if field.Required && strings.TrimSpace(f.Value(i)) == "" {
		field.err = errors.New("this is required")
	} else if field.Check != nil {
		field.err = field.Check(f.Value(i))
	}
	return field.err == nil
}

// Submit checks every field, and hands the values on or moves to the first that fails.
func (f *Form) Submit() {
	values := make([]string, len(f.fields))
	for i := range f.fields {
		if !f.check(i) {
			f.focus = i
			return
		}
		values[i] = f.Value(i)
	}
	f.Err = nil
	f.submit(values)
}

// Update implements Widget.
func (f *Form) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.MouseClickMsg:
		if i := slices.IndexFunc(f.fields, func(field formField) bool { return msg.Y+f.top < field.end }); i >= 0 {
			if i == f.focus && len(f.fields[i].Options) > 0 {
				f.choose(1)
			}
			f.focus = i
		}
	case tea.MouseWheelMsg:
		f.focus = min(max(f.focus+Wheel(msg), 0), len(f.fields)-1)
	case tea.KeyPressMsg, tea.PasteMsg:
		field := &f.fields[f.focus]
		field.err, f.Err = nil, nil
		if press, ok := msg.(tea.KeyPressMsg); ok && press.Code == tea.KeySpace && len(field.Options) > 0 {
			f.choose(1)
		}
		field.input.Update(msg)
	}
}

// View implements Widget. It takes no more lines than it needs.
func (f *Form) View(width, height int) string {
	const widest = 88
	width = min(width, widest)
	text, start := Wrap(f.Intro, width), 0
	for i := range f.fields {
		if i == f.focus && i > 0 {
			start = Height(text) + 1
		}
		text = Sections(text, f.fields[i].view(width, i == f.focus))
		f.fields[i].end = Height(text)
	}
	problem := ""
	if f.Err != nil {
		problem = "\n\n" + Problem(f.Err, width)
	}
	lines := strings.Split(text, "\n")
	room := max(height-strings.Count(problem, "\n"), min(height, 3), 1)
	f.top = max(min(f.top, start, len(lines)-room), f.fields[f.focus].end-room, 0)
	return strings.Join(lines[f.top:min(f.top+room, len(lines))], "\n") + problem
}

func (field *formField) view(width int, focused bool) string {
	label, bar := theme.Strong.Render(field.Label), theme.Faint.Render("│ ")
	if focused {
		label, bar = theme.Heading.Render(field.Label), theme.Accent.Render("┃ ")
	}
	value := field.input.View(width-2, field.Lines, focused)
	if len(field.Options) > 0 {
		if value = Radio(field.Options, field.chosen); Width(value) > width-2 {
			value = theme.Accent.Render("‹ ") + field.Options[field.chosen] + theme.Accent.Render(" ›")
		}
	}
	note := Problem(field.err, width)
	if note == "" {
		note = Wrap(theme.Muted.Render(field.Help), width)
	}
	return Lines(label, bar+strings.ReplaceAll(value, "\n", "\n"+bar), note)
}
