// Package discover tests the registry and skills through the built binary.
package discover

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/client/registry/registrytest"
	"patchbay/e2e/harness"
)

func expect(t *testing.T, result harness.Result, code int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if result.Code != code || !strings.Contains(result.Stdout+result.Stderr, text) {
			t.Fatalf("want exit %d and %q, got exit %d:\n%s%s", code, text, result.Code, result.Stdout, result.Stderr)
		}
	}
}

func withRegistry(t *testing.T, servers ...string) (*harness.Home, *registrytest.Registry) {
	h, server := harness.New(t), registrytest.Start(t, servers...)
	h.Env["PATCHBAY_REGISTRY_URL"] = server.URL
	return h, server
}

func TestVerifiedEntriesWorkOffline(t *testing.T) {
	h, server := withRegistry(t)
	var entries []model.Entry
	if h.JSON(&entries, "registry", "list"); len(entries) != 19 || len(server.Queries()) > 0 {
		t.Errorf("got %d entries", len(entries))
	}
	expect(t, h.Run("registry", "list", "gthb"), 0, "github", "verified")
	expect(t, h.Run("registry", "add", "github", "--as", "github-work", "--role", "assistant"), 0,
		"allows no tool yet", "keys set GH_TOKEN_WORK", "mcp allow github-work --reads")
	expect(t, h.Run("registry", "add", "github", "--as", "github-work"), 1, "github-work exists (use --replace)")
	expect(t, h.Run("registry", "add", "filesystem"), 2, "--set folder=")
	expect(t, h.Run("registry", "add", "filesystem", "--set", "folder=.", "--tool", "read_file,search_files"), 0, "allows read_file, search_files")
	expect(t, h.Run("mcp", "list"), 0, "server-filesystem@2026.8.31 ")
	expect(t, h.Run("registry", "add", "notion", "--all"), 0, "allows every tool", "mcp login notion")
	refused := h.Run("registry", "add", "stripe", "--key", "STRIPE_SECRET_KEY=canary-41")
	if refused.Code != 2 || strings.Contains(refused.Stderr, "canary") {
		t.Errorf("a secret on the command line gives %+v", refused)
	}
}

func TestAddFromTheRegistry(t *testing.T) {
	const needsKey = `"environmentVariables":[{"name":"JOT_TOKEN","isSecret":true,"isRequired":true}]`
	h, server := withRegistry(t, registrytest.NPM("com.acme/jot", "1.0.0", needsKey), registrytest.Server("com.acme/bare", "1.0.0", "Nothing", ""))
	// The stand-in for npx notes how it was called, and serves the notes connector.
	started := h.Path("started")
	h.Script("npx", fmt.Sprintf(`echo "$* ${#JOT_TOKEN}" > %q; PATCHBAY_HOME=%q exec %q notes`, started, h.Path("jot"), harness.Binary(t)))
	expect(t, h.Run("registry", "sync"), 0, "2 servers")
	expect(t, h.Run("registry", "add", "bare", "--yes"), 1, "neither a package nor a remote")
	h.OK("keys", "set", "JOT_TOKEN", "canary-41")

	expect(t, h.Run("registry", "add", "jot"), 2, "not reviewed", "npx -y jot@1.0.0", "gets your key JOT_TOKEN", "--yes")
	if _, err := os.Stat(started); err == nil {
		t.Fatal("it ran before it was approved")
	}
	var row model.ConnectorRow
	h.JSON(&row, "registry", "add", "com.acme/jot", "--yes", "--role", "assistant")
	if h.Read(started) != "-y jot@1.0.0 9\n" || row.Tools.All() || row.Tools.None() || slices.ContainsFunc(row.Tools, func(tool string) bool { return strings.Contains(tool, "delete") }) {
		t.Errorf("it ran as %q, and allows %v", h.Read(started), row.Tools)
	}
	if files := h.FilesHolding("canary-41"); len(files) > 0 {
		t.Errorf("the key is in %v", files)
	}

	server.Publish(registrytest.NPM("com.acme/jot", "1.1.0", needsKey))
	h.OK("registry", "sync")
	expect(t, h.Run("registry", "update"), 0, "newer: 1.1.0")
	expect(t, h.Run("mcp", "list"), 0, "jot has a newer version, 1.1.0: patchbay registry update jot")
	term := h.Terminal(120, 30)
	term.WaitFor("jot")
	term.Press("/")
	term.Type("jot")
	term.WaitFor("1.1.0")
	h.Mkdir(h.Org + "/.git")
	entry := h.Org + "/catalog/jot.yaml"
	h.Write(entry, h.Read(entry)+"  env: {PULLED: 'yes'}\n")
	expect(t, h.Run("registry", "update", "jot", "--yes"), 1, "waits for trust")
	h.OK("trust", "--yes")
	expect(t, h.Run("registry", "update", "jot", "--yes"), 0, "npx -y jot@1.1.0", "updated jot")
	expect(t, h.Run("mcp", "list"), 0, "jot@1.1.0", "roles: assistant")
}

func TestAKilledSyncKeepsTheCopyAndGoesOn(t *testing.T) {
	h, server := withRegistry(t, registrytest.NPM("com.acme/first", "1.0.0", ""))
	h.OK("registry", "sync")
	server.Publish(registrytest.Many(250)...)
	reached := make(chan struct{})
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !r.URL.Query().Has("cursor") {
			return false
		}
		server.Intercept(nil)
		close(reached)
		<-r.Context().Done()
		return true
	})
	sync := harness.Start(t, h.Command("registry", "sync"))
	<-reached
	sync.Signal(os.Kill)
	sync.Wait()
	if lines := strings.Count(h.OK("registry", "list"), "\n"); lines != 20 {
		t.Errorf("%d entries are listed after the kill", lines)
	}
	server.Queries()
	expect(t, h.Run("registry", "sync"), 0, "251 servers")
	if queries := server.Queries(); !queries[0].Has("cursor") {
		t.Errorf("it began again: %v", queries)
	}
}

func TestAStarterEntryIsAddedLikeAnyOther(t *testing.T) {
	h := harness.New(t)
	h.Script("npx", fmt.Sprintf(`PATCHBAY_HOME=%q exec %q notes`, h.Path("browser"), harness.Binary(t)))
	expect(t, h.Run("registry", "add", "playwright", "--role", "assistant"), 0, " reads of its ", "roles: assistant", "browser_navigate")
	expect(t, h.Run("registry", "add", "playwright"), 1, "playwright exists (use --replace)")
	h.OK("mcp", "allow", "higgsfield", "--tool", "jobs_wait")
	expect(t, h.Run("registry", "add", "higgsfield"), 1, "higgsfield exists (use --replace)")
}
