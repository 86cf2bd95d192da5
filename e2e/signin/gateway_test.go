//go:build unix

package signin_test

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"patchbay/e2e/harness"
	"patchbay/e2e/oauthtest"
)

const echo = `{"name":"docs__echo","arguments":{}}`

type gateway struct {
	*harness.Process
	id int
}

func serve(t *testing.T, h *harness.Home) *gateway {
	g := &gateway{Process: harness.Start(t, h.Command("serve"))}
	g.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	fmt.Fprintln(g.Stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	g.ask("tools/list", "{}")
	return g
}

func (g *gateway) send(method, params string) {
	g.id++
	fmt.Fprintf(g.Stdin, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", g.id, method, params)
}

func (g *gateway) ask(method, params string) string {
	g.send(method, params)
	return g.WaitFor(fmt.Sprintf(`(?m)^(.*"id":%d[,}].*)\n`, g.id))
}

func TestARunningGatewayTakesUpASignIn(t *testing.T) {
	h, provider := start(t, oauthtest.Config{})
	g := serve(t, h)
	// The first round has never been signed in, and in the second the provider has ended the login.
	for range 2 {
		if answer := g.ask("tools/call", echo); !strings.Contains(answer, "patchbay mcp login docs") {
			t.Fatalf("got %s", answer)
		}
		login(t, h, provider)
		if answer := g.ask("tools/call", echo); !strings.Contains(answer, "echo {}") {
			t.Fatalf("after the sign-in, got %s", answer)
		}
		provider.EndLogins()
	}
	if opened := h.Opened(); len(opened) > 0 {
		t.Errorf("a browser was opened on %v", opened)
	}
}

func TestStoppingDuringARefreshKeepsTheLogin(t *testing.T) {
	for name, begin := range map[string]func(*testing.T, *harness.Home, func()) (process *harness.Process, stop func()){
		"gateway's stdin closes": func(t *testing.T, h *harness.Home, expire func()) (*harness.Process, func()) {
			g := serve(t, h)
			expire()
			g.send("tools/call", echo)
			return g.Process, func() { g.Stdin.Close() }
		},
		"gateway is terminated": func(t *testing.T, h *harness.Home, expire func()) (*harness.Process, func()) {
			g := serve(t, h)
			expire()
			g.send("tools/call", echo)
			return g.Process, func() { g.Signal(syscall.SIGTERM) }
		},
		"command is interrupted": func(t *testing.T, h *harness.Home, expire func()) (*harness.Process, func()) {
			expire()
			process := harness.Start(t, h.Command("mcp", "test", "docs"))
			return process, func() { process.Signal(syscall.SIGINT) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, provider := start(t, oauthtest.Config{})
			login(t, h, provider)
			provider.Override("/token", func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(3 * time.Second)
				provider.Override("/token", nil)
				provider.ServeHTTP(w, r)
			})
			process, stop := begin(t, h, provider.Expire)
			harness.Eventually(t, "the refresh is under way", func() bool { return provider.Refreshes() > 0 })
			stop()
			process.Wait()
			harness.Eventually(t, "the refresh token is spent", func() bool { return provider.Refreshes() > 1 })
			h.OK("mcp", "test", "docs")
		})
	}
}
