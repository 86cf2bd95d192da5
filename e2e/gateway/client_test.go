// Package gateway tests `patchbay serve`, and the MCP client under it, through the built binary.
package gateway

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/e2e/harness"
)

const (
	modern = "2026-07-28"
	legacy = "2025-11-25"
)

var revisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", legacy, modern}

// add gives the role assistant a test server with these flags, and returns the file of its process ids.
func add(t *testing.T, h *harness.Home, id string, flags ...string) (pids string) {
	t.Helper()
	pids = h.Path(id + ".pids")
	args := []string{"mcp", "add", id, "--role", "assistant", "--command", harness.Build(t, "patchbay/e2e/testserver"), "--arg=-pids=" + pids}
	for _, flag := range flags {
		if !strings.HasPrefix(flag, "--") {
			flag = "--arg=" + flag
		}
		args = append(args, flag)
	}
	h.OK(args...)
	return pids
}

// starts lists, for each start of a test server, its process id and its parent's.
func starts(pids string) (found [][2]int) {
	text, _ := os.ReadFile(pids)
	for line := range strings.Lines(string(text)) {
		var pair [2]int
		if n, _ := fmt.Sscan(line, &pair[0], &pair[1]); n == 2 {
			found = append(found, pair)
		}
	}
	return found
}

func signal(pid int, signal syscall.Signal) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	return process.Signal(signal)
}

func alive(pid int) bool {
	// A container's first process may never collect an orphan, which then stays a zombie.
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return signal(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

// client is an agent client that keeps every line as it came.
type client struct {
	*harness.Process
	t        *testing.T
	revision string
	hello    gjson.Result

	mu       sync.Mutex
	lines    []string
	lastID   int
	answered int
}

const capabilities = `{"elicitation":{},"sampling":{},"roots":{"listChanged":true}}`

// serve starts a gateway and opens it in a revision.
func serve(t *testing.T, h *harness.Home, revision string, flags ...string) *client {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer write.Close()
	cmd := h.Command(append([]string{"serve"}, flags...)...)
	cmd.Stdout = write
	c := &client{Process: harness.Start(t, cmd), t: t, revision: revision}
	go func() {
		defer read.Close()
		for in := bufio.NewReader(read); ; {
			line, err := in.ReadString('\n')
			if err != nil {
				return
			}
			c.mu.Lock()
			c.lines = append(c.lines, line)
			c.mu.Unlock()
		}
	}()
	t.Cleanup(func() {
		for _, line := range c.seen() {
			if !json.Valid([]byte(line)) || !strings.HasPrefix(strings.TrimPrefix(line, "["), `{"jsonrpc":"2.0",`) {
				t.Errorf("stdout has a line that is not JSON-RPC: %.200s", line)
			}
		}
	})
	if revision == modern {
		c.hello = c.request("server/discover", "")
	} else {
		c.hello = c.request("initialize", `"protocolVersion":"`+revision+`","clientInfo":{"name":"tester","version":"1"},"capabilities":`+capabilities)
		c.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	return c
}

func (c *client) seen() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.lines)
}

func (c *client) write(line string) {
	c.t.Helper()
	if _, err := c.Stdin.Write([]byte(line + "\n")); err != nil {
		c.t.Fatal(err)
	}
}

// send makes a request from the members of its params and of their _meta, and returns its id.
func (c *client) send(method, members string, meta ...string) string {
	c.t.Helper()
	if c.revision == modern {
		meta = append(meta, `"io.modelcontextprotocol/protocolVersion":"`+modern+`"`,
			`"io.modelcontextprotocol/clientInfo":{"name":"tester","version":"1"}`, `"io.modelcontextprotocol/clientCapabilities":`+capabilities)
	}
	if meta != nil {
		members = strings.TrimPrefix(members+`,"_meta":{`+strings.Join(meta, ",")+`}`, ",")
	}
	c.lastID++
	id := `"r` + strconv.Itoa(c.lastID) + `"`
	c.write(`{"jsonrpc":"2.0","id":` + id + `,"method":"` + method + `","params":{` + members + `}}`)
	return id
}

// await returns the first message that fits.
func (c *client) await(what string, fits func(gjson.Result) bool) (found gjson.Result) {
	c.t.Helper()
	next := 0
	harness.Eventually(c.t, what, func() bool {
		for lines := c.seen(); next < len(lines); next++ {
			if found = gjson.Parse(lines[next]); fits(found) {
				return true
			}
		}
		if c.Ended() && next == len(c.seen()) {
			c.t.Fatalf("the gateway ended before %s: %s", what, c.Stderr.String())
		}
		return false
	})
	return found
}

func (c *client) reply(id string) gjson.Result {
	c.t.Helper()
	return c.await("the reply to "+id, func(m gjson.Result) bool { return m.Get("id").Raw == id && !m.Get("method").Exists() })
}

func (c *client) notice(method string) gjson.Result {
	c.t.Helper()
	return c.await(method, func(m gjson.Result) bool { return m.Get("method").Str == method })
}

func (c *client) request(method, members string, meta ...string) gjson.Result {
	c.t.Helper()
	return c.reply(c.send(method, members, meta...))
}

func callOf(tool, arguments string) string {
	return `"name":"` + tool + `","arguments":` + cmp.Or(arguments, "{}")
}

func (c *client) call(tool, arguments string) gjson.Result {
	c.t.Helper()
	return c.request("tools/call", callOf(tool, arguments))
}

// answering makes a call, and gives answer to the question that it raises, in the way of the client's revision.
func (c *client) answering(tool, arguments, answer string) (question, reply gjson.Result) {
	c.t.Helper()
	id := c.send("tools/call", callOf(tool, arguments))
	if c.revision != modern {
		skip := c.answered
		c.answered++
		question = c.await("a question", func(m gjson.Result) bool {
			if m.Get("method").Exists() && m.Get("id").Exists() {
				skip--
			}
			return skip < 0
		})
		c.write(`{"jsonrpc":"2.0","id":` + question.Get("id").Raw + `,"result":` + answer + `}`)
		return question, c.reply(id)
	}
	pause := c.reply(id).Get("result")
	key := pause.Get("inputRequests.@keys.0").Str
	if key == "" {
		return question, c.reply(id)
	}
	return pause.Get("inputRequests." + key),
		c.request("tools/call", callOf(tool, arguments)+`,"requestState":`+pause.Get("requestState").Raw+`,"inputResponses":{"`+key+`":`+answer+`}`)
}

// watch asks for list changes, which a modern client must.
func (c *client) watch() {
	if c.revision == modern {
		c.send("subscriptions/listen", `"notifications":{"toolsListChanged":true}`)
		c.notice("notifications/subscriptions/acknowledged")
	}
}

func (c *client) tools() (names []string) {
	c.t.Helper()
	for _, name := range c.request("tools/list", "").Get("result.tools.#.name").Array() {
		names = append(names, name.Str)
	}
	return names
}

func textOf(reply gjson.Result) string { return reply.Get("result.content.0.text").Str }

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in: %.600s", want, got)
		}
	}
}

// failed checks that a call ended as a tool error that says all of wants.
func failed(t *testing.T, reply gjson.Result, wants ...string) {
	t.Helper()
	if !reply.Get("result.isError").Bool() {
		t.Errorf("want a tool error, got %.300s", reply.Raw)
	}
	contains(t, textOf(reply), wants...)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
