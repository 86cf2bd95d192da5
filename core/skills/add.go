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
	if progress == nil {
		progress = func(string) {}
	}
	job := &adding{org: o, dir: skilldir.In(o.Dir), progress: progress}
	job.result = model.AddedSkills{Added: []model.Skill{}, Skipped: []model.SkippedSkill{}}
	var err error
	switch request.Source {
	case model.FromRepo:
		var at location
		if at, err = locate(request.Repo, request.Path); err == nil {
			err = withClone(ctx, at, progress, job.copyFrom(at.name(), request.IDs))
		}
	case model.FromFolder:
		err = withFolder(ctx, request.Path, job.copyFrom(filepath.Base(request.Path), request.IDs))
	case model.FromInline:
		err = job.write(ctx, request.ID, request.Content, false)
	case model.FromBuiltin:
		var content string
		if content, err = builtinText(request.ID); err == nil {
			err = job.write(ctx, request.ID, content, request.Replace)
		}
	default:
		err = model.Errorf(model.BadRequest, "source must be repo, folder, inline or builtin")
	}
	return job.result, err
}

// AddFound adds some of the skills that Survey found for the same request.
func AddFound(ctx context.Context, o *org.Org, request model.SkillRequest, chosen []model.FoundSkill, progress func(step string)) (model.AddedSkills, error) {
	var all model.AddedSkills
	var requests []model.SkillRequest
	for _, skill := range chosen {
		switch {
		case skill.Skipped != nil:
			all.Skipped = append(all.Skipped, *skill.Skipped)
		case request.Source == model.FromBuiltin:
			requests = append(requests, model.SkillRequest{Source: model.FromBuiltin, ID: skill.ID})
		default:
			request.IDs = append(request.IDs, skill.ID)
			requests = []model.SkillRequest{request}
		}
	}
	for _, request := range requests {
		result, err := Add(ctx, o, request, progress)
		if err != nil {
			return all, err
		}
		all.Added, all.Skipped = append(all.Added, result.Added...), append(all.Skipped, result.Skipped...)
	}
	return all, nil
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
	result   model.AddedSkills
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
			if skipped := c.obstacle(); skipped != nil {
				a.result.Skipped = append(a.result.Skipped, *skipped)
				continue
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

func (a *adding) write(ctx context.Context, id, content string, replace bool) error {
	if err := CheckID(id); err != nil {
		return err
	}
	if strings.TrimSpace(content) == "" {
		return model.Errorf(model.BadRequest, "the skill's content is empty")
	}
	if len(content) > skilldir.MaxFileBytes {
		return model.Errorf(model.TooLarge, "the skill's content is larger than the limit of 1 MB")
	}
	if names, _ := a.dir.Names(); replace && slices.Contains(names, id) {
		if err := safefile.Write(a.dir.Path(id), []byte(content), 0o644); err != nil {
			return err
		}
		a.result.Added = append(a.result.Added, model.Skill{ID: id})
		return a.describeAdded()
	}
	c := candidate{id: id}
	return a.install(ctx, []staging{{c, func(scratch skilldir.Scratch) (map[string]string, *model.SkippedSkill) {
		if err := scratch.Write(id, skilldir.FileName, []byte(content), false); err != nil {
			return nil, c.skip(model.SkipCopyFailed, err.Error())
		}
		return nil, nil
	}}})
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
