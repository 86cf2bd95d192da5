package skills

import (
	"context"
	"path"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/skills"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/flows"
	"patchbay/views/nav"
)

// source is a place to browse. One with no request asks for it.
type source struct {
	name, vendor, description string
	request                   model.SkillRequest
}

// sources asks where skills should come from.
type sources struct {
	nav.Page
	tab  *Tab
	list ui.List[source]
}

func newSources(tab *Tab) *sources {
	s := &sources{tab: tab}
	s.Title, s.Body = "Add", &s.list
	s.list.Row = func(from source) ui.Row {
		return ui.Row{Title: from.name, Note: from.description, Badge: theme.Muted.Render(from.vendor)}
	}
	s.list.Count = "Browse one. Nothing is added yet."
	var all []source
	for _, repo := range skills.Repos() {
		all = append(all, source{repo.Repo, repo.Vendor, repo.Description, model.SkillRequest{Source: model.FromRepo, Repo: repo.Repo, Path: repo.Path}})
	}
	s.list.SetItems(append(all,
		source{"built in", "patchbay", "Using Higgsfield, and building an app on it.", model.SkillRequest{Source: model.FromBuiltin}},
		source{name: "somewhere else", description: "Any git repository, or a folder on this machine."}))
	return s
}

func (s *sources) Keys() []ui.Key {
	return []ui.Key{s.list.On("enter", "browse", func(from source) {
		if from.request.Source != "" {
			s.browse(from)
			return
		}
		s.Ask(nav.Prompt{
			Title: "Browse skills", Action: "browse",
			Fields: []ui.Field{{
				Label: "Repository or folder", Placeholder: "owner/repo", Required: true,
				Help: "owner/repo[/path], an https:// or file:// URL, or a folder that starts with . / or ~",
			}, {Label: "Path inside it (optional)"}},
			Work: func(_ context.Context, values []string) (err error) {
				from.name = values[0]
				from.request, err = skills.RequestFor(values[0], values[1])
				return err
			},
			Done: func([]string) { s.browse(from) },
		})
	})}
}

func (s *sources) browse(from source) {
	nav.Wait(s, "Reading "+plain.Line(from.name), func(ctx context.Context) ([]model.FoundSkill, error) {
		found, err := skills.Survey(ctx, from.request)
		if err == nil && len(found.Skills) == 0 {
			err = skills.NoneIn(from.name)
		}
		return found.Skills, err
	}, func(found []model.FoundSkill, err error) {
		if err != nil {
			s.Fail(err)
			return
		}
		s.Push(newBrowser(s.tab, from, found))
	})
}

// browser shows a source's skills, to read and to tick.
type browser struct {
	nav.Page
	tab     *Tab
	request model.SkillRequest
	list    ui.Checklist[model.FoundSkill]
	preview preview
}

func newBrowser(tab *Tab, from source, found []model.FoundSkill) *browser {
	b := &browser{tab: tab, request: from.request}
	b.Title, b.Body = plain.Line(home.Short(from.name)), &b.list
	held := map[string]bool{}
	for _, skill := range tab.list.Items() {
		held[strings.ToLower(skill.ID)] = true
	}
	b.list.List = ui.List[model.FoundSkill]{Noun: "skill", Detail: b.detail, Row: func(skill model.FoundSkill) ui.Row {
		badge := theme.Muted.Render(shortTokens(tokens(skill)))
		if skill.Skipped != nil {
			badge = theme.Warn.Render("cannot be added")
		} else if held[strings.ToLower(skill.ID)] {
			badge = theme.Done("added")
		}
		return ui.Row{ID: path.Join(skill.Path, skill.ID), Title: skill.ID, Note: skill.Description, Badge: badge}
	}}
	b.list.SetItems(found)
	return b
}

func tokens(skill model.FoundSkill) int { return model.EstimateTokens(len(skill.Body)) }

func (b *browser) detail(skill model.FoundSkill, width int) string {
	return ui.Sections(
		ui.Wrap(plain.Reveal(skill.Description), width),
		warning(skill.Warning, width),
		ui.Facts(width, "Cost", plain.Tokens(tokens(skill)), "Folder", plain.Line(skill.Path)),
		b.preview.render(skill.Body, width))
}

func (b *browser) Status(int) string {
	ticked, cost := b.list.Ticked(), 0
	if len(ticked) == 0 {
		return "  " + theme.Muted.Render("Agents follow what a skill says, so read it first.")
	}
	for _, skill := range ticked {
		cost += tokens(skill)
	}
	return "  " + ui.Dotted(plain.Count(len(ticked), "skill")+" ticked", theme.Muted.Render(plain.Tokens(cost)))
}

func (b *browser) Keys() []ui.Key {
	add := b.list.On("enter", "add this one", func(skill model.FoundSkill) { b.add([]model.FoundSkill{skill}) })
	if ticked := b.list.Ticked(); len(ticked) > 0 {
		add = ui.Bind("enter", "add the ticked", func() { b.add(ticked) })
	}
	return []ui.Key{add, b.list.On("v", "read", func(skill model.FoundSkill) { b.Push(reader(skill.ID, skill.Body)) })}
}

func (b *browser) add(chosen []model.FoundSkill) {
	nav.Wait(b, "Adding", func(ctx context.Context) (model.AddedSkills, error) {
		return skills.AddFound(ctx, b.tab.org, b.request, chosen, func(step string) { b.Progress(plain.Line(plain.UpperFirst(step))) })
	}, func(result model.AddedSkills, err error) {
		if err != nil {
			b.Fail(err)
			return
		}
		b.tab.PopAbove()
		if len(result.Added) > 0 {
			b.tab.list.Select(result.Added[0].ID)
		}
		b.tab.Push(newOutcome(b.tab, result))
	})
}

// outcome says what was added, left out and skipped.
type outcome struct {
	nav.Page
	tab *Tab
	ids []string
}

func newOutcome(tab *Tab, result model.AddedSkills) *outcome {
	o := &outcome{tab: tab}
	o.Title = "Added " + plain.Count(len(result.Added), "skill")
	for _, skill := range result.Added {
		o.ids = append(o.ids, skill.ID)
	}
	o.Body = &ui.Text{Static: true, Render: func(width int) string {
		var lines []string
		for _, skill := range result.Added {
			lines = append(lines, theme.Done("")+" "+theme.Strong.Render(skill.ID)+"  "+theme.Muted.Render(plain.Tokens(skill.Tokens)))
			for _, name := range skill.Omitted {
				lines = append(lines, ui.Hang("  ", theme.Muted.Render("omitted "+plain.Line(name)+": "+skill.WhyOmitted[name]), width))
			}
			if skill.Warning != "" {
				lines = append(lines, ui.Hang("  ", warning(skill.Warning, width-2), width))
			}
		}
		for _, skipped := range result.Skipped {
			lines = append(lines, ui.Hang(theme.Attention("")+" ", theme.Strong.Render(plain.Line(skipped.ID))+"  skipped: "+plain.Line(skipped.Detail), width))
		}
		return ui.Lines(lines...)
	}}
	return o
}

func (o *outcome) Status(int) string {
	if len(o.ids) == 0 {
		return ""
	}
	return "  " + theme.Muted.Render("No agent gets a skill until a role lists it.")
}

func (o *outcome) Keys() []ui.Key {
	if len(o.ids) == 0 {
		return []ui.Key{ui.Bind("enter", "done", o.Pop)}
	}
	return []ui.Key{ui.Bind("enter", "choose roles", func() { o.Replace(flows.SkillRoles(o.tab.org, o.ids...)) })}
}
