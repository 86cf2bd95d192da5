package gateway

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"patchbay/e2e/harness"
)

func TestACachedListStartsNothing(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("keys", "set", "A_KEY", "the-first-value")
	pids := add(t, h, "s", "-library", "--key=A_KEY")
	h.OK("mcp", "test", "s")
	listed := func() int {
		c := serve(t, h, legacy, "--connector", "s")
		equal(t, "tools", len(c.tools()), 10)
		equal(t, "prompts", c.request("prompts/list", "").Get("result.prompts.#").Int(), 1)
		_ = c.Stdin.Close()
		equal(t, "exit status", c.Wait().Code, 0)
		return len(starts(pids))
	}
	equal(t, "starts after a test", listed(), 1)
	h.OK("mcp", "allow", "s", "--all")
	equal(t, "starts after a new tools list", listed(), 1)
	h.OK("keys", "set", "A_KEY", "the-second-value")
	equal(t, "starts after a new key", listed(), 2)
	equal(t, "starts once that is cached", listed(), 2)

	serve(t, h, legacy, "--eager")
	harness.Eventually(t, "--eager starts it", func() bool { return len(starts(pids)) == 3 })
}

func TestASlowServerIsAnnouncedWhenItArrives(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	gate := h.Path("gate")
	launcher := h.Script("gated", fmt.Sprintf("until [ -e %s ]; do sleep 0.1; done; exec %s", gate, harness.Build(t, "patchbay/e2e/testserver")))
	h.OK("mcp", "add", "slow", "--command", launcher, "--role", "assistant", "--timeout", "600000")
	h.OK("mcp", "test", "notes")
	c := serve(t, h, legacy)
	equal(t, "tools without it", len(c.tools()), 6)
	h.Write(gate, "")
	c.notice("notifications/tools/list_changed")
	equal(t, "tools with it", len(c.tools()), 16)
}

func TestOneBrokenConnectorHarmsNoOther(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "keyed", "--key=DOCS_TOKEN")
	add(t, h, "late", "-delay=1h", "--timeout=500")
	h.OK("mcp", "add", "gone", "--command", "no-such-program", "--role", "assistant")
	c := serve(t, h, legacy)
	harness.Eventually(t, "notes is listed alone", func() bool { return len(c.tools()) == 6 })
	failed(t, c.call("keyed__echo", ""), "needs DOCS_TOKEN in the vault", "patchbay keys set DOCS_TOKEN")
	failed(t, c.call("gone__echo", ""), `mcp server "gone" failed to start`, "no-such-program is not on the PATH")
	failed(t, c.call("late__echo", ""), `"late"`, "did not answer in time", "timeout_ms")
	contains(t, textOf(c.call("notes__list_notes", "")), "Welcome")

	h.OK("keys", "set", "DOCS_TOKEN", "now-it-is-there")
	harness.Eventually(t, "the key reaches the gateway", func() bool { return textOf(c.call("keyed__echo", "")) == "ok" })
	harness.Eventually(t, "the failures are in Activity", func() bool { return strings.Contains(h.OK("activity", "--json"), `"missing_key"`) })
}

func TestACrashedServerRestartsAndNoCallRunsTwice(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	log := h.Write("server.log", "")
	pids := add(t, h, "s", "-log="+log)
	c := serve(t, h, legacy)
	failed(t, c.call("s__crash", ""), "exit status 3", "going down", "may have run")
	equal(t, "after the crash", textOf(c.call("s__echo", "")), "ok")
	equal(t, "times sent", strings.Count(h.Read(log), `"name":"crash"`), 1)
	equal(t, "starts", len(starts(pids)), 2)

	for !strings.Contains(textOf(c.call("s__crash", "")), "the next try is in") {
		if len(starts(pids)) > 14 {
			t.Fatal("it restarts without back-off")
		}
	}
}

func TestATimeOutSaysTheCallMayHaveRunAndProgressExtendsIt(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "s", "--timeout=1500")
	c := serve(t, h, legacy)
	harness.Eventually(t, "it starts", func() bool { return textOf(c.call("s__echo", "")) == "ok" })
	silent := c.send("tools/call", callOf("s__sleep", `{"ms":600000}`))
	equal(t, "with progress", textOf(c.call("s__sleep", `{"ms":2500,"steps":50}`)), "slept")
	failed(t, c.reply(silent), "did not answer in time", "may have run")
}

func TestChangesReachARunningGateway(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	steady, edited := add(t, h, "steady"), add(t, h, "edited", "--env=LABEL=old")
	c := serve(t, h, legacy)
	c.call("steady__echo", "")
	label := func() string { return textOf(c.call("edited__env", `{"name":"LABEL"}`)) }
	equal(t, "label", label(), "old")

	h.OK("mcp", "allow", "steady", "--tool", "env")
	c.notice("notifications/tools/list_changed")
	failed(t, c.call("steady__echo", ""), "not among the tools")

	file := h.Org + "/catalog/edited.yaml"
	h.Write(file, strings.Replace(h.Read(file), "LABEL: old", "LABEL: new", 1))
	harness.Eventually(t, "the edit is in force", func() bool { return label() == "new" })
	harness.Eventually(t, "the old server is gone", func() bool { return !alive(starts(edited)[0][0]) })

	h.Write(h.Org+"/catalog/steady.yaml", "id: steady\nserver: [broken\n")
	c.WaitFor(`steady\.yaml:\d`)
	equal(t, "last good state", textOf(c.call("steady__env", "")), h.Work)
	failed(t, c.call("steady__echo", ""), "not among the tools")
	equal(t, "starts of the one that did not change", len(starts(steady)), 1)

	h.OK("roles", "set", "assistant", "--mcp", "notes")
	harness.Eventually(t, "the role shrinks", func() bool { return !slices.Contains(c.tools(), "edited__env") })
	harness.Eventually(t, "its servers stop", func() bool { return !alive(starts(steady)[0][0]) })
}

func TestNoServerOutlivesPatchbay(t *testing.T) {
	t.Parallel()
	bySignal := func(signal syscall.Signal) func(*testing.T, *harness.Home) {
		return func(t *testing.T, h *harness.Home) {
			c := serve(t, h, legacy)
			equal(t, "echo", textOf(c.call("s__echo", "")), "ok")
			if signal == 0 {
				_ = c.Stdin.Close()
			} else {
				c.Signal(signal)
			}
			c.Wait()
		}
	}
	for name, end := range map[string]func(*testing.T, *harness.Home){
		"end of stdin": bySignal(0),
		"SIGTERM":      bySignal(syscall.SIGTERM),
		"Ctrl-C":       bySignal(syscall.SIGINT),
		"SIGKILL":      bySignal(syscall.SIGKILL),
		"end of test":  func(_ *testing.T, h *harness.Home) { h.OK("mcp", "test", "s") },
		"start time-out": func(t *testing.T, h *harness.Home) {
			file := h.Org + "/catalog/s.yaml"
			h.Write(file, strings.Replace(h.Read(file), "-stubborn", "-stubborn -delay=1h", 1)+"  timeout_ms: 3000\n")
			contains(t, h.Run("mcp", "test", "s", "--json").Stdout, "timeout_ms", "fetching")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.New(t)
			pids := h.Path("pids")
			script := harness.Build(t, "patchbay/e2e/testserver") + " -stubborn -pids " + pids + "; true"
			h.OK("mcp", "add", "s", "--role", "assistant", "--command", "sh", "--arg=-c", "--arg", script)
			end(t, h)
			both := starts(pids)[0]
			harness.Eventually(t, "the server and its launcher are gone", func() bool { return !alive(both[0]) && !alive(both[1]) })
		})
	}
}
