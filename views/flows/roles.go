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

// rolesScreen asks which roles list a connector.
type rolesScreen struct {
	nav.Page
	org    *org.Org
	id     string
	wizard *wizard // nil when the connector is not new
	list   ui.Checklist[model.Role]
}

// Roles is the checklist of the roles that list a connector.
func Roles(o *org.Org, id string) nav.Screen { return newRolesScreen(o, id, nil) }

func newRolesScreen(o *org.Org, id string, w *wizard) *rolesScreen {
	s := &rolesScreen{org: o, id: id, wizard: w}
	if s.Title = "Roles of " + id; w != nil {
		s.Title = w.title
	}
	s.list.List = ui.List[model.Role]{Noun: "role", Empty: ui.Sections("There is no role yet.", ui.Hint("n", "makes one")), Row: func(role model.Role) ui.Row {
		return ui.Row{Title: role.ID, Note: role.Description, Badge: theme.Muted.Render(plain.Count(len(role.MCP), "connector"))}
	}}
	s.Body = &s.list
	return s
}

func (s *rolesScreen) Init() {
	s.load(func() { s.list.TickOnly(func(role model.Role) bool { return slices.Contains(role.MCP, s.id) }) })
}

func (s *rolesScreen) load(then func()) {
	nav.Wait(s, "Reading the roles", func(context.Context) (*org.Snapshot, error) { return s.org.Load() }, func(snapshot *org.Snapshot, err error) {
		if s.list.Err = err; err == nil {
			s.list.SetItems(snapshot.Roles)
			then()
		}
	})
}

func (s *rolesScreen) Header(width int) string {
	return ui.Lines(s.wizard.header(stepRoles, width), "Which roles get "+theme.Strong.Render(s.id)+"?\n")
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
		ui.Bind("enter", action, s.save).Unless(s.list.Err != nil, "the roles could not be read"),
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
	s.Run("Saving", func(ctx context.Context) error { return s.org.SetConnectorRoles(ctx, s.id, ids) }, func() {
		if s.wizard != nil {
			s.wizard.finish(s.id, "Added "+s.id)
			return
		}
		s.Pop()
		s.Toast("Saved the roles of " + s.id)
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
