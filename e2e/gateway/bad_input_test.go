package gateway

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/e2e/harness"
)

func TestABadMessageFromTheClientGetsAnErrorAndTheGatewayGoesOn(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	log := h.Write("server.log", "")
	add(t, h, "s", "-log="+log, "--tool=echo")
	c := serve(t, h, legacy)
	huge := `"params":{"name":"s__echo","arguments":{"text":"` + strings.Repeat("x", 64<<20) + `"}}`
	for id, test := range []struct {
		line, says string
		code       int64
	}{
		{`{"jsonrpc":"2.0","id":$ID,"method":"ping",}`, "not valid JSON", -32700},
		{`{"jsonrpc":"2.0","id":$ID}`, "needs a method", -32600},
		{`{"jsonrpc":"2.0","id":$ID,"method":"tools/call","params":{"name":"s__echo","name":"s__crash"}}`, `"name" twice`, -32600},
		{`{"jsonrpc":"2.0","id":$ID,"method":"tools/call","params":{"name":"s__echo","n\u0061me":"s__crash"}}`, `"name" twice`, -32600},
		{`{"jsonrpc":"2.0","id":$ID,"method":"tools/call","params":{"name":"s__echo","arguments":[]}}`, "as an object", -32602},
		{`{"jsonrpc":"2.0","id":$ID,"method":"tools/call","params":[]}`, "must be an object", -32602},
		{`{"jsonrpc":"2.0","id":$ID,"method":"nope"}`, "unknown method", -32601},
		{`{"jsonrpc":"2.0","method":"tools/call",` + huge + `,"id":$ID}`, "64 MiB", -32600},
	} {
		c.write(strings.Replace(test.line, "$ID", fmt.Sprint(id), 1))
		failure := c.reply(fmt.Sprint(id)).Get("error")
		equal(t, test.says, failure.Get("code").Int(), test.code)
		contains(t, failure.Get("message").Str, test.says)
	}
	c.write("junk")
	equal(t, "junk", c.reply("null").Get("error.code").Int(), -32700)
	equal(t, "afterwards", textOf(c.call("s__echo", "")), "ok")
	equal(t, "calls that reached the server", strings.Count(h.Read(log), "tools/call"), 1)
}

func TestABadAnswerFailsItsCallAndNoOther(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	pids := add(t, h, "s", "-banner")
	c := serve(t, h, legacy)
	for line, says := range map[string]string{
		`{"jsonrpc":"2.0","id":$ID,"result":{"content":[}}`:                    "not valid JSON",
		`{"jsonrpc":"2.0","id":$ID,"result":{"isError":true,"isError":false}}`: "twice",
		`{"jsonrpc":"2.0","id":$ID,"result":7}`:                                "not a JSON object",
		`{"jsonrpc":"2.0","id":$ID,"error":{"code":7,"message":"its own"}}`:    "its own",
	} {
		contains(t, c.call("s__raw", fmt.Sprintf(`{"line":%q}`, line)).Get("error.message").Str, says)
	}
	equal(t, "5 MiB", len(textOf(c.call("s__big", `{"bytes":5242880}`))), 5<<20)
	contains(t, c.call("s__big", `{"bytes":70000000}`).Get("error.message").Str, "64 MiB")
	equal(t, "afterwards", textOf(c.call("s__echo", "")), "ok")
	equal(t, "starts", len(starts(pids)), 1)
	c.WaitFor(`demo 1\.0 ready`)
}

func TestAClientThatStopsReadingStopsTheWork(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	log := h.Write("server.log", "")
	add(t, h, "s", "-log="+log)
	unread, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer unread.Close()
	defer write.Close()
	cmd := h.Command("serve")
	cmd.Stdout = write
	gateway := harness.Start(t, cmd)
	go func() {
		for id := range 5000 {
			if _, err := fmt.Fprintf(gateway.Stdin, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{%s}}`+"\n", id, callOf("s__big", `{"bytes":1048576}`)); err != nil {
				return
			}
		}
	}()
	peak, unchanged := int64(0), 0
	harness.Eventually(t, "memory stops growing", func() bool {
		time.Sleep(50 * time.Millisecond)
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		if err != nil {
			t.Skip("this system has no /proc to read the memory from")
		}
		_, after, _ := strings.Cut(string(status), "VmHWM:")
		if now := gjson.Parse(strings.TrimSpace(after)).Int() >> 10; now > peak || !strings.Contains(h.Read(log), "big") {
			peak, unchanged = now, 0
		}
		unchanged++
		return unchanged > 20 || peak > 300
	})
	if peak > 300 {
		t.Errorf("the gateway grew to %d MiB", peak)
	}
}

func TestServersThatMishandleTheProbeStillConnect(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	exits := add(t, h, "exits", "-probe=exit", "-protocol=2024-11-05")
	add(t, h, "ignores", "-probe=ignore")
	add(t, h, "alien", "-protocol=1999-01-01")
	add(t, h, "crowded", "-tools=20001", "-page=5000")
	contains(t, h.OK("mcp", "test", "exits"), "10 tools")
	equal(t, "starts", len(starts(exits)), 2)
	serve(t, h, modern, "--connector", "exits").call("echo", "")
	equal(t, "starts once its way is known", len(starts(exits)), 3)
	contains(t, h.OK("mcp", "test", "ignores"), "10 tools")
	contains(t, h.Run("mcp", "test", "alien", "--json").Stdout, "1999-01-01", modern, "2024-11-05")
	contains(t, h.Run("mcp", "test", "crowded", "--json").Stdout, "20000")
}

func TestAProgramIsLookedUpOnTheEntrysPath(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	opt := h.Mkdir("opt")
	launch := h.Write("opt/launch", "#!/usr/bin/env fakenode\n")
	interpreter := h.Write("opt/fakenode", "#!/bin/sh\nexec "+harness.Build(t, "patchbay/e2e/testserver")+"\n")
	for _, file := range []string{launch, interpreter} {
		if err := os.Chmod(file, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	test := func(flags ...string) string {
		h.OK(append([]string{"mcp", "add", "s", "--replace"}, flags...)...)
		result := h.Run("mcp", "test", "s")
		return result.Stdout + result.Stderr
	}
	contains(t, test("--command", "launch"), "launch is not on the PATH", h.Bin)
	contains(t, test("--command", launch), "failed to start: Connection closed", "exit status 127", "fakenode", "smaller PATH")
	contains(t, test("--command", "launch", "--env", "PATH="+opt), "10 tools")
}

func TestThousandsOfCallsSentAtOnceAreAllAnswered(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "s")
	c := serve(t, h, legacy)
	c.call("s__echo", "")
	const calls = 5000
	for range calls {
		c.send("tools/call", callOf("s__echo", ""))
	}
	harness.Eventually(t, "every call is answered", func() bool { return len(c.seen()) >= calls+2 })
	equal(t, "results", strings.Count(strings.Join(c.seen(), ""), `"text":"ok"`), calls+1)
}
