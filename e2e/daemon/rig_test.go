// Package daemon tests `patchbay daemon` as its callers meet it.
package daemon

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/base/socket"
	"patchbay/e2e/harness"
)

const daemonToken = "a-daemon-token-for-tests"

// rig is a scratch home with a daemon in it.
type rig struct {
	*harness.Home
	t       testing.TB
	process *harness.Process
	url     string
	inOrg   string // the query that names the default org
}

func newRig(t testing.TB) *rig {
	r := &rig{Home: harness.New(t), t: t}
	r.inOrg = "?org=" + url.QueryEscape(r.Org)
	return r
}

func (r *rig) start(flags ...string) *rig {
	return r.listen(r.Command(append([]string{"daemon", "--listen", "127.0.0.1:0"}, flags...)...))
}

func (r *rig) listen(daemon *exec.Cmd) *rig {
	r.process = harness.Start(r.t, daemon)
	r.url = r.process.WaitFor(`listening on (https?://\S+)\n`)
	return r
}

// withServer adds the test server as the connector t, the only one of the default role.
func (r *rig) withServer(flags ...string) *rig {
	args := []string{"mcp", "add", "t", "--command", harness.Build(r.t, "patchbay/e2e/testserver")}
	for _, flag := range flags {
		args = append(args, "--arg="+flag)
	}
	r.OK(args...)
	r.OK("roles", "set", "assistant", "--mcp", "t")
	return r
}

func (r *rig) issue(name string, flags ...string) string {
	return strings.TrimSpace(r.OK(append([]string{"connections", "create", name, "--consent"}, flags...)...))
}

// caller sends requests with the same headers.
type caller struct {
	t      testing.TB
	client *http.Client
	base   string
	header map[string]string
	// check is shown every exchange, if it is set.
	check func(request *http.Request, body string, got answer)
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (a answer) get(path string) string { return gjson.Get(a.body, path).String() }

func (r *rig) caller(transport *http.Transport, base string) caller {
	r.t.Cleanup(transport.CloseIdleConnections)
	return caller{t: r.t, client: &http.Client{Transport: transport, Timeout: harness.Patience}, base: base}
}

func (r *rig) overSocket() caller {
	return r.caller(&http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return socket.Dial(r.State, "daemon.sock")
	}}, "http://daemon")
}

func (r *rig) overTCP(bearer string) caller {
	c := r.caller(&http.Transport{}, r.url)
	if bearer == "" {
		return c
	}
	return c.with("Authorization", "Bearer "+bearer)
}

func (c caller) with(name, value string) caller {
	header := map[string]string{name: value}
	for name, value := range c.header {
		if _, replaced := header[name]; !replaced {
			header[name] = value
		}
	}
	c.header = header
	return c
}

// open sends a request such as "GET /health", and leaves the response unread.
func (c caller) open(route string, body io.Reader) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range c.header {
		request.Header.Set(name, value)
	}
	request.Host = c.header["Host"]
	return c.client.Do(request)
}

// send is safe from any goroutine: a request that fails is an error of the test, with status 0.
func (c caller) send(route, body string) answer {
	c.t.Helper()
	response, err := c.open(route, strings.NewReader(body))
	if err != nil {
		c.t.Errorf("%s: %v", route, err)
		return answer{}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Errorf("%s: %v", route, err)
	}
	got := answer{response.StatusCode, response.Header, string(data)}
	if c.check != nil {
		c.check(response.Request, body, got)
	}
	return got
}

// expect sends a request, and wants this status and each of these texts in the answer.
func (c caller) expect(route, body string, status int, texts ...string) answer {
	c.t.Helper()
	got := c.send(route, body)
	wrong := got.status != status
	for _, text := range texts {
		wrong = wrong || !strings.Contains(got.body, text)
	}
	if wrong {
		c.t.Errorf("%s %.200s: got %d %.600s\nwant %d with %q", route, body, got.status, got.body, status, texts)
	}
	return got
}

func operation(id, input string) string { return `{"operationId":"` + id + `","input":` + input + `}` }

const (
	execute    = "POST /api/agents/execute"
	mcpRoute   = "POST /api/agents/mcp"
	initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
)

func toolCall(name, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
}

// session opens an MCP session.
func (c caller) session() caller {
	c.t.Helper()
	c = c.with("Mcp-Session-Id", c.expect(mcpRoute, initialize, 200).header.Get("Mcp-Session-Id")).with("Mcp-Protocol-Version", "2025-11-25")
	c.expect(mcpRoute, `{"jsonrpc":"2.0","method":"notifications/initialized"}`, 202)
	return c
}
