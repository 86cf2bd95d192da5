package nav

import (
	"slices"
	"strconv"

	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
)

// action is a row of the palette.
type action struct {
	ui.Key
	tab int
}

// KeyRow is how an action shows in a menu.
func KeyRow(key ui.Key) ui.Row {
	return ui.Row{Title: plain.UpperFirst(key.Name()), Badge: theme.Accent.Render(key.Label())}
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
