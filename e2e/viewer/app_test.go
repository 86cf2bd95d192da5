package viewer

import (
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

// openViewer goes from the first frame to a connector's viewer.
func openViewer(h *harness.Home, id string) *harness.Terminal {
	term := h.Terminal(120, 36)
	term.WaitFor(id)
	pick(term, id)
	term.WaitFor("Connectors › " + id)
	return term
}

// pick presses enter on the best match of a list.
func pick(term *harness.Terminal, name string) {
	term.Press("/", "ctrl+u")
	term.Type(name)
	term.Press("enter", "enter")
}

func TestEnterOnNotesShowsALiveCard(t *testing.T) {
	t.Parallel()
	term := openViewer(harness.New(t), "notes")
	term.WaitFor("✓ started", "╭─ ✓ ", "cards 1")
}

func TestTheViewerFollowsAServerThatChangesAndCrashes(t *testing.T) {
	h := withTestServer(t, "  tools: [echo]\n", "-banner", "-library")
	term := openViewer(h, "demo")
	term.WaitFor("10 tools", "which was ignored")
	pick(term, "grow")
	term.Press("tab")
	term.Type("sprout")
	term.Press("enter")
	term.WaitFor("Call grow?", "not agents", `"name": "sprout"`)
	term.Press("y")
	term.WaitFor("grown", "of 11")

	pick(term, "crash")
	term.Press("enter", "y")
	term.WaitFor("✗ crash", "going down")
	pick(term, "echo")
	term.Press("tab", "tab")
	term.Type("9223372036854775805")
	term.Press("enter")
	term.WaitFor(`{ "bytes": 9223372036854775805 }`)

	term.Press("v")
	term.WaitFor("going down", "demo 1.0 ready")
	term.Press("v")
	term.WaitFor("tools/call result")
	term.Press("enter")
	term.WaitFor(`"jsonrpc": "2.0"`)
}

func TestAMissingKeyIsSetFromTheFailure(t *testing.T) {
	h := withTestServer(t, "  env_keys: [DEMO_TOKEN]\n")
	term := openViewer(h, "demo")
	term.WaitFor("✗ keys", "needs DEMO_TOKEN in the vault")
	term.Press("enter")
	term.WaitFor("Set DEMO_TOKEN")
	term.Paste("canary-0123456789")
	term.Press("enter")
	term.WaitFor("10 tools")
	pick(term, "env")
	term.Press("tab")
	term.Type("DEMO_TOKEN")
	term.Press("enter")
	term.WaitFor("[patchbay:DEMO_TOKEN]")
	term.Press("v")
	term.WaitFor("env is [patchbay:DEMO_TOKEN]")
	term.Press("v")
	if term.WaitFor("tools/call result"); strings.Contains(term.Raw.String(), "canary") {
		t.Error("the key reached the screen")
	}
}
