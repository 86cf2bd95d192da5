// Package roles is the Roles tab: what each role gives an agent, and what that costs.
package roles

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/flows"
	"patchbay/views/nav"
	"patchbay/views/run"
)

// roomForCost is the width from which each connector's line has its cost.
const roomForCost = 56

// Tab is the Roles tab.
type Tab struct {
	nav.Page
	org     *org.Org
	list    ui.List[role]
	clients func() nav.Screen
	waiting int // changes that wait for trust
}

// role is a role, or a role's file that does not load.
type role struct {
	model.Role
	org.RoleSummary
	waits   bool
	signIn  []string // its connectors that need one
	problem *model.Problem
}

// New makes the tab. Clients makes the screen on which agent clients are connected.
func New(o *org.Org, clients func() nav.Screen) *Tab {
	t := &Tab{org: o, clients: clients}
	t.list = ui.List[role]{Noun: "role", Row: row, Detail: detail, Empty: ui.Sections(
		theme.Strong.Render("No roles yet"),
		theme.Muted.Render("Nothing reaches an agent until a role lists it."),
		ui.Hint("a", "adds one"))}
	t.Body = &t.list
	return t
}

// Refresh implements nav.Screen.
func (t *Tab) Refresh() {
	var snapshot *org.Snapshot
	nav.Load(t, func(context.Context) (roles []role, err error) {
		if snapshot, err = t.org.Load(); err != nil {
			return nil, err
		}
		return read(t.org, snapshot), nil
	}, func(roles []role, err error) {
		if t.list.Err = err; err == nil {
			t.list.SetItems(roles)
			t.waiting, t.list.Count = len(snapshot.Waiting), plain.Count(len(snapshot.Roles), "role")
		}
	})
}

func read(o *org.Org, snapshot *org.Snapshot) (roles []role) {
	summaries, needsSignIn := o.Summaries(snapshot), map[string]bool{}
	for _, connector := range snapshot.Connectors {
		needsSignIn[connector.ID] = o.Auth.State(connector) == model.SignInNeeded
	}
	for _, r := range snapshot.Roles {
		signIn := slices.DeleteFunc(slices.Clone(r.MCP), func(id string) bool { return !needsSignIn[id] })
		roles = append(roles, role{Role: r, RoleSummary: summaries.Role(r), waits: waits(snapshot, r.ID), signIn: signIn})
	}
	for _, problem := range snapshot.Problems {
		if filepath.Base(filepath.Dir(problem.Path)) == "roles" {
			roles = append(roles, role{problem: problem})
		}
	}
	return roles
}

func waits(snapshot *org.Snapshot, id string) bool {
	return slices.ContainsFunc(snapshot.Waiting, func(c model.Change) bool { return c.Kind == model.RoleChange && c.ID == id })
}

// Header implements nav.Screen.
func (t *Tab) Header(int) string { return flows.TrustBanner(t.waiting) }

func row(r role) ui.Row {
	if r.problem != nil {
		return flows.ProblemRow(r.problem)
	}
	row := ui.Row{Title: r.ID, Note: r.Description, Keywords: strings.Join(r.MCP, " ") + " " + strings.Join(r.Skills, " ")}
	switch {
	case r.waits:
		row.Mark, row.Badge = theme.Attention(""), theme.Warn.Render("waits for trust")
	case slices.ContainsFunc(r.Connectors, func(c org.ConnectorSummary) bool { return c.Err != nil }):
		row.Mark, row.Badge = theme.Failed(""), theme.Bad.Render("bad connector")
	case len(r.MissingKeys) > 0:
		row.Mark, row.Badge = theme.Attention(""), theme.Warn.Render("needs a key")
	case len(r.signIn) > 0:
		row.Mark, row.Badge = theme.Attention(""), theme.Warn.Render("needs sign-in")
	case len(r.MCP)+len(r.Skills) == 0:
		row.Mark, row.Badge = theme.Muted.Render(theme.Ring), theme.Muted.Render("empty")
	default:
		row.Mark, row.Badge = theme.Good.Render(theme.Dot), theme.Muted.Render(plain.Count(len(r.MCP), "connector"))
	}
	return row
}

func detail(r role, width int) string {
	if r.problem != nil {
		return flows.ProblemDetail(r.problem, width)
	}
	var tools, cost, missing string
	if r.Unlisted < len(r.Connectors) {
		tools, cost = ui.ReadsAndWrites(r.Reads, r.Writes), plain.Tokens(r.Tokens)
		if r.Unlisted > 0 {
			cost += theme.Muted.Render(fmt.Sprintf(", without %d untested", r.Unlisted))
		}
	}
	if len(r.MissingKeys) > 0 {
		missing = theme.Warn.Render(plain.Line(strings.Join(r.MissingKeys, ", "))) + "\n" + ui.Hint("s", "sets them")
	}
	var connectors []string
	for _, c := range r.Connectors {
		connectors = append(connectors, connectorLine(c, slices.Contains(r.signIn, c.ID), width))
	}
	if connectors == nil {
		connectors = []string{ui.Hint("enter", "chooses them")}
	}
	return ui.Sections(
		ui.Wrap(plain.Text(r.Description), width),
		ui.Facts(width, "Tools", tools, "Cost", cost, "Missing", missing, "Model", plain.Line(r.Model)),
		ui.Section("Connectors", ui.Lines(connectors...)),
		ui.Section("Skills", ui.Wrap(plain.Line(strings.Join(r.Skills, ", ")), width)),
		ui.Section("Gateway", ui.Wrap(theme.Info.Render(serveCommand(r))+"\n"+ui.Hint("g", "connects an agent client"), width)))
}

func connectorLine(c org.ConnectorSummary, needsSignIn bool, width int) string {
	id := plain.Line(c.ID)
	switch {
	case c.Err != nil:
		return ui.Problem(c.Err, width)
	case len(c.MissingKeys) > 0:
		return ui.Spread(theme.Attention("")+" "+id, theme.Warn.Render("needs a key"), width)
	case needsSignIn:
		return ui.Spread(theme.Attention("")+" "+id, theme.Warn.Render("needs sign-in"), width)
	case !c.Listed:
		return ui.Spread(theme.Muted.Render(theme.Ring)+" "+id, theme.Muted.Render("untested"), width)
	case c.Reads+c.Writes == 0:
		return ui.Spread(theme.Muted.Render(theme.Stopped)+" "+id, theme.Muted.Render("no tool allowed"), width)
	}
	gives := ui.ReadsAndWrites(c.Reads, c.Writes)
	if width >= roomForCost {
		gives = ui.Pad(gives, 22) + ui.Spread("", theme.Muted.Render(plain.Tokens(c.Tokens)), 19)
	}
	return ui.Spread(theme.Good.Render(theme.Dot)+" "+id, gives, width)
}

func serveCommand(r role) string { return "patchbay serve --role " + plain.Line(r.ID) }

// Keys implements nav.Screen.
func (t *Tab) Keys() []ui.Key {
	selected, _ := t.list.Selected()
	on := func(names, help string, do func(role)) ui.Key {
		return t.list.On(names, help, do).Unless(selected.problem != nil, "this file has a fault: e opens it")
	}
	// A list would not show what its file holds.
	approved := func(key ui.Key) ui.Key {
		return key.Unless(selected.waits, "this role waits for trust: v shows the change")
	}
	fix := ui.Bind("s", "set its keys", func() { flows.SetKeys(t, t.org, selected.MissingKeys, nil) }).Unless(len(selected.MissingKeys) == 0, "no key is missing")
	if fix.Off != "" && len(selected.signIn) > 0 {
		fix = flows.SignIn(t, t.org, selected.signIn[0], t.Refresh)
	}
	edit := t.list.On("e", "describe", t.describe)
	if selected.problem != nil {
		edit = t.list.On("e enter", "edit the file", func(r role) { t.Edit(r.problem.Path, nil) })
	}
	return []ui.Key{
		approved(on("enter", "connectors", func(r role) { t.Push(connectorsOf(t.org, r.Role)) })).As("choose its connectors"),
		fix,
		approved(on("i", "skills", func(r role) { t.Push(skillsOf(t.org, r.Role)) })).As("choose its skills"),
		on("r", "run a task", func(r role) { run.Start(t, t.org, r.ID) }),
		ui.Bind("a", "add", func() { flows.NewRole(t, t.org, t.list.Select) }).As("add a role").Global(),
		edit,
		on("d", "remove", t.remove),
		ui.Bind("g", "agent clients", func() { t.Push(t.clients()) }),
		on("c", "copy the serve command", func(r role) { t.Copy("the command", serveCommand(r)) }).Quiet(),
		flows.TrustKey(t, t.org, t.waiting),
	}
}

func (t *Tab) describe(r role) {
	t.Ask(nav.Prompt{
		Title:  "Describe " + r.ID,
		Fields: []ui.Field{{Label: "Description", Value: r.Description, Lines: 3}},
		Work: func(ctx context.Context, values []string) error {
			_, err := t.org.SetRole(ctx, r.ID, org.RoleEdit{Description: &values[0]})
			return err
		},
	})
}

func (t *Tab) remove(r role) {
	t.Confirm("Remove "+r.ID+"?", "Agents that use this role lose its tools. Its connectors and skills stay in the org.", "Remove", func() {
		t.Run("Removing", func(ctx context.Context) error { return t.org.RemoveRole(ctx, r.ID) }, func() { t.Toast("Removed " + r.ID) })
	})
}
