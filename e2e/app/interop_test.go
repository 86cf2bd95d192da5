//go:build unix && interop

package app_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"patchbay/e2e/harness"
)

func TestMemoryFromDiscoverToACard(t *testing.T) {
	h := harness.New(t)
	// This npx runs the installed copy of the real server, since tests have no network.
	h.Script("npx", `case "$2" in @modelcontextprotocol/server-memory@*) exec '`+h.Use("mcp-server-memory")+`';; esac; exit 1`)
	term := open(h)
	term.Press("2")
	term.WaitFor("github")
	term.Type("/memory\r")
	term.WaitFor("knowledge graph")
	term.Press("enter")
	term.WaitFor("✓ started", "[x] search_nodes", "[ ] create_entities", "3 reads · 0 writes")
	term.Press("enter")
	term.WaitFor("[ ] assistant")
	term.Press("space", "enter")
	term.WaitFor("▸ ● memory")
	term.Press("enter")
	term.WaitFor("✓ 9 tools")
	term.Type("/search\r\r")
	term.WaitFor("query")
	term.Type("atlas\r")
	term.WaitFor("✓ search_nodes", `"atlas"`, `"entities"`)
	quit(t, term)
	if row := connector(t, h, "memory"); strings.Join(row.Tools, " ") != "read_graph search_nodes open_nodes" || !slices.Contains(row.Roles, "assistant") {
		t.Errorf("got %+v", row)
	}
}

func TestAFrozenKeyringHoldsUpNoScreen(t *testing.T) {
	h := harness.New(t)
	keyring := h.UseKeyring()
	h.OK("keys", "set", "SHELF_TOKEN", "card-0123456789")
	h.OK("mcp", "add", "shelf", "--command", "x", "--key", "SHELF_TOKEN")
	if err := keyring.Daemon.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = keyring.Daemon.Signal(syscall.SIGCONT) }()
	term := open(h)
	act(term, "go to keys")
	term.WaitFor("✓ SHELF_TOKEN")
	quit(t, term)
}
