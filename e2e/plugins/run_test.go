//go:build unix

package plugins

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"patchbay/core/run"
	"patchbay/e2e/harness"
	"patchbay/e2e/services"
)

const toolResults = `messages.#(role=="tool")#.content`

func (h home) qaRole() {
	h.org("roles/qa.yaml", "role: qa\nmcp: [docs]\nskills: [checklist]\n")
	h.org("skills/checklist/SKILL.md", "---\ndescription: How to check\n---\nCheck twice.\n")
}

func TestDirectRunsTheToolLoop(t *testing.T) {
	h := newHome(t)
	h.qaRole()
	h.server("docs", "tools: [echo, env, fail, big, raw, search.pages]\n  env_keys: [DOCS_TOKEN]", "-names", "search.pages")
	h.Env["DOCS_TOKEN"] = "docs-canary-123456"
	image := `{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"shot"},{"type":"image","data":"PIXELS","mimeType":"image/png"}]}}`
	chat := h.chat("", services.Use(
		"mcp__docs__search_pages", "",
		"mcp__docs__echo", `{"n":9223372036854775805}`,
		"mcp__docs__env", `{}`,
		"mcp__docs__env", `{"name":"DOCS_TOKEN"}`,
		"mcp__docs__fail", `{}`,
		"mcp__docs__raw", `{"line":"`+strings.ReplaceAll(image, `"`, `\"`)+`"}`,
		"mcp__docs__crash", `{}`,
		"mcp__docs__big", `{"bytes":150000}`,
	), services.Say("All\tis \x1b[31mwell."))

	result := h.Run("run", "--role", "qa", "Check", "it")
	h.want(result, 0, "2 steps, 8 tool calls", "local/big: 200 tokens in, 20 out", "mcp__docs__fail: failed")
	if result.Stdout != "All\tis well.\n" {
		t.Errorf("stdout is %q", result.Stdout)
	}
	wantAll(t, asked(t, chat, 0, "messages.#.content").Raw, `## Skill: checklist\nCheck twice.`, `"Check it"`)
	if tools := asked(t, chat, 0, "tools.#.function.name"); len(tools.Array()) != 6 || !asked(t, chat, 0, "tools.0.function.parameters.properties.ms").Exists() {
		t.Errorf("offered %s", tools)
	}
	got := asked(t, chat, 1, toolResults).Array()
	for i, want := range []string{"search.pages", `{"n":9223372036854775805}`, h.Work, "[patchbay:DOCS_TOKEN]", `{"error":"it failed"}`, "shot\n[image]"} {
		if got[i].Str != want {
			t.Errorf("result %d is %q, want %q", i, got[i].Str, want)
		}
	}
	wantAll(t, got[6].Str, `{"error":"`)
	if want := strings.Repeat("x", 100_000) + "\n…[truncated 50000 characters]"; got[7].Str != want {
		t.Errorf("the long result ends in %q", got[7].Str[max(len(got[7].Str)-50, 0):])
	}
	h.docsStopped()
	wantAll(t, h.OK("activity"), "docs.echo", "patchbay run")
}

func TestNoToolRunsTwice(t *testing.T) {
	h := newHome(t)
	h.qaRole()
	h.server("docs", "", "-log", h.Path("docs.log"))
	call := func(index, id, text string) string {
		return `{"index":` + index + `,"id":"` + id + `","function":{"name":"mcp__docs__echo","arguments":"{\"text\":\"` + text + `\"}"}}`
	}
	chat := h.chat("",
		services.Stream(services.Delta(`{"tool_calls":[`+call("0", "a", "cut")+`]}`)),
		services.Stream(services.Delta(`{"tool_calls":[`+call("0", "a", "once")+`,`+call("1", "a", "once")+`,`+call("2", "a", "other")+`]}`), "[DONE]"),
		services.Reply(429, `{"error":{"message":"slow down"}}`, "retry-after-ms", "1"),
		services.Use("mcp__docs__echo", `{"text":"broken`),
		services.Say("Done"))

	var outcome run.Outcome
	h.JSON(&outcome, "run", "--role", "qa", "go")
	log := h.Read("docs.log")
	if outcome.Text != "Done" || strings.Count(log, "tools/call") != 2 || strings.Count(log, "once") != 1 || strings.Count(log, "other") != 1 {
		t.Errorf("outcome %+v; the server got:\n%s", outcome, log)
	}
	if ids := asked(t, chat, 4, `messages.#(role=="tool")#.tool_call_id`).Array(); len(ids) != 3 || ids[0].Str == ids[1].Str {
		t.Errorf("results went back under %v", ids)
	}
	wantAll(t, asked(t, chat, 4, "messages.@reverse.0.content").Str, `{"error":"nothing was run`)
	wantAll(t, asked(t, chat, 4, "messages.@reverse.1.tool_calls.0.function.arguments").Raw, `"{}"`)
}

func TestACallCutOffBeforeItsArgumentsDoesNotRun(t *testing.T) {
	h := newHome(t)
	h.qaRole()
	h.server("docs", "", "-log", h.Path("docs.log"))
	chat := h.chat("", services.Stream(
		services.Delta(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"mcp__docs__echo","arguments":"{\"text\":\"whole\"}"}}]}`),
		services.Delta(`{"tool_calls":[{"index":1,"id":"b","function":{"name":"mcp__docs__echo","arguments":""}}]}`),
		`{"choices":[{"delta":{},"finish_reason":"length"}]}`, "[DONE]"), services.Say("Done"))
	h.OK("run", "--role", "qa", "go")
	if log := h.Read("docs.log"); strings.Count(log, "tools/call") != 1 || !strings.Contains(log, "whole") {
		t.Errorf("the server got:\n%s", log)
	}
	wantAll(t, asked(t, chat, 1, "messages.@reverse.0.content").Str, "nothing was run", "(length)")
}

func TestARetryPrintsNoTextTwice(t *testing.T) {
	h := newHome(t)
	cut := services.Stream(services.Delta(`{"content":"All is w"}`))
	h.chat("", cut, services.Say("All is well."), cut, services.Say("It went well."))
	result := h.Run("run", "go")
	if h.want(result, 0, "was cut off"); result.Stdout != "All is well.\n" {
		t.Errorf("stdout is %q", result.Stdout)
	}
	h.want(h.Run("run", "go"), 0, "All is w\nIt went well.\n", "disregard the unfinished text")
}

func TestHiggsfieldsToolsHaveClaudeCodesNames(t *testing.T) {
	h := newHome(t)
	h.higgsfield()
	h.org("roles/assistant.yaml", "role: assistant\ntools: [higgsfield]\n")
	const status, args = "higgsfield_api_status", `{"request_id":"` + id + `"}`
	chat := h.chat("", services.Use("mcp__higgsfield__"+status, args, status, args), services.Say("ok"))
	h.OK("run", "go")
	if offered := asked(t, chat, 0, "tools.#.function.name").Raw; strings.Count(offered, `"mcp__higgsfield__higgsfield_api_`) != 4 {
		t.Errorf("offered %s", offered)
	}
	if results := asked(t, chat, 1, toolResults).Raw; strings.Count(results, services.ImageURL) != 2 {
		t.Errorf("the calls gave %s", results)
	}
}

func TestDirectFailures(t *testing.T) {
	echo := services.Use("mcp__docs__echo", "{}")
	for name, c := range map[string]struct {
		server string
		flags  []string
		turns  []http.HandlerFunc
		args   []string
		want   string
		asks   int
	}{
		"step limit":       {turns: services.Times(20, echo), want: "not done after 12 steps", asks: 12},
		"own step limit":   {turns: services.Times(20, echo), args: []string{"--max-steps", "2"}, want: "not done after 2 steps", asks: 2},
		"malformed":        {turns: services.Times(20, services.Use("mcp__docs__echo", "[")), want: "malformed tool calls 3 times", asks: 3},
		"401":              {turns: services.Times(9, services.Reply(401, `{"error":"who?"}`)), want: "local/big wants a key (HTTP 401: who?)", asks: 1},
		"429":              {turns: services.Times(9, services.Reply(429, "", "retry-after-ms", "1")), want: "rate limited", asks: 4},
		"out of tokens":    {turns: services.Times(1, services.Stream(`{"choices":[{"delta":{"content":"a"},"finish_reason":"length"}]}`)), want: "incomplete", asks: 1},
		"missing key":      {server: "env_keys: [DOCS_TOKEN]", want: "needs DOCS_TOKEN in the vault"},
		"no start":         {flags: []string{"-no-such-flag"}, want: `mcp server "docs" failed to start: `},
		"unknown provider": {args: []string{"--model", "locl/big"}, want: "lmstudio, local, mistral"},
		"unknown role":     {args: []string{"--role", "nobody"}, want: "nobody"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.qaRole()
			h.server("docs", c.server, c.flags...)
			chat := h.chat("", c.turns...)
			h.want(h.Run(append([]string{"run", "--role", "qa", "go"}, c.args...)...), 1, c.want)
			if asks := len(chat.Calls("")); asks != c.asks {
				t.Errorf("the model was asked %d times", asks)
			}
		})
	}
}

func TestChoosingTheModel(t *testing.T) {
	h := newHome(t)
	h.want(h.Run("run", "hi"), 1, "no model is set up", "--model", "models.yaml", "strong:")
	h.want(h.Run("run", "--model", "openai/gpt-5", "hi"), 1, "needs OPENAI_API_KEY in the vault")
	h.want(h.Run("run", "--runtime", "codex", "hi"), 2, "direct or claude-code")
	h.want(h.Run("run", "--max-steps", "0", "hi"), 2, "above 0")

	chat := services.Chat(t, services.Times(3, services.Say("ok"))...)
	h.org("models.yaml", "providers:\n  acme: {base_url: "+chat.URL+"/v1, api_key_env: ACME_KEY}\n"+
		"tiers: {strong: acme/big, cheap: acme/small}\nroles: {qa: {model: acme/org/own}}\n")
	h.org("roles/qa.yaml", "role: qa\n")
	h.org("roles/intern.yaml", "role: intern\nmodel_tier: cheap\n")
	h.OK("keys", "set", "ACME_KEY", "acme-canary-1234")
	h.want(h.RunInput("from stdin", "run", "--role", "qa", "-"), 0)
	h.OK("run", "--role", "intern", "hi")
	h.OK("run", "--role", "qa", "--model", "acme/typed", "hi")
	for i, want := range []string{"org/own", "small", "typed"} {
		if got := asked(t, chat, i, "model").Str; got != want || chat.Calls("")[i].Header.Get("Authorization") != "Bearer acme-canary-1234" {
			t.Errorf("run %d asked %s", i, got)
		}
	}
	wantAll(t, asked(t, chat, 0, "messages").Raw, "from stdin")
}

func TestAFailingBearerCommandSkipsItsServer(t *testing.T) {
	h := newHome(t)
	h.server("docs", "")
	chat := h.chat("", services.Say("ok"))
	h.org("catalog/remote.yaml", "id: remote\ntype: mcp\ndescription: x\nserver: {transport: http, url: '"+chat.URL+"/mcp', bearer_command: ['false']}\n")
	h.org("roles/assistant.yaml", "role: assistant\nmcp: [remote, docs]\n")
	h.want(h.Run("run", "hi"), 0, "going on without remote")
	wantAll(t, asked(t, chat, 0, "tools.#.function.name").Raw, "mcp__docs__echo")
}

func TestCardsAreLiveAndCancelStopsTheServers(t *testing.T) {
	h := newHome(t)
	h.qaRole()
	h.server("docs", "timeout_ms: 600000", "-stubborn")
	h.chat("", services.Use("mcp__docs__echo", `{"text":"atlas"}`, "mcp__docs__sleep", `{"ms":500000}`))
	term := h.Terminal(80, 24, "run", "--role", "qa", "go")
	term.WaitFor("✓ mcp__docs__echo", "atlas", "mcp__docs__sleep")
	term.Press("ctrl+c")
	h.want(term.Wait(), 1, "cancelled", "100 tokens in")
	h.docsStopped()
}

func TestRouting(t *testing.T) {
	h := newHome(t)
	jev, chat := h.jev(), h.chat("  decision: jev-latest\n", services.Times(4, services.Say("ok"))...)
	jev.Script("systemone", services.Answers(`{"intent":{"choice":"chat","confidence":0.9},"tier":{"choice":"cheap","confidence":0.9},"risky":{"noul":0.1}}`))
	h.want(h.Run("run", "hi"), 0, "[router] intent=chat (0.90) tier=cheap risky=no", "jev-1.13.0: 1,000 tokens in, 8 out, $0.000042")
	jev.Script("systemone", services.Reply(400, `{"detail":"no"}`))
	h.want(h.Run("run", "hi"), 0, "not routed")
	h.want(h.Run("run", "--model", "local/named", "hi"), 0, "tier=strong")
	h.want(h.Run("plugins"), 0, "Jev routes requests (last: chat 0.90)")
	h.OK("plugins", "typesafe", "routing_off")
	h.OK("run", "hi")
	for i, want := range []string{"small", "big", "named", "big"} {
		if got := asked(t, chat, i, "model").Str; got != want {
			t.Errorf("run %d asked %s, want %s", i, got, want)
		}
	}
	wantAll(t, asked(t, chat, 0, "messages.0.content").Str, "[router] intent=chat")
	if calls := jev.Calls("systemone"); len(calls) != 3 {
		t.Errorf("Jev was asked %d times", len(calls))
	}
}

func TestAutorouteOnlyNarrows(t *testing.T) {
	h := newHome(t)
	h.qaRole()
	h.org("roles/qa.yaml", "role: qa\nmcp: [docs, browser]\nskills: [checklist]\n")
	for _, id := range []string{"docs", "browser", "other"} {
		h.server(id, "")
	}
	jev, chat := h.jev(), h.chat("", services.Use("mcp__browser__echo", "{}"), services.Say("ok"), services.Say("ok"), services.Say("ok"))
	jev.Script("systemone", services.Answers(`{"docs":{"noul":0.9},"browser":{"noul":0.1},"checklist":{"noul":0.2},"other":{"noul":1}}`), services.Reply(401, ""))
	h.want(h.Run("run", "--role", "qa", "--autoroute", "read the docs"), 0, "needs docs; leaves out browser, checklist", "unknown tool")
	if sent := asked(t, chat, 0, "@this").Raw; strings.Contains(sent, "Check twice") || strings.Contains(sent, "browser") || h.started("browser") || h.started("other") {
		t.Errorf("the model or a server got more than docs: %.500s", sent)
	}
	h.want(h.Run("run", "--role", "qa", "--autoroute", "again"), 0, "not autorouted")
	wantAll(t, asked(t, chat, 2, "@this").Raw, "Check twice", "mcp__browser__echo")
	jev.Script("systemone", services.Answers(`{}`))
	h.want(h.Run("run", "--role", "qa", "--autoroute", "again"), 0, "not autorouted")
}

func TestClaudeCodeFailures(t *testing.T) {
	h := newHome(t)
	h.qaRole()
	h.server("docs", "")
	for script, want := range map[string]string{
		`echo '{"type":"system","subtype":"init","mcp_servers":[{"name":"docs","status":"failed"}]}'; sleep 500`:     `mcp server "docs" failed to start: Claude Code reports it as failed`,
		`echo '{"type":"system","subtype":"init","mcp_servers":[{"name":"docs","status":"needs-auth"}]}'; sleep 500`: "reports it as needs-auth",
		`echo '{"type":"result","subtype":"success","is_error":true,"result":"Not logged in"}'`:                      "Claude Code failed: Not logged in",
		`echo banner; echo "unknown option" >&2; exit 7`:                                                             "(exit status 7)\nstderr: unknown option",
	} {
		h.Script("claude", script)
		h.want(h.Run("run", "--role", "qa", "--runtime", "claude-code", "go"), 1, want)
	}
	h.docsStopped()
	if left, _ := os.ReadDir(h.Env["TMPDIR"]); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestClaudeCodeTakesNoStepAfterACancel(t *testing.T) {
	h := newHome(t)
	h.Script("claude", `echo '{"type":"system","subtype":"api_retry"}'
while ls "$TMPDIR"/patchbay-run-*/0 >/dev/null 2>&1; do sleep 0.02; done; sleep 0.2; echo >'`+h.Path("went-on")+`'`)
	h.qaRole()
	h.server("docs", "")
	p := harness.Start(t, h.Command("run", "--role", "qa", "--runtime", "claude-code", "go"))
	p.WaitFor("Claude Code asks again")
	p.Signal(syscall.SIGINT)
	h.want(p.Wait(), 1, "cancelled")
	if _, err := os.Stat(h.Path("went-on")); err == nil {
		t.Error("it went on once its servers had gone")
	}
}

func TestModelsYAMLCanChooseClaudeCode(t *testing.T) {
	h := newHome(t)
	h.Script("claude", `printf '{"type":"result","result":"%s"}\n' "$*"`)
	h.org("models.yaml", "tiers: {strong: anthropic-subscription/claude-x}\n")
	h.want(h.Run("run", "--json", "go"), 0, `"runtime":"claude-code"`, "--model=claude-x --max-turns 60")
	h.want(h.Run("run", "--runtime", "direct", "go"), 1, "runs only in Claude Code")
	h.want(h.Run("run", "--runtime", "claude-code", "--model", "ollama/qwen3", "go"), 2, "Claude Code cannot run ollama/qwen3")
	h.org("models.yaml", "tiers: {strong: acme/other}\n")
	h.org("org.yaml", "organization: test\nadapter: claude-code\n")
	h.want(h.Run("run", "--json", "go"), 0, "--strict-mcp-config --max-turns 60")
}

func TestTheRolesTabStartsARun(t *testing.T) {
	h := newHome(t)
	h.server("docs", "")
	h.org("roles/assistant.yaml", "role: assistant\nmcp: [docs]\n")
	h.chat("", services.Use("mcp__docs__echo", `{"text":"atlas"}`), services.Say("Found it."))
	term := harness.StartTerminal(t, h.Command(), 100, 30)
	before, _, _ := strings.Cut(term.WaitFor("Roles"), " Roles")
	term.Press(before[len(before)-1:]) // the tab's digit
	term.WaitFor("assistant", "run")
	term.Press("r")
	term.WaitFor("Run a task as assistant")
	term.Type("Find atlas")
	term.Press("enter", "enter", "enter")
	term.WaitFor("mcp__docs__echo", "Found it.", "done", "200 tokens in")
	h.docsStopped()
}
