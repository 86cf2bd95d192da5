package viewer

import (
	"cmp"
	"slices"
	"strings"

	"patchbay/base/plain"
	"patchbay/base/schema"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
	"patchbay/ui/schemaform"
)

// A form, the log and the wire have long lines, so they share the screen with the list only from this width on.
const wideEnoughForLines = 110

// drawn is where the last frame put things.
type drawn struct {
	width        int
	listWidth    int // 0 when the list is hidden
	paneX, paneY int
	formY        int
	switches     []label
	about        aboutCache
}

// label is one word of a switch in the first row.
type label struct {
	text       string
	count      int
	on         bool
	do         func()
	start, end int
}

// press does what a click in the first row hit, if it hit anything.
func (d *drawn) press(x int) bool {
	for _, l := range d.switches {
		if x >= l.start && x < l.end {
			l.do()
			return true
		}
	}
	return false
}

// bar draws a switch that starts at column x. It drops the counts if they do not fit.
func (d *drawn) bar(labels []label, x, width int) string {
	need := 0
	for _, l := range labels {
		need += len(l.text) + len(plain.Number(l.count)) + 3
	}
	line := "  "
	for _, l := range labels {
		text := theme.Muted.Render(l.text)
		if l.on {
			text = theme.Heading.Render(l.text)
		}
		if l.on && len(labels) > 1 {
			text = theme.Accent.Render(theme.Dot+" ") + text
		}
		if l.count > 0 && need+2 <= width {
			text += " " + theme.Muted.Render(plain.Number(l.count))
		}
		l.start = x + ui.Width(line)
		l.end = l.start + ui.Width(text)
		line, d.switches = line+text+"  ", append(d.switches, l)
	}
	return strings.TrimRight(line, " ")
}

// Header implements nav.Screen.
func (v *Viewer) Header(width int) string {
	if v.server != nil {
		return v.server.header(width) + "\n"
	}
	return ""
}

// View implements nav.Screen.
func (v *Viewer) View(width, height int) string {
	d := &v.drawn
	d.width, d.switches = width, d.switches[:0]
	d.listWidth, d.paneX = min(max(v.lists[tools].Widest(), v.list().Widest(), width*36/100, 32), width*48/100, 56), 0
	switch {
	case v.failed() && v.pane == cardsPane:
		d.listWidth = 0
		return v.failureView(width, height)
	case (v.pane != cardsPane || v.focus == onForm) && width < wideEnoughForLines, width < ui.TwoPanes && v.focus != onList, v.failed():
		if d.listWidth = 0; v.focus == onList {
			v.focus = onPane
		}
		return v.paneView(width, height)
	case width < ui.TwoPanes, v.pane == cardsPane && len(v.list().Items())+len(v.calls.all) == 0:
		d.listWidth = width
		return v.listView(width, height)
	}
	d.paneX = d.listWidth + 1
	return ui.Beside(v.listView(d.listWidth, height), 1, v.paneView(width-d.paneX, height))
}

// listView puts the switch between the lists where the list has its heading, unless a filter needs that row.
func (v *Viewer) listView(width, height int) string {
	list := v.list()
	if s := v.server; s != nil && !s.up && len(list.Items()) == 0 {
		return list.Notice(card.Starting(s.id, s.began, s.lastWords(), width), width, height)
	}
	view := list.View(width, height)
	if list.Filtering() || list.Err != nil || v.nextKind() == v.kind && len(list.Items()) == 0 {
		return view
	}
	var labels []label
	for k := range kinds {
		if count := len(v.lists[k].Items()); count > 0 || k == tools {
			labels = append(labels, label{text: v.plural(k), count: count, on: k == v.kind, do: func() { v.showKind(k) }})
		}
	}
	_, rows, _ := strings.Cut(view, "\n")
	return ui.Fit(hinted(v.drawn.bar(labels, 0, width), "b", len(labels) > 1, width)+"\n"+rows, width, height)
}

// hinted ends a switch with the key that works it.
func hinted(bar, key string, works bool, width int) string {
	if hint := "  " + theme.Muted.Render("(") + theme.Accent.Render(key) + theme.Muted.Render(")"); works && ui.Width(bar+hint) <= width {
		return bar + hint
	}
	return bar
}

func (p pane) String() string { return [...]string{"cards", "log", "wire"}[p] }

func (v *Viewer) paneView(width, height int) string {
	labels := []label{{count: len(v.calls.all)}}
	if v.server != nil {
		labels = append(labels, label{count: v.server.log.total}, label{count: v.server.wire.total})
	}
	for p := range pane(len(labels)) {
		labels[p].text, labels[p].on, labels[p].do = p.String(), p == v.pane, func() { v.showPane(p) }
	}
	top := hinted(v.drawn.bar(labels, v.drawn.paneX, width), "v", len(labels) > 1, width)
	if v.pane == cardsPane {
		top = ui.Lines(top, v.overCards(width, height-1))
	}
	v.drawn.paneY, v.calls.focused = ui.Height(top), v.focus == onPane
	if room := height - v.drawn.paneY; room > 0 {
		top = ui.Lines(top, v.paneWidget().View(width, room))
	}
	return ui.Fit(top, width, height)
}

// overCards is what stands above the cards: the form, or else what the item under the cursor is.
func (v *Viewer) overCards(width, height int) string {
	const roomy = 20
	inner := max(width-4, 2)
	if v.form != nil {
		var intro []string
		if about := v.about(v.form.item, inner); height >= roomy {
			intro = append(clip(about.purpose, 3, inner), "")
		}
		v.drawn.formY = 2 + len(intro)
		body := strings.Join(append(intro, v.form.View(inner, height-2-len(intro))), "\n")
		return ui.Box{Title: v.heading(v.form.item), Focused: true}.Render(body, width, min(ui.Height(body)+2, height))
	}
	it, ok := v.list().Selected()
	if !ok || v.focus == onPane && height < roomy {
		return ""
	}
	about := v.about(it, inner)
	if len(v.calls.all) == 0 {
		lines := about.purpose
		if about.fields != nil {
			lines = slices.Concat(lines, []string{""}, about.fields)
		}
		hints := ui.Hint("enter", it.invitation())
		if both := hints + "   " + ui.Hint("i", "definition"); ui.Width(both) <= inner {
			hints = both
		}
		return ui.Box{Title: v.heading(it)}.Render(strings.Join(append(clip(lines, height-4, inner), "", hints), "\n"), width, height)
	}
	// Over cards it has no frame, so as not to pass for one, and a fixed height, so that they stay where they are.
	rows := min(max(height/6, 2), 5)
	lines := slices.Concat([]string{v.heading(it)}, clip(about.purpose, rows-1, inner), about.fields, make([]string, rows))[:rows]
	if height >= roomy {
		lines = append(lines, "")
	}
	return "  " + strings.Join(lines, "\n  ")
}

// clip keeps the first lines, and ends them in an ellipsis if there were more.
func clip(lines []string, most, width int) []string {
	kept := slices.Clone(lines[:min(len(lines), max(most, 1))])
	if last := len(kept) - 1; len(kept) < len(lines) && kept[last] != "" && lines[last+1] != "" {
		kept[last] = plain.Cut(kept[last]+"…", width)
	}
	return kept
}

type aboutCache struct {
	id              string
	width           int
	mode            theme.Mode
	purpose, fields []string
}

// about describes an item: its note, what it does and what it takes.
func (v *Viewer) about(it item, width int) *aboutCache {
	const longest, mostFields = 4000, 40
	cache := &v.drawn.about
	if cache.id == it.id() && cache.width == width && cache.mode == theme.Current() {
		return cache
	}
	var lines []string
	if note := v.note(it); note != "" {
		lines = card.Wrap(theme.Warn, note, width)
	}
	description := strings.TrimSpace(cmp.Or(it.Description, it.Title, "No description."))
	lines = append(lines, card.Wrap(theme.Muted, description[:min(len(description), longest)], width)...)
	var facts []string
	if it.address != "" {
		facts = append(facts, "address", theme.Link.Render(plain.Line(it.address)))
	}
	for _, field := range schema.Parse(it.schema()).AllProperties() {
		name := plain.Line(field.Name)
		if field.Required {
			name += "*"
		}
		if len(facts) < 2*mostFields {
			facts = append(facts, name, plain.Cut(schemaform.About(field), 2*width))
		}
	}
	*cache = aboutCache{id: it.id(), width: width, mode: theme.Current(), purpose: lines}
	if len(facts) > 0 {
		cache.fields = strings.Split(ui.Facts(width, facts...), "\n")
	}
	return cache
}
