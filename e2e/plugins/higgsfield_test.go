//go:build unix

package plugins

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"patchbay/e2e/harness"
	"patchbay/e2e/services"
)

const (
	id       = services.RequestID
	submits  = "POST /acme/fox"
	foxArgs  = `{"model_path":"acme/fox","input":{"prompt":"a fox"}}`
	apiTools = "[higgsfield_api_cancel higgsfield_api_generate higgsfield_api_status higgsfield_api_upload]"
)

// account puts an MCP server with Higgsfield's upload tools in the catalog, behind its CLI's token.
func (h home) account(storage *services.Server) *services.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "higgsfield", Version: "1"}, nil)
	for name, text := range map[string]string{
		"models_explore": "soul",
		"media_upload":   `{"uploads":[{"media_id":"m1","upload_url":"` + storage.URL + `/storage/1?` + services.Signature + `"}]}`,
		"media_confirm":  "ok",
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]string{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	}
	door := services.Chat(h.t)
	door.Script("/mcp", services.Times(1000, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP)...)
	h.Script("higgsfield", "echo account-token")
	h.org("catalog/higgsfield.yaml", "id: higgsfield\ntype: mcp\ndescription: Media\nserver: {transport: http, url: '"+door.URL+"/mcp', "+
		"bearer_command: [higgsfield, auth, token], tools: [models_explore]}\n")
	h.org("roles/assistant.yaml", "role: assistant\nmcp: [higgsfield]\n")
	return door
}

func (h home) connect(transport mcp.Transport, options *mcp.ClientOptions) *mcp.ClientSession {
	h.t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).Connect(h.t.Context(), transport, nil)
	if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { _ = session.Close() })
	return session
}

func (h home) serve(args ...string) *mcp.ClientSession {
	return h.connect(&mcp.CommandTransport{Command: h.Command(append([]string{"serve"}, args...)...)}, nil)
}

func toolNames(t *testing.T, session *mcp.ClientSession) string {
	t.Helper()
	var names []string
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return fmt.Sprint(slices.Sorted(slices.Values(names)))
}

type rawArgs string

func (r rawArgs) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func call(ctx context.Context, session *mcp.ClientSession, tool, args string) string {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: rawArgs(args)})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func TestAGatewayGetsOneWayAndKeepsIt(t *testing.T) {
	h := newHome(t)
	api := h.higgsfield()
	door := h.account(api)
	first := h.serve()
	if got := toolNames(t, first); got != apiTools {
		t.Errorf("with a key: %s", got)
	}
	readOnly := h.serve("--read-only")
	if got := toolNames(t, readOnly); got != "[higgsfield_api_status]" {
		t.Errorf("read-only: %s", got)
	}
	call(t.Context(), readOnly, "higgsfield_api_generate", foxArgs)
	if len(door.Calls("")) > 0 || len(api.Calls("")) > 0 {
		t.Error("the MCP server was started in API mode, or a read-only gateway generated")
	}

	h.want(h.Run("plugins", "higgsfield-mode", "account"), 0, "mode account → none")
	second := h.serve()
	if got := toolNames(t, second); got != "[higgsfield__models_explore higgsfield_upload]" {
		t.Errorf("in account mode: %s", got)
	}
	h.Write("work/attachments/fox.png", "pixels")
	wantAll(t, call(t.Context(), second, "higgsfield_upload", `{"path":"attachments/fox.png"}`), `"media_id":"m1"`, `"confirmed":true`)
	if strings.Contains(call(t.Context(), second, "higgsfield__media_upload", `{}`), "canary") {
		t.Error("an agent reached media_upload")
	}
	if got := toolNames(t, first); got != apiTools {
		t.Errorf("the running gateway changed its way: %s", got)
	}
}

func TestANewlyProtectedFileStaysHomeInARunningGateway(t *testing.T) {
	h := newHome(t)
	h.higgsfield()
	h.org("roles/assistant.yaml", "role: assistant\ntools: [higgsfield]\n")
	h.Write("work/outputs/fox.png", "pixels")
	session := h.serve()
	upload := func() string {
		return call(t.Context(), session, "higgsfield_api_upload", `{"path":"outputs/fox.png"}`)
	}
	wantAll(t, upload(), "public_url")
	h.org("roles/assistant.yaml", "role: assistant\ntools: [higgsfield]\npermissions: {protected: [fox.png]}\n")
	harness.Eventually(t, "the upload is refused", func() bool { return strings.Contains(upload(), "is protected") })
}

func TestEveryWayOfStoppingCancelsTheJob(t *testing.T) {
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\n"
	const generate = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"higgsfield_api_generate","arguments":` + foxArgs + `,"_meta":{"progressToken":1}}}` + "\n"
	terminate := func(p *harness.Process) { p.Signal(syscall.SIGTERM) }
	for name, c := range map[string]struct {
		args []string
		stop func(*harness.Process)
	}{
		"the client cancels": {[]string{"serve"}, func(p *harness.Process) {
			fmt.Fprintln(p.Stdin, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}`)
		}},
		"the client leaves":         {[]string{"serve"}, func(p *harness.Process) { _ = p.Stdin.Close() }},
		"the gateway is terminated": {[]string{"serve"}, terminate},
		"a run is terminated":       {[]string{"run", "draw"}, terminate},
		"the command gets ctrl+c":   {[]string{"higgsfield", "generate", "acme/fox", "prompt=fox"}, func(p *harness.Process) { p.Signal(syscall.SIGINT) }},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.org("roles/assistant.yaml", "role: assistant\ntools: [higgsfield]\n")
			h.chat("", services.Use("higgsfield_api_generate", foxArgs))
			api := h.higgsfield()
			api.Script("/status", services.Times(100, services.Job("in_progress", ""))...)
			api.Script("/cancel", services.Reply(400, `{"detail":"already processing"}`))
			p := harness.Start(t, h.Command(c.args...))
			fmt.Fprint(p.Stdin, initialize+generate)
			p.WaitFor("request " + id + ": queued")
			wantAll(t, h.OK("activity"), id)
			c.stop(p)
			p.WaitFor("may run on and be billed")
			if name == "the gateway is terminated" || name == "the client leaves" {
				wantAll(t, p.Wait().Stdout, `"id":2`, "may run on and be billed")
			}
			if len(api.Calls(submits)) != 1 || len(api.Calls("/cancel")) != 1 {
				t.Errorf("calls: %v", api.Calls("POST"))
			}
		})
	}
}

func TestHiggsfieldCommands(t *testing.T) {
	h := newHome(t)
	h.want(h.Run("higgsfield", "status", id), 1, "no Higgsfield API key", "keys set HIGGSFIELD_API_KEY")
	h.want(h.Run("keys", "set", "HIGGSFIELD_API_KEY", "canary"), 1, "id:secret")
	api := h.higgsfield()
	h.want(h.RunInput(`{"seed":7}`, "higgsfield", "generate", "acme/fox", "steps=4", "--prompt", "12", "--input", "-", "--no-wait"), 0,
		`{"request_id":"`+id+`","status":"queued"}`)
	if sent := api.Calls(submits)[0].Body; sent != `{"seed":7,"steps":4,"prompt":"12"}` {
		t.Errorf("submitted %s", sent)
	}
	h.want(h.Run("higgsfield", "status", id), 0, services.ImageURL)
	h.want(h.Run("higgsfield", "cancel", id), 0, `"canceled":true`)
	api.Script("/cancel", services.Reply(400, `{"detail":"already processing"}`))
	h.want(h.Run("higgsfield", "cancel", id), 1, `"canceled":false`, "be billed")
	h.Write("work/outputs/fox.png", "pixels")
	h.want(h.Run("higgsfield", "upload", "outputs/fox.png"), 0, `"public_url":"https://cdn.example/in/1"`)
	h.Write("work/outputs/none.png", "")
	h.want(h.Run("higgsfield", "upload", "outputs/none.png"), 1, "outputs/none.png is empty")
	h.want(h.Run("higgsfield", "cancel", "other"), 1, `"canceled":false`, "has no request other")
	h.want(h.Run("higgsfield", "generate", "acme/fox", "a fox"), 2, "--prompt")
	h.want(h.Run("higgsfield", "upload", "../fox.png"), 1, "outside attachments/ and outputs/")

	term := h.Terminal(80, 24, "higgsfield", "generate", "acme/fox", "--prompt", "a fox")
	h.want(term.Wait(), 0, "✓ higgsfield_api_generate", "completed", "\n"+services.ImageURL)
	if files := h.FilesHolding("canary"); len(files) > 0 {
		t.Errorf("a secret is in %v", files)
	}
}
