package connections

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// The steps of issuing a key.
const (
	stepWorkspace = iota
	stepName
	stepPermissions
	stepReview
	stepKey
	stepConnect
)

// step is a screen of the wizard.
type step struct {
	nav.Page
	number int
}

const wizardTitle = "New connection"

func newStep(number int) step { return step{Page: nav.Page{Title: wizardTitle}, number: number} }

// Header implements nav.Screen.
func (s *step) Header(width int) string { return stepsView(s.number, width) }

func stepsView(current, width int) string {
	return ui.Steps([]string{"Workspace", "Name", "Permissions", "Review", "Key", "Connect"}, current, width) + "\n"
}

// draft is what has been answered so far.
type draft struct {
	workspace model.Workspace
	role      string
	name      string
	days      int
	replaces  model.Connection
}

// place names the workspace, and the role in the local one.
func (d draft) place() string {
	if d.role == "" {
		return plain.Line(d.workspace.Slug)
	}
	return d.workspace.Slug + " " + theme.Crumb + " " + plain.Line(d.role)
}

type wizard struct {
	draft
	tab   *Tab
	first *workspaceStep
	offer connection.Offer
	// permissions outlives a step back to the name, so that no tick is lost by it.
	permissions *permissionsStep
}

func newWizard(t *Tab, start draft) *wizard {
	w := &wizard{draft: start, tab: t}
	w.days = connection.LifetimeOf(w.replaces)
	w.first = &workspaceStep{step: newStep(stepWorkspace), wizard: w}
	w.first.list = ui.List[place]{Noun: "choice", Row: place.row, Detail: place.detail, Empty: ui.Sections(
		theme.Strong.Render("There is nothing to issue a key for"), theme.Muted.Render("Add a role under Roles, or sign in to Masheev."))}
	w.first.Body = &w.first.list
	return w
}

// linkInstead leaves the wizard for OAuth, whose consent screen can grant what a key cannot.
func (w *wizard) linkInstead() {
	w.first.Pop()
	w.tab.link()
}

// place is where a key can be issued: a role of the local workspace, or a Masheev workspace.
type place struct {
	workspace model.Workspace
	role      model.Role
}

func (p place) row() ui.Row {
	if p.workspace.Local() {
		return ui.Row{ID: p.workspace.ID + "/" + p.role.ID, Title: p.role.ID, Group: "Local, by role", Badge: theme.Muted.Render(plain.Count(len(p.role.MCP), "connector"))}
	}
	return ui.Row{ID: p.workspace.ID + "/", Title: p.workspace.Slug, Group: "Masheev", Badge: theme.Muted.Render(plain.Line(p.workspace.Standing()))}
}

func (p place) detail(width int) string {
	if p.workspace.Local() {
		return ui.Sections(
			ui.Wrap(plain.Text(p.role.Description), width),
			ui.Facts(width, "Connectors", cmp.Or(plain.Line(strings.Join(p.role.MCP, ", ")), "none")),
			ui.Wrap(theme.Muted.Render("The key reaches this role's tools through patchbay. The connectors' own tokens stay in the vault."), width))
	}
	return ui.Sections(
		ui.Facts(width, "Name", plain.Line(p.workspace.Name), "You are", plain.Line(strings.Join(p.workspace.Membership, ", "))),
		ui.Wrap(theme.Muted.Render("Masheev issues the key, for this workspace alone."), width),
		warningsView(connection.Obstacles(p.workspace), width))
}

type workspaceStep struct {
	step
	wizard *wizard
	list   ui.List[place]
}

func (s *workspaceStep) Init() {
	w := s.wizard
	s.list.Select(place{w.workspace, model.Role{ID: cmp.Or(w.role, model.DefaultRole)}}.row().ID)
	nav.Do(s, func(context.Context) ([]place, error) {
		snapshot, err := w.tab.org.Runnable()
		if err != nil {
			return nil, err
		}
		overview, err := w.tab.connections.Workspaces.Remembered()
		var places []place
		for _, role := range snapshot.Roles {
			places = append(places, place{overview.Workspaces[0], role})
		}
		for _, remote := range overview.Workspaces[1:] {
			if !remote.SignedOut {
				places = append(places, place{workspace: remote})
			}
		}
		return places, err
	}, func(places []place, err error) {
		s.list.SetItems(places)
		s.list.Err = err
	})
}

func (s *workspaceStep) Header(width int) string {
	return s.step.Header(width) + "\n" + theme.Strong.Render("Where will the agent work?")
}

func (s *workspaceStep) Keys() []ui.Key { return []ui.Key{s.list.On("enter", "next", s.choose)} }

func (s *workspaceStep) choose(p place) {
	w := s.wizard
	nav.Wait(s, "Listing the operations", func(ctx context.Context) (connection.Offer, error) {
		return w.tab.connections.Offer(ctx, p.workspace, p.role.ID)
	}, func(offer connection.Offer, err error) {
		if err != nil {
			s.Fail(err)
			return
		}
		w.workspace, w.role, w.offer, w.permissions = p.workspace, p.role.ID, offer, nil
		s.Push(newNameStep(w))
	})
}

type nameStep struct {
	step
	wizard *wizard
}

func newNameStep(w *wizard) *nameStep {
	s := &nameStep{step: newStep(stepName), wizard: w}
	var lifetimes []string
	for _, days := range connection.Lifetimes() {
		lifetimes = append(lifetimes, plain.Count(days, "day"))
	}
	name := nameField(w.name)
	name.Placeholder, name.Help = "such as the agent and its job", "Up to 32 characters. It is how you will find this key to revoke it."
	name.Check = func(name string) error { return cmp.Or(connection.CheckName(name), w.offer.CheckFree(name)) }
	form := ui.NewForm(func(values []string) {
		w.name, w.days = values[0], connection.Lifetimes()[slices.Index(lifetimes, values[1])]
		if w.permissions == nil {
			w.permissions = newPermissionsStep(w)
		}
		s.Push(w.permissions)
	}, name, ui.Field{Label: "Expires after", Options: lifetimes, Value: plain.Count(w.days, "day")})
	form.Action, s.Body = "next", form
	return s
}

func (s *nameStep) Status(width int) string { return warningsView(s.wizard.offer.Warnings, width) }
