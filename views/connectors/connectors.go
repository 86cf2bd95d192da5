// Package connectors is the Connectors tab: the catalog, and how each of its servers is doing.
package connectors

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/auth"
	"patchbay/core/org"
	"patchbay/core/paste"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/flows"
	"patchbay/views/nav"
	"patchbay/views/signin"
	"patchbay/views/viewer"
)

// Tab is the Connectors tab.
type Tab struct {
	nav.Page
	org     *org.Org
	list    ui.List[item]
	waiting int                // changes that wait for trust
	broken  int                // files that do not load
	known   map[string]details // by id
	tests   map[string]*test   // by id
	slots   chan struct{}
}

// item is a connector, or a file of the org that does not load.
type item struct {
	model.Connector
	row     model.ConnectorRow
	path    string
	waits   bool
	problem *model.Problem
}

// New makes the tab.
func New(o *org.Org) *Tab {
	t := &Tab{org: o, tests: map[string]*test{}, slots: make(chan struct{}, testsAtOnce)}
	t.list = ui.List[item]{Row: t.row, Detail: t.detail, Empty: ui.Sections(
		theme.Strong.Render("No connectors yet"),
		ui.Lines(ui.Hint("2", "finds one in Discover"), ui.Hint("a", "adds one from a command, an address or a snippet")))}
	t.Body = &t.list
	return t
}

// Refresh shows the catalog first, and then what the caches know about it.
func (t *Tab) Refresh() {
	var snapshot *org.Snapshot
	nav.Load(t, func(context.Context) (items []item, err error) {
		if snapshot, err = t.org.Load(); err != nil {
			return nil, err
		}
		for i, row := range t.org.Rows(snapshot) {
			items = append(items, item{Connector: snapshot.Connectors[i], row: row, path: snapshot.Path(row.ID), waits: snapshot.Waits(row.ID)})
		}
		slices.SortStableFunc(items, func(a, b item) int { return min(len(b.row.Roles), 1) - min(len(a.row.Roles), 1) })
		for _, problem := range snapshot.Problems {
			items = append(items, item{path: problem.Path, problem: problem})
		}
		return items, nil
	}, func(items []item, err error) {
		if t.list.Err = err; err != nil {
			return
		}
		t.waiting, t.broken = len(snapshot.Waiting), len(snapshot.Problems)
		t.list.Count = plain.Count(len(snapshot.Connectors), "connector")
		t.list.SetItems(items)
		nav.Load(t, func(ctx context.Context) (map[string]details, error) { return readDetails(ctx, t.org, snapshot), nil }, t.learn)
	})
}

// learn takes in the details, and forgets each test of an entry, key or login that has changed since.
func (t *Tab) learn(known map[string]details, _ error) {
	for id, test := range t.tests {
		if !test.running() && known[id].stamp != test.stamp {
			delete(t.tests, id)
		}
	}
	t.known = known
}

// Header implements nav.Screen.
func (t *Tab) Header(int) string {
	t.list.Note = t.testSummary()
	broken := ""
	if t.broken > 0 {
		broken = theme.Failed(plain.Count(t.broken, "broken file")) + theme.Muted.Render(", at the end of the list")
	}
	return ui.Lines(flows.TrustBanner(t.waiting), broken)
}

// Keys implements nav.Screen.
func (t *Tab) Keys() []ui.Key {
	selected, _ := t.list.Selected()
	known := t.known[selected.ID]
	test := func() { t.test(selected.ID) }
	on := func(names, help string, do func(item)) ui.Key {
		return t.list.On(names, help, do).Unless(selected.problem != nil, "this file does not load: e opens it")
	}
	approved := func(key ui.Key) ui.Key { return key.Unless(selected.waits, "it waits for trust: v shows the change") }
	editFile := func(it item) { t.Edit(it.path, nil) }
	edit := t.list.On("e", "edit", func(it item) { flows.Edit(t, t.org, it.ID, test) })
	if selected.problem != nil {
		edit = t.list.On("e enter", "edit the file", editFile)
	}
	keys := []ui.Key{on("enter", "open", func(it item) { t.Push(viewer.Connector(t.org, it.ID)) }).As("start it and try its tools")}
	if err := t.trouble(selected); err != nil {
		keys = append(keys, flows.Fix(t, t.org, selected.ID, err, test))
	}
	return append(keys,
		ui.Bind("x", "cancel tests", t.cancelTests).Unless(t.testsRunning() == 0, "no test is running"),
		approved(on("m", "move secret to vault", func(it item) {
			flows.Replace(&t.Page, t.org, it.Connector, func() { t.Toast("Moved to the vault") })
		}).Unless(known.secrets == 0, "its file holds no secret")),
		ui.Bind("a", "add", t.add).As("add a connector").Global(),
		on("t", "test", func(item) { test() }).As("test it"),
		ui.Bind("T", "test all", t.testAll).As("test all connectors").Global(),
		approved(on("w", "tools", func(it item) { t.Push(flows.Tools(t.org, it.ID)) })).As("choose its tools"),
		on("g", "roles", func(it item) { t.Push(flows.Roles(t.org, it.ID)) }).As("give it to roles"),
		edit,
		on("d", "remove", t.remove),
		t.list.On("E", "edit its file", editFile).Quiet(),
		on("c", "copy its command or URL", func(it item) { t.Copy("the server of "+it.ID, flows.CommandLine(it.Connector)) }).Quiet(),
		approved(on("s", "sign in", func(it item) { t.Push(signin.New(t.org, it.Connector, test)) })).Quiet().
			Unless(!auth.Applies(selected.Connector), "it has no sign-in"),
		on("S", "sign out", func(it item) { signin.SignOut(&t.Page, t.org, it.Connector) }).Quiet().
			Unless(known.signIn != model.SignedIn, "it is not signed in"),
		flows.TrustKey(t, t.org, t.waiting),
	)
}

func (t *Tab) add() {
	var found []model.Connector
	var left []string
	t.Ask(nav.Prompt{
		Title: "Add a connector", Action: "continue",
		Intro: "Paste what the server's README gives you.",
		Fields: []ui.Field{{
			Label: "Command line, URL or mcpServers snippet", Placeholder: "npx -y @modelcontextprotocol/server-memory",
			Help: "To pick from a list instead, use the Discover tab.", Lines: 6, Required: true,
		}},
		Work: func(_ context.Context, values []string) (err error) {
			found, left, err = paste.Read(values[0])
			return err
		},
		Done: func([]string) {
			start := func() { flows.AddPasted(t, t.org, found) }
			if len(left) == 0 {
				start()
				return
			}
			t.Choose("Some servers cannot be added", plain.Text(strings.Join(left, "\n")), nav.Choice{Label: "Add the rest", Do: start})
		},
	})
}

func (t *Tab) remove(it item) {
	body := "Its file " + plain.Line(filepath.Base(it.path)) + " is deleted, and so is any sign-in. Its keys stay in the vault."
	if len(it.row.Roles) > 0 {
		body += "\n\n" + theme.Attention("Roles that lose it: "+strings.Join(it.row.Roles, ", "))
	}
	t.Confirm("Remove "+it.ID+"?", body, "Remove", func() {
		var warning string
		t.Run("Removing", func(ctx context.Context) (err error) {
			warning, err = t.org.Remove(ctx, it.ID)
			return err
		}, func() {
			if t.Toast("Removed " + it.ID); warning != "" {
				t.Choose("Removed "+it.ID, plain.Text(warning), nav.Choice{Label: "Close"})
			}
		})
	})
}
