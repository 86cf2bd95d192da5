package flows

import (
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// rolesScreen asks which roles list a connector, or some skills.
type rolesScreen struct {
	nav.Page
	org    *org.Org
	name   string
	lists  func(model.Role) bool
	set    func(ctx context.Context, roles []string) error
	wizard *wizard // nil unless a connector is being added
	list   ui.Checklist[model.Role]
}

// Roles is the checklist of the roles that list a connector.
func Roles(o *org.Org, id string) nav.Screen { return connectorRoles(o, id) }

func connectorRoles(o *org.Org, id string) *rolesScreen {
	s := newRolesScreen(o, id)
	s.lists = func(role model.Role) bool { return slices.Contains(role.MCP, id) }
	s.set = func(ctx context.Context, roles []string) error { return o.SetConnectorRoles(ctx, id, roles) }
	return s
}

// SkillRoles is the checklist of the roles that list these skills. Saving gives them all the same roles.
func SkillRoles(o *org.Org, ids ...string) nav.Screen {
	name := plain.Count(len(ids), "skill")
	if len(ids) == 1 {
		name = ids[0]
	}
	s := newRolesScreen(o, name)
	s.lists = func(role model.Role) bool {
		return slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(role.Skills, id) })
	}
	s.set = func(ctx context.Context, roles []string) error {
		for _, id := range ids {
			if err := o.SetSkillRoles(ctx, id, roles); err != nil {
				return err
			}
		}
		return nil
	}
	return s
}

func newRolesScreen(o *org.Org, name string) *rolesScreen {
	s := &rolesScreen{org: o, name: name}
	s.Title = "Roles of " + name
	s.list.List = ui.List[model.Role]{Noun: "role", Empty: ui.Sections("There is no role yet.", ui.Hint("n", "makes one")), Row: func(role model.Role) ui.Row {
		return ui.Row{Title: role.ID, Note: role.Description, Badge: theme.Muted.Render(plain.Count(len(role.MCP), "connector"))}
	}}
	s.Body = &s.list
	return s
}

func (s *rolesScreen) Init() {
	s.load(func() { s.list.TickOnly(s.lists) })
}

func (s *rolesScreen) load(then func()) {
	nav.Load(s, func(context.Context) (*org.Snapshot, error) { return s.org.Load() }, func(snapshot *org.Snapshot, err error) {
		if s.list.Err = err; err == nil {
			s.list.SetItems(snapshot.Roles)
			then()
		}
	})
}

func (s *rolesScreen) Header(width int) string {
	return ui.Lines(s.wizard.header(stepRoles, width), "Which roles get "+theme.Strong.Render(plain.Line(s.name))+"?\n")
}

func (s *rolesScreen) ticked() []string {
	ids := []string{}
	for _, role := range s.list.Ticked() {
		ids = append(ids, role.ID)
	}
	return ids
}

func (s *rolesScreen) Status(int) string {
	if ids := s.ticked(); len(ids) > 0 {
		return "  " + theme.Done("") + " Agents get it through " + strings.Join(ids, ", ")
	}
	return "  " + theme.Muted.Render("No agent gets it until a role is ticked.")
}

func (s *rolesScreen) Keys() []ui.Key {
	action := "save"
	if s.wizard != nil {
		action = "finish"
	}
	return []ui.Key{
		ui.Bind("enter", action, s.save).Unless(!s.list.Ready(), "the roles have not been read"),
		ui.Bind("n", "new role", func() {
			NewRole(s, s.org, func(id string) {
				s.list.Tick(id, true)
				s.load(func() { s.list.Select(id) })
			})
		}),
	}
}

func (s *rolesScreen) save() {
	ids := s.ticked()
	s.Run("Saving", func(ctx context.Context) error { return s.set(ctx, ids) }, func() {
		if s.wizard != nil {
			outcome := "Added " + s.name
			if len(ids) == 0 {
				outcome += ", in no role yet"
			}
			s.wizard.finish(s.name, outcome)
			return
		}
		s.Pop()
		s.Toast("Saved the roles of " + s.name)
	})
}

// NewRole asks for a role's id and description, and makes it.
func NewRole(from nav.Screen, o *org.Org, done func(id string)) {
	nav.PageOf(from).Ask(nav.Prompt{
		Title: "New role", Action: "create",
		Fields: []ui.Field{
			{Label: "Id", Placeholder: "reviewer", Required: true, Check: model.CheckID},
			{Label: "Description", Placeholder: "what its agents do (optional)"},
		},
		Work: func(ctx context.Context, values []string) error {
			var edit org.RoleEdit
			if values[1] != "" {
				edit.Description = &values[1]
			}
			_, err := o.AddRole(ctx, values[0], edit)
			return err
		},
		Done: func(values []string) { done(values[0]) },
	})
}
