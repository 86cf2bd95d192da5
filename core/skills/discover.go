package skills

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/store/skilldir"
)

// Discover lists the skills of a repository without adding any. Callers share a discovery that
// is under way, and its outcome is kept for a while. They must not change what it returns.
func Discover(ctx context.Context, repo, dir string) (model.FoundSkills, error) {
	at, err := locate(repo, dir)
	if err != nil {
		return model.FoundSkills{}, err
	}
	found, err := discoveries.get(ctx, at, func(ctx context.Context) (found []model.FoundSkill, err error) {
		err = withClone(ctx, at, func(string) {}, survey(at.name(), at.dir, &found))
		return found, err
	})
	return model.FoundSkills{Repo: repo, Skills: found}, err
}

// Survey lists the skills that a request's source has to offer. Only a repository's are cached.
func Survey(ctx context.Context, request model.SkillRequest) (model.FoundSkills, error) {
	switch request.Source {
	case model.FromBuiltin:
		return model.FoundSkills{Skills: builtins()}, nil
	case model.FromFolder:
		found := model.FoundSkills{Repo: request.Path}
		err := withFolder(ctx, request.Path, survey(filepath.Base(request.Path), "", &found.Skills))
		return found, err
	}
	return Discover(ctx, request.Repo, request.Path)
}

// IsFolder reports whether a source that a person typed means a folder on this machine.
func IsFolder(source string) bool {
	return source != "" && (strings.ContainsAny(source[:1], "./~") || filepath.IsAbs(source))
}

// RequestFor reads a source that a person typed, a folder or a repository, with a path inside it.
func RequestFor(source, dir string) (model.SkillRequest, error) {
	if source = strings.TrimSpace(source); IsFolder(source) {
		folder, err := home.Abs(source)
		if folder = filepath.Join(folder, dir); strings.EqualFold(filepath.Base(folder), skilldir.FileName) {
			folder = filepath.Dir(folder)
		}
		return model.SkillRequest{Source: model.FromFolder, Path: folder}, err
	}
	_, err := locate(source, dir)
	return model.SkillRequest{Source: model.FromRepo, Repo: source, Path: dir}, err
}

// NoneIn is the error for a source that holds no skill.
func NoneIn(source string) error {
	return model.Errorf(model.NotFound, "there are no skills in %s", source).
		WithFix("a skill is a folder with a SKILL.md, at most 6 levels down; links and hidden folders are not searched, but can be named as the path")
}

func survey(rootID, prefix string, into *[]model.FoundSkill) func(context.Context, files) error {
	return func(ctx context.Context, source files) error {
		candidates, err := find(ctx, source, rootID)
		*into = make([]model.FoundSkill, 0, len(candidates))
		firstWithID := map[string]string{}
		for _, c := range candidates {
			doc, skipped := c.read(source)
			skill := model.FoundSkill{ID: c.id, Name: c.id, Path: path.Join(prefix, c.dir), Skipped: skipped}
			if first, clash := firstWithID[strings.ToLower(c.id)]; clash {
				skill.Skipped = c.skip(model.SkipExists, "its id clashes with the skill in "+first)
			} else if skill.Skipped == nil {
				firstWithID[strings.ToLower(c.id)] = skill.Path
			}
			if skill.Skipped != nil {
				skill.Warning = "cannot be added: " + skill.Skipped.Detail
			} else {
				skill.Name, skill.Description, skill.Body, skill.Warning = doc.Name, doc.Description, doc.Body, doc.Warning
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			*into = append(*into, skill)
		}
		return err
	}
}
