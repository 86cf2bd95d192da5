package nav

import (
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/plain"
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
			p.Notice("Cancelled: " + plain.LowerFirst(waiting.label))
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
		h.top().page().Notice(plain.UpperFirst(key.Off))
		return
	}
	key.Do()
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
