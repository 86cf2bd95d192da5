// Package git reads a repository that nobody vouches for, with the real git.
//
// Files come straight from the clone's objects and are never checked out, so no link,
// filter or clash of letter case in a repository can touch the disk.
package git

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/proc"
)

// Clone is a shallow copy of one branch.
type Clone struct {
	dir string
	env proc.Env
}

// Fetch clones the https:// or file:// address into the empty folder dir. An empty branch is the default one.
func Fetch(ctx context.Context, address, branch, dir string) (*Clone, error) {
	env := proc.MinimalEnv()
	maps.Copy(env, proc.NetworkEnv())
	maps.Copy(env, proc.Env{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0",
		"GIT_LFS_SKIP_SMUDGE": "1", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C",
		"HOME": dir, // curl would send what the user's .netrc holds
	})
	clone := &Clone{dir: dir, env: env}
	args := []string{"-c", "credential.helper=", "-c", "protocol.allow=never", "-c", "protocol.https.allow=always", "-c", "core.symlinks=false"}
	if strings.HasPrefix(address, "file://") {
		args = append(args, "-c", "protocol.file.allow=always")
	}
	args = append(args, "clone", "--quiet", "--depth", "1", "--single-branch", "--no-recurse-submodules", "--no-checkout", "--no-tags", "--template=")
	if branch != "" {
		args = append(args, "--branch="+branch)
	}
	_, stderr, err := proc.Output(ctx, clone.command(append(args, "--", address, "clone")...))
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil, cloneFailure(address, stderr)
	}
	if model.Is(err, model.NoCLI) {
		return nil, model.AsError(err).WithFix("install git, or download the repository and add its folder")
	}
	clone.dir = filepath.Join(dir, "clone")
	return clone, err
}

func (c *Clone) command(args ...string) proc.Spec {
	return proc.Spec{Command: "git", Args: args, Env: c.env, Dir: c.dir}
}

// cloneFailure goes by git's words, since every failure has the same exit status.
func cloneFailure(address string, stderr []byte) error {
	failure := model.Errorf(model.CloneFailed, "cannot clone %s", address).WithFix("check the address and your network")
	for _, sign := range []string{"could not read Username", "Authentication failed", "not found", "does not appear to be a git repository", "error: 403"} {
		if bytes.Contains(stderr, []byte(sign)) {
			failure = model.Errorf(model.CloneFailed, "cannot clone %s: it does not exist, or is private", address).
				WithFix("check the name; for a private repository, clone it yourself and add the folder")
		}
	}
	failure.Stderr = strings.TrimSpace(plain.Text(string(stderr[max(0, len(stderr)-1000):])))
	return failure
}
