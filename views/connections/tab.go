// Package connections is the tab on which agent keys are issued and connections are listed and revoked.
package connections

import (
	"cmp"
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/core/org"
	"patchbay/core/workspace"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// Tab lists the connections of one workspace at a time.
type Tab struct {
	nav.Page
	org         *org.Org
	connections *connection.Connections
	clients     func() nav.Screen

	overview  workspace.Overview
	workspace model.Workspace
	api       string // where a sign-in, a link or an import would go
	list      ui.List[model.Connection]
	wanted    string // the connection to put the cursor on
	warnings  []string
	// fresh keeps a Masheev list from being fetched again each time a dialog closes.
	fresh, loading bool
	stopFetching   func()
	sessionEnded   bool
	targets        []target
	width          int // as last drawn
}

// target is a part of the header that takes a click.
type target struct {
	from, to int
	do       func()
}

// New makes the tab. clients makes the screen of its other section, the agent clients.
func New(o *org.Org, clients func() nav.Screen) *Tab {
	t := &Tab{org: o, connections: connection.New(o), clients: clients, stopFetching: func() {}}
	t.clear()
	t.Body = &t.list
	return t
}

func (t *Tab) clear() {
	t.list, t.warnings, t.fresh = ui.List[model.Connection]{Noun: "connection", Row: t.row, Detail: t.detail}, nil, false
}

// Refresh implements nav.Screen.
func (t *Tab) Refresh() {
	type place struct {
		overview workspace.Overview
		api      string
	}
	nav.Load(t, func(context.Context) (found place, err error) {
		found.api, _ = t.connections.Workspaces.API("")
		found.overview, err = t.connections.Workspaces.Remembered()
		return found, err
	}, func(found place, _ error) { // damaged notes leave only the local workspace, whose list warns of them
		current := found.overview.Current()
		if current.ID != t.workspace.ID || current.SignedOut != t.workspace.SignedOut {
			t.clear()
		}
		t.overview, t.api, t.workspace = found.overview, found.api, current
		if !t.fresh || current.Local() {
			t.fetch()
		}
	})
}

func (t *Tab) fetch() {
	w := t.workspace
	t.fresh, t.loading = true, !w.Local()
	t.stopFetching() // or an older list, perhaps another workspace's, could arrive last
	t.stopFetching = nav.Do(t, func(ctx context.Context) (connection.Listing, error) { return t.connections.List(ctx, w) }, func(listing connection.Listing, err error) {
		if t.list.SetItems(listing.Connections); t.wanted != "" {
			t.list.Select(t.wanted)
			t.wanted = ""
		}
		t.list.Err, t.list.Empty, t.warnings, t.loading = err, t.whenEmpty(), listing.Warnings, false
		t.sessionEnded = model.Is(err, model.NeedsLogin)
		if err != nil && len(listing.Connections) > 0 {
			warning := "Not listed: " + err.Error() + ". Only the connections that patchbay holds show."
			if t.sessionEnded {
				warning += " Sign in with s."
			}
			t.list.Err, t.warnings = nil, []string{warning}
		}
	})
}

// changed has the list fetched again, with the cursor on the connection of this id, if any.
func (t *Tab) changed(id string) {
	t.fresh, t.wanted = false, id
	t.Refresh()
}

func (t *Tab) reload() {
	if t.fresh = false; t.workspace.Local() {
		t.Refresh()
		return
	}
	t.Run("Refreshing", func(ctx context.Context) error {
		_, err := t.connections.Workspaces.Refresh(ctx)
		return err
	}, nil)
}

func (t *Tab) use(w model.Workspace) {
	t.Run("Switching", func(ctx context.Context) error { return t.connections.Workspaces.Use(ctx, w) }, nil)
}

func (t *Tab) chooseWorkspace() {
	nav.Pick(t, "Workspace", t.overview.Workspaces, func(w model.Workspace) ui.Row {
		return ui.Row{ID: w.ID, Title: w.Slug, Note: w.Name, Badge: theme.Muted.Render(plain.Line(w.Standing()))}
	}, t.use)
}

func (t *Tab) whenEmpty() string {
	about := "A connection gives one agent a key that expires, reaches only what you tick, and can be revoked."
	if !t.workspace.Local() {
		about = connection.WhenEmpty
	}
	return ui.Sections(theme.Strong.Render("No connections in "+plain.Line(t.workspace.Slug)), theme.Muted.Render(about),
		ui.Hint("a", "issues an agent key"))
}

// Keys implements nav.Screen.
func (t *Tab) Keys() []ui.Key {
	selected, _ := t.list.Selected()
	local, signedIn := t.workspace.Local(), t.overview.Account != nil && !t.sessionEnded
	account := ui.Bind("s", "sign in to Masheev", t.signIn)
	if signedIn {
		account = ui.Bind("s", "sign out of Masheev", t.signOut).Quiet()
	}
	notKey := selected.Kind != model.AgentKey
	return []ui.Key{
		ui.Bind("a", "new connection", func() { t.Push(newWizard(t, draft{workspace: t.workspace}).first) }).As("new connection: issue an agent key").Global(),
		t.list.On("enter t", "operations", func(one model.Connection) { t.showOperations(connection.Choice{Connection: one.ID}, one.Name) }).
			Unless(!local && !selected.Held(), "only a connection whose credential is in the vault can be tried here").As("try the connection's operations"),
		t.list.On("d", "revoke", t.revoke).As("revoke the connection"),
		t.list.On("e", "replace", t.replace).Unless(connection.CheckReplace(selected) != nil, "only a listed agent key can be replaced").As("replace the agent key"),
		ui.Bind("w", "workspace", t.chooseWorkspace).Unless(len(t.overview.Workspaces) < 2, "local is the only workspace until you sign in to Masheev with s").As("switch workspace"),
		ui.Bind("g", "agent clients", t.showClients).Global(),
		account.Global(),
		ui.Bind("r", "refresh", t.reload),
		t.list.On("c", "configuration", func(one model.Connection) { t.Push(newConfiguration(t.connections, one, false)) }).
			Unless(notKey, "an OAuth connection has no key to configure").As("show an agent client's configuration").Quiet(),
		t.list.On("n", "make a connector", t.makeConnector).Unless(local || !selected.Held(), "only a link or a saved Masheev key can become a connector").Quiet(),
		ui.Bind("l", "link Masheev by OAuth", t.link).Global().Quiet(),
		ui.Bind("i", "import a Masheev key", t.importKey).Global().Quiet(),
		ui.Bind("o", "open the dashboard", func() { t.Browse(t.overview.KeyPage(t.workspace)) }).Unless(local, "the local workspace has no dashboard").Quiet(),
		ui.Bind("T", "the workspace's operations", func() { t.showOperations(connection.Choice{}, t.workspace.Slug) }).Quiet(),
		ui.Bind("u", "the guide for agents", t.showGuide).Quiet(),
	}
}

func (t *Tab) showClients() { t.Push(t.clients()) }

// Header implements nav.Screen. It shows the workspaces side by side, and the way to the agent clients.
func (t *Tab) Header(width int) string {
	clients := ui.Hint("g", "Agent clients "+theme.Crumb)
	t.width, t.targets = width, []target{{width - ui.Width(clients), width, t.showClients}}
	line := ""
	add := func(text string, do func()) {
		t.targets = append(t.targets, target{ui.Width(line), ui.Width(line + text), do})
		line += text + "  "
	}
	chip := func(w model.Workspace) string {
		if w.ID == t.workspace.ID {
			return theme.Heading.Render(theme.Dot + " " + plain.Line(w.Slug))
		}
		return theme.Muted.Render(theme.Ring + " " + plain.Line(w.Slug))
	}
	for _, w := range t.overview.Workspaces {
		add(chip(w), func() { t.use(w) })
	}
	room := width - ui.Width(clients)
	if ui.Width(line) > room {
		line, t.targets = "", t.targets[:1]
		add(chip(t.workspace)+theme.Muted.Render("  and "+plain.Count(len(t.overview.Workspaces)-1, "other")), t.chooseWorkspace)
	}
	if invitation := ui.Hint("s", "add Masheev's workspaces"); t.overview.Account == nil && ui.Width(line+invitation) < room {
		add(invitation, t.signIn)
	}
	t.list.Note = ""
	if t.loading {
		t.list.Note = theme.Spinner()
	} else if t.overview.Account != nil && !t.workspace.Local() {
		t.list.Note = theme.Muted.Render(plain.Line(t.overview.Account.Email))
	}
	return ui.Spread(line, clients, width) + "\n"
}

// Status implements nav.Screen.
func (t *Tab) Status(width int) string { return warningsView(t.warnings, width) }

// warningsView shows the first few, so that a long list of them leaves room for the screen.
func warningsView(warnings []string, width int) string {
	const most = 2
	var lines []string
	for _, warning := range warnings[:min(len(warnings), most)] {
		lines = append(lines, ui.Hang(theme.Attention("")+" ", theme.Muted.Render(plain.Cut(plain.Line(warning), 3*width-12)), width))
	}
	if len(warnings) > most {
		lines = append(lines, theme.Muted.Render("  and "+plain.Count(len(warnings)-most, "more warning")))
	}
	return ui.Lines(lines...)
}

// Update implements nav.Screen.
func (t *Tab) Update(msg tea.Msg) {
	const headerLine = -2
	if click, ok := msg.(tea.MouseClickMsg); ok && click.Y == headerLine {
		for _, target := range t.targets {
			if click.X >= target.from && click.X < target.to {
				target.do()
			}
		}
		return
	}
	t.list.Update(msg)
}

func (t *Tab) row(one model.Connection) ui.Row {
	now := time.Now()
	row := ui.Row{ID: one.ID, Mark: theme.Good.Render(theme.Dot), Title: cmp.Or(one.Name, one.ID), Note: one.Permissions(), Keywords: one.ID + " " + one.Role}
	if use := one.LastUse(now); t.width >= sidePaneFrom && use != "" {
		row.Note += theme.Separator + use
	}
	switch row.Badge = theme.Muted.Render(one.TimeLeft(now)); {
	case one.Kind == model.OAuthLink:
		row.Note, row.Badge = "", theme.Info.Render("OAuth")
	case one.Disabled || one.Expired(now):
		row.Mark, row.Badge = theme.Muted.Render(theme.Ring), theme.Bad.Render(one.TimeLeft(now))
	case one.Expired(now.Add(endsSoon)):
		row.Mark, row.Badge = theme.Attention(""), theme.Warn.Render(one.TimeLeft(now))
	}
	return row
}
