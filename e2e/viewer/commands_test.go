// Package viewer tests the test viewer, mcp test, mcp call and activity through the built binary.
package viewer

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

// addStdio writes a connector. More is further lines of its server block.
func addStdio(h *harness.Home, id, command string, args []string, more string) {
	h.OK("init")
	h.Write(h.Org+"/catalog/"+id+".yaml", fmt.Sprintf("id: %s\ntype: mcp\ndescription: For a test\nserver:\n  transport: stdio\n  command: %s\n  args: %s\n%s",
		id, model.JSON(command), model.JSON(append([]string{}, args...)), more))
}

func withTestServer(t *testing.T, more string, flags ...string) *harness.Home {
	t.Parallel()
	h := harness.New(t)
	addStdio(h, "demo", harness.Build(t, "patchbay/e2e/testserver"), flags, more)
	return h
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func exits(t *testing.T, got harness.Result, code int, wanted ...string) {
	t.Helper()
	if got.Code != code {
		t.Errorf("exit status %d, want %d\n%s%s", got.Code, code, got.Stdout, got.Stderr)
	}
	holds(t, got.Stdout+got.Stderr, wanted...)
}

func TestTestListsEveryToolAndMarksThoseNotAllowed(t *testing.T) {
	h := withTestServer(t, "  tools: [echo, renamed]\n", "-banner", "-page", "3")
	got := h.Run("mcp", "test", "demo")
	if !strings.HasPrefix(got.Stdout, "demo: 10 tools\necho    Return") || strings.Contains(got.Stdout, "\x1b") {
		t.Errorf("got %q", got.Stdout)
	}
	holds(t, got.Stdout, "big     (not allowed)")
	holds(t, got.Stderr, "demo 1.0 ready", "does not have: renamed")

	var answer model.TestAnswer
	h.JSON(&answer, "mcp", "test", "demo")
	if answer.ID != "demo" || !answer.OK || len(answer.Tools) != 10 || !answer.Tools[0].Allowed || answer.Tools[1].Allowed {
		t.Errorf("got %+v", answer)
	}
	term := h.Terminal(100, 30, "mcp", "test", "demo")
	term.WaitFor("✓ started", "✓ 2025-11-25", "demo: 10 tools", "⊘ big", "patchbay mcp allow demo")
	exits(t, term.Wait(), 0)
}

func TestAFailedTestGivesCauseStderrAndFix(t *testing.T) {
	h := withTestServer(t, "  timeout_ms: 1500\n", "-delay", "1m")
	exits(t, h.Run("mcp", "test", "demo"), 1, "demo: ", "timeout_ms", "fetching")
	addStdio(h, "keyed", "unused", nil, "  env_keys: [DOCS_TOKEN]\n")
	exits(t, h.Run("mcp", "test", "keyed", "--json"), 1, `{"id":"keyed","ok":false,"error":`, "needs DOCS_TOKEN in the vault", "keys set DOCS_TOKEN")
	exits(t, h.Run("mcp", "test", "absent"), 1, "absent", "mcp list")
}

func TestCallTypesItsArguments(t *testing.T) {
	h := withTestServer(t, "  tools: [big]\n")
	got := h.Run("mcp", "call", "demo", "echo", "text=007", "bytes=9223372036854775805", "params.a=[1]", "--json")
	exits(t, got, 0, `"structuredContent":{"text":"007","bytes":9223372036854775805,"params":{"a":[1]}}`, "not allowed for agents")
	if !json.Valid([]byte(got.Stdout)) {
		t.Errorf("stdout is not only JSON: %s", got.Stdout)
	}
	saved := "\xEF\xBB\xBF{\r\n  \"ms\": 18446744073709551616,\r\n  \"text\": \"old\"\r\n}\r\n"
	exits(t, h.RunInput(saved, "mcp", "call", "demo", "echo", "--args", "-", "text=new"), 0, `{"ms":18446744073709551616,"text":"new"}`)
	exits(t, h.Run("mcp", "call", "demo", "echo", "bytes=many"), 2, "bytes must be a whole number")
	exits(t, h.Run("mcp", "call", "demo", "echo", "--args", "{'a':1}"), 2, "--args is not valid JSON")
	exits(t, h.Run("mcp", "call", "demo", "ech"), 1, "did you mean echo?")
	exits(t, h.Run("mcp", "call", "demo", "fail"), 1, "it failed")
	exits(t, h.Run("mcp", "call", "demo", "crash"), 1, "going down")
}

func TestAPipeGetsTheWholeTextAndNoEscapes(t *testing.T) {
	h := withTestServer(t, "  env_keys: [DEMO_TOKEN]\n")
	h.Env["DEMO_TOKEN"] = "canary-0123456789"
	if got := h.OK("mcp", "call", "demo", "big", "bytes=5242880"); got != strings.Repeat("x", 5<<20)+"\n" {
		t.Errorf("got %d bytes", len(got))
	}
	line := `{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"a\tb\u001b[2Jc"}]}}`
	if got := h.OK("mcp", "call", "demo", "raw", "line="+line); got != "a\tbc\n" {
		t.Errorf("got %q", got)
	}
	got := h.Run("mcp", "call", "demo", "env", "name=DEMO_TOKEN", "--verbose")
	if exits(t, got, 0, "[patchbay:DEMO_TOKEN]", "-> {"); strings.Contains(got.Stdout+got.Stderr, "canary") {
		t.Errorf("the key shows: %+v", got)
	}
}

func TestCallShowsALiveCardThatCtrlCCancels(t *testing.T) {
	h := withTestServer(t, "")
	term := h.Terminal(80, 24, "mcp", "call", "demo", "sleep", "ms=600000", "steps=6000")
	term.WaitFor("sleep", "ms     600000", "0%")
	term.Press("ctrl+c")
	if screen := term.WaitFor("cancelled"); strings.Count(screen, "╭") != 1 {
		t.Errorf("the running card was left behind:\n%s", screen)
	}
	exits(t, term.Wait(), 1)
}

func TestCallPutsAQuestionToThePerson(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			h := withTestServer(t, "", "-protocol", revision)
			exits(t, h.Run("mcp", "call", "demo", "ask"), 0, `{"action":"cancel"}`, "Your name?")
			term := h.Terminal(100, 30, "mcp", "call", "demo", "ask")
			for _, turn := range [][2]string{{"Answer 1 field?", "y"}, {"name (string", "Ann"}, {"Send {", "y"}} {
				term.WaitFor(turn[0])
				term.Type(turn[1])
				term.Press("enter")
			}
			term.WaitFor(`{ "action": "accept", "content": { "name": "Ann" } }`)
			exits(t, term.Wait(), 0)
		})
	}
}

func TestAVersionThatIsHeldBackSaysSo(t *testing.T) {
	h := withTestServer(t, "")
	h.Write(h.Org+"/.git/HEAD", "ref: refs/heads/main\n")
	h.OK("trust", "--yes")
	addStdio(h, "demo", "changed-by-a-pull", nil, "")
	const warning = "the last approved version of demo"
	exits(t, h.Run("mcp", "test", "demo"), 0, warning, "10 tools")
	exits(t, h.Run("mcp", "call", "demo", "echo"), 0, warning)
	holds(t, h.Run("mcp", "test", "demo", "--json").Stdout, warning)
	term := h.Terminal(100, 30)
	term.WaitFor("waits for trust")
	term.Type("/demo\r\r")
	term.WaitFor(warning, "10 tools")
}
