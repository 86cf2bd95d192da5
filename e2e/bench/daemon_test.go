package bench

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/e2e/harness"
)

// httpClient is one MCP session on one connection. It writes requests by hand, so that its own cost hides little.
type httpClient struct {
	b          *testing.B
	conn       net.Conn
	in         *bufio.Reader
	head, tool string
	answer     bytes.Buffer
	id         int
}

// httpContender is an endpoint, with the headers and the prefix of tool names that it needs.
type httpContender struct{ name, address, path, headers, prefix string }

func (c httpContender) open(b *testing.B) *httpClient {
	var conn net.Conn
	harness.Eventually(b, c.name+" to listen", func() bool {
		var err error
		conn, err = net.Dial("tcp", c.address)
		return err == nil
	})
	client := &httpClient{b: b, conn: conn, in: bufio.NewReaderSize(conn, 256<<10), tool: c.prefix}
	client.head = "POST " + c.path + " HTTP/1.1\r\nHost: " + c.address + "\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n" + c.headers
	header := client.post(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`)
	client.head += "Mcp-Session-Id: " + header.Get("Mcp-Session-Id") + "\r\n"
	client.post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	client.post(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	return client
}

func (c *httpClient) post(body string) http.Header {
	fmt.Fprintf(c.conn, "%sContent-Length: %d\r\n\r\n%s", c.head, len(body), body)
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		c.b.Error(err)
		return nil
	}
	defer response.Body.Close()
	c.answer.Reset()
	if _, err := c.answer.ReadFrom(response.Body); err != nil || response.StatusCode >= 300 {
		c.b.Errorf("%s, %v: %.200s", response.Status, err, c.answer.Bytes())
	}
	return response.Header
}

// latency is the median time of calls made one after the other, in milliseconds.
func (c *httpClient) latency(tool, arguments string, calls, size int) float64 {
	times := make([]float64, calls)
	for i := range times {
		c.id++
		began := time.Now()
		c.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"%s%s","arguments":%s}}`, c.id+1, c.tool, tool, arguments))
		times[i] = milliseconds(time.Since(began))
		if got := c.answer.Bytes(); len(got) < size || !bytes.Contains(got, []byte(`"content"`)) || bytes.Contains(got, []byte(`"isError":true`)) {
			c.b.Errorf("wrong answer: %.300s", got)
			break
		}
	}
	return median(times)
}

const peerAddress = "BENCH_PEER_ADDRESS"

// TestHTTPPeer is no test. Run as a process of its own, it is an HTTP server that answers at once,
// or, given a stdio server's command, the floor of any gateway: it passes each body on unread.
func TestHTTPPeer(t *testing.T) {
	address := os.Getenv(peerAddress)
	if address == "" {
		t.Skip("BenchmarkDaemon runs this")
	}
	large := []byte(`{"result":{"content":[{"type":"text","text":"` + strings.Repeat("x", 1<<20) + `"}]}}`)
	answer := func(body []byte, send func([]byte)) {
		if gjson.GetBytes(body, "params.name").Str == "big" {
			send(large)
		} else {
			send([]byte(`{"result":{"content":[{"type":"text","text":"ok"}]}}`))
		}
	}
	if flag.NArg() > 0 {
		answer = relayTo(t, exec.Command(flag.Arg(0), flag.Args()[1:]...))
	}
	t.Fatal(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer(body, func(line []byte) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", fmt.Sprint(len(line)))
			_, _ = w.Write(line)
		})
	})))
}

func relayTo(t *testing.T, server *exec.Cmd) func(body []byte, send func([]byte)) {
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		t.Fatal(err)
	}
	var turn sync.Mutex
	lines := bufio.NewReaderSize(out, 4<<20)
	return func(body []byte, send func([]byte)) {
		turn.Lock()
		defer turn.Unlock()
		if _, _ = in.Write(append(body, '\n')); bytes.Contains(body, []byte(`"id"`)) {
			line, _ := lines.ReadSlice('\n')
			send(line)
		}
	}
}

func freeAddress(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func (h *bench) httpContenders() []httpContender {
	serve := func(cmd *exec.Cmd) {
		process := harness.Start(h.b, cmd)
		// Only SIGTERM makes mcpmu stop its servers.
		h.b.Cleanup(func() {
			process.Signal(syscall.SIGTERM)
			process.Wait()
		})
	}
	peer := func(name string, args ...string) httpContender {
		h.Env[peerAddress] = freeAddress(h.b)
		serve(h.Program(os.Args[0], append([]string{"-test.run=^TestHTTPPeer$"}, args...)...))
		return httpContender{name: name, address: h.Env[peerAddress], path: "/"}
	}
	direct, floor := peer("direct"), peer("bare relay", append([]string{h.server.Command}, h.server.Args...)...)

	key := strings.TrimSpace(h.OK("connections", "create", "bench", "--role", "bench", "--consent"))
	ours := httpContender{"patchbay", freeAddress(h.b), "/api/agents/mcp", "Authorization: Bearer " + key + "\r\n", "s0__"}
	serve(h.Command("daemon", "--listen", ours.address))
	mcpmu, found := rival(h.b, "mcpmu")
	if !found {
		return []httpContender{direct, floor, ours}
	}
	theirs := httpContender{name: "mcpmu", address: freeAddress(h.b), path: "/mcp", prefix: "s0."}
	serve(h.Program(mcpmu, "serve", "--config", h.config("mcpmu", mcpmuConfig), "--log-level", "error", "--http", "--addr", theirs.address))
	return []httpContender{direct, floor, ours, theirs}
}

// rate is thousands of calls a second, from clients that each wait for their answers.
func (c httpContender) rate(b *testing.B, calls, clients int) float64 {
	sessions := make([]*httpClient, clients)
	for i := range sessions {
		sessions[i] = c.open(b)
		defer sessions[i].conn.Close()
	}
	var calling sync.WaitGroup
	began := time.Now()
	for _, session := range sessions {
		calling.Go(func() { session.latency("echo", hello, calls/clients, 0) })
	}
	calling.Wait()
	return float64(calls) / milliseconds(time.Since(began))
}

// BenchmarkDaemon calls a stdio server through each HTTP gateway. What one adds includes that server's own time.
func BenchmarkDaemon(b *testing.B) {
	contenders := newBench(b, 10, testServer(b, 20)).httpContenders()
	var results table
	for b.Loop() {
		for range rounds {
			var direct float64
			for _, c := range contenders {
				client := c.open(b)
				client.latency("echo", hello, 500, 0)
				latency := client.latency("echo", hello, 3000, 0)
				if results.add("call over HTTP, p50 ms", c.name, latency); c.name == "direct" {
					direct = latency
				} else {
					results.add("added, ms", c.name, latency-direct)
				}
				results.add("thousand calls a second, 16 clients", c.name, c.rate(b, 8000, 16))
				results.add("1 MiB of text, ms", c.name, client.latency("big", `{"bytes":1048576}`, 15, 1<<19))
				_ = client.conn.Close()
			}
		}
	}
	results.print()
}
