package gateway

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"patchbay/core/notes"
	"patchbay/e2e/harness"
	"patchbay/server/mcpserve"
)

// guarded serves the notebook over HTTP to callers with the token that it wants now.
func guarded(t *testing.T, h *harness.Home, token *atomic.Value) string {
	notebook := mcpserve.New(mcpserve.Options{Name: "notes", Tools: notes.Source(h.Dirs)})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token.Load().(string) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		notebook.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(notebook.Close)
	return server.URL
}

func TestAHeaderGetsItsKeyAndAResultNeverShowsIt(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	var token atomic.Value
	token.Store("the-real-docs-token")
	h.OK("mcp", "add", "web", "--url", guarded(t, h, &token), "--header", "Authorization=Bearer ${DOCS}", "--role", "assistant")
	h.OK("keys", "set", "DOCS", "a-wrong-docs-token")
	contains(t, h.Run("mcp", "test", "web", "--json").Stdout, "401", "key")
	h.OK("keys", "set", "DOCS", "the-real-docs-token")
	h.OK("mcp", "call", "notes", "write_note", "title=env", "text=DOCS=the-real-docs-token")
	for _, revision := range []string{legacy, modern} {
		equal(t, revision, textOf(serve(t, h, revision).call("web__read_note", `{"title":"env"}`)), "DOCS=[patchbay:DOCS]")
	}
}

func TestABearerCommandRunsAgainWhenItsTokenEnds(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	var token atomic.Value
	file := h.Path("token")
	rotate := func(value string) {
		token.Store(value)
		h.Write(file, "a notice first\n"+value+"\n\n")
	}
	rotate("the-first-token")
	h.OK("mcp", "add", "web", "--url", guarded(t, h, &token), "--bearer-command", "cat", "--bearer-command", file, "--role", "assistant")
	c := serve(t, h, legacy)
	contains(t, textOf(c.call("web__list_notes", "")), "Welcome")
	rotate("the-second-token")
	contains(t, textOf(c.call("web__list_notes", "")), "Welcome")

	broken := h.Script("broken", "echo half-a-token; echo not logged in >&2; exit 1")
	h.OK("mcp", "add", "web", "--replace", "--url", guarded(t, h, &token), "--bearer-command", broken)
	failure := h.Run("mcp", "test", "web", "--json").Stdout
	contains(t, failure, "bearer_command", "not logged in")
	equal(t, "shows stdout", strings.Contains(failure, "half-a-token"), false)
}
