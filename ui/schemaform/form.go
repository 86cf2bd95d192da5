// Package schemaform is a form made from a JSON Schema. It gives back only what was filled in,
// in the schema's types, and takes raw JSON for whatever its fields cannot say.
package schemaform

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/schema"
	"patchbay/ui"
)

// lineBreak is what a text field takes for a line feed.
const lineBreak = "⏎"

// Form implements ui.Widget.
type Form struct {
	action string
	submit func(json.RawMessage)
	schema *schema.Field

	root    *node
	focus   *node
	problem *problem

	isRaw bool
	raw   ui.Input

	top   int
	lines []*node // as last drawn
}

// New makes a form for an object's schema. Action is what submitting it is called.
func New(source json.RawMessage, action string, submit func(json.RawMessage)) *Form {
	f := &Form{action: action, submit: submit, schema: schema.Parse(source)}
	f.raw.Placeholder = "{}"
	f.reset()
	return f
}

func (f *Form) reset() {
	budget := maxNodes
	above := &node{shape: group, depth: -1, budget: &budget}
	f.root, f.problem, f.focus = above.child(f.schema), nil, nil
	f.root.parent = nil
	if f.isRaw = !f.HasFields(); !f.isRaw {
		rows := f.rows()
		f.focus = rows[max(slices.IndexFunc(rows, func(n *node) bool { return n.shape != group && n.shape != list && n.shape != ticks }), 0)]
	}
}

// HasFields reports whether the schema names anything to fill in.
func (f *Form) HasFields() bool { return f.root.shape == group || f.root.shape == variants }

// rows lists what the cursor goes through.
func (f *Form) rows() []*node {
	if f.root.shape == variants {
		return f.root.rows([]*node{f.root})
	}
	return f.root.rows(nil)
}

// Set replaces what is entered. A value that the fields cannot hold exactly is kept as raw JSON.
func (f *Form) Set(value json.RawMessage) {
	if f.reset(); f.HasFields() {
		f.root.set(value)
		if again, _ := f.root.value(true, false); holds(again, value) {
			f.move(0)
			return
		}
	}
	f.setRaw(string(value))
}

// setRaw escapes the characters that JSON may hold as they are, and a text field may not.
func (f *Form) setRaw(text string) {
	var escaped strings.Builder
	for _, r := range text {
		if r > '~' && unicode.IsControl(r) || r == unicode.ReplacementChar || string(r) == lineBreak {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	f.isRaw = true
	f.raw.SetValue(escaped.String())
}

// UseDefaults enters the default of each field, so that they are sent unless changed.
func (f *Form) UseDefaults() {
	for _, n := range f.root.children {
		if n.field.Default != nil {
			n.set(n.field.Default)
		}
	}
	f.move(0)
}

func decode(value json.RawMessage) (decoded any) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded) // what is not JSON equals nothing that is
	return decoded
}

func sameJSON(a, b json.RawMessage) bool {
	return a != nil && reflect.DeepEqual(decode(a), decode(b))
}

// holds reports whether an object has every member of another. It may also have the required ones that the other lacks.
func holds(object, other json.RawMessage) bool {
	all, _ := decode(object).(map[string]any)
	wanted, _ := decode(other).(map[string]any)
	for name, value := range wanted {
		if held, ok := all[name]; !ok || !reflect.DeepEqual(held, value) {
			return false
		}
	}
	return true
}

// JSON is what has been entered so far, however incomplete.
func (f *Form) JSON() string {
	if f.isRaw {
		return cmp.Or(f.raw.Value(), "{}")
	}
	value, _ := f.root.value(true, false)
	return cmp.Or(string(value), "{}")
}

// SetJSON takes text from an editor. If it is not an object, the form shows it raw, with the reason.
func (f *Form) SetJSON(text string) {
	f.setRaw(strings.TrimSpace(text))
	if value, ok := f.value(true); ok {
		f.Set(value)
	}
}

// value returns the arguments, or shows what is wrong with them.
func (f *Form) value(strict bool) (value json.RawMessage, ok bool) {
	f.problem = nil
	if f.isRaw {
		value, err := schema.Container(f.JSON(), schema.Object)
		if err != nil {
			f.problem = &problem{err: err}
		}
		return value, err == nil
	}
	if value, f.problem = f.root.value(true, strict); f.problem != nil {
		f.focus = f.problem.at
		for n := f.focus.parent; n != nil; n = n.parent {
			n.open = true
		}
	}
	return value, f.problem == nil
}

func (f *Form) send() {
	if value, ok := f.value(true); ok {
		f.submit(value)
	}
}

func (f *Form) toggleRaw() {
	value, ok := f.value(false)
	switch {
	case !ok:
	case !f.isRaw:
		f.setRaw(string(value))
	default:
		if f.Set(value); f.isRaw {
			f.problem = &problem{err: errors.New("has something that the fields cannot hold, so it stays raw")}
		}
	}
}

// move takes the cursor by rows, and back to the top if its row is gone.
func (f *Form) move(by int) {
	if rows := f.rows(); len(rows) > 0 && !f.isRaw {
		f.focus = rows[min(max(slices.Index(rows, f.focus)+by, 0), len(rows)-1)]
	}
}

// nextAwaited is the first required row below the cursor that is still blank.
func (f *Form) nextAwaited() *node {
	rows := f.rows()
	below := rows[slices.Index(rows, f.focus)+1:]
	if at := slices.IndexFunc(below, (*node).awaited); at >= 0 {
		return below[at]
	}
	return nil
}

// enter goes on to the next required field, and submits when there is none.
func (f *Form) enter() {
	n := f.focus
	if n.shape <= picked {
		if _, f.problem = n.value(n.awaited() && n.field.Required, true); f.problem != nil {
			return
		}
	}
	if next := f.nextAwaited(); next != nil {
		f.focus = next
		return
	}
	f.send()
}

func (f *Form) addItem() {
	item := f.focus.parent.addItem()
	f.focus = item
	if item.shape == group {
		f.move(1)
	}
}

// item is the item of a list that holds the cursor.
func (f *Form) item() *node {
	for n := f.focus; n != nil && n.parent != nil; n = n.parent {
		if n.parent.shape == list && n.shape != adder {
			return n
		}
	}
	return nil
}

func (f *Form) removeItem() {
	item := f.item()
	at, owner := slices.Index(f.rows(), item), item.parent
	owner.children = slices.DeleteFunc(owner.children, func(n *node) bool { return n == item })
	owner.keepBlankItem()
	rows := f.rows()
	f.focus, f.problem = rows[min(at, len(rows)-1)], nil
}

// turn goes through the choices, of which leaving the field out is one.
func (f *Form) turn(by int) {
	n := f.focus
	switch f.problem = nil; n.shape {
	case picked, variants:
		positions := n.choices() + 1
		n.choose((n.chosen+1+by+positions)%positions - 1)
		if n == f.root && n.chosen == none {
			f.turn(by)
		}
	case tick:
		n.chosen = none - n.chosen
	case group:
		if n.open {
			n.open = false
		} else {
			n.expand()
		}
	case adder:
		f.addItem()
	}
	if n.parent != nil {
		n.parent.keepBlankItem()
	}
}

// Typing implements ui.Widget.
func (f *Form) Typing() bool { return true }

// Keys implements ui.Widget.
func (f *Form) Keys() []ui.Key {
	if f.isRaw {
		return []ui.Key{
			ui.Bind("enter ctrl+s", f.action, f.send),
			ui.Bind("ctrl+r", "fields", f.toggleRaw).Unless(!f.HasFields(), "the schema names no fields"),
		}
	}
	enter, turn := ui.Bind("enter", f.action, f.enter), func() { f.turn(1) }
	if f.nextAwaited() != nil {
		enter.Help = "next"
	}
	keys := []ui.Key{enter}
	switch f.focus.shape {
	case typed:
		keys = append(keys, ui.Bind("ctrl+j alt+enter", "new line", func() { f.Update(tea.KeyPressMsg{Text: lineBreak}) }).Quiet())
	case picked, variants:
		keys = append(keys, ui.Bind("right", "choose", turn), ui.Bind("left", "choose the one before", func() { f.turn(-1) }).Motion())
	case tick:
		keys = append(keys, ui.Bind("right left", "tick", turn))
	case group:
		keys = append(keys, ui.Bind("right left", "open or close", turn))
	case adder:
		keys = []ui.Key{ui.Bind("enter", "add an item", f.addItem)}
	}
	send := ui.Bind("ctrl+s", f.action, f.send)
	send.IsQuiet = keys[0].Help == f.action
	next := ui.Bind("tab down", "next field", func() { f.move(1) })
	next.IsQuiet = len(f.rows()) == 1
	return append(keys, send, next,
		ui.Bind("shift+tab up", "previous field", func() { f.move(-1) }).Motion(),
		ui.Bind("ctrl+r", "raw JSON", f.toggleRaw),
		ui.Bind("ctrl+x", "remove item", f.removeItem).Unless(f.item() == nil, "the cursor is not in an item of a list"),
	)
}

// Update implements ui.Widget.
func (f *Form) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.MouseWheelMsg:
		f.move(ui.Wheel(msg))
	case tea.MouseClickMsg:
		if !f.isRaw && msg.Y >= 0 && msg.Y < len(f.lines) {
			again := f.focus == f.lines[msg.Y]
			if f.focus = f.lines[msg.Y]; again || f.focus.shape == tick || f.focus.shape == adder {
				f.turn(1)
			}
		}
	case tea.KeyPressMsg, tea.PasteMsg:
		f.problem = nil
		press, _ := msg.(tea.KeyPressMsg)
		switch n := f.focus; {
		case f.isRaw:
			f.raw.Update(msg)
		case n.shape == typed:
			n.input.Update(msg)
			n.parent.keepBlankItem()
		case press.Code == tea.KeySpace:
			f.turn(1)
		case n.shape == picked && (press.Code == tea.KeyBackspace || press.Code == tea.KeyDelete):
			n.choose(none)
		case n.shape == picked && press.Text != "":
			f.jump(press.Text)
		}
	}
}

// jump takes the next choice that begins with a letter.
func (f *Form) jump(letter string) {
	n := f.focus
	options := n.options()
	for step := range options {
		at := (n.chosen + 1 + step) % len(options)
		if strings.HasPrefix(strings.ToLower(options[at]), strings.ToLower(letter)) {
			f.turn(at - n.chosen)
			return
		}
	}
}
