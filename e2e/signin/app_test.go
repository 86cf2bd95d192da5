//go:build unix

package signin_test

import (
	"fmt"
	"net/http/httptest"
	"testing"

	"patchbay/e2e/harness"
	"patchbay/e2e/oauthtest"
)

// allow waits for the app to open the browser, and says yes there.
func allow(t *testing.T, h *harness.Home, provider *oauthtest.Provider, term *harness.Terminal) {
	t.Helper()
	term.WaitFor("in your browser")
	harness.Eventually(t, "the browser opens", func() bool { return len(h.Opened()) > 0 })
	if _, err := provider.Browse(h.Opened()[0]); err != nil {
		t.Fatal(err)
	}
}

func TestTheAppLeadsFromNeedsSignInToToolsAndBack(t *testing.T) {
	h, provider := start(t, oauthtest.Config{})
	term := h.Terminal(100, 30)
	term.WaitFor("docs", "untested")
	term.Press("enter")
	term.WaitFor("needs sign-in", "enter sign in")
	term.Press("enter")
	allow(t, h, provider, term)
	term.WaitFor("echo", "read")
	term.Press("esc")
	term.WaitFor("a add", "✓ signed in")
	term.Press("S")
	term.WaitFor("Sign out of docs?")
	term.Press("y")
	term.WaitFor("needs sign-in", "s sign in")
}

func TestDiscoverLeadsThroughSignInToTheChecklist(t *testing.T) {
	h, provider := start(t, oauthtest.Config{})
	registry := httptest.NewServer(oauthtest.Answer(200, fmt.Sprintf(`{"servers":[{"server":{"name":"test.example/zebrafish","version":"1.0.0",
		"description":"A tank","remotes":[{"type":"streamable-http","url":%q}]}}]}`, provider.URL)))
	defer registry.Close()
	h.Env["PATCHBAY_REGISTRY_URL"] = registry.URL
	h.OK("registry", "sync")
	term := h.Terminal(100, 30)
	term.WaitFor("docs")
	term.Press("2")
	term.WaitFor("playwright")
	term.Press("/")
	term.Type("zebrafish")
	term.WaitFor("A tank")
	term.Press("enter", "enter")
	term.WaitFor(provider.URL, "Not verified")
	term.Press("y")
	allow(t, h, provider, term)
	term.WaitFor("[x] echo")
}
