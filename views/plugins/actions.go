package plugins

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/discover"
	"patchbay/core/integration"
	"patchbay/core/plugin"
	"patchbay/ui"
	"patchbay/views/flows"
	"patchbay/views/nav"
	"patchbay/views/viewer"
)

// Keys implements nav.Screen.
func (t *Tab) Keys() []ui.Key {
	all := []ui.Key{t.list.On("enter", "actions", func(p model.Plugin) {
		nav.Pick(t, p.Name, t.actions(p), nav.KeyRow, func(key ui.Key) { key.Do() })
	})}
	if p, ok := t.list.Selected(); ok {
		all = append(all, t.actions(p)...)
	}
	return append(all, ui.Bind("r", "check again", func() {
		t.Run("Checking", func(ctx context.Context) error {
			t.board.Reset(ctx)
			return nil
		}, nil)
	}))
}

// actions is all that can be done with a plugin now, the most useful first.
func (t *Tab) actions(p model.Plugin) []ui.Key {
	offered := p.Actions
	var all, links []ui.Key
	setKey := func(key model.EntryKey) ui.Key {
		return ui.Bind("e", "key", func() { flows.SetKey(t, t.org, key, nil) })
	}
	if p.Mode != nil {
		offered = slices.Concat(p.Modes[0].Actions, p.Modes[1].Actions)
		all = append(all, ui.Bind("m", "mode", func() { t.switchMode(p.Mode.Configured) }).As("switch the mode"))
	} else {
		all = append(all, setKey(flows.KnownKey(p.Keys[0].Name)).As("set the key"))
	}
	for _, action := range offered {
		action.Label = hint(action)
		var key ui.Key
		switch action.ID {
		case integration.ActionLogin:
			key = ui.Bind("s", action.Label, func() { t.Push(newLogin(t.board)) })
		case integration.ActionConnectKey:
			key = setKey(model.EntryKey{Name: plugin.APIKey, SignupURL: action.Href, Description: "The whole id:secret pair, colon included"})
		case integration.ActionUseJev:
			key = ui.Bind("u", "use Jev", func() { t.act(p, action) })
		case integration.ActionRoutingOn, integration.ActionRoutingOff:
			key = ui.Bind("g", strings.ReplaceAll(action.ID, "_", " "), func() { t.act(p, action) })
		default:
			links = append(links, t.link(action))
			continue
		}
		all = append(all, key.As(action.Label))
	}
	if len(p.Brings.Connectors)+len(p.Brings.Skills) > 0 {
		all = append(all, ui.Bind("a", "add", func() { t.bring(p) }).As("add what it brings"))
	}
	if p.ID == plugin.HiggsfieldID {
		all = append(all, ui.Bind("t", "test", t.testTools).As("test the API tools"))
	}
	return append(all, links...)
}

// hint words an action as the app's other keys are: a verb first, in lower case.
func hint(action model.PluginAction) string {
	switch {
	case action.ID == "docs":
		return "open " + action.Label
	case action.Command != "":
		return "copy " + strings.ToLower(action.Label)
	}
	return plain.LowerFirst(action.Label)
}

func (t *Tab) link(action model.PluginAction) ui.Key {
	name := cmp.Or(map[string]string{"install": "i", "docs": "o", "open": "w"}[action.ID], "n") // the rest make a new account, token or bot
	do := func() { t.Browse(action.Href) }
	if action.Command != "" {
		do = func() { t.Copy(action.Command, action.Command) }
	}
	return ui.Bind(name, action.Label, do).As(action.Label).Quiet()
}

func (t *Tab) act(p model.Plugin, action model.PluginAction) {
	t.Run("Saving", func(ctx context.Context) error {
		_, err := integration.Act(ctx, t.org, p.ID, action.ID)
		return err
	}, func() { t.Toast("Saved in models.yaml") })
}

func (t *Tab) switchMode(from string) {
	next := map[string]string{plugin.ModeAuto: plugin.ModeAccount, plugin.ModeAccount: plugin.ModeAPI, plugin.ModeAPI: plugin.ModeAuto}[from]
	t.Run("Saving", func(ctx context.Context) error { return t.org.SetHiggsfieldMode(ctx, next) }, func() {
		t.Toast("New tasks use the mode " + next)
	})
}

func (t *Tab) testTools() {
	tools := integration.OwnTools(t.org, ".", func(warning string) { t.Post(func() { t.Notice(warning) }) })
	t.Push(viewer.New(viewer.Options{Title: "Higgsfield API", Source: tools}))
}

func (t *Tab) bring(p model.Plugin) {
	// GitHub's tools have yet to be chosen, which takes its key and a test.
	if entry, _ := discover.Builtin(p.ID); p.ID == integration.GitHubID && len(t.missing[p.ID].Connectors) > 0 {
		flows.Add(t, t.org, entry, nil)
		return
	}
	var brought integration.Brought
	var roles []model.Role
	add := func(role string, done func()) {
		t.Run("Adding", func(ctx context.Context) error {
			snapshot, err := t.org.Load()
			if err == nil {
				roles = snapshot.Roles
				brought, err = integration.Bring(ctx, t.org, p.ID, role, t.Progress)
			}
			return err
		}, done)
	}
	add("", func() {
		t.Toast(p.Name + ": " + brought.String())
		nav.Pick(t, "Give "+p.Name+" to a role?", append([]model.Role{{}}, roles...), func(role model.Role) ui.Row {
			return ui.Row{Title: cmp.Or(role.ID, "not now"), Note: role.Description}
		}, func(role model.Role) {
			if role.ID != "" {
				add(role.ID, func() { t.Toast("The role " + role.ID + " has " + p.Name) })
			}
		})
	})
}
