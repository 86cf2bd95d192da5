package flows

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/discover"
	"patchbay/core/keys"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// entryWizard asks what a registry entry leaves open.
type entryWizard struct {
	*wizard
	entry   model.Entry
	answers model.Answers
	typed   map[string]string // the values of new keys, by the entry's name for each
}

// Add takes a registry entry from its keys to its roles. Done gets the new connector's id;
// when it is nil, the Connectors tab shows the connector.
func Add(from nav.Screen, o *org.Org, entry model.Entry, done func(id string)) {
	withSnapshot(from, o, func(snapshot *org.Snapshot) {
		w := &entryWizard{wizard: newWizard(from, o, cmp.Or(entry.Name, entry.ID), done), entry: entry, typed: map[string]string{}}
		w.answers = model.Answers{ID: entry.ID, Keys: map[string]string{}, Fields: map[string][]string{}}
		taken := snapshot.Taken(entry.ID)
		w.include(stepName, taken)
		w.include(stepKeys, len(entry.Keys) > 0)
		w.include(stepSettings, len(entry.Fields) > 0)
		w.include(stepReview, !entry.Verified)
		w.steps = append(w.steps, stepTest, stepTools, stepRoles)
		if !taken {
			w.askKey(w.from, 0)
			return
		}
		intro := "You have " + theme.Strong.Render(entry.ID) + " already. A second copy, such as one for work, gets its own id, keys and tools."
		w.form(stepName, intro, []ui.Field{idField(snapshot, discover.FreeID(entry, snapshot.Taken))}, func(on *nav.Page, values []string) {
			w.answers.ID = values[0]
			w.askKey(on, 0)
		})
	})
}

// askKey asks for the entry's keys from the i-th on. A key that is set is never handed over unasked.
func (w *entryWizard) askKey(on *nav.Page, i int) {
	if i == len(w.entry.Keys) {
		w.askFields(on)
		return
	}
	key := w.entry.Keys[i]
	answer := func(on *nav.Page, name, value string) {
		w.answers.Keys[key.Name], w.typed[key.Name] = name, value
		w.askKey(on, i+1)
	}
	own := discover.KeyName(w.entry, key.Name, w.answers.ID)
	nav.Wait(on, "Looking for keys", func(context.Context) ([]string, error) {
		return slices.DeleteFunc(slices.Compact([]string{own, key.Name}), func(name string) bool { return !w.org.Keys.Present(name) }), nil
	}, func(saved []string, _ error) {
		if len(saved) == 0 {
			w.askValue(key, own, false, answer)
			return
		}
		fresh := own
		if saved[0] == own {
			fresh += "_2"
		}
		on.Choose("Reuse "+saved[0]+"?",
			theme.Strong.Render(saved[0])+" is set already. "+plain.Line(w.answers.ID)+" can use it too, or have a key of its own, such as one for another account.",
			nav.Choice{Key: "n", Label: "New key", Do: func() { w.askValue(key, fresh, saved[0] == own, answer) }},
			nav.Choice{Key: "r", Label: "Reuse it", Do: func() { answer(on, saved[0], "") }})
	})
}

// askValue asks for a new key's value, and for its name too if the usual one is taken.
func (w *entryWizard) askValue(key model.EntryKey, name string, rename bool, answer func(on *nav.Page, name, value string)) {
	fields := []ui.Field{valueField(key, name)}
	if rename {
		fields[0].Label = "Value"
		fields = append(fields, ui.Field{Label: "Name in the vault", Value: name, Required: true, Check: func(name string) error {
			if w.org.Keys.Present(name) {
				return model.Errorf(model.Exists, "%s is set already", name)
			}
			return keys.CheckName(name)
		}})
	}
	q := w.form(stepKeys, ui.Sections(w.caution(), keyIntro(key), w.note()), fields, func(on *nav.Page, values []string) {
		switch {
		case values[0] == "":
			answer(on, "", "")
		case rename:
			answer(on, values[1], values[0])
		default:
			answer(on, name, values[0])
		}
	})
	q.keys = openPageKeys(&q.Page, key)
}

// caution comes before a key is typed for an entry that is not verified.
func (w *entryWizard) caution() string {
	if w.entry.Verified {
		return ""
	}
	return theme.Attention("This entry is not verified.") + " You will see what gets this key before it is saved."
}

func (w *entryWizard) note() string { return theme.Muted.Render(plain.Line(w.entry.Note)) }

func (w *entryWizard) askFields(on *nav.Page) {
	if len(w.entry.Fields) == 0 {
		w.review(on)
		return
	}
	fields := make([]ui.Field, len(w.entry.Fields))
	for i, field := range w.entry.Fields {
		fields[i] = formField(field)
	}
	w.form(stepSettings, w.note(), fields, func(on *nav.Page, values []string) {
		for i, field := range w.entry.Fields {
			w.answers.Fields[field.Name] = fieldValues(field, values[i])
		}
		w.review(on)
	})
}

const noChoice = "(none)"

func formField(field model.EntryField) ui.Field {
	shown := ui.Field{
		Label: plain.Line(field.Name), Help: plain.Line(field.Description), Value: field.Default, Placeholder: plain.Line(field.Example),
		Check: func(value string) error { return discover.CheckField(field, fieldValues(field, value)) },
	}
	if field.Optional {
		shown.Label += " (optional)"
	}
	if field.Repeated {
		shown.Help, shown.Lines = strings.TrimSpace(shown.Help+" Put commas between several."), 3
	}
	if field.Optional && len(field.Choices) > 0 {
		shown.Options = []string{noChoice}
	}
	for _, choice := range field.Choices {
		shown.Options = append(shown.Options, plain.Line(choice))
	}
	return shown
}

func fieldValues(field model.EntryField, text string) []string {
	switch {
	case text == noChoice && len(field.Choices) > 0:
		return nil
	// A folder's own name may hold a comma.
	case !field.Repeated, field.Folder && discover.CheckField(field, []string{text}) == nil:
		return []string{text}
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' })
}

// review shows what an entry that nobody has verified would run, before anything is saved or started.
func (w *entryWizard) review(on *nav.Page) {
	clear(w.values)
	for key, value := range w.typed {
		if value != "" {
			w.values[w.answers.Keys[key]] = value
		}
	}
	answers := model.Answers{ID: w.answers.ID, Keys: maps.Clone(w.answers.Keys), Fields: maps.Clone(w.answers.Fields)}
	build := func(context.Context) (model.Connector, error) {
		return discover.Build(w.entry, answers)
	}
	if w.entry.Verified {
		w.save(on, build)
		return
	}
	nav.Wait(on, "Preparing", build, func(connector model.Connector, err error) {
		if err != nil {
			on.Fail(err)
			return
		}
		q := w.show(stepReview, &ui.Text{Render: func(width int) string {
			return ui.Sections(
				ui.Wrap(theme.Attention("Not verified.")+" Nobody has reviewed this server. Go on only if you trust its publisher.", width),
				ui.Facts(width, "Publisher", plain.Line(w.entry.Vendor), "Site", theme.Link.Render(plain.Line(w.entry.Site))),
				serverFacts(connector.Server, width))
		}})
		q.keys = []ui.Key{ui.Bind("y", "add and start it", func() { w.save(&q.Page, build) }), ui.Bind("n", "cancel", w.from.PopAbove)}
	})
}

// serverFacts says exactly what a server block runs or calls, and which keys go there.
func serverFacts(server model.Server, width int) string {
	title := "Runs on this machine, as you"
	if server.Transport == model.HTTP {
		title = "Connects to"
	}
	return ui.Sections(
		ui.Section(title, ui.Wrap(theme.Info.Render(plain.Text(discover.CommandLine(server))), width)),
		ui.Section("Gets these keys", ui.Wrap(plain.Line(strings.Join(server.Keys(), ", ")), width)))
}
