package skills

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/core/org"
	"patchbay/store/skilldir"
)

// Add copies skills into the org, and never over one that exists. No role gets them yet.
// If it fails or is cancelled, none is added. progress may be nil.
func Add(ctx context.Context, o *org.Org, request model.SkillRequest, progress func(step string)) (model.AddedSkills, error) {
	job := newAdding(o, progress)
	err := job.run(ctx, request)
	return job.result, err
}

// AddFound adds some of the skills that Survey found for the same request. If one
// no longer says what the person could read then, that is model.Conflict.
func AddFound(ctx context.Context, o *org.Org, request model.SkillRequest, chosen []model.FoundSkill, progress func(step string)) (model.AddedSkills, error) {
	job := newAdding(o, progress)
	var builtin []staging
	for _, skill := range chosen {
		switch {
		case skill.Skipped != nil:
			job.result.Skipped = append(job.result.Skipped, *skill.Skipped)
		case request.Source == model.FromBuiltin:
			text, _ := builtinText(skill.ID)
			builtin = append(builtin, stageText(skill.ID, text))
		default:
			request.IDs, job.reviewed[skill.ID] = append(request.IDs, skill.ID), skill
		}
	}
	if len(request.IDs) == 0 {
		err := job.install(ctx, builtin)
		return job.result, err
	}
	err := job.run(ctx, request)
	if at, _ := locate(request.Repo, request.Path); model.Is(err, model.Conflict) {
		discoveries.forget(at)
	}
	return job.result, err
}

// Create adds a skill that has only its frontmatter and a heading, for a person to fill in.
func Create(ctx context.Context, o *org.Org, id, description string) (model.Skill, error) {
	content := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n# %s\n\n", model.JSON(id), model.JSON(description), id)
	result, err := Add(ctx, o, model.SkillRequest{Source: model.FromInline, ID: id, Content: content}, nil)
	if err != nil {
		return model.Skill{}, err
	}
	if len(result.Added) == 0 {
		return model.Skill{}, model.Errorf(model.Exists, "%s", result.Skipped[0].Detail).WithFix("choose another id")
	}
	return result.Added[0], nil
}

type adding struct {
	org      *org.Org
	dir      skilldir.Dir
	progress func(string)
	reviewed map[string]model.FoundSkill // by id
	result   model.AddedSkills
}

func newAdding(o *org.Org, progress func(string)) *adding {
	if progress == nil {
		progress = func(string) {}
	}
	return &adding{
		org: o, dir: skilldir.In(o.Dir), progress: progress, reviewed: map[string]model.FoundSkill{},
		result: model.AddedSkills{Added: []model.Skill{}, Skipped: []model.SkippedSkill{}},
	}
}

func (a *adding) run(ctx context.Context, request model.SkillRequest) error {
	switch request.Source {
	case model.FromRepo:
		at, err := locate(request.Repo, request.Path)
		if err != nil {
			return err
		}
		return withClone(ctx, at, a.progress, a.copyFrom(at.name(), request.IDs))
	case model.FromFolder:
		return withFolder(ctx, request.Path, a.copyFrom(filepath.Base(request.Path), request.IDs))
	case model.FromInline:
		return a.write(ctx, request.ID, request.Content)
	case model.FromBuiltin:
		content, err := builtinText(request.ID)
		if err != nil {
			return err
		}
		if names, _ := a.dir.Names(); request.Replace && slices.Contains(names, request.ID) {
			return a.rewrite(ctx, request.ID, content)
		}
		return a.write(ctx, request.ID, content)
	}
	return model.Errorf(model.BadRequest, "source must be repo, folder, inline or builtin")
}

// staging puts one skill together, and returns the files that it left out, each with the reason.
type staging struct {
	candidate
	fill func(skilldir.Scratch) (omitted map[string]string, skipped *model.SkippedSkill)
}

func (a *adding) copyFrom(rootID string, ids []string) func(context.Context, files) error {
	return func(ctx context.Context, source files) error {
		found, err := find(ctx, source, rootID)
		if err != nil {
			return err
		}
		var stagings []staging
		for _, c := range found {
			if len(ids) > 0 && !slices.Contains(ids, c.id) {
				continue
			}
			doc, skipped := c.read(source)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if skipped != nil {
				a.result.Skipped = append(a.result.Skipped, *skipped)
				continue
			}
			if err := a.checkUnchanged(c, doc); err != nil {
				return err
			}
			stagings = append(stagings, staging{c, func(scratch skilldir.Scratch) (map[string]string, *model.SkippedSkill) {
				return c.copy(source, scratch)
			}})
		}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			if !slices.ContainsFunc(found, func(c candidate) bool { return c.id == id }) {
				a.result.Skipped = append(a.result.Skipped, model.SkippedSkill{ID: id, Reason: model.SkipNotFound, Detail: "no skill there has this id"})
			}
		}
		return a.install(ctx, stagings)
	}
}

// checkUnchanged compares a skill with what was reviewed. Of several with one id, the first is the one on offer.
func (a *adding) checkUnchanged(c candidate, doc skilldir.Document) error {
	reviewed, found := a.reviewed[c.id]
	if !found {
		return nil
	}
	delete(a.reviewed, c.id)
	if doc.Body != reviewed.Body || doc.Description != reviewed.Description {
		return model.Errorf(model.Conflict, "%s has changed since it was listed, so nothing was added", c.id).WithFix("go back, open the source again and read it")
	}
	return nil
}

func (c candidate) copy(source files, scratch skilldir.Scratch) (map[string]string, *model.SkippedSkill) {
	members, omitted, skipped := c.contents(source)
	for _, file := range members {
		data, err := source.ReadFile(path.Join(c.dir, file.name))
		if file.name == c.file.Name() {
			file.name = skilldir.FileName
		}
		if err == nil {
			err = scratch.Write(c.id, file.name, data, file.executable)
		}
		if err != nil {
			return nil, c.skip(model.SkipCopyFailed, err.Error())
		}
	}
	return omitted, skipped
}

func (a *adding) write(ctx context.Context, id, content string) error {
	if err := CheckID(id); err != nil {
		return err
	}
	if strings.TrimSpace(content) == "" {
		return model.Errorf(model.BadRequest, "the skill's content is empty")
	}
	if len(content) > skilldir.MaxFileBytes {
		return model.Errorf(model.TooLarge, "the skill's content is larger than the limit of 1 MB")
	}
	if _, err := decode("the skill's content", []byte(content)); err != nil {
		return err
	}
	return a.install(ctx, []staging{stageText(id, content)})
}

func stageText(id, content string) staging {
	c := candidate{id: id}
	return staging{c, func(scratch skilldir.Scratch) (map[string]string, *model.SkippedSkill) {
		if err := scratch.Write(id, skilldir.FileName, []byte(content), false); err != nil {
			return nil, c.skip(model.SkipCopyFailed, err.Error())
		}
		return nil, nil
	}}
}

func (a *adding) rewrite(ctx context.Context, id, content string) error {
	unlock, err := a.org.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// The write would follow a link that a pull brought, to any file of the user's.
	if _, err := a.dir.Read(id); model.Is(err, model.BadRequest) {
		return err
	}
	if err := safefile.Write(a.dir.Path(id), []byte(content), 0o644); err != nil {
		return err
	}
	a.result.Added = append(a.result.Added, model.Skill{ID: id})
	return a.describeAdded()
}

// install puts all the skills together out of sight, and only then moves them into place.
func (a *adding) install(ctx context.Context, stagings []staging) error {
	if len(stagings) == 0 {
		return nil
	}
	unlock, err := a.org.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	names, err := a.dir.Names()
	if err != nil {
		return err
	}
	// Ids that differ only in case are one folder on macOS and Windows.
	taken := map[string]string{}
	for _, name := range names {
		taken[strings.ToLower(name)] = "the org already has " + name
	}
	scratch, err := a.dir.Scratch()
	if err != nil {
		return err
	}
	defer scratch.Discard() //nolint:errcheck // the next Scratch sweeps it away
	var ready []model.Skill
	for i, s := range stagings {
		if why, clash := taken[strings.ToLower(s.id)]; clash {
			a.result.Skipped = append(a.result.Skipped, *s.skip(model.SkipExists, why))
			continue
		}
		a.progress(fmt.Sprintf("copying %s (%d of %d)", s.id, i+1, len(stagings)))
		omitted, skipped := s.fill(scratch)
		if err := ctx.Err(); err != nil {
			return err
		}
		if skipped != nil {
			a.result.Skipped = append(a.result.Skipped, *skipped)
			_ = scratch.Drop(s.id)
			continue
		}
		taken[strings.ToLower(s.id)] = "its id clashes with the skill in " + s.dir
		ready = append(ready, model.Skill{ID: s.id, WhyOmitted: omitted})
	}
	for _, skill := range ready {
		if err := scratch.Publish(skill.ID); err != nil {
			a.result.Skipped = append(a.result.Skipped, model.SkippedSkill{ID: skill.ID, Reason: model.SkipCopyFailed, Detail: err.Error()})
		} else {
			a.result.Added = append(a.result.Added, skill)
		}
	}
	return a.describeAdded()
}

func (a *adding) describeAdded() error {
	snapshot, err := a.org.Load()
	if err != nil {
		return err
	}
	for i, added := range a.result.Added {
		data, err := a.dir.Read(added.ID)
		if err != nil {
			return err
		}
		a.result.Added[i] = describe(a.dir, snapshot, added.ID, data)
		a.result.Added[i].Omitted, a.result.Added[i].WhyOmitted = slices.Sorted(maps.Keys(added.WhyOmitted)), added.WhyOmitted
	}
	return nil
}
