// Package skills lists, adds and removes an org's skills, and turns a role's skills into what a model gets.
package skills

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/store/skilldir"
)

// List returns every skill of the org, by id. One that cannot be read is there with a warning.
func List(o *org.Org) ([]model.Skill, error) {
	snapshot, err := o.Load()
	if err != nil {
		return nil, err
	}
	dir := skilldir.In(o.Dir)
	names, err := dir.Names()
	if err != nil {
		return nil, err
	}
	skills := make([]model.Skill, len(names))
	var readers sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		readers.Go(func() {
			for i := worker; i < len(names); i += workers {
				if data, err := readText(dir, names[i]); !model.Is(err, model.NotFound) {
					skills[i] = describe(dir, snapshot, names[i], data)
					if err = cmp.Or(err, model.CheckID(names[i])); err != nil {
						skills[i].Warning = err.Error()
					}
				}
			}
		})
	}
	readers.Wait()
	return slices.DeleteFunc(skills, func(skill model.Skill) bool { return skill.ID == "" }), nil
}

func describe(dir skilldir.Dir, snapshot *org.Snapshot, id string, data []byte) model.Skill {
	doc := skilldir.Parse(id, data)
	skill := model.Skill{
		ID: id, Name: doc.Name, Description: doc.Description, Path: dir.Path(id),
		Roles: append([]string{}, snapshot.RolesWithSkill(id)...), Tokens: model.EstimateTokens(len(doc.Body)),
	}
	if doc.Warning != "" {
		skill.Warning = skill.Path + ": " + doc.Warning
	}
	return skill
}

// Get returns one skill with its content.
func Get(o *org.Org, id string) (model.Skill, error) {
	dir := skilldir.In(o.Dir)
	data, err := read(dir, id)
	if err != nil {
		return model.Skill{}, err
	}
	snapshot, err := o.Load()
	if err != nil {
		return model.Skill{}, err
	}
	skill := describe(dir, snapshot, id, data)
	skill.Content, skill.Body = string(data), skilldir.Parse(id, data).Body
	return skill, nil
}

func read(dir skilldir.Dir, id string) ([]byte, error) {
	if !isFolderName(id) {
		return nil, model.Errorf(model.NotFound, "there is no skill %q", id)
	}
	return readText(dir, id)
}

// readText refuses a SKILL.md that a model would get with letters missing.
func readText(dir skilldir.Dir, id string) ([]byte, error) {
	data, err := dir.Read(id)
	if err != nil {
		return nil, err
	}
	return decode(dir.Path(id), data)
}

// decode has the fix in its message, since a list's warning and a skip's detail show no more than that.
func decode(name string, data []byte) ([]byte, error) {
	text, err := plain.DecodeWhole(data)
	if err != nil {
		return nil, model.Errorf(model.BadRequest, "%s cannot be used: %w; save it as UTF-8", name, err)
	}
	return text, nil
}

// isFolderName is wider than a valid id, so that a folder with a wrong name can still be shown and removed.
func isFolderName(id string) bool {
	return filepath.IsLocal(id) && filepath.Base(id) == id && id[0] != '.'
}

// Remove deletes a skill. While roles list it, that is model.InUse, unless detach takes it off them first.
func Remove(ctx context.Context, o *org.Org, id string, detach bool) error {
	dir := skilldir.In(o.Dir)
	if _, err := read(dir, id); model.Is(err, model.NotFound) {
		return err
	}
	return o.RemoveSkill(ctx, id, detach, func() error { return dir.Remove(id) })
}

// Repos lists the repositories of skills that patchbay offers.
func Repos() []model.SkillRepo {
	return []model.SkillRepo{
		{
			Repo: "anthropics/skills", Path: "skills", Name: "Anthropic skills", Vendor: "Anthropic",
			Description: "Working with PDF and Office documents, design, testing web apps and more.",
		},
		{
			Repo: "higgsfield-ai/skills", Name: "Higgsfield skills", Vendor: "Higgsfield",
			Description: "Making images and video with Higgsfield.",
		},
		{
			Repo: "typesafe-ai/skills", Path: "skills", Name: "TypeSafe skills", Vendor: "TypeSafe",
			Description: "Asking Jev typed questions.",
		},
	}
}
