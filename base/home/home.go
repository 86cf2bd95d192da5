// Package home says where patchbay keeps its files.
package home

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"patchbay/base/model"
)

// A running daemon's files in the state folder. The second holds its TCP address, if any, and on the next line its org.
const (
	DaemonSocket = "daemon.sock"
	DaemonURL    = "daemon.url"
)

// Dirs are the places of one home. None of them has to exist yet.
type Dirs struct {
	Org      string // the default org
	Settings string // daemon.yaml
	State    string // private data that must be kept; create it with mode 0700
	Cache    string // safe to delete
	// ID sets this home's keyring entries apart. It is empty for the user's usual home.
	ID string
}

// Find returns the home that PATCHBAY_HOME names, or else the user's usual one.
func Find() (Dirs, error) {
	if root, err := Root(); root != "" || err != nil {
		return At(root), err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return Dirs{}, model.Errorf(model.BadRequest, "cannot find your home folder: %w", err).WithFix("set HOME or PATCHBAY_HOME")
	}
	config, state, cache := systemDirs(user)
	return Dirs{
		Org:      filepath.Join(config, "org"),
		Settings: filepath.Join(config, "daemon.yaml"),
		State:    state,
		Cache:    cache,
	}, nil
}

// Root is PATCHBAY_HOME as an absolute path, or "" where it is not set.
func Root() (string, error) {
	if root := Getenv("PATCHBAY_HOME"); root != "" {
		return Abs(root)
	}
	return "", nil
}

// At returns the home that keeps everything under the absolute path root.
func At(root string) Dirs {
	sum := sha256.Sum256([]byte(root))
	return Dirs{
		Org:      filepath.Join(root, "org"),
		Settings: filepath.Join(root, "daemon.yaml"),
		State:    filepath.Join(root, "state"),
		Cache:    filepath.Join(root, "cache"),
		ID:       hex.EncodeToString(sum[:6]),
	}
}

func systemDirs(user string) (config, state, cache string) {
	dir := func(variable string, usual ...string) string {
		base := cmp.Or(Getenv(variable), filepath.Join(user, filepath.Join(usual...)))
		return filepath.Join(base, "patchbay")
	}
	switch runtime.GOOS {
	case "windows":
		local := dir("LOCALAPPDATA", "AppData", "Local")
		return dir("APPDATA", "AppData", "Roaming"), filepath.Join(local, "state"), filepath.Join(local, "cache")
	case "darwin":
		support := filepath.Join(user, "Library", "Application Support", "patchbay")
		return support, filepath.Join(support, "state"), filepath.Join(user, "Library", "Caches", "patchbay")
	}
	return dir("XDG_CONFIG_HOME", ".config"), dir("XDG_STATE_HOME", ".local", "state"), dir("XDG_CACHE_HOME", ".cache")
}

// Getenv reads a variable. Some agent clients forward an unset one as the
// literal ${NAME}, which counts as unset.
func Getenv(name string) string {
	if value := os.Getenv(name); value != "${"+name+"}" {
		return value
	}
	return ""
}

// Abs makes a path that a person typed absolute, with a leading ~ as their home folder.
func Abs(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		user, err := os.UserHomeDir()
		return filepath.Join(user, rest), err
	}
	return filepath.Abs(path)
}

// Short writes a path for people, with their home folder as ~.
func Short(path string) string {
	user, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, user); ok && err == nil && rest != "" && os.IsPathSeparator(rest[0]) {
		return "~" + rest
	}
	return path
}
