package skills

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/store/skilldir"
)

const (
	keepFound   = 10 * time.Minute
	keepFailure = 30 * time.Second
	maxKept     = 50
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
		return model.SkillRequest{Source: model.FromFolder, Path: filepath.Join(folder, dir)}, err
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
			skill := model.FoundSkill{ID: c.id, Name: c.id, Path: path.Join(prefix, c.dir), Skipped: c.obstacle()}
			if first, clash := firstWithID[strings.ToLower(c.id)]; clash {
				skill.Skipped = c.skip(model.SkipExists, "its id clashes with the skill in "+first)
			} else if skill.Skipped == nil {
				firstWithID[strings.ToLower(c.id)] = skill.Path
			}
			if skill.Skipped != nil {
				skill.Warning = "cannot be added: " + skill.Skipped.Detail
			} else if data, err := source.ReadFile(path.Join(c.dir, c.file.Name())); err != nil {
				skill.Warning = "cannot be read: " + err.Error()
			} else {
				doc := skilldir.Parse(c.id, data)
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

var discoveries memo

// memo shares the discoveries in flight and keeps their outcomes.
type memo struct {
	mu      sync.Mutex
	entries map[location]*discovery
}

type discovery struct {
	done    chan struct{}
	cancel  context.CancelFunc
	waiters int
	expires time.Time // zero while in flight
	found   []model.FoundSkill
	err     error
}

func (m *memo) get(ctx context.Context, at location, run func(context.Context) ([]model.FoundSkill, error)) ([]model.FoundSkill, error) {
	d := m.join(ctx, at, run)
	select {
	case <-d.done:
		return d.found, d.err
	case <-ctx.Done():
	}
	m.mu.Lock()
	d.waiters--
	abandoned := d.waiters == 0 && d.expires.IsZero()
	if abandoned {
		delete(m.entries, at)
	}
	m.mu.Unlock()
	// The last to leave waits for the clone to be removed, since the process may be about to end.
	if abandoned {
		d.cancel()
		<-d.done
	}
	return nil, ctx.Err()
}

func (m *memo) join(ctx context.Context, at location, run func(context.Context) ([]model.FoundSkill, error)) *discovery {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[location]*discovery{}
	}
	maps.DeleteFunc(m.entries, func(_ location, d *discovery) bool { return !d.expires.IsZero() && time.Now().After(d.expires) })
	if d := m.entries[at]; d != nil {
		d.waiters++
		return d
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	d := &discovery{done: make(chan struct{}), cancel: cancel, waiters: 1}
	m.entries[at] = d
	go func() {
		defer close(d.done)
		defer cancel()
		found, err := run(ctx)
		m.mu.Lock()
		defer m.mu.Unlock()
		d.found, d.err, d.expires = found, err, time.Now().Add(keepFound)
		if err != nil {
			d.expires = time.Now().Add(keepFailure)
		}
		m.trim()
	}()
	return d
}

// trim drops the outcome that would expire first, once there are too many.
func (m *memo) trim() {
	var first location
	kept := 0
	for at, d := range m.entries {
		if !d.expires.IsZero() {
			if kept++; kept == 1 || d.expires.Before(m.entries[first].expires) {
				first = at
			}
		}
	}
	if kept > maxKept {
		delete(m.entries, first)
	}
}
