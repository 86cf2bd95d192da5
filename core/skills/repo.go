package skills

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/client/git"
	"patchbay/store/skilldir"
)

const clonePrefix = "patchbay-clone-"

var (
	// cloneTimeout covers the clone and all reading from it.
	cloneTimeout = 60 * time.Second
	cloneTurn    = make(chan struct{}, 1)

	githubName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][\w-]*/[\w-][\w.-]*$`) })
)

// location is a folder in a repository.
type location struct{ address, branch, dir string }

// IsLocal reports whether a repository is on this machine.
func IsLocal(repo string) bool {
	repo = strings.TrimSpace(repo)
	return strings.HasPrefix(repo, "file:") || filepath.IsAbs(repo)
}

// locate reads owner/repo[/path] (with github.com/ in front or not), an https:// or file:// URL, or an absolute path.
func locate(repo, dir string) (location, error) {
	repo = strings.TrimSpace(repo)
	bad := func(why string) error {
		return model.Errorf(model.BadRequest, "%s", why).WithFix("give owner/repo[/path], an https:// or file:// URL, or a folder that starts with . / or ~")
	}
	// What a browser adds to an address is no part of the repository, and may hold a token.
	if end := strings.IndexAny(repo, "?#"); end >= 0 && strings.HasPrefix(repo, "https://") && !strings.Contains(repo, "@") {
		repo = repo[:end]
	}
	var at location
	onGitHub := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(repo, "https://"), "www."), "github.com/")
	switch {
	case filepath.IsAbs(repo):
		at.address = (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(repo))}).String()
	case strings.HasPrefix(repo, "file:///"):
		at.address = repo
	case strings.HasPrefix(repo, "git@") || strings.HasPrefix(repo, "ssh://"):
		return location{}, model.Errorf(model.BadRequest, "repositories are cloned over HTTPS, without your SSH keys").
			WithFix("give its https:// URL; for a private repository, clone it yourself and add the folder")
	case slices.Contains(builtinIDs(), repo):
		return location{}, model.Errorf(model.BadRequest, "%s is a built-in skill, not a repository", repo).WithFix("patchbay skills add %s --builtin", repo)
	case strings.Contains(repo, "@"):
		return location{}, bad("a repository's address may hold no user name or token")
	case strings.HasPrefix(repo, "https://") && !strings.HasSuffix(repo, "github.com/"+onGitHub):
		if address, err := url.Parse(repo); err != nil || address.Hostname() == "" {
			return location{}, bad("the repository's address is not a URL")
		}
		at.address = repo
	default:
		parts := strings.Split(strings.Trim(onGitHub, "/"), "/")
		if len(parts) < 2 || !githubName().MatchString(parts[0]+"/"+parts[1]) {
			return location{}, bad("that is not a repository")
		}
		host := strings.TrimRight(cmp.Or(home.Getenv("PATCHBAY_GITHUB_URL"), "https://github.com"), "/")
		at.address = host + "/" + parts[0] + "/" + strings.TrimSuffix(parts[1], ".git")
		rest := parts[2:]
		// The address of a page, as the browser shows it.
		if len(rest) >= 2 && onGitHub != repo && (rest[0] == "tree" || rest[0] == "blob") {
			at.branch, rest = rest[1], rest[2:]
		}
		if last := len(rest) - 1; last >= 0 && strings.EqualFold(rest[last], skilldir.FileName) {
			rest = rest[:last]
		}
		at.dir = strings.Join(rest, "/")
	}
	for segment := range strings.SplitSeq(at.dir+"/"+dir, "/") {
		if segment == ".." || strings.HasPrefix(segment, "-") || strings.ContainsAny(segment, "*?[]!#\\\x00") || path.IsAbs(dir) {
			return location{}, model.Errorf(model.BadRequest, "the path in the repository must be relative, with no .., no leading - and none of * ? [ ] ! # \\")
		}
	}
	if at.dir = path.Join(".", at.dir, dir); at.dir == "." {
		at.dir = ""
	}
	return at, nil
}

// name is the id of a skill whose SKILL.md lies at the location itself.
func (at location) name() string {
	if at.dir != "" {
		return path.Base(at.dir)
	}
	return path.Base(strings.TrimSuffix(strings.TrimRight(at.address, "/"), ".git"))
}

// withClone calls use with the files at a location. The clone is gone when it returns, however it ends.
func withClone(ctx context.Context, at location, progress func(string), use func(context.Context, files) error) error {
	select {
	case cloneTurn <- struct{}{}:
		defer func() { <-cloneTurn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	sweepClones()
	temp, err := os.MkdirTemp("", clonePrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	limited, cancel := context.WithTimeout(ctx, cloneTimeout)
	defer cancel()

	progress("cloning " + at.address)
	clone, err := git.Fetch(limited, at.address, at.branch, temp)
	var tree *git.Tree
	if err == nil {
		tree, err = clone.Tree(limited, at.dir)
	}
	if err == nil {
		defer tree.Close()
		err = use(limited, tree)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return model.Errorf(model.TooLarge, "cloning %s took more than %.0f s: it is too large or too slow", at.address, cloneTimeout.Seconds()).
			WithFix("clone it yourself, then add the folder")
	}
	return err
}

// sweepClones removes what a killed patchbay left. No live clone is anywhere near this old.
func sweepClones() {
	left, _ := filepath.Glob(filepath.Join(os.TempDir(), clonePrefix+"*"))
	for _, dir := range left {
		if info, err := os.Lstat(dir); err == nil && time.Since(info.ModTime()) > 10*time.Minute {
			_ = os.RemoveAll(dir)
		}
	}
}
