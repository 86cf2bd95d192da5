// Package plugins is the Plugins tab: a card for each integration, with its checks running live.
package plugins

import (
	"context"
	"slices"

	"patchbay/base/model"
	"patchbay/core/integration"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// Tab lists the plugins beside the selected one's card.
type Tab struct {
	nav.Page
	org   *org.Org
	board *integration.Board
	list  ui.List[model.Plugin]

	missing      map[string]model.Brings // by plugin id
	stopChecking func()
	onePane      bool // the mode shows in the status line, and not in the card
}

// New makes the tab.
func New(o *org.Org) *Tab {
	t := &Tab{org: o, board: integration.New(o), stopChecking: func() {}}
	t.list = ui.List[model.Plugin]{Noun: "plugin", Row: row, Detail: t.card, Width: 30}
	t.Body = &t.list
	return t
}

// Refresh implements nav.Screen. The cards show at once, and again as each check answers.
func (t *Tab) Refresh() {
	t.stopChecking()
	t.stopChecking = nav.Do(t, func(ctx context.Context) ([]model.Plugin, error) {
		snapshot, err := t.org.Load()
		if err != nil {
			return nil, err
		}
		var missing map[string]model.Brings
		return t.board.Check(ctx, func(all []model.Plugin) {
			if missing == nil {
				missing = map[string]model.Brings{}
				for _, p := range all {
					missing[p.ID] = integration.Missing(t.org, snapshot, p.Brings)
				}
			}
			t.Post(func() {
				if ctx.Err() == nil {
					t.missing = missing
					t.list.SetItems(all)
				}
			})
		})
	}, func(all []model.Plugin, err error) {
		t.list.SetItems(all)
		t.list.Err = err
	})
}

// Status implements nav.Screen. With no room for the card, it shows what m changes.
func (t *Tab) Status(width int) string {
	t.onePane = width < ui.TwoPanes
	if p, ok := t.list.Selected(); ok && p.Mode != nil && t.onePane {
		return modeLine(p, width)
	}
	return ""
}

func running(state model.PluginState) bool {
	return slices.ContainsFunc(state.Checks, func(c model.PluginCheck) bool { return c.Running })
}

func row(p model.Plugin) ui.Row {
	mark, word := standing(p.PluginState)
	return ui.Row{ID: p.ID, Mark: mark, Title: p.Name, Badge: word, Note: p.Description}
}

func standing(state model.PluginState) (mark, word string) {
	switch {
	case running(state):
		return theme.Spinner(), theme.Muted.Render("checking")
	case state.Status == model.PluginReady:
		mark = theme.Done("")
	case state.Status == model.PluginPartial:
		mark = theme.Attention("")
	default:
		mark = theme.Muted.Render(theme.Ring)
	}
	return mark, theme.PluginStatus(state.Status)
}
