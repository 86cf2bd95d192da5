//go:build unix && interop

package plugins

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"patchbay/e2e/harness"
	"patchbay/e2e/oauthtest"
	"patchbay/e2e/services"
)

type wireCall struct {
	Route, Credential string
	Body              any
}

func wire(calls []services.Request) []wireCall {
	var all []wireCall
	for _, r := range calls {
		c := wireCall{Route: r.Method + " " + r.Path, Credential: r.Header.Get("Authorization"), Body: r.Body}
		// The SDK's first version, which alone can upload, splits the key over two headers.
		if id := r.Header.Get("Hf-Api-Key"); id != "" {
			c.Credential = cmp.Or(c.Credential, "Key "+id+":"+r.Header.Get("Hf-Secret"))
		}
		_ = json.Unmarshal([]byte(r.Body), &c.Body) // any other body is compared as text
		all = append(all, c)
	}
	return all
}

func TestOurCallsAreTheVendorsCalls(t *testing.T) {
	h := newHome(t)
	theirs := []*services.Server{h.higgsfield(), h.jev()}
	if out, err := h.Node("testdata/vendors.mjs").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	ours := []*services.Server{h.higgsfield(), h.jev()}
	h.Write("work/attachments/fox.png", "pixels")
	h.OK("higgsfield", "generate", "acme/fox", "prompt=a fox", "seed=7")
	h.OK("higgsfield", "upload", "attachments/fox.png")
	h.OK("jev", "ask", "The build is red.", "--noul", "bad=Something is broken", "--choice", "team=Who?|build|web", "--score", "harm=How bad?|none|total")
	delete(h.Env, "HIGGSFIELD_API_KEY")
	h.Script("higgsfield", "exit 1")
	h.OK("plugins")

	for i, count := range []int{4, 2} {
		want := wire(theirs[i].Calls(""))
		if diff := gocmp.Diff(want, wire(ours[i].Calls(""))); diff != "" || len(want) != count {
			t.Errorf("%d calls; the SDK's (-) and ours (+):\n%s", len(want), diff)
		}
	}
}

// claude puts the real Claude Code on the PATH, behind a script that notes what it is started with.
func (h home) claude(endpoint *services.Server) {
	h.Script("claude", `{ env; echo "$@"; cat "$TMPDIR"/patchbay-run-*/mcp.json; } >'`+h.Path("claude.got")+`'; exec '`+harness.Installed(h.t, "claude")+`' "$@"`)
	h.Env["ANTHROPIC_BASE_URL"], h.Env["ANTHROPIC_API_KEY"] = endpoint.URL, "claudes-own-login"
	h.Env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
	h.Env["ENABLE_TOOL_SEARCH"] = "false" // so that a request lists the tools
}

func TestTheRealClaudeCodeRunsARole(t *testing.T) {
	h := newHome(t)
	h.qaRole()
	h.org("roles/qa.yaml", "role: qa\nmcp: [docs]\nskills: [checklist]\ntools: [higgsfield]\n")
	h.server("docs", "tools: [env, search.pages]\n  env_keys: [DOCS_TOKEN, SHELL_TOKEN]", "-names", "search.pages")
	h.OK("keys", "set", "DOCS_TOKEN", "vault-canary-123456")
	h.Env["SHELL_TOKEN"] = "shell-canary-123456"
	h.higgsfield()
	endpoint := services.Claude(t,
		services.ClaudeUse("toolu_1", "mcp__docs__env", `{"name":"DOCS_TOKEN"}`),
		services.ClaudeUse("toolu_2", "mcp__higgsfield__higgsfield_api_status", `{"request_id":"`+id+`"}`),
		services.ClaudeSay("All is well."))
	h.claude(endpoint)

	result := h.Run("run", "--role", "qa", "--runtime", "claude-code", "--", "--check it")
	h.want(result, 0, "mcp__docs__env: ok", "3 steps, 2 tool calls", "300 tokens in")
	if result.Stdout != "All is well.\n" {
		t.Errorf("stdout is %q", result.Stdout)
	}
	turns := endpoint.Calls(services.ClaudeRoute)
	last := turns[len(turns)-1].Body
	wantAll(t, last, `## Skill: checklist\nCheck twice.`, "--check it", "[patchbay:DOCS_TOKEN]", services.ImageURL)
	if offered := gjson.Get(last, `tools.#(name%"mcp__docs*")#.name`).Raw; offered != `["mcp__docs__env","mcp__docs__search_pages"]` {
		t.Errorf("offered %s", offered)
	}
	got := h.Read("claude.got")
	wantAll(t, got, `"serve","--connector","docs"`, "mcp__higgsfield__*,mcp__docs__env,mcp__docs__search_pages")
	if strings.Contains(got+last, "canary") || strings.Contains(got, "PATCHBAY_VAULT") {
		t.Errorf("a secret reached Claude Code:\n%s", got)
	}
	h.docsStopped()
}

func TestOneSignInServesBothRuntimes(t *testing.T) {
	h := newHome(t)
	provider := oauthtest.Start(oauthtest.Config{})
	t.Cleanup(provider.Close)
	h.OK("mcp", "add", "docs", "--url", provider.URL, "--role", "assistant")
	h.chat("", services.Use("mcp__docs__echo", `{}`), services.Say("Done."))
	h.claude(services.Claude(t, services.ClaudeUse("toolu_1", "mcp__docs__echo", `{}`), services.ClaudeSay("Done.")))
	h.want(h.Run("run", "Echo"), 1, "patchbay mcp login docs")

	login := harness.Start(t, h.Command("mcp", "login", "docs", "--no-browser"))
	if _, err := provider.Browse(login.WaitFor(`(?m)^(https?://\S+)\n`)); err != nil {
		t.Fatal(err)
	}
	h.want(login.Wait(), 0)
	for _, runtime := range []string{"direct", "claude-code"} {
		h.want(h.Run("run", "--runtime", runtime, "Echo"), 0, "mcp__docs__echo: ok")
	}
	if strings.Contains(h.Read("claude.got"), oauthtest.AccessToken(1)) {
		t.Error("the token reached Claude Code")
	}
}

func TestTheRealClaudeCodeShowsProgressAndCancelsAJob(t *testing.T) {
	h := newHome(t)
	h.org("roles/assistant.yaml", "role: assistant\ntools: [higgsfield]\n")
	api := h.higgsfield()
	api.Script("/status", services.Times(100, services.Job("in_progress", ""))...)
	h.claude(services.Claude(t, services.ClaudeUse("toolu_1", "mcp__higgsfield__higgsfield_api_generate", foxArgs)))
	p := harness.Start(t, h.Command("run", "--runtime", "claude-code", "draw"))
	p.WaitFor("request " + id)
	p.Signal(syscall.SIGINT)
	p.Wait()
	if len(api.Calls(submits)) != 1 || len(api.Calls("/cancel")) != 1 {
		t.Errorf("calls: %v", api.Calls("POST"))
	}
}

func TestTheRealClaudeCodeGivesTheWholeAnswerAfterACutStream(t *testing.T) {
	h := newHome(t)
	cut := func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		services.ClaudeSay("All is w")(whole, r)
		start, _, _ := strings.Cut(whole.Body.String(), "event: content_block_stop")
		services.Reply(http.StatusOK, start, "Content-Type", "text/event-stream", "Content-Length", "99999")(w, r)
	}
	again := func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, "stream").Bool() {
			services.ClaudeSay("All is well.")(w, r)
			return
		}
		services.Reply(http.StatusOK, `{"id":"msg_2","type":"message","role":"assistant","model":"claude-test","stop_reason":"end_turn",`+
			`"content":[{"type":"text","text":"All is well."}],"usage":{"input_tokens":100,"output_tokens":10}}`)(w, r)
	}
	h.claude(services.Claude(t, cut, again))
	if result := h.Run("run", "--runtime", "claude-code", "go"); result.Code != 0 || result.Stdout != "All is well.\n" {
		t.Errorf("got %+v", result)
	}
}

func TestTheRealClaudeCodeFails(t *testing.T) {
	use := services.ClaudeUse("toolu_1", "mcp__docs__echo", "{}")
	for name, c := range map[string]struct{ before, want string }{
		"at the step limit": {want: "not done after 1 step"},
		// With its socket gone, the entry cannot start.
		"on a server that it cannot start": {`rm "$TMPDIR"/patchbay-run-*/0`, `mcp server "docs" failed to start: Claude Code reports it as failed`},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.qaRole()
			h.server("docs", "")
			h.claude(services.Claude(t, use, use, use))
			h.Script("claude", c.before+"\nexec '"+harness.Installed(t, "claude")+`' "$@"`)
			h.want(h.Run("run", "--role", "qa", "--runtime", "claude-code", "--max-steps", "1", "go"), 1, c.want)
			h.docsStopped()
		})
	}
}
