package nav

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"patchbay/theme"
	"patchbay/ui"
)

// keySet is what can be pressed now. The body's keys win over the screen's, and those over the app's.
type keySet struct{ body, screen, app []ui.Key }

func (h *Host) keys() keySet {
	top := h.top()
	p := top.page()
	set := keySet{app: h.appKeys()}
	if waiting := p.busy; waiting != nil {
		set.screen = []ui.Key{ui.Bind("esc", "cancel", func() {
			waiting.cancel()
			p.busy, h.stale = nil, true
			p.Notice("Cancelled: " + lowerFirst(waiting.label))
		}).Unless(waiting.firm, "this cannot be cancelled")}
	} else if set.screen = top.Keys(); p.Body != nil {
		set.body = p.Body.Keys()
	}
	// Each name is left to the first key that has it, so that help and footer never promise what a press will not do.
	taken := map[string]bool{}
	typing := top.Typing() || p.busy != nil && len(p.busy.ahead) > 0
	for _, keys := range []*[]ui.Key{&set.body, &set.screen, &set.app} {
		var kept []ui.Key
		for _, key := range *keys {
			named := len(key.Names) > 0
			key.Names = slices.DeleteFunc(slices.Clone(key.Names), func(name string) bool { return taken[name] || typing && ui.IsText(name) })
			for _, name := range key.Names {
				taken[name] = key.Off == ""
			}
			if !named || len(key.Names) > 0 {
				kept = append(kept, key)
			}
		}
		*keys = kept
	}
	return set
}

// find prefers a key that works to one of the same name that is off.
func (set keySet) find(name string) (found ui.Key, ok bool) {
	for _, key := range slices.Concat(set.body, set.screen, set.app) {
		if slices.Contains(key.Names, name) && (!ok || found.Off != "" && key.Off == "") {
			found, ok = key, true
		}
	}
	return found, ok
}

// Reference lists what can be pressed now, for the manual: on the screen in front, and everywhere.
func (h *Host) Reference() (screen, everywhere []ui.Key) {
	screen = h.top().Keys()
	if body := h.top().page().Body; body != nil {
		screen = append(screen, body.Keys()...)
	}
	return screen, foldDigits(h.appKeys())
}

func (h *Host) appKeys() []ui.Key {
	top := h.top()
	quit := func() { h.cmds = append(h.cmds, tea.Quit) }
	keys := h.offerKeys()
	if len(h.tabs[h.active].stack) > 1 && top.page().busy == nil {
		keys = append(keys, ui.Bind("esc", "back", top.page().Pop))
	}
	if top.page().Float > 0 {
		return append(keys, ui.Bind("ctrl+c", "quit", quit).Quiet())
	}
	turn := func(by int) func() { return func() { h.show((h.active + by + len(h.tabs)) % len(h.tabs)) } }
	keys = append(keys,
		ui.Bind("ctrl+p", "find any action", h.openPalette).Motion(),
		ui.Bind("? f1", "help", h.openHelp),
		ui.Bind("tab", "next tab", turn(1)).Motion(),
		ui.Bind("shift+tab", "previous tab", turn(-1)).Motion())
	for i, t := range h.tabs {
		keys = append(keys, ui.Bind(strconv.Itoa(i+1), "go to "+t.Title, func() { h.show(i) }).Quiet())
	}
	return append(keys,
		ui.Bind("ctrl+z", "suspend", func() { h.cmds = append(h.cmds, tea.Suspend) }).Motion(),
		ui.Bind("q ctrl+c", "quit", quit).Quiet())
}

func (h *Host) press(msg tea.KeyPressMsg) {
	if h.toastIsNotice {
		h.toast = ""
	}
	if key, ok := h.keys().find(msg.String()); ok {
		h.use(key)
	} else {
		h.deliver(msg)
	}
}

func (h *Host) use(key ui.Key) {
	if key.Off != "" {
		h.top().page().Notice(upperFirst(key.Off))
		return
	}
	key.Do()
}

func upperFirst(text string) string {
	first := min(len(text), 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

func (h *Host) click(msg tea.MouseClickMsg) {
	top := h.top()
	p := top.page()
	inBody := ui.Shift(msg, h.drawn.bodyX, h.drawn.bodyY).(tea.MouseClickMsg)
	list, isList := p.Body.(interface{ Opens(tea.MouseClickMsg) bool })
	switch {
	case msg.Button != tea.MouseLeft:
	case msg.Y == h.height-1:
		if key, ok := h.drawn.footer.At(msg.X - margin); ok {
			h.use(key)
		}
	case msg.Y == 0 && p.Float == 0:
		if at := slices.IndexFunc(h.drawn.tabs, func(a area) bool { return a.holds(msg.X, 0) }); at >= 0 {
			h.show(at)
		}
	case p.busy != nil:
	case isList && list.Opens(inBody):
		h.press(tea.KeyPressMsg{Code: tea.KeyEnter})
	default:
		top.Update(inBody)
	}
}

// action is a row of the palette.
type action struct {
	ui.Key
	tab int
}

// KeyRow is how an action shows in a menu.
func KeyRow(key ui.Key) ui.Row {
	return ui.Row{Title: upperFirst(key.Name()), Badge: theme.Accent.Render(key.Label())}
}

func (h *Host) openPalette() {
	var actions []action
	set := h.keys()
	add := func(tab int, keys []ui.Key) {
		for _, key := range keys {
			if !key.IsMotion && key.Off == "" && (tab == h.active || key.IsGlobal) {
				actions = append(actions, action{key, tab})
			}
		}
	}
	add(h.active, slices.Concat(set.screen, set.body))
	for i, t := range h.tabs {
		if i != h.active {
			add(i, t.Root.Keys())
		}
	}
	add(h.active, slices.Concat(h.actions, set.app))
	Pick(h.top(), "Find an action", actions, func(a action) ui.Row {
		row := KeyRow(a.Key)
		if a.tab != h.active {
			row.Keywords, row.Badge = h.tabs[a.tab].Title, theme.Muted.Render(h.tabs[a.tab].Title)
		} else if digit, _ := strconv.Atoi(a.Label()); digit > 0 && digit <= len(h.tabs) {
			row.Note = h.tabs[digit-1].About
		}
		return row
	}, func(a action) {
		if a.tab != h.active {
			h.show(a.tab)
			h.tabs[a.tab].Root.Refresh()
		}
		a.Do()
	})
}

func (h *Host) openHelp() {
	set := h.keys()
	here := slices.Concat(set.screen, set.body)
	isMotion := func(key ui.Key) bool { return key.IsMotion }
	moving := slices.DeleteFunc(slices.Clone(here), func(key ui.Key) bool { return !isMotion(key) })
	here = slices.DeleteFunc(here, isMotion)
	everywhere := foldDigits(set.app)
	if h.top().Typing() {
		moving = append(moving, ui.Bind("ctrl+u", "delete to the start", nil), ui.Bind("ctrl+w", "delete a word", nil))
	}
	const columnWidth = 34
	help := &Dialog{Page: Page{Title: "Help", Float: 2*columnWidth + 10}, Text: func(width int) string {
		if width < 2*columnWidth {
			return ui.Sections(keyTable("Here", here, width), keyTable("Moving", moving, width), keyTable("Everywhere", everywhere, width))
		}
		half := width/2 - 1
		left := keyTable("Here", here, half)
		right := ui.Sections(keyTable("Everywhere", everywhere, half), keyTable("Moving", moving, half))
		return ui.Beside(ui.Fit(left, half, max(ui.Height(left), 1)), 2, right)
	}}
	h.top().page().Push(help)
}

// foldDigits turns the keys that go to each tab into one.
func foldDigits(keys []ui.Key) []ui.Key {
	var folded []ui.Key
	for _, key := range keys {
		switch digit, _ := strconv.Atoi(key.Label()); digit {
		case 0:
			folded = append(folded, key)
		case 1:
			folded = append(folded, ui.Bind("1", "go to a tab", nil))
		default:
			folded[len(folded)-1].Names = []string{"1-" + key.Label()}
		}
	}
	return folded
}

// keyTable lists keys, with those that are off now muted at the end.
func keyTable(title string, keys []ui.Key, width int) string {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key ui.Key) bool { return len(key.Names) == 0 })
	slices.SortStableFunc(keys, func(a, b ui.Key) int { return min(len(a.Off), 1) - min(len(b.Off), 1) })
	const widest = 9
	labels, column := make([]string, len(keys)), 0
	for i, key := range keys {
		if labels[i] = key.Label(); len(key.Names) > 1 && ui.Width(labels[i]+ui.KeyLabel(key.Names[1])) < widest {
			labels[i] += " " + ui.KeyLabel(key.Names[1])
		}
		column = max(column, ui.Width(labels[i]))
	}
	lines := make([]string, len(keys))
	for i, key := range keys {
		label, name := theme.Accent, theme.Plain
		if key.Off != "" {
			label, name = theme.Muted, theme.Muted
		}
		lines[i] = ui.Hang(label.Render(ui.Pad(labels[i], column))+"  ", name.Render(key.Name()), width)
	}
	return ui.Section(title, ui.Lines(lines...))
}
