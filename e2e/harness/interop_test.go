//go:build interop

package harness

import (
	"net/http"
	"strings"
	"testing"
)

func TestKeyringAnswersOnItsOwnBus(t *testing.T) {
	h := New(t)
	h.UseKeyring()
	names := Start(t, h.Program("dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames")).Wait()
	if !strings.Contains(names.Stdout, "org.freedesktop.secrets") {
		t.Errorf("%+v", names)
	}
}

func TestWorkspaceRefStarts(t *testing.T) {
	base, _ := WorkspaceRef(t)
	response, err := http.Get(base + "/login")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("status %d", response.StatusCode)
	}
}

func TestNodeScriptsImportThePeers(t *testing.T) {
	h := New(t)
	script := h.Write("probe.mjs", `import { Client } from "@modelcontextprotocol/sdk/client/index.js"; console.log(typeof Client)`)
	if result := Start(t, h.Node(script)).Wait(); result.Stdout != "function\n" {
		t.Errorf("%+v", result)
	}
}
