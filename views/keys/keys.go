// Package keys is the Keys tab: the vault's keys, and those that connectors still need.
package keys

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/keys"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/flows"
	"patchbay/views/nav"
)

// Tab is the Keys tab.
type Tab struct {
	nav.Page
	org  *org.Org
	list ui.List[key]
	view vaultView
}

type key struct {
	model.Key
	users []string // the connectors that need it
}

// vaultView is one reading of the keys.
type vaultView struct {
	keys   []key
	place  string
	closed error // why the vault's values cannot be shown
}

// The groups of the list, in order.
const (
	missing = iota
	set
	unused
)

func (k key) group() int {
	switch {
	case k.Set:
		return set
	case len(k.users) > 0:
		return missing
	}
	return unused
}

// New makes the tab.
func New(o *org.Org) *Tab {
	t := &Tab{org: o}
	t.list = ui.List[key]{Noun: "key", Row: row, Detail: t.detail}
	t.Body = &t.list
	return t
}

// Refresh shows the names first, since the masks have to wait for the keyring.
func (t *Tab) Refresh() {
	masks := func() {
		nav.Load(t, func(ctx context.Context) (vaultView, error) { return t.read(ctx, true) }, t.show)
	}
	if t.view.keys != nil {
		masks()
		return
	}
	nav.Load(t, func(ctx context.Context) (vaultView, error) { return t.read(ctx, false) }, func(view vaultView, err error) {
		t.show(view, err)
		masks()
	})
}

func (t *Tab) show(view vaultView, err error) {
	t.view = view
	t.list.SetItems(view.keys)
	t.list.Err = err
}

func (t *Tab) read(ctx context.Context, masks bool) (view vaultView, err error) {
	snapshot, err := t.org.Load()
	if err != nil {
		return view, err
	}
	rows, err := t.org.Keys.Rows(snapshot.Connectors)
	if err != nil {
		return view, err
	}
	if masks {
		rows, view.closed = t.org.Keys.List(ctx, snapshot.Connectors)
	}
	users := keys.Users(snapshot.Connectors)
	for _, row := range rows {
		view.keys = append(view.keys, key{row, users[row.Name]})
	}
	slices.SortStableFunc(view.keys, func(a, b key) int { return a.group() - b.group() })
	info, err := t.org.Keys.Info()
	view.place = info.Place
	return view, err
}

func row(k key) ui.Row {
	row := ui.Row{Title: k.Name, Keywords: k.Description + " " + strings.Join(k.users, " ")}
	switch k.group() {
	case missing:
		row.Group, row.Mark, row.Badge = "Needed", theme.Attention(""), theme.Warn.Render("missing")
	case set:
		row.Group, row.Mark, row.Badge = "Set", theme.Done(""), theme.Muted.Render(string(k.Source))
		if row.Note = k.Masked; k.Locked {
			row.Badge = theme.Warn.Render("locked")
		}
	default:
		row.Group, row.Mark, row.Note = "Not set", theme.Muted.Render(theme.Ring), k.Description
	}
	return row
}

func (t *Tab) detail(k key, width int) string {
	known := flows.KnownKey(k.Name)
	var place, next, problem string
	value := cmp.Or(k.Masked, "hidden")
	switch {
	case k.Source == model.FromEnv:
		place, next = "the environment", ui.Hint("enter", "saves a value in the vault, which then wins")
	case k.Locked && model.Is(t.view.closed, model.NeedsPassphrase):
		place, next = t.view.place, ui.Hint("u", "unlocks the vault")
	case k.Locked:
		place, problem = t.view.place, ui.Problem(t.view.closed, width)
	case k.Set:
		place = t.view.place
	default:
		value, next = theme.Muted.Render("not set"), ui.Hint("enter", "sets it")
	}
	about := cmp.Or(known.Description, k.Description)
	if about == "custom" {
		about = "A key of your own. A connector gets it by naming it."
	}
	return ui.Sections(
		ui.Wrap(plain.Line(about), width),
		ui.Facts(width,
			"Value", value,
			"Kept in", plain.Line(place),
			"Used by", plain.Line(strings.Join(k.users, ", ")),
			"Get it", theme.Link.Render(known.SignupURL)),
		problem, ui.Wrap(next, width))
}

// Keys implements nav.Screen.
func (t *Tab) Keys() []ui.Key {
	selected, _ := t.list.Selected()
	page := flows.KnownKey(selected.Name).SignupURL
	return []ui.Key{
		t.list.On("enter e", "set", func(k key) { flows.SetKey(t, t.org, flows.KnownKey(k.Name), nil) }).As("set its value"),
		ui.Bind("u", "unlock", func() { t.Run("Opening the vault", t.org.Keys.Ready, nil) }).Unless(t.view.closed == nil, "the vault is not locked"),
		ui.Bind("a", "add", t.add).As("add a key").Global(),
		t.list.On("d", "remove", t.remove).Unless(selected.Source != model.FromVault, "this key is not in the vault"),
		ui.Bind("o", "get it", func() { t.Browse(page) }).As("open the page that gives it").Unless(page == "", "no page is known for this key"),
		ui.Bind("i", "import keys", t.importFile).Global(),
	}
}

func (t *Tab) add() {
	t.Ask(nav.Prompt{
		Title: "Add a key",
		Fields: []ui.Field{
			{Label: "Name", Placeholder: "DOCS_TOKEN", Required: true, Check: t.checkNew},
			{Label: "Value", Placeholder: "paste it here", Secret: true, Required: true},
		},
		Work: func(ctx context.Context, values []string) error { return t.org.Keys.Set(ctx, values[0], values[1]) },
		Done: func(values []string) {
			t.list.Select(values[0])
			t.Toast("Saved " + values[0])
		},
	})
}

func (t *Tab) checkNew(name string) error {
	if slices.ContainsFunc(t.view.keys, func(k key) bool { return k.Name == name && k.Source == model.FromVault }) {
		return model.Errorf(model.Exists, "the vault has %s already", name).WithFix("to replace it, press enter on it in the list")
	}
	return keys.CheckName(name)
}

func (t *Tab) remove(k key) {
	body := "Its value is deleted from the vault and cannot be brought back."
	if len(k.users) > 0 {
		body += "\n\n" + theme.Attention("Needed by "+plain.Line(strings.Join(k.users, ", ")))
	}
	t.Confirm("Remove "+k.Name+"?", body, "Remove", func() {
		t.Run("Removing", func(ctx context.Context) error {
			_, err := t.org.Keys.Unset(ctx, k.Name)
			return err
		}, func() { t.Toast("Removed " + k.Name) })
	})
}

func (t *Tab) importFile() {
	const keep, replace = "Keep the vault's", "Take the file's"
	var report []keys.Imported
	t.Ask(nav.Prompt{
		Title: "Import keys", Action: "import",
		Fields: []ui.Field{
			{Label: "File", Placeholder: "~/project/.env", Help: "A .env file, or Shibaox's secrets.json.", Required: true},
			{Label: "Where the values differ", Options: []string{keep, replace}},
		},
		Work: func(ctx context.Context, values []string) (err error) {
			report, err = t.org.Keys.Import(ctx, values[0], values[1] == replace)
			return err
		},
		Done: func([]string) {
			var lines []string
			for _, key := range report {
				mark := theme.Done("")
				if key.Reason != "" {
					mark = theme.Attention("")
				}
				lines = append(lines, mark+" "+plain.Line(key.Name)+"  "+theme.Muted.Render(ui.Dotted(string(key.Outcome), plain.Line(key.Reason))))
			}
			t.Choose("Read "+plain.Count(len(report), "key"), ui.Lines(lines...), nav.Choice{Label: "Close"})
		},
	})
}
