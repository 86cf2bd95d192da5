// Package roles is the Roles tab: what each role gives an agent, and what that costs.
package roles

import (
	"context"
	"fmt"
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

// Tab is the Roles tab.
type Tab struct {
	nav.Page
	org     *org.Org
	list    ui.List[role]
	waiting int // changes that wait for trust
}

type role struct {
	model.Role
	org.RoleSummary
	waits bool
}

// New makes the tab.
func New(o *org.Org) *Tab {
	t := &Tab{org: o}
	t.list = ui.List[role]{Noun: "role", Row: row, Detail: detail, Empty: ui.Sections(
		theme.Strong.Render("No roles yet"),
		theme.Muted.Render("Nothing reaches an agent until a role lists it."),
		ui.Hint("a", "adds one"))}
	t.Body = &t.list
	return t
}

// Refresh implements nav.Screen.
func (t *Tab) Refresh() {
	var waiting []model.Change
	nav.Load(t, func(context.Context) (roles []role, err error) {
		snapshot, err := t.org.Load()
		if err != nil {
			return nil, err
		}
		waiting = snapshot.Waiting
		waits := map[string]bool{}
		for _, change := range waiting {
			waits[change.ID] = waits[change.ID] || change.Kind == model.RoleChange
		}
		for _, r := range snapshot.Roles {
			roles = append(roles, role{r, t.org.Summary(snapshot, r), waits[r.ID]})
		}
		return roles, nil
	}, func(roles []role, err error) {
		t.list.SetItems(roles)
		t.list.Err, t.waiting = err, len(waiting)
	})
}

// Header implements nav.Screen.
func (t *Tab) Header(int) string { return flows.TrustBanner(t.waiting) }

func row(r role) ui.Row {
	row := ui.Row{Title: r.ID, Note: r.Description, Keywords: strings.Join(r.MCP, " ") + " " + strings.Join(r.Skills, " ")}
	switch {
	case r.waits:
		row.Mark, row.Badge = theme.Attention(""), theme.Warn.Render("waits for trust")
	case len(r.MissingKeys) > 0:
		row.Mark, row.Badge = theme.Attention(""), theme.Warn.Render("needs a key")
	case len(r.MCP)+len(r.Skills) == 0:
		row.Mark, row.Badge = theme.Muted.Render(theme.Ring), theme.Muted.Render("empty")
	default:
		row.Mark, row.Badge = theme.Good.Render(theme.Dot), theme.Muted.Render(plain.Count(len(r.MCP), "connector"))
	}
	return row
}

func detail(r role, width int) string {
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
		connectors = append(connectors, connectorLine(c, width))
	}
	if connectors == nil {
		connectors = []string{ui.Hint("enter", "chooses them")}
	}
	return ui.Sections(
		ui.Wrap(plain.Text(r.Description), width),
		ui.Facts(width, "Tools", tools, "Costs", cost, "Missing", missing, "Model", plain.Line(r.Model)),
		ui.Section("Connectors", ui.Lines(connectors...)),
		ui.Section("Skills", ui.Wrap(plain.Line(strings.Join(r.Skills, ", ")), width)),
		ui.Section("An agent client starts it with", ui.Wrap(theme.Info.Render(serveCommand(r)), width)))
}

func connectorLine(c org.ConnectorSummary, width int) string {
	id := plain.Line(c.ID)
	switch {
	case c.Err != nil:
		return ui.Problem(c.Err, width)
	case len(c.MissingKeys) > 0:
		return ui.Spread(theme.Attention("")+" "+id, theme.Warn.Render("needs a key"), width)
	case !c.Listed:
		return ui.Spread(theme.Muted.Render(theme.Ring)+" "+id, theme.Muted.Render("untested"), width)
	}
	return ui.Spread(theme.Good.Render(theme.Dot)+" "+id, ui.ReadsAndWrites(c.Reads, c.Writes), width)
}

func serveCommand(r role) string { return "patchbay serve --role " + plain.Line(r.ID) }

// Keys implements nav.Screen.
func (t *Tab) Keys() []ui.Key {
	selected, _ := t.list.Selected()
	// Saving a list would approve a change that nobody has read.
	edit := func(names, help string, do func(role)) ui.Key {
		return t.list.On(names, help, do).Unless(selected.waits, "this role waits for trust: v shows the change")
	}
	return []ui.Key{
		edit("enter", "connectors", func(r role) { t.Push(connectorsOf(t.org, r.Role)) }).As("choose its connectors"),
		ui.Bind("s", "set its keys", func() { flows.SetKeys(t, t.org, selected.MissingKeys, nil) }).Unless(len(selected.MissingKeys) == 0, "no key is missing"),
		edit("i", "skills", func(r role) { t.Push(skillsOf(t.org, r.Role)) }).As("choose its skills"),
		t.list.On("r", "run a task", func(r role) { run.Start(t, t.org, r.ID) }),
		ui.Bind("a", "add", func() { flows.NewRole(t, t.org, t.list.Select) }).As("add a role").Global(),
		t.list.On("e", "describe", t.describe),
		t.list.On("d", "remove", t.remove),
		t.list.On("c", "copy the serve command", func(r role) { t.Copy("the command", serveCommand(r)) }).Quiet(),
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
