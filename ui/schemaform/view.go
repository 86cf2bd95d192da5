package schemaform

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"patchbay/base/plain"
	"patchbay/base/schema"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
)

const (
	helpRows     = 3
	longTextRows = 5
)

// View implements ui.Widget. It takes no more lines than it needs.
func (f *Form) View(width, height int) string {
	help := f.help(width, min(helpRows, height/3))
	if len(help) > 0 && height > 6 {
		help = append([]string{""}, help...)
	}
	room := max(height-len(help), 1)
	if f.isRaw {
		bar := theme.Accent.Render("┃ ")
		text := bar + strings.ReplaceAll(f.raw.View(width-2, room, true), "\n", "\n"+bar)
		return strings.Join(append([]string{text}, help...), "\n")
	}
	rows := f.rows()
	at := slices.Index(rows, f.focus)
	column := 0
	for _, n := range rows {
		if n.shape <= picked || n.shape == variants {
			column = max(column, n.indent()+ui.Width(n.label())+1)
		}
	}
	column = min(column, width*2/5)
	focused := f.focus.view(column, width, min(longTextRows, room), true)
	fit := room - len(focused) + 1
	f.top = max(min(f.top, at-min(fit/2, 1), len(rows)-fit), at-fit+1, 0)
	var lines []string
	f.lines = f.lines[:0]
	for _, n := range rows[f.top:min(f.top+fit, len(rows))] {
		view := focused
		if n != f.focus {
			view = n.view(column, width, 1, false)
		}
		lines, f.lines = append(lines, view...), append(f.lines, slices.Repeat([]*node{n}, len(view))...)
	}
	if below := len(rows) - f.top - fit; below > 0 && len(help) > 0 && help[0] == "" {
		help[0] = theme.Muted.Render(fmt.Sprintf("  ↓ %d more", below))
	}
	return strings.Join(append(lines, help...), "\n")
}

// help says what is wrong, or else what the field under the cursor is for.
func (f *Form) help(width, height int) []string {
	var rows []string
	switch n := f.focus; {
	case f.problem != nil && f.problem.at == nil:
		rows = card.Wrap(theme.Bad, theme.Cross+" The text "+f.problem.err.Error(), width)
	case f.problem != nil:
		rows = card.Wrap(theme.Bad, theme.Cross+" "+f.problem.at.field.Name+" "+f.problem.err.Error(), width)
	case f.isRaw:
		rows = card.Wrap(theme.Muted, "Sent as typed. "+f.schema.Signature(), width)
	default:
		field := n.field
		if n.parent != nil && n.parent.shape == list && field.Description == "" {
			field = n.parent.field
		}
		rows = card.Wrap(theme.Muted, About(field), width)
	}
	if len(rows) > height && height > 0 {
		rows[height-1] = ui.Pad(rows[height-1]+" "+rows[height], width)
	}
	return rows[:min(len(rows), height)]
}

// About says on one line what a field holds and what it is for.
func About(field *schema.Field) string {
	const longest = 2000
	facts := append([]string{field.Type()}, field.Limits()...)
	inner := field
	if field.Kind == schema.Array {
		inner = field.Item()
	}
	var names []string
	for _, property := range inner.Properties() {
		names = append(names, property.Name)
	}
	if names != nil {
		facts[0] += " {" + strings.Join(names, ", ") + "}"
	} else if inner.Kind == schema.Enum {
		facts[0] = strings.TrimSuffix(facts[0], string(schema.Enum)) + strings.ReplaceAll(inner.ChoiceList(), ", ", " | ")
	}
	if field.Default != nil {
		facts = append(facts, "default "+schema.Text(field.Default))
	}
	// Many generators make a title of the name, which says nothing new.
	if purpose := cmp.Or(field.Description, field.Title); purpose != "" && !strings.EqualFold(strings.ReplaceAll(purpose, " ", "_"), field.Name) {
		facts = append(facts, purpose)
	}
	text := strings.Join(facts, theme.Separator)
	return plain.Line(text[:min(len(text), longest)])
}

func (n *node) indent() int {
	levels := 0
	for above := n.parent; above != nil && above.parent != nil; above = above.parent {
		if above.parent.shape != variants || above.shape != group {
			levels++
		}
	}
	return 2 * levels
}

func (n *node) label() string {
	switch {
	case n.parent == nil:
		return "form"
	case n.parent.shape == list:
		return strconv.Itoa(slices.Index(n.parent.children, n)+1) + "."
	case n.parent.shape == variants:
		return "value"
	}
	return plain.Line(n.field.Name)
}

// view draws a node's row, which for long text under the cursor is several lines.
func (n *node) view(column, width, height int, focused bool) []string {
	pointer, style := "  ", theme.Plain
	if focused {
		pointer, style = theme.Accent.Render(theme.Pointer)+" ", theme.Heading
	}
	left := strings.Repeat(" ", min(n.indent(), column/2))
	switch n.shape {
	case tick:
		return []string{ui.Pad(pointer+left+ui.Checkbox(n.chosen != none)+" "+style.Render(plain.Line(n.choice.Label)), width)}
	case adder:
		return []string{ui.Pad(pointer+left+cmp.Or(style, theme.Muted).Render("+ add an item"), width)}
	}
	if left += style.Render(n.label()); n.field.Required && n.parent != nil && n.parent.shape == group {
		left += theme.Warn.Render("*")
	}
	if n.shape == group && !n.open {
		left += theme.Muted.Render(" " + theme.Crumb + " " + plain.Count(len(n.field.Properties()), "field"))
	}
	if n.shape > picked && n.shape != variants {
		return []string{ui.Pad(pointer+left, width)}
	}
	left = pointer + ui.Pad(left, column) + " "
	lines := strings.Split(n.entry(width-ui.Width(left), height, focused), "\n")
	for i := range lines {
		lines[i], left = ui.Pad(left+lines[i], width), strings.Repeat(" ", ui.Width(left))
	}
	return lines
}

// entry draws what stands beside the label.
func (n *node) entry(width, height int, focused bool) string {
	blank := plain.Line(strings.Join(append([]string{n.field.Type()}, n.field.Limits()...), ", "))
	if n.field.Default != nil {
		blank = "default " + plain.Line(schema.Text(n.field.Default))
	} else if n.field.Kind == schema.Object || n.field.Kind == schema.Array && n.shape == typed {
		blank += " as JSON"
	}
	bar := theme.Faint.Render("│ ")
	if focused {
		bar = theme.Accent.Render("┃ ")
	}
	if n.shape != typed {
		return bar + n.chooser(width-2, blank, focused)
	}
	// The focused field has its description under the form.
	if n.input.Placeholder = blank; !focused && n.field.Description != "" {
		description, _ := plain.Head(n.field.Description, 2*max(width, 1))
		n.input.Placeholder += theme.Separator + plain.Line(description)
	}
	return bar + strings.ReplaceAll(n.input.View(width-2, height, focused), "\n", "\n"+bar)
}

func (n *node) chooser(width int, blank string, focused bool) string {
	const mostSideBySide = 6
	options := n.options()
	if len(options) <= mostSideBySide {
		for i := range options {
			options[i] = plain.Line(options[i])
		}
		radio := ui.Radio(options, n.chosen)
		if withDefault := radio + "   " + theme.Muted.Render(blank); n.field.Default != nil && n.chosen == none && ui.Width(withDefault) <= width {
			return withDefault
		}
		if ui.Width(radio) <= width {
			return radio
		}
	}
	shown, place := theme.Muted.Render(blank), plain.Count(len(options), "choice")
	if n.chosen != none {
		shown, place = plain.Line(options[n.chosen]), fmt.Sprintf("%d of %d", n.chosen+1, len(options))
	} else if n.field.Default == nil {
		shown = theme.Muted.Render("not set")
	}
	arrows := theme.Faint
	if focused {
		arrows = theme.Accent
	}
	if shown = arrows.Render("‹ ") + shown + arrows.Render(" ›"); ui.Width(shown+place) >= width {
		return ui.Pad(shown, width)
	}
	return ui.Spread(shown, theme.Muted.Render(place), width)
}
