//go:build unix

// Package plugins tests the plugins and `patchbay run` through the built binary, against loopback services.
package plugins

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/e2e/harness"
	"patchbay/e2e/services"
)

// home has an org of its own making, so that no entry names a real host.
type home struct {
	*harness.Home
	t *testing.T
}

func newHome(t *testing.T) home {
	t.Parallel()
	h := home{harness.New(t), t}
	h.org("org.yaml", "organization: test\n")
	h.org("roles/assistant.yaml", "role: assistant\n")
	return h
}

func (h home) org(file, text string) { h.Write(filepath.Join(h.Org, file), text) }

// server adds e2e/testserver to the catalog. more is further lines of its server block.
func (h home) server(id, more string, flags ...string) {
	h.org("catalog/"+id+".yaml", fmt.Sprintf("id: %s\ntype: mcp\ndescription: The %[1]s server\nserver:\n  transport: stdio\n  command: %s\n  args: %s\n  %s\n",
		id, harness.Build(h.t, "patchbay/e2e/testserver"), model.JSON(append(flags, "-pids", h.Path(id+".pids"))), more))
}

// docsStopped fails unless the server "docs" ran and is gone.
func (h home) docsStopped() {
	h.t.Helper()
	pid, _ := strconv.Atoi(strings.Fields(h.Read("docs.pids"))[0])
	if pid == 0 || syscall.Kill(pid, 0) == nil {
		h.t.Errorf("the server (%d) still runs", pid)
	}
}

func (h home) started(id string) bool {
	found, _ := filepath.Glob(h.Path(id + ".pids"))
	return len(found) > 0
}

// chat makes a scripted endpoint the strong and the cheap tier. more is further lines of models.yaml.
func (h home) chat(more string, turns ...http.HandlerFunc) *services.Server {
	server := services.Chat(h.t, turns...)
	h.org("models.yaml", "providers:\n  local: {base_url: "+server.URL+"/v1}\ntiers:\n  strong: local/big\n  cheap: local/small\n"+more)
	return server
}

func (h home) higgsfield() *services.Server {
	server := services.Higgsfield(h.t)
	h.Env["PATCHBAY_HIGGSFIELD_API_BASE"], h.Env["HIGGSFIELD_API_KEY"] = server.URL, services.HiggsfieldKey
	return server
}

func (h home) jev() *services.Server {
	server := services.TypeSafe(h.t)
	h.Env["PATCHBAY_JEV_BASE_URL"], h.Env["TYPESAFE_API_KEY"] = server.URL, services.TypeSafeKey
	return server
}

// want checks the exit status, and that each part is on stdout or stderr, and no secret.
func (h home) want(result harness.Result, code int, parts ...string) {
	h.t.Helper()
	output := result.Stdout + result.Stderr
	if result.Code != code || strings.Contains(output, "canary") {
		h.t.Errorf("exit status %d, want %d and no secret:\n%s", result.Code, code, output)
	}
	wantAll(h.t, output, parts...)
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%.3000s", part, got)
		}
	}
}

// asked is a part of the nth request that a server got.
func asked(t *testing.T, server *services.Server, n int, path string) gjson.Result {
	t.Helper()
	calls := server.Calls("POST")
	if n >= len(calls) {
		t.Fatalf("there were only %d requests", len(calls))
	}
	return gjson.Get(calls[n].Body, path)
}
