//go:build unix

// Package signin_test tries OAuth through the built binary.
package signin_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"patchbay/e2e/harness"
	"patchbay/e2e/oauthtest"
)

const addressLine = `(?m)^(https?://\S+)\n`

// start gives a home whose connector docs is behind a provider.
func start(t *testing.T, config oauthtest.Config) (*harness.Home, *oauthtest.Provider) {
	t.Parallel()
	provider := oauthtest.Start(config)
	t.Cleanup(provider.Close)
	h := harness.New(t)
	h.OK("mcp", "add", "docs", "--url", provider.URL, "--role", "assistant")
	return h, provider
}

func login(t *testing.T, h *harness.Home, provider *oauthtest.Provider) {
	t.Helper()
	process := harness.Start(t, h.Command("mcp", "login", "docs", "--no-browser"))
	if _, err := provider.Browse(process.WaitFor(addressLine)); err != nil {
		t.Fatal(err)
	}
	want(t, process.Wait(), 0, "signed in to docs")
}

func want(t *testing.T, result harness.Result, code int, text string) {
	t.Helper()
	if result.Code != code || !strings.Contains(result.Stdout+result.Stderr, text) {
		t.Fatalf("want exit %d with %q, got %+v", code, text, result)
	}
}

// callAtOnce makes the same call from twenty processes.
func callAtOnce(t *testing.T, h *harness.Home, args ...string) {
	t.Helper()
	var processes []*harness.Process
	for range 20 {
		processes = append(processes, harness.Start(t, h.Command(args...)))
	}
	for _, process := range processes {
		want(t, process.Wait(), 0, "")
	}
}

func TestSignInCallAndRemove(t *testing.T) {
	h, provider := start(t, oauthtest.Config{})
	want(t, h.Run("mcp", "test", "docs"), 1, "patchbay mcp login docs")
	want(t, h.Run("mcp", "list"), 0, "needs sign-in")

	process := harness.Start(t, h.Command("mcp", "login", "docs"))
	harness.Eventually(t, "the browser opens", func() bool { return len(h.Opened()) > 0 })
	if _, err := provider.Browse(h.Opened()[0]); err != nil {
		t.Fatal(err)
	}
	want(t, process.Wait(), 0, h.Opened()[0]+"\n")
	want(t, h.Run("mcp", "call", "docs", "echo", "a=b"), 0, `echo {"a":"b"}`)
	if files := append(h.FilesHolding(oauthtest.AccessToken(1)), h.FilesHolding(oauthtest.RefreshToken(1))...); len(files) > 0 {
		t.Errorf("a token is in clear in %v", files)
	}

	want(t, h.Run("mcp", "logout", "docs"), 0, "revoked")
	want(t, h.Run("mcp", "logout", "docs"), 0, "was not signed in")
	login(t, h, provider)
	h.OK("mcp", "rm", "docs")
	if revoked := fmt.Sprint(provider.Requests("/revoke")); !strings.Contains(revoked, oauthtest.RefreshToken(2)) {
		t.Errorf("removing the connector revoked only %s", revoked)
	}
}

func TestWithNoBrowserTheAnswerIsPasted(t *testing.T) {
	h, provider := start(t, oauthtest.Config{})
	for _, opener := range []string{"xdg-open", "open"} {
		h.Script(opener, "exit 1")
	}
	process := harness.Start(t, h.Command("mcp", "login", "docs", "--json"))
	back, err := provider.Approve(process.WaitFor(addressLine))
	if err != nil {
		t.Fatal(err)
	}
	process.WaitFor("no browser could be opened")
	fmt.Fprintln(process.Stdin, strings.Replace(back, "state=", "state=x", 1))
	if process.WaitFor("state does not match"); len(provider.Requests("/token")) > 0 {
		t.Error("a wrong state led to a token request")
	}
	fmt.Fprintln(process.Stdin, back)
	want(t, process.Wait(), 0, `"state":"signed_in"`)
}

func TestAnInterruptEndsTheWait(t *testing.T) {
	h, _ := start(t, oauthtest.Config{})
	process := harness.Start(t, h.Command("mcp", "login", "docs", "--no-browser"))
	process.WaitFor(addressLine)
	if process.Signal(os.Interrupt); process.Wait().Code == 0 {
		t.Error("it reported success")
	}
}

func TestTwentyProcessesMakeOneRefresh(t *testing.T) {
	h, provider := start(t, oauthtest.Config{})
	login(t, h, provider)
	provider.Expire()
	if callAtOnce(t, h, "mcp", "call", "docs", "echo"); provider.Refreshes() != 1 {
		t.Errorf("%d refreshes", provider.Refreshes())
	}
}

func TestARefusedTokenIsRefreshedOnce(t *testing.T) {
	h, provider := start(t, oauthtest.Config{})
	login(t, h, provider)
	provider.Override("/mcp", oauthtest.Answer(http.StatusUnauthorized, ""))
	if want(t, h.Run("mcp", "test", "docs"), 1, "needs sign-in"); provider.Refreshes() != 1 {
		t.Errorf("%d refreshes", provider.Refreshes())
	}
	provider.Override("/mcp", nil)
	h.OK("mcp", "test", "docs")
	if list := h.OK("mcp", "list"); strings.Contains(list, "needs sign-in") {
		t.Errorf("a login that works again is listed as:\n%s", list)
	}
}

func TestAnotherOrgsConnectorOfTheSameIDEndsNoSignIn(t *testing.T) {
	h, provider := start(t, oauthtest.Config{})
	login(t, h, provider)
	other := h.Path("other")
	h.OK("init", "--org", other)
	h.OK("mcp", "add", "docs", "--url", provider.URL+"2", "--org", other)
	want(t, h.Run("mcp", "logout", "docs", "--org", other), 0, "was not signed in")
	h.OK("mcp", "rm", "docs", "--org", other)
	want(t, h.Run("mcp", "call", "docs", "echo"), 0, "echo")
}
