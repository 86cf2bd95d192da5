package viewer

import (
	"fmt"
	"os"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

// agent is a client in front of a gateway.
type agent struct {
	*harness.Process
	calls int
}

func connectAgent(t *testing.T, h *harness.Home, name string) *agent {
	a := &agent{Process: harness.Start(t, h.Command("serve", "--connector", "demo"))}
	fmt.Fprintf(a.Stdin, `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":%q,"version":"1"}}}`+"\n", name)
	a.WaitFor(`"id":"hello"`)
	fmt.Fprintln(a.Stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return a
}

func (a *agent) begin(tool, args string) {
	a.calls++
	fmt.Fprintf(a.Stdin, `{"jsonrpc":"2.0","id":"c%d","method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", a.calls, tool, args)
}

func (a *agent) call(tool, args string) {
	a.begin(tool, args)
	a.WaitFor(fmt.Sprintf(`"id":"c%d"`, a.calls))
}

func TestActivityRecordsCallsAndNoValues(t *testing.T) {
	h := withTestServer(t, "  tools: [echo, fail, big]\n")
	a := connectAgent(t, h, "codex")
	a.call("echo", `{"text":"canary-value"}`)
	a.call("fail", `{}`)
	a.call("crash", `{}`)
	a.Stdin.Close()
	a.Wait()

	var entries []model.Activity
	h.JSON(&entries, "activity")
	var got string
	for _, entry := range entries {
		got += fmt.Sprintln(entry.Client, entry.Name(), entry.Args, entry.Outcome)
	}
	if want := "codex demo.echo [text] ok\ncodex demo.fail [] failed\ncodex demo.crash [] refused\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if files := h.FilesHolding("canary-value"); files != nil {
		t.Errorf("a value is in %v", files)
	}
	if h.JSON(&entries, "activity", "--filter", "CODEX refused"); len(entries) != 1 {
		t.Errorf("got %+v", entries)
	}
	holds(t, h.OK("activity", "--summary"), "demo.fail   1 call  1 failed  0 refused")
	h.OK("mcp", "allow", "demo", "--used")
	holds(t, h.OK("mcp", "list"), "tools: echo, fail\n")
	h.OK("activity", "clear")
	if got := h.OK("activity", "--json"); got != "[]\n" {
		t.Errorf("got %q", got)
	}
}

func TestEveryWatcherSeesEveryAgentLive(t *testing.T) {
	h := withTestServer(t, "  env_keys: [DEMO_TOKEN]\n")
	h.Env["DEMO_TOKEN"] = "canary-0123456789"
	early := connectAgent(t, h, "early")
	early.call("echo", `{"text":"unseen"}`)

	cards := h.Terminal(100, 40, "activity", "--follow")
	lines := harness.Start(t, h.Command("activity", "--follow", "--json"))
	tab := h.Terminal(120, 40)
	tab.WaitFor("Activity")
	tab.Press("shift+tab")
	tab.WaitFor("demo.echo")
	cards.WaitFor("demo.echo")
	lines.WaitFor(`"tool":"echo"`)

	late := connectAgent(t, h, "late")
	late.call("echo", `{}`)
	late.begin("sleep", `{"ms":600000}`)
	early.call("env", `{"name":"DEMO_TOKEN"}`)
	lines.WaitFor(`"input":\{"name":"DEMO_TOKEN"\},"result":.*\[patchbay:DEMO_TOKEN\]`)
	for _, term := range []*harness.Terminal{cards, tab} {
		term.WaitFor("[patchbay:DEMO_TOKEN]", "demo.sleep", "600000", "late")
	}
	late.Signal(os.Kill)
	cards.WaitFor("outcome unknown")
	cards.Press("ctrl+c")
	exits(t, cards.Wait(), 0)
}
