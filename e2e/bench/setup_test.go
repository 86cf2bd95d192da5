package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"

	"patchbay/e2e/harness"
)

// server is an entry as the rivals' configs write it.
type server struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"http_headers,omitempty"`
}

func testServer(b *testing.B, tools int, flags ...string) server {
	return server{Command: harness.Build(b, "patchbay/e2e/testserver"), Args: append(flags, fmt.Sprint("-tools=", tools))}
}

// bench is a home in which the role "bench" and each rival have the same servers, s0 and up.
type bench struct {
	*harness.Home
	b       *testing.B
	server  server
	servers map[string]server
}

func newBench(b *testing.B, count int, each server, addFlags ...string) *bench {
	h := &bench{Home: harness.New(b), b: b, server: each, servers: map[string]server{}}
	h.Env["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=/nonexistent"
	h.OK("roles", "add", "bench")
	for i := range count {
		id := fmt.Sprint("s", i)
		h.servers[id] = each
		args := []string{"mcp", "add", id, "--role", "bench", "--command", each.Command}
		if each.URL != "" {
			args = append(args[:5], "--url", each.URL)
		}
		for _, arg := range each.Args {
			args = append(args, "--arg="+arg)
		}
		h.OK(append(args, addFlags...)...)
	}
	return h
}

// config writes a rival's file, in which %s stands for the servers.
func (h *bench) config(name, format string) string {
	servers, err := json.Marshal(h.servers)
	if err != nil {
		h.b.Fatal(err)
	}
	return h.Write(name+"/config.json", fmt.Sprintf(format, servers))
}

func rival(b *testing.B, program string) (string, bool) {
	path, err := exec.LookPath(program)
	if err != nil {
		b.Logf("%s is not on the PATH, and is left out", program)
	}
	return path, err == nil
}

// contender is one way for a client to reach s0.
type contender struct {
	name    string
	prefix  string // of its tools' names
	command func() *exec.Cmd
}

func (c contender) call(tool, arguments string) string {
	return `{"name":"` + c.prefix + tool + `","arguments":` + arguments + `}`
}

func (h *bench) direct() contender {
	return contender{"direct", "", func() *exec.Cmd { return h.Program(h.server.Command, h.server.Args...) }}
}

func (h *bench) relay() contender {
	relay := harness.Build(h.b, "patchbay/e2e/bench/relay")
	return contender{"byte relay", "", func() *exec.Cmd { return h.Program(relay, append([]string{h.server.Command}, h.server.Args...)...) }}
}

func (h *bench) patchbay(name string) contender {
	return contender{name, "s0__", func() *exec.Cmd { return h.Command("serve", "--role", "bench") }}
}

const mcpmuConfig = `{"schemaVersion":1,"servers":%s,"metrics":{"enabled":false},"mcp_oauth_credentials_store":"file"}`

// gateways are patchbay and its rival.
func (h *bench) gateways() []contender {
	all := []contender{h.patchbay("patchbay")}
	if mcpmu, found := rival(h.b, "mcpmu"); found {
		config := h.config("mcpmu", mcpmuConfig)
		all = append(all, contender{"mcpmu", "s0.", func() *exec.Cmd {
			return h.Program(mcpmu, "serve", "--config", config, "--log-level", "error", "--isolated")
		}})
	}
	return all
}
