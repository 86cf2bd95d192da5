// Package skills is the tab on which skills are read, added, written and given to roles.
package skills

import (
	"context"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/core/skills"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/flows"
	"patchbay/views/nav"
)

// Tab lists the org's skills.
type Tab struct {
	nav.Page
	org  *org.Org
	list ui.List[model.Skill]

	// The skill that the pane last showed, with its body once that has been read.
	shown   model.Skill
	isStale bool
	preview preview
}

// New makes the tab.
func New(o *org.Org) *Tab {
	t := &Tab{org: o}
	t.list = ui.List[model.Skill]{Noun: "skill", Row: row, Detail: t.detail, Empty: ui.Sections(
		theme.Strong.Render("No skills yet"),
		theme.Muted.Render("A skill is a page of instructions that a role gives its agents."),
		ui.Lines(ui.Hint("a", "adds some from a repository or folder"), ui.Hint("n", "writes a new one")))}
	t.Body = &t.list
	return t
}

// Refresh implements nav.Screen.
func (t *Tab) Refresh() {
	nav.Load(t, func(context.Context) ([]model.Skill, error) { return skills.List(t.org) }, func(list []model.Skill, err error) {
		t.list.SetItems(list)
		t.list.Err, t.isStale = err, true
	})
}

func row(skill model.Skill) ui.Row {
	row := ui.Row{
		Title: skill.ID, Note: skill.Description, Keywords: skill.Name + " " + strings.Join(skill.Roles, " "),
		Mark: theme.Done(""), Badge: theme.Muted.Render(shortTokens(skill.Tokens)),
	}
	if len(skill.Roles) == 0 {
		row.Mark = theme.Muted.Render(theme.Ring)
	}
	if skill.Warning != "" {
		row.Mark = theme.Attention("")
	}
	return row
}

// shortTokens leaves a narrow list the room for its ids.
func shortTokens(n int) string { return strings.Replace(plain.Tokens(n), "about ", "~", 1) }

func (t *Tab) detail(skill model.Skill, width int) string {
	if t.shown.ID != skill.ID || t.isStale {
		if t.isStale = false; t.shown.ID != skill.ID {
			t.shown = model.Skill{ID: skill.ID}
		}
		t.Post(func() { t.readBody(skill.ID) })
	}
	roles := strings.Join(skill.Roles, ", ")
	if roles == "" {
		roles = theme.Muted.Render("none, so no agent gets it") + "\n" + ui.Hint("g", "gives it to one")
	}
	return ui.Sections(
		ui.Wrap(plain.Reveal(skill.Description), width),
		warning(skill.Warning, width),
		ui.Facts(width, "Roles", roles, "Cost", plain.Tokens(skill.Tokens), "File", plain.Line(home.Short(skill.Path))),
		t.preview.render(t.shown.Body, width))
}

func (t *Tab) readBody(id string) {
	// The list's warning already says why a skill cannot be read.
	nav.Do(t, func(context.Context) (model.Skill, error) { return skills.Get(t.org, id) }, func(skill model.Skill, _ error) {
		if t.shown.ID == id {
			t.shown.Body = skill.Body
		}
	})
}

// Keys implements nav.Screen.
func (t *Tab) Keys() []ui.Key {
	return []ui.Key{
		t.list.On("enter", "read", t.read).As("read this skill"),
		ui.Bind("a", "add", func() { t.Push(newSources(t)) }).As("add skills").Global(),
		t.list.On("g", "roles", func(skill model.Skill) { t.Push(flows.SkillRoles(t.org, skill.ID)) }).As("give it to roles"),
		ui.Bind("n", "new", t.write).As("write a new skill").Global(),
		t.list.On("e", "edit", func(skill model.Skill) { t.Edit(skill.Path, t.Refresh) }).As("edit this skill"),
		t.list.On("d", "remove", t.remove).As("remove this skill"),
	}
}

func (t *Tab) read(skill model.Skill) {
	nav.Wait(t, "Reading", func(context.Context) (model.Skill, error) { return skills.Get(t.org, skill.ID) }, func(skill model.Skill, err error) {
		if err != nil {
			t.Fail(err)
			return
		}
		t.Push(reader(skill.ID, skill.Body))
	})
}

func (t *Tab) remove(skill model.Skill) {
	id, body := plain.Line(skill.ID), "Its folder is deleted, with every file in it."
	if len(skill.Roles) > 0 {
		body += "\n\n" + theme.Attention("Roles that lose it: "+strings.Join(skill.Roles, ", "))
	}
	t.Confirm("Remove "+id+"?", body, "Remove", func() {
		t.Run("Removing", func(ctx context.Context) error { return skills.Remove(ctx, t.org, skill.ID, len(skill.Roles) > 0) },
			func() { t.Toast("Removed " + id) })
	})
}

// write saves the new skill before the editor opens, so that nothing typed there can be lost.
func (t *Tab) write() {
	var added model.Skill
	t.Ask(nav.Prompt{
		Title: "New skill", Action: "open the editor",
		Fields: []ui.Field{
			{Label: "Id", Placeholder: "code-review", Required: true, Check: skills.CheckID},
			{Label: "Description", Placeholder: "when an agent should use it", Required: true},
		},
		Work: func(ctx context.Context, values []string) (err error) {
			added, err = skills.Create(ctx, t.org, values[0], values[1])
			return err
		},
		Done: func([]string) {
			t.list.Select(added.ID)
			t.Edit(added.Path, t.Refresh)
		},
	})
}
