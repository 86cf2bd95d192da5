package agents

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"patchbay/base/home"
	"patchbay/base/proc"
	"patchbay/core/org"
	"patchbay/store/clients"
)

// lock says why a move may not rewrite a place, or is "".
func (p *Plan) lock(ctx context.Context, place *clients.Place) string {
	reason, known := p.locked[place.File]
	switch short := home.Short(place.File); {
	case known:
	case !p.isChosen(place):
		reason = short + " is rewritten only if you name it with --file"
	case slices.ContainsFunc(p.items, func(it *item) bool { return it.place.File != place.File && clients.SameFile(it.place.File, place.File) }):
		reason = short + " is linked to another config, which would get the same entry"
	case p.request.File == "" && isTracked(ctx, place.File):
		reason = "git tracks " + short + "; name it with --file to rewrite it"
	}
	p.locked[place.File] = reason
	return reason
}

func isGone(project string) bool {
	_, err := os.Stat(project)
	return project != "" && err != nil
}

// isTracked reports whether git tracks a file, or the file that it links to. In doubt it does.
func isTracked(ctx context.Context, file string) bool {
	dir, name := filepath.Split(org.RealPath(file))
	if _, err := os.Stat(file); err != nil || !inRepository(dir) {
		return false
	}
	// A repository's own settings could name a program as its fsmonitor.
	args := []string{"-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", name}
	_, _, err := proc.Output(ctx, proc.Spec{Command: "git", Args: args, Env: proc.MinimalEnv(), Dir: dir})
	exit, ran := errors.AsType[*exec.ExitError](err)
	return !ran || exit.ExitCode() != 1
}

func inRepository(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		return true
	}
	parent := filepath.Dir(dir)
	return parent != dir && inRepository(parent)
}
