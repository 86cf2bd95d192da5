//go:build unix

package keys_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

func TestTheBinaryLinksNothingThatSlowsItsStart(t *testing.T) {
	list := exec.Command("go", "list", "-deps", ".")
	list.Dir = harness.Root(t)
	out, err := list.Output()
	if err != nil || !strings.Contains(string(out), "99designs/keyring") {
		t.Fatalf("go list: %v", err)
	}
	for _, costly := range []string{"glamour", "chroma", "santhosh-tekuri/jsonschema", "go-sdk/mcp\n", "lipgloss/v2/compat", "\ntesting\n"} {
		if strings.Contains(string(out), costly) {
			t.Errorf("the binary links %q", costly)
		}
	}
}

func TestTheBusIsHiddenBeforeTheKeyringLibraryStarts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the bus")
	}
	h := harness.New(t)
	h.Env["GODEBUG"] = "inittrace=1"
	rest := h.Run("--version").Stderr
	for _, pkg := range []string{"patchbay/store/vault/nobus", "github.com/99designs/keyring", "patchbay/store/vault"} {
		var found bool
		if _, rest, found = strings.Cut(rest, "init "+pkg+" "); !found {
			t.Fatalf("%s does not start in its turn", pkg)
		}
	}
}

func TestNoBusIsEverLaunched(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the bus")
	}
	h := harness.New(t)
	delete(h.Env, "DBUS_SESSION_BUS_ADDRESS")
	delete(h.Env, "PATCHBAY_VAULT")
	h.Script("dbus-launch", "touch "+h.Path("launched"))
	for _, args := range [][]string{{"--help"}, {"--version"}, {"mcp", "test", "notes"}, {"keys", "list"}, {"keys", "set", "K", "v"}} {
		h.OK(args...)
	}
	if _, err := os.Stat(h.Path("launched")); err == nil {
		t.Error("dbus-launch was run")
	}
}

func TestProgramsThatWeStartGetTheRealBus(t *testing.T) {
	h := harness.New(t)
	h.Script("server", `echo "$DBUS_SESSION_BUS_ADDRESS" >`+h.Path("seen"))
	h.OK("mcp", "add", "s", "--command", "server", "--key", "DBUS_SESSION_BUS_ADDRESS")
	h.Run("mcp", "test", "s")
	if got := strings.TrimSpace(h.Read("seen")); got != h.Env["DBUS_SESSION_BUS_ADDRESS"] {
		t.Errorf("the server saw %q", got)
	}
}
