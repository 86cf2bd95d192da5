// Package flows holds the steps that several tabs share: adding a connector, and choosing its keys, tools and roles.
package flows

import (
	"context"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/discover"
	"patchbay/core/keys"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// KnownKey is a key as the built-in registry describes it, or the bare name.
func KnownKey(name string) model.EntryKey {
	for _, entry := range discover.Builtins() {
		for _, key := range entry.Keys {
			if key.Name == name {
				key.Optional = false
				return key
			}
		}
	}
	return model.EntryKey{Name: name}
}

// SetKey asks for a key's value and saves it in the vault. Done may be nil.
func SetKey(from nav.Screen, o *org.Org, key model.EntryKey, done func()) {
	on := nav.PageOf(from)
	on.Ask(nav.Prompt{
		Title:  "Set " + key.Name,
		Intro:  keyIntro(key),
		Fields: []ui.Field{valueField(key, key.Name)},
		Keys:   openPageKeys(on, key),
		Work:   func(ctx context.Context, values []string) error { return o.Keys.Set(ctx, key.Name, values[0]) },
		Done: func([]string) {
			on.Toast("Saved " + key.Name)
			if done != nil {
				done()
			}
		},
	})
}

// SetKeys asks for each key in turn. Done, which may be nil, runs when all are saved.
func SetKeys(from nav.Screen, o *org.Org, names []string, done func()) {
	if len(names) > 0 {
		SetKey(from, o, KnownKey(names[0]), func() { SetKeys(from, o, names[1:], done) })
	} else if done != nil {
		done()
	}
}

func keyIntro(key model.EntryKey) string {
	where := ""
	if key.SignupURL != "" {
		where = ui.Hint("ctrl+o", "opens the page that gives it:") + "\n" + theme.Link.Render(plain.Line(key.SignupURL))
	}
	return ui.Sections(plain.Line(key.Description), where)
}

func valueField(key model.EntryKey, name string) ui.Field {
	field := ui.Field{
		Label: plain.Line(name), Placeholder: "paste it here", Help: "It goes to the vault, never into the org.",
		Secret: true, Required: !key.Optional,
		Check: func(value string) error {
			if value == "" {
				return nil
			}
			return keys.Check(name, value)
		},
	}
	if key.Optional {
		field.Placeholder = "optional: enter skips it"
	}
	return field
}

func openPageKeys(on *nav.Page, key model.EntryKey) []ui.Key {
	if key.SignupURL == "" {
		return nil
	}
	return []ui.Key{ui.Bind("ctrl+o", "open the page", func() { on.Browse(key.SignupURL) })}
}
