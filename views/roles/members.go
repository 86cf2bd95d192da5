package roles

import (
	"context"
	"slices"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/core/skills"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// member is a connector or a skill that a role can list.
type member struct {
	ui.Row
	tokens int
}

// membersScreen is the checklist of one of a role's lists.
type membersScreen struct {
	nav.Page
	org    *org.Org
	role   string
	listed []string
	read   func() ([]member, error)
	edit   func(add, drop []string) org.RoleEdit
	list   ui.Checklist[member]
}

func connectorsOf(o *org.Org, role model.Role) nav.Screen {
	s := &membersScreen{org: o, role: role.ID, listed: role.MCP}
	s.edit = func(add, drop []string) org.RoleEdit { return org.RoleEdit{AddMCP: add, DropMCP: drop} }
	s.Title, s.list.Noun = "Connectors of "+role.ID, "connector"
	s.read = func() (members []member, err error) {
		snapshot, err := o.Load()
		if err != nil {
			return nil, err
		}
		summaries := o.Summaries(snapshot)
		for _, connector := range snapshot.Connectors {
			gives := summaries.Connector(connector.ID)
			badge := ui.ReadsAndWrites(gives.Reads, gives.Writes)
			if !gives.Listed {
				badge = theme.Muted.Render("untested")
			}
			members = append(members, member{ui.Row{Title: connector.ID, Note: connector.Description, Badge: badge}, gives.Tokens})
		}
		return members, nil
	}
	return s
}

func (s *membersScreen) Init() {
	s.Body = &s.list
	s.list.Row = func(m member) ui.Row { return m.Row }
	s.list.Empty = "The org has no " + s.list.Noun + " yet."
	nav.Load(s, func(context.Context) ([]member, error) { return s.read() }, func(members []member, err error) {
		for _, id := range s.listed {
			s.list.Tick(id, true)
			if !slices.ContainsFunc(members, func(m member) bool { return m.Title == id }) {
				members = append(members, member{Row: ui.Row{Title: id, Badge: theme.Bad.Render("not found")}})
			}
		}
		s.list.SetItems(members)
		s.list.Err = err
	})
}

func (s *membersScreen) Status(int) string {
	ticked, tokens := s.list.Ticked(), 0
	for _, m := range ticked {
		tokens += m.tokens
	}
	return "  " + ui.Dotted(plain.Count(len(ticked), s.list.Noun)+" ticked", theme.Muted.Render(plain.Tokens(tokens)))
}

func (s *membersScreen) Keys() []ui.Key {
	return []ui.Key{ui.Bind("enter", "save", s.save).Unless(!s.list.Ready(), "the org has not been read")}
}

// save applies only the ticks that changed, since others may have edited the role meanwhile.
func (s *membersScreen) save() {
	removed := slices.DeleteFunc(slices.Clone(s.listed), s.list.IsTicked)
	var added []string
	for _, m := range s.list.Ticked() {
		if !slices.Contains(s.listed, m.Title) {
			added = append(added, m.Title)
		}
	}
	s.Run("Saving", func(ctx context.Context) error {
		_, err := s.org.SetRole(ctx, s.role, s.edit(added, removed))
		return err
	}, func() {
		s.Pop()
		s.Toast("Saved " + s.role)
	})
}

func skillsOf(o *org.Org, role model.Role) nav.Screen {
	s := &membersScreen{org: o, role: role.ID, listed: role.Skills}
	s.edit = func(add, drop []string) org.RoleEdit { return org.RoleEdit{AddSkills: add, DropSkills: drop} }
	s.Title, s.list.Noun = "Skills of "+role.ID, "skill"
	s.read = func() (members []member, err error) {
		all, err := skills.List(o)
		for _, skill := range all {
			members = append(members, member{ui.Row{Title: skill.ID, Note: skill.Description, Badge: theme.Muted.Render(plain.Tokens(skill.Tokens))}, skill.Tokens})
		}
		return members, err
	}
	return s
}
