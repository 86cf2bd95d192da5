package harness

import (
	"bytes"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"patchbay/base/home"
	"patchbay/store/vault/vaulttest"
)

// Home is a scratch user. What runs in it inherits nothing but PATH, and cannot reach
// the real home folder, the real session bus, a browser or, through HTTP, the network.
type Home struct {
	home.Dirs        // patchbay's own folders, under PATCHBAY_HOME
	Root      string // holds all the others; relative paths start here
	User      string // HOME
	Work      string // the working directory
	Bin       string // first on PATH
	// Env is the whole environment of what starts next. Tests may change it.
	Env map[string]string

	t testing.TB
}

// offline answers for every outside service, and as the proxy for every other host.
var offline = sync.OnceValue(func() string {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "tests have no network", http.StatusServiceUnavailable)
	})).URL
})

var offlineVariables = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "ANTHROPIC_BASE_URL",
	"PATCHBAY_HIGGSFIELD_API_BASE", "PATCHBAY_HIGGSFIELD_MCP_URL", "PATCHBAY_JEV_BASE_URL",
	"PATCHBAY_GITHUB_API_BASE", "PATCHBAY_TELEGRAM_API_BASE", "PATCHBAY_GITHUB_URL", "PATCHBAY_REGISTRY_URL",
}

// New makes a scratch home with a file vault. It is removed when the test ends.
func New(t testing.TB) *Home {
	t.Helper()
	// Not t.TempDir: a socket's path must stay under about 100 bytes.
	root, err := os.MkdirTemp("", "pb")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	h := &Home{Dirs: home.At(filepath.Join(root, "patchbay")), Root: root, t: t}
	h.User, h.Work, h.Bin = h.Mkdir("user"), h.Mkdir("work"), h.Mkdir("bin")
	h.Env = map[string]string{
		"PATH":                     h.Bin + string(os.PathListSeparator) + startPath,
		"HOME":                     h.User,
		"TMPDIR":                   h.Mkdir("tmp"),
		"XDG_RUNTIME_DIR":          h.Mkdir("run"),
		"DBUS_SESSION_BUS_ADDRESS": "unix:path=" + h.Path("no-bus"),
		"LANG":                     "C.UTF-8",
		"TERM":                     "xterm-256color",
		"NO_PROXY":                 "localhost,127.0.0.1,::1",
		"no_proxy":                 "localhost,127.0.0.1,::1",
		"GIT_CONFIG_NOSYSTEM":      "1",
		"npm_config_offline":       "true",
		"PATCHBAY_HOME":            h.Path("patchbay"),
	}
	for _, pair := range vaulttest.Env(t) {
		name, value, _ := strings.Cut(pair, "=")
		h.Env[name] = value
	}
	for _, name := range offlineVariables {
		h.Env[name] = offline()
	}
	for _, opener := range []string{"xdg-open", "open"} {
		h.Script(opener, `printf '%s\n' "$1" >>'`+h.Path("opened")+`'`)
	}
	return h
}

// Environ returns Env in the form that exec.Cmd takes.
func (h *Home) Environ() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(h.Env)) {
		list = append(list, name+"="+h.Env[name])
	}
	return list
}

// Path makes a path absolute: "~/x" is under User, and any other relative one under Root.
func (h *Home) Path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(h.User, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(h.Root, path)
}

// Mkdir makes a folder and returns its path.
func (h *Home) Mkdir(path string) string {
	h.t.Helper()
	h.must(os.MkdirAll(h.Path(path), 0o700))
	return h.Path(path)
}

// Write makes a private file, with its folders, and returns its path.
func (h *Home) Write(path, text string) string {
	h.t.Helper()
	path = h.Path(path)
	h.Mkdir(filepath.Dir(path))
	h.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Read returns a file's text.
func (h *Home) Read(path string) string {
	h.t.Helper()
	data, err := os.ReadFile(h.Path(path))
	h.must(err)
	return string(data)
}

// Script puts a shell script on PATH and returns its path.
func (h *Home) Script(name, body string) string {
	h.t.Helper()
	// A child forked while the file is open for writing would keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	path := h.Write(filepath.Join(h.Bin, name), "#!/bin/sh\n"+body+"\n")
	h.must(os.Chmod(path, 0o700))
	return path
}

// Opened lists the addresses that were sent to the browser so far.
func (h *Home) Opened() []string {
	data, _ := os.ReadFile(h.Path("opened"))
	return strings.Fields(string(data))
}

// FilesHolding lists the files of this home that hold text, such as a secret in clear.
func (h *Home) FilesHolding(text string) []string {
	h.t.Helper()
	var found []string
	h.must(filepath.WalkDir(h.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
				found = append(found, path)
			}
		}
		return nil
	}))
	return found
}

func (h *Home) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}
