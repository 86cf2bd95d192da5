//go:build interop

package gateway

import (
	"context"
	"encoding/json"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"patchbay/core/org"
	"patchbay/core/task"
	"patchbay/core/toolset"
	"patchbay/e2e/harness"
	"patchbay/server/daemon"
	"patchbay/server/gateway"
)

const sdkServer = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"

// everything gives a home server-everything as a connector, and returns the commands that reach it directly and through the gateway.
func everything(t *testing.T) (h *harness.Home, direct, through []string) {
	h = harness.New(t)
	server := h.Use("mcp-server-everything")
	h.OK("mcp", "add", "everything", "--command", server, "--timeout", "120000")
	h.OK("mcp", "test", "everything")
	return h, []string{server}, []string{harness.Binary(t), "serve", "--connector", "everything"}
}

// clockTime is what server-everything puts in some texts.
var clockTime = regexp.MustCompile(`\d+:\d\d:\d\d`)

func TestTheGoSDKGetsWhatADirectConnectionGives(t *testing.T) {
	t.Parallel()
	h, direct, through := everything(t)
	want := tour(t, h.Program(direct[0]), legacy)
	for _, revision := range []string{legacy, modern} {
		if diff := cmp.Diff(want, tour(t, h.Program(through[0], through[1:]...), revision)); diff != "" {
			t.Errorf("as a %s client (-direct +gateway):\n%s", revision, diff)
		}
	}
}

// tour uses every kind of feature, and returns what came back, less the envelope of the revision.
func tour(t *testing.T, server *exec.Cmd, revision string) (seen []string) {
	ctx := t.Context()
	client := mcp.NewClient(&mcp.Implementation{Name: "tour", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // deprecated, and still relayed
			return &mcp.CreateMessageResult{Role: "assistant", Model: "tour", Content: &mcp.TextContent{Text: "sampled"}}, nil //nolint:staticcheck // as above
		},
	})
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	equal(t, "revision", session.InitializeResult().ProtocolVersion, revision)
	note := func(result any, err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("step %d: %v", len(seen), err)
		}
		encoded, _ := json.Marshal(result)
		for name, value := range gjson.ParseBytes(encoded).ForEach {
			if !slices.Contains([]string{"_meta", "resultType", "ttlMs", "cacheScope"}, name.Str) {
				seen = append(seen, name.Str+": "+clockTime.ReplaceAllString(value.Raw, ""))
			}
		}
	}
	// The first call starts the server, which adds the tools that need our capabilities a moment later.
	note(session.CallTool(ctx, &mcp.CallToolParams{Name: "get-tiny-image"}))
	harness.Eventually(t, "the tool that samples is listed", func() bool {
		tools, err := session.ListTools(ctx, nil)
		return err == nil && slices.ContainsFunc(tools.Tools, func(tool *mcp.Tool) bool { return tool.Name == "trigger-sampling-request" })
	})
	for _, call := range [][2]string{
		{"echo", `{"message":"héllo <b>"}`}, {"get-sum", `{"a":1.5,"b":2}`}, {"get-sum", `{"a":"wrong"}`},
		{"get-structured-content", `{"location":"Chicago"}`}, {"get-resource-links", `{"count":2}`},
		{"get-annotated-message", `{"messageType":"error"}`}, {"trigger-sampling-request", `{"prompt":"hi"}`}, {"trigger-elicitation-request", `{}`},
	} {
		note(session.CallTool(ctx, &mcp.CallToolParams{Name: call[0], Arguments: json.RawMessage(call[1])}))
	}
	note(session.ListPrompts(ctx, nil))
	note(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "args-prompt", Arguments: map[string]string{"city": "Oslo"}}))
	note(session.ListResources(ctx, nil))
	note(session.ListResourceTemplates(ctx, nil))
	note(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "demo://resource/dynamic/text/3"}))
	note(session.Complete(ctx, &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/prompt", Name: "completable-prompt"},
		Argument: mcp.CompleteParamsArgument{Name: "department", Value: "S"},
	}))
	return seen
}

func TestTheTypeScriptSDKGetsWhatADirectConnectionGives(t *testing.T) {
	t.Parallel()
	h, direct, through := everything(t)
	tour := func(server []string) []string {
		result := harness.Start(t, h.Node("testdata/tour.mjs", server...)).Wait()
		if result.Code != 0 {
			t.Fatalf("%v: %s", server, result.Stderr)
		}
		return strings.Split(clockTime.ReplaceAllString(result.Stdout, ""), "\n")
	}
	want := tour(direct)
	contains(t, strings.Join(want, ""), "sampled", "file:///project", `"progress":2`, "notifications/resources/updated")
	if diff := cmp.Diff(want, tour(through)); diff != "" {
		t.Errorf("(-direct +gateway):\n%s", diff)
	}
}

func TestTheGoSDKsServerIsSpokenToStatelessly(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("mcp", "add", "stdio", "--command", harness.Build(t, sdkServer), "--role", "assistant")
	h.OK("mcp", "add", "http", "--url", listening(t, h, true), "--role", "assistant")
	for _, id := range []string{"stdio", "http"} {
		equal(t, id, gjson.Get(h.OK("mcp", "call", id, "test_simple_text", "--json"), "resultType").Str, "complete")
	}
	for _, revision := range []string{legacy, modern} {
		contains(t, textOf(serve(t, h, revision).call("http__test_simple_text", "")), "simple text")
	}
}

// listening starts the Go SDK's server on HTTP, and returns its URL.
func listening(t *testing.T, h *harness.Home, stateless bool) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_ = free.Close()
	harness.Start(t, h.Program(harness.Build(t, sdkServer), "-http="+address, "-stateless="+strconv.FormatBool(stateless)))
	harness.Eventually(t, "the server listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address + "/mcp"
}

func TestTheGatewayPassesTheConformanceThatItsServerPasses(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{legacy, modern} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			h := harness.New(t)
			h.OK("mcp", "add", "sdk", "--command", harness.Build(t, sdkServer))
			o, err := org.Open(t.Context(), org.Options{Home: h.Dirs})
			if err != nil {
				t.Fatal(err)
			}
			running, err := task.Open(t.Context(), o, task.Options{Connector: "sdk"})
			if err != nil {
				t.Fatal(err)
			}
			defer running.Close()
			server := gateway.New(running, gateway.Options{Naming: toolset.ForConnector})
			front := httptest.NewServer(daemon.Guard(server, nil))
			defer front.Close()
			defer server.Close()

			alone, through := conformance(t, h, listening(t, h, revision == modern), revision), conformance(t, h, front.URL+"/mcp", revision)
			isFault := func(outcome string) bool {
				return strings.HasPrefix(outcome, "FAILURE") || strings.HasPrefix(outcome, "WARNING")
			}
			passed := 0
			for check, outcome := range through {
				if isFault(outcome) && !isFault(alone[check]) && !strings.HasPrefix(check, "tasks-") {
					t.Errorf("%s: %s", check, outcome)
				} else if outcome == "SUCCESS" {
					passed++
				}
			}
			if t.Logf("%d checks pass", passed); passed < 75 {
				t.Errorf("too few checks ran: %v", through)
			}
		})
	}
}

// conformance runs a revision's requirements against a server, and returns how each check ended.
func conformance(t *testing.T, h *harness.Home, url, revision string) map[string]string {
	results := t.TempDir()
	harness.Start(t, h.Program(h.Use("conformance"), "server", "--url", url, "--requirements", revision, "-o", results)).Wait()
	files, _ := filepath.Glob(results + "/*/checks.json")
	outcomes := map[string]string{}
	for _, file := range files {
		scenario := regexp.MustCompile(`^server-|-\d{4}-\d\d-\d\dT.*`).ReplaceAllString(filepath.Base(filepath.Dir(file)), "")
		checks, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, check := range gjson.ParseBytes(checks).Array() {
			if name := scenario + " " + check.Get("id").Str; outcomes[name] == "" || outcomes[name] == "SUCCESS" {
				outcomes[name] = strings.TrimSpace(check.Get("status").Str + " " + check.Get("errorMessage").Str)
			}
		}
	}
	return outcomes
}

// Filesystem with no folders of its own asks for the roots as it opens, when a modern client cannot be asked.
func TestAModernClientsRootsReachAServerThatAsksAtItsStart(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("mcp", "add", "files", "--command", h.Use("mcp-server-filesystem"), "--role", "assistant", "--timeout", "120000")
	project := h.Mkdir("project")
	c := serve(t, h, modern)
	// On a busy machine the server's question comes only after the first call.
	harness.Eventually(t, "a call to ask for the roots", func() bool {
		question, _ := c.answering("files__list_allowed_directories", "", `{"roots":[{"uri":"file://`+project+`"}]}`)
		return question.Get("method").Str == "roots/list"
	})
	harness.Eventually(t, "the server has the roots", func() bool {
		return strings.Contains(textOf(c.call("files__list_allowed_directories", "")), project)
	})
}
