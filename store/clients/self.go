package clients

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/proc"
	"patchbay/store/vault"
)

// homeVariables say where patchbay's files are. An entry holds their values,
// since a client that starts from the desktop never sees the shell's.
var homeVariables = []string{"PATCHBAY_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"}

// Self returns an entry that starts this program, with all that it needs to find its files, its vault and the network.
func Self(args ...string) (Entry, error) {
	running, err := os.Executable()
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Args: args, Env: map[string]string{}, Needs: slices.Collect(maps.Keys(proc.NetworkEnv()))}
	if entry.Command, err = lastingPath(running, os.Args[0], filepath.SplitList(os.Getenv("PATH"))); err != nil {
		return Entry{}, err
	}
	paths := homeVariables
	if home.Getenv(paths[0]) != "" {
		paths = paths[:1]
	}
	for _, name := range slices.Concat(paths, []string{vault.PassphraseFileVariable, vault.IdentityFileVariable}) {
		if value := home.Getenv(name); value != "" {
			if entry.Env[name], err = home.Abs(value); err != nil {
				return Entry{}, err
			}
		}
	}
	if kind := home.Getenv(vault.KindVariable); kind != "" {
		entry.Env[vault.KindVariable] = kind
	}
	if runtime.GOOS == "linux" {
		entry.Needs = append(entry.Needs, "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
	}
	for _, name := range []string{vault.PassphraseVariable, "DISPLAY", "WAYLAND_DISPLAY"} {
		if home.Getenv(name) != "" {
			entry.Needs = append(entry.Needs, name)
		}
	}
	return entry, nil
}

// lastingPath finds a name of the running program that an upgrade keeps. Package
// managers install into a folder named after the version, and link to it from one that is not.
func lastingPath(running, calledAs string, searchPath []string) (string, error) {
	if regexp.MustCompile(`[/\\](go-build\d*|[0-9a-f]{64}-d)[/\\]`).MatchString(running) {
		return "", model.Errorf(model.BadRequest, "this patchbay is a temporary build, which a client could not start later").
			WithFix("install it (go install .), and run the installed one")
	}
	var candidates []string
	for _, folder := range searchPath {
		candidates = append(candidates, filepath.Join(folder, filepath.Base(running)))
	}
	if found, err := exec.LookPath(calledAs); err == nil {
		found, _ = filepath.Abs(found)
		candidates = append(candidates, found)
	}
	if prefix, _, brewed := strings.Cut(running, "/Cellar/"); brewed {
		candidates = append(candidates, filepath.Join(prefix, "bin", filepath.Base(running)))
	}
	self, err := os.Stat(running)
	if err != nil {
		return "", err
	}
	versioned := regexp.MustCompile(`\d+\.\d+\.\d+|^/nix/store/`)
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err == nil && filepath.IsAbs(candidate) && os.SameFile(self, info) && !versioned.MatchString(candidate) {
			return candidate, nil
		}
	}
	return running, nil
}
