package harness

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"patchbay/store/vault"
)

var installed = cmp.Or(os.Getenv("PATCHBAY_INTEROP"), filepath.Join(cacheDir, "patchbay-interop"))

// npmPrograms says where the packages put programs whose launcher an install script would have made.
var npmPrograms = map[string]string{
	"claude":   "clients/node_modules/@anthropic-ai/claude-code-linux-%s/claude",
	"opencode": "clients/node_modules/opencode-linux-%s/bin/opencode",
}

// Installed returns the path of a program that e2e/interop/install put in place: node, goreleaser,
// mcp-server-everything, mcp-server-memory, mcp-server-filesystem, conformance, or an agent client.
func Installed(t testing.TB, program string) string {
	t.Helper()
	patterns := []string{"tools/bin/" + program, "*/node_modules/.bin/" + program}
	if path, ok := npmPrograms[program]; ok {
		patterns = []string{strings.Replace(path, "%s", strings.Replace(runtime.GOARCH, "amd64", "x64", 1), 1)}
	}
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(filepath.Join(installed, pattern)); len(found) > 0 {
			return found[0]
		}
	}
	t.Fatalf("%s is not in %s: run e2e/interop/install", program, installed)
	return ""
}

// Use puts an installed program on this home's PATH, with the Node.js that it needs, and returns its path there.
func (h *Home) Use(program string) string {
	h.t.Helper()
	for _, name := range []string{"node", program} {
		if err := os.Symlink(Installed(h.t, name), filepath.Join(h.Bin, name)); !os.IsExist(err) {
			h.must(err)
		}
	}
	return filepath.Join(h.Bin, program)
}

// Node prepares a script that imports the packages of e2e/interop/peers. It may import the .mjs files beside it.
func (h *Home) Node(script string, args ...string) *exec.Cmd {
	h.t.Helper()
	return h.node("peers", script, args)
}

// node runs a copy of the script, because an import is looked up from the script's own folder.
func (h *Home) node(packages, script string, args []string) *exec.Cmd {
	h.t.Helper()
	dir := h.t.TempDir()
	modules, err := filepath.Glob(filepath.Join(filepath.Dir(script), "*.mjs"))
	h.must(err)
	for _, module := range modules {
		text, err := os.ReadFile(module)
		h.must(err)
		h.Write(filepath.Join(dir, filepath.Base(module)), string(text))
	}
	h.must(os.Symlink(filepath.Join(installed, packages, "node_modules"), filepath.Join(dir, "node_modules")))
	return h.Program(Installed(h.t, "node"), append([]string{filepath.Join(dir, filepath.Base(script))}, args...)...)
}

// WorkspaceRef starts the test peer of e2e/interop/workspace-ref with these flags, and returns its URL.
func WorkspaceRef(t testing.TB, flags ...string) (string, *Process) {
	t.Helper()
	script := filepath.Join(Root(t), "e2e", "interop", "workspace-ref", "server.mjs")
	server := Start(t, New(t).node("workspace-ref", script, append([]string{"--port", "0", "--exit-with-stdin"}, flags...)))
	return server.WaitFor(`(?m)^(http://127\.0\.0\.1:\d+)\n`), server
}

// Keyring is a private GNOME Keyring, empty and unlocked, on a session bus of its own.
type Keyring struct {
	Address string      // the value for DBUS_SESSION_BUS_ADDRESS
	Daemon  *os.Process // for tests that freeze or end it
}

// StartKeyring starts a keyring that lasts until the test ends.
func StartKeyring(t testing.TB) Keyring {
	t.Helper()
	script := filepath.Join(Root(t), "e2e", "interop", "with-keyring")
	holder := Start(t, New(t).Program(script, "sh", "-c", `echo "ready $WITH_KEYRING_PID $DBUS_SESSION_BUS_ADDRESS"; exec cat`))
	pid, address, _ := strings.Cut(holder.WaitFor(`ready (.+)\n`), " ")
	number, _ := strconv.Atoi(pid)
	daemon, err := os.FindProcess(number)
	if err != nil {
		t.Fatal(err)
	}
	return Keyring{Address: address, Daemon: daemon}
}

// UseKeyring gives this home a private keyring in place of its file vault.
func (h *Home) UseKeyring() Keyring {
	h.t.Helper()
	keyring := StartKeyring(h.t)
	h.Env["DBUS_SESSION_BUS_ADDRESS"] = keyring.Address
	delete(h.Env, vault.KindVariable)
	delete(h.Env, vault.IdentityFileVariable)
	return keyring
}
