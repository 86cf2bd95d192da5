package daemon

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"patchbay/base/model"
	"patchbay/core/connection"
	"patchbay/core/org"
	"patchbay/e2e/harness"
)

func TestAKeyReachesOnlyWhatWasGranted(t *testing.T) {
	t.Parallel()
	r := newRig(t).withServer("-names=save,erase,unticked", "-library")
	r.OK("mcp", "allow", "t", "--reads", "--tool", "save,erase,fail")
	key := r.issue("agent", "--write", "t.save")
	agent := r.start().overTCP(key)
	r.overTCP("").expect("GET /api/agents/guide", "", 200, `"version":"1"`)
	catalog := agent.expect("GET /api/agents/catalog", "", 200)
	if catalog.get(`operations.#(id=="t.save").type`) != "mutation" || catalog.get(`excluded.#(id=="t.erase").reason`) == "" {
		t.Errorf("the catalog is %s", catalog.body)
	}
	agent.expect(execute, operation("t.echo", "{\r\n\"n\":9223372036854775805}"), 200, `"n":9223372036854775805`)
	agent.expect(execute, `{"operationId":"t.save"}`, 200, `{"result":{`)
	agent.expect(execute, operation("t.fail", `{}`), 200, `"isError":true`)
	agent.expect(execute, operation("t.erase", `{}`), 403, "never grows")
	agent.expect(execute, operation("t.unticked", `{}`), 403, "never grows")
	agent.expect(execute, operation("notes.list_notes", `{}`), 403)
	agent.expect("POST /api/agents/credentials", `{"consent":true}`, 403)
	for _, bad := range []string{``, `[]`, `{"operationId":7}`, operation("t.echo", `[]`), `{"operationId":"t.echo","operationId":"t.erase"}`} {
		agent.expect(execute, bad, 400)
	}
	for _, stranger := range []caller{r.overTCP(""), r.overTCP(key + "x"), agent.with("Cookie", "a=b"), agent.with("X-Api-Key", key)} {
		for _, route := range []string{"GET /api/agents/catalog", execute, mcpRoute} {
			stranger.expect(route, "", 401)
		}
	}

	session := agent.session()
	session.expect(mcpRoute, toolCall("t__save", `{}`), 200, `"text":"save"`)
	session.expect(mcpRoute, toolCall("t__erase", `{}`), 200, "never grows")
	session.expect(mcpRoute, `{"jsonrpc":"2.0","id":1,"method":"resources/list"}`, 200, `"resources":[]`)
	session.with("Authorization", "Bearer "+r.issue("other")).expect(mcpRoute, toolCall("t__save", `{}`), 404)
}

func TestTheRolesLimitsHoldFromTheNextRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t).withServer()
	key := r.issue("agent")
	agent, echo := r.start().overTCP(key), operation("t.echo", `{}`)
	agent.expect(execute, echo, 200)
	for _, step := range []struct {
		command string
		status  int
	}{{"mcp allow t --tool big", 403}, {"mcp allow t --all", 200}, {"roles set assistant --drop-mcp t", 403}, {"roles set assistant --add-mcp t", 200}, {"roles rm assistant", 403}} {
		r.OK(strings.Fields(step.command)...)
		agent.expect(execute, echo, step.status)
	}
}

func TestARevocationEndsOpenStreams(t *testing.T) {
	t.Parallel()
	r := newRig(t).withServer()
	key := r.issue("agent")
	session := r.start().overTCP(key).session()
	session.expect(mcpRoute, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, 200, "t__echo", "get_agent_guide")
	stream, err := session.open("GET /api/agents/mcp", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	r.OK("mcp", "allow", "t", "--tool", "echo")
	events := bufio.NewReader(stream.Body)
	for line := ""; !strings.Contains(line, "tools/list_changed"); {
		if line, err = events.ReadString('\n'); err != nil {
			t.Fatalf("no notice of the new list: %v", err)
		}
	}
	r.OK("connections", "revoke", "agent")
	session.expect(mcpRoute, toolCall("t__echo", `{}`), 401)
	if _, err := io.ReadAll(events); err != nil {
		t.Errorf("the stream did not end: %v", err)
	}
}

type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(request)
}

func TestTheGoSDKAndOurOwnAdapterWork(t *testing.T) {
	t.Parallel()
	r := newRig(t).withServer()
	key := r.issue("agent")
	r.start()
	elsewhere := harness.New(t)
	elsewhere.Env["MASHEEV_API_TOKEN"], elsewhere.Env["MASHEEV_API_BASE_URL"] = key, r.url
	for transport, call := range map[mcp.Transport]*mcp.CallToolParams{
		&mcp.StreamableClientTransport{Endpoint: r.url + "/api/agents/mcp", HTTPClient: &http.Client{Transport: bearer(key)}}: {
			Name: "t__echo", Arguments: map[string]string{"text": "hello"}},
		&mcp.CommandTransport{Command: elsewhere.Command("workspace", "mcp")}: {
			Name: "execute_operation", Arguments: map[string]any{"operationId": "t.echo", "input": map[string]string{"text": "hello"}}},
	} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
		if err != nil {
			t.Fatal(err)
		}
		result, err := session.CallTool(t.Context(), call)
		if err != nil || result.IsError || !strings.Contains(string(model.JSON(result)), "hello") {
			t.Errorf("%s gave %s, %v", call.Name, model.JSON(result), err)
		}
		_ = session.Close()
	}
	harness.Eventually(t, "activity to name the connection", func() bool { return strings.Contains(r.OK("activity", "--json"), `"connection":"agent"`) })
}

// begin sends the start of a request by hand, and returns all that comes back before the daemon hangs up.
func (r *rig) begin(text string) string {
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	if err != nil {
		r.t.Error(err)
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(harness.Patience))
	_, _ = io.WriteString(conn, text)
	got, err := io.ReadAll(conn)
	if err != nil {
		r.t.Errorf("%q: the daemon did not hang up: %v", text, err)
	}
	return string(got)
}

func TestOversizedAndSlowRequestsAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t).withServer()
	key := r.issue("agent")
	agent := r.start().overTCP(key)
	head := func(path, key string, size int) string {
		return fmt.Sprintf("POST /api/agents/%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n{", path, key, size)
	}
	var senders sync.WaitGroup
	for text, status := range map[string]string{
		head("execute", key, model.MaxMessageBytes+1): " 413 ", head("mcp", key, model.MaxMessageBytes+1): " 413 ",
		head("execute", "wrong", 60<<20): " 401 ", head("execute", key, 100): " 400 ", head("mcp", key, 8<<20): " 400 ",
		"GET /health HTTP/1.1\r\nHost: localhost\r\n": "",
	} {
		senders.Go(func() {
			if line, _, _ := strings.Cut(r.begin(text), "\r\n"); !strings.Contains(line, status) {
				t.Errorf("%q got %q", text, line)
			}
		})
	}
	// A call may take longer than its request had to arrive.
	large := strings.Repeat("x", 2<<20)
	senders.Go(func() { agent.expect(execute, operation("t.sleep", `{"ms":11000}`), 200) })
	senders.Go(func() { agent.expect(execute, operation("t.echo", `{"text":"`+large+`"}`), 200, large) })
	endless, err := agent.open(execute, io.LimitReader(spaces{}, 2*model.MaxMessageBytes))
	if err == nil { // else it hung up while we were still sending
		if endless.Body.Close(); endless.StatusCode != http.StatusRequestEntityTooLarge {
			t.Errorf("a body of unknown length got %s", endless.Status)
		}
	}
	senders.Wait()
	agent.expect(execute, operation("t.echo", `{}`), 200)
}

type spaces struct{}

func (spaces) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = ' '
	}
	return len(into), nil
}

func TestAThousandKeysAndAHundredClients(t *testing.T) {
	t.Parallel()
	r := newRig(t).withServer("-tools=4")
	o, err := org.Open(t.Context(), org.Options{Home: r.Dirs, Dir: r.Org})
	if err != nil {
		t.Fatal(err)
	}
	connections, local := connection.New(o), model.Workspace{ID: model.LocalWorkspace, Slug: model.LocalWorkspace}
	offer, err := connections.Offer(t.Context(), local, model.DefaultRole)
	issued := make([]*connection.Issued, 1000)
	for i := 0; i < len(issued) && err == nil; i++ {
		var review connection.Review
		if review, err = offer.Review(connection.Request{Name: fmt.Sprint("agent", i), Days: 1}); err == nil {
			issued[i], err = connections.Issue(t.Context(), review, true)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	r.start()
	var clients sync.WaitGroup
	for i := range 100 {
		mine := issued[i*10]
		agent, stranger := r.overTCP(mine.Key), r.overTCP(mine.Key+"x")
		clients.Go(func() {
			session := agent.session()
			for n := range 10 {
				input := fmt.Sprintf(`{"from":%d,"n":%d}`, i, n)
				agent.expect(execute, operation("t.echo", input), 200, input)
				session.expect(mcpRoute, toolCall("t__echo", input), 200, input)
				stranger.expect("GET /api/agents/catalog", "", 401)
			}
			var revoked atomic.Bool
			clients.Go(func() {
				if _, err := connections.Revoke(t.Context(), local, mine.Connection); err != nil {
					t.Error(err)
				}
				revoked.Store(true)
			})
			for after := false; !after; time.Sleep(5 * time.Millisecond) {
				after = revoked.Load()
				if got := agent.send(execute, operation("t.echo", `{}`)); got.status != 401 && (after || got.status != 200) {
					t.Errorf("revoked %v, and got %d %s", after, got.status, got.body)
				}
			}
			session.expect(mcpRoute, toolCall("t__echo", `{}`), 401)
		})
	}
	clients.Wait()
}

func TestAConfigurationNamesTheRunningDaemon(t *testing.T) {
	r := newRig(t).start()
	r.issue("bot")
	if got := r.OK("connections", "config", "bot", "--client", "codex"); !strings.Contains(got, `"`+r.url+`/api/agents/mcp"`) {
		t.Errorf("with a daemon at %s:\n%s", r.url, got)
	}
	other := t.TempDir()
	r.OK("init", "--org", other)
	r.issue("other", "--org", other)
	elsewhere := r.Run("connections", "config", "other", "--client", "codex", "--org", other)
	if strings.Contains(elsewhere.Stdout, r.url) || !strings.Contains(elsewhere.Stderr, "refuses this key") {
		t.Errorf("for another org than the daemon's:\n%s%s", elsewhere.Stdout, elsewhere.Stderr)
	}
	r.process.Signal(os.Kill)
	r.process.Wait()
	if got := r.OK("connections", "config", "bot", "--client", "codex"); !strings.Contains(got, `"http://127.0.0.1:7433/api/agents/mcp"`) {
		t.Errorf("after a kill:\n%s", got)
	}
}
