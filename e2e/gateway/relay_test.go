package gateway

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/e2e/harness"
)

func TestEveryClientRevisionReachesEveryServerRevision(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	for i, revision := range revisions {
		add(t, h, fmt.Sprint("s", i), "-protocol="+revision, "-page=3")
	}
	const arguments = `{"z": 9223372036854775805,"a":[1.50,"<\u00e9>"]}`
	for _, revision := range revisions {
		c := serve(t, h, revision)
		if revision != modern {
			equal(t, "revision", c.hello.Get("result.protocolVersion").Str, revision)
		}
		for i := range revisions {
			prefix := fmt.Sprint("s", i, "__")
			echo := c.call(prefix+"echo", arguments).Get("result")
			equal(t, "echo", echo.Get("structuredContent").Raw, arguments)
			equal(t, "has resultType", echo.Get("resultType").Exists(), revision == modern)

			question, reply := c.answering(prefix+"ask", "", `{"action":"accept","content":{"name":"Ada"}}`)
			equal(t, "question", question.Get("params.message").Str, "Your name?")
			contains(t, textOf(reply), `"name":"Ada"`)

			id := c.send("tools/call", callOf(prefix+"sleep", `{"ms":2,"steps":2}`), `"progressToken":"`+prefix+`"`)
			c.await("progress", func(m gjson.Result) bool {
				return m.Get("params.progressToken").Str == prefix && m.Get("params.progress").Int() == 2 && m.Get("params.total").Int() == 2
			})
			equal(t, "after progress", textOf(c.reply(id)), "slept")
		}
		equal(t, "tools, all pages", len(c.tools()), 6+10*len(revisions))
	}
}

func eachPairing(t *testing.T, test func(t *testing.T, h *harness.Home, clientRevision, serverFlag string)) {
	t.Parallel()
	for _, clientRevision := range []string{legacy, modern} {
		for _, serverRevision := range []string{legacy, modern} {
			t.Run(clientRevision+" to "+serverRevision, func(t *testing.T) {
				t.Parallel()
				test(t, harness.New(t), clientRevision, "-protocol="+serverRevision)
			})
		}
	}
}

func TestSamplingRootsAndLogsAreRelayed(t *testing.T) {
	eachPairing(t, func(t *testing.T, h *harness.Home, revision, server string) {
		add(t, h, "s", server, "-library")
		c := serve(t, h, revision)
		for method, answer := range map[string]string{
			"sampling/createMessage": `{"role":"assistant","model":"m","content":{"type":"text","text":"hi"}}`,
			"roots/list":             `{"roots":[{"uri":"file:///project"}]}`,
		} {
			question, reply := c.answering("s__ask", `{"method":"`+method+`"}`, answer)
			equal(t, "question", question.Get("method").Str, method)
			equal(t, "answer", textOf(reply), answer)
		}

		var meta []string
		if revision == modern {
			meta = []string{`"io.modelcontextprotocol/logLevel":"warning"`}
		} else {
			c.request("logging/setLevel", `"level":"warning"`)
		}
		for _, level := range []string{"debug", "error"} {
			c.request("tools/call", callOf("s__notify", `{"method":"notifications/message","params":{"level":"`+level+`","data":"x"}}`), meta...)
		}
		equal(t, "the first log", c.notice("notifications/message").Get("params.level").Str, "error")
	})
}

func TestPromptsAndResourcesFindTheirConnector(t *testing.T) {
	eachPairing(t, func(t *testing.T, h *harness.Home, revision, server string) {
		add(t, h, "a", server, "-library", "--env=LABEL=first")
		add(t, h, "b", server, "-library", "--env=LABEL=second")
		c := serve(t, h, revision)
		equal(t, "prompts", c.request("prompts/list", "").Get("result.prompts.#.name").Raw, `["a__greet","b__greet"]`)
		equal(t, "the server's own name", c.request("prompts/get", `"name":"b__greet"`).Get("result.messages.0.content.text").Str, "greet")
		equal(t, "resources", c.request("resources/list", "").Get("result.resources.#.uri").Raw, `["test://status","patchbay://b/test://status"]`)
		for uri, want := range map[string]string{"test://status": "first", "patchbay://b/test://status": "second", "test://item/7": "first"} {
			equal(t, uri, c.request("resources/read", `"uri":"`+uri+`"`).Get("result.contents.0.text").Str, want)
		}
		completion := c.request("completion/complete", `"ref":{"type":"ref/prompt","name":"a__greet"},"argument":{"name":"x","value":""}`)
		equal(t, "completion", completion.Get("result.completion.values.0").Str, "one")
		equal(t, "unknown prompt", c.request("prompts/get", `"name":"nope"`).Get("error.code").Int(), -32602)

		if revision == modern {
			c.send("subscriptions/listen", `"notifications":{"resourceSubscriptions":["test://status"]}`)
			c.notice("notifications/subscriptions/acknowledged")
		} else {
			c.request("resources/subscribe", `"uri":"test://status"`)
		}
		c.call("a__notify", `{"method":"notifications/resources/updated","params":{"uri":"test://status"}}`)
		update := c.notice("notifications/resources/updated").Get("params")
		equal(t, "update", update.Get("uri").Str, "test://status")
		equal(t, "names the listen", update.Get("_meta").Exists(), revision == modern)
	})
}

func TestCancellationReachesTheServerAndGetsNoReply(t *testing.T) {
	eachPairing(t, func(t *testing.T, h *harness.Home, revision, server string) {
		log := h.Write("server.log", "")
		add(t, h, "s", server, "-log="+log)
		c := serve(t, h, revision)
		id := c.send("tools/call", callOf("s__sleep", `{"ms":600000}`))
		harness.Eventually(t, "the call arrives", func() bool { return strings.Contains(h.Read(log), "600000") })
		c.write(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`)
		harness.Eventually(t, "the cancel arrives", func() bool { return strings.Contains(h.Read(log), "notifications/cancelled") })
		equal(t, "next call", textOf(c.call("s__echo", "")), "ok")
		equal(t, "replied to", strings.Contains(strings.Join(c.seen(), ""), id), false)
		_ = c.Stdin.Close()
		c.Wait()
		equal(t, "recorded", gjson.Get(h.OK("activity", "--json"), "0.[outcome,code]").Raw, `["cancelled"]`)
	})
}

func TestAToolThatAServerAddsStillNeedsItsTick(t *testing.T) {
	eachPairing(t, func(t *testing.T, h *harness.Home, revision, server string) {
		log := h.Write("server.log", "")
		add(t, h, "s", server, "-log="+log, "--tool=grow", "--tool=b")
		c := serve(t, h, revision, "--connector", "s")
		c.watch()
		equal(t, "declared", c.hello.Get("result.capabilities.tools.listChanged").Bool(), true)
		c.call("grow", `{"name":"b,c"}`)
		c.notice("notifications/tools/list_changed")
		equal(t, "tools", strings.Join(c.tools(), " "), "grow b")
		failed(t, c.call("c", ""), "not among the tools", "ask the person")
		equal(t, "reached the server", strings.Contains(h.Read(log), `"name":"c"`), false)
	})
}

func TestNamesNeverCollideAndIgnoreTheServersOrder(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 44)
	tools := []string{"a.b", "a_b", long + "1" + long + "y", long + "2" + long + "y"}
	var mappings []string
	for range 2 {
		h := harness.New(t)
		add(t, h, "s", "-tools=2", "-names="+strings.Join(tools, ","))
		c := serve(t, h, legacy)
		var mapping []string
		for _, name := range c.tools()[8:] {
			if !regexp.MustCompile(`^s__[A-Za-z0-9_-]{1,46}$`).MatchString(name) {
				t.Errorf("%q is not a safe name", name)
			}
			mapping = append(mapping, textOf(c.call(name, ""))+" as "+name)
		}
		slices.Sort(mapping)
		mappings = append(mappings, strings.Join(mapping, "\n"))
		slices.Reverse(tools)
	}
	equal(t, "reversed", mappings[1], mappings[0])
	contains(t, mappings[0], "a_b as s__a_b\n", "a.b as s__a_b_", tools[2]+" as", tools[3]+" as")
}

func TestOldClientsGetTextForNewerContent(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "s")
	line := `{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"resource_link","uri":"a://b","name":"n"},{"type":"audio","data":"AA==","mimeType":"audio/wav"}]}}`
	for revision, want := range map[string]string{"2024-11-05": `["text","text"]`, "2025-03-26": `["text","audio"]`, legacy: `["resource_link","audio"]`} {
		equal(t, revision, serve(t, h, revision).call("s__raw", fmt.Sprintf(`{"line":%q}`, line)).Get("result.content.#.type").Raw, want)
	}
}

func TestABatchGetsOneArray(t *testing.T) {
	t.Parallel()
	c := serve(t, harness.New(t), "2025-03-26")
	c.write(`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","method":"notifications/x"},{"jsonrpc":"2.0","id":2,"method":"tools/list"}]`)
	equal(t, "ids", c.await("the batch", gjson.Result.IsArray).Get("#.id").Raw, "[1,2]")
}

func TestServersRunWhereTheClientIsWithOnlyTheirOwnKeys(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	const secret = `s3cret-"value"/with+marks`
	h.OK("keys", "set", "WORK_TOKEN", secret)
	h.Env["OTHER_TOKEN"] = "must-not-be-inherited"
	add(t, h, "s", "--env=API=Bearer ${WORK_TOKEN}", "--env=DATA={state}/s.json")
	c := serve(t, h, legacy)
	equal(t, "folder", textOf(c.call("s__env", "")), h.Work)
	equal(t, "state folder", textOf(c.call("s__env", `{"name":"DATA"}`)), h.State+"/s.json")
	equal(t, "masked", textOf(c.call("s__env", `{"name":"API"}`)), "Bearer [patchbay:WORK_TOKEN]")
	for name := range h.Env {
		if strings.HasPrefix(name, "PATCHBAY_VAULT") || name == "OTHER_TOKEN" {
			equal(t, name, textOf(c.call("s__env", `{"name":"`+name+`"}`)), "")
		}
	}
	failed(t, c.call("s__echo", `{"text":"API=[patchbay:WORK_TOKEN]"}`), "stands in for a credential")
	c.WaitFor(`\[mcp s\] env is Bearer \[patchbay:WORK_TOKEN\]`)
	equal(t, "leaked", strings.Contains(c.Stderr.String()+strings.Join(c.seen(), ""), "s3cret"), false)
}

func TestRootsNeverReplaceTheFoldersThatAPersonChose(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "files", h.Mkdir("allowed"))
	equal(t, "roots", textOf(serve(t, h, legacy).call("files__ask", `{"method":"roots/list"}`)), `{"roots":[]}`)
}

func TestReadOnlyHoldsOnTheCall(t *testing.T) {
	t.Parallel()
	c := serve(t, harness.New(t), legacy, "--read-only")
	equal(t, "tools", strings.Join(c.tools(), " "), "notes__list_notes notes__read_note notes__search_notes")
	failed(t, c.call("notes__write_note", `{"title":"a","text":"b"}`), "read-only", "--read-only")
	equal(t, "unknown tool", c.call("notes__nope", "").Get("error.code").Int(), -32602)
}

func TestCompactOffersFiveHundredToolsInFour(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "s", "-tools=500")
	c := serve(t, h, modern, "--compact", "--read-only")
	list := c.request("tools/list", "").Get("result.tools")
	equal(t, "tools", list.Get("#.name").Raw, `["get_agent_guide","list_operations","get_operation_schema","execute_operation"]`)
	if size := len(list.Raw) + len(c.hello.Get("result.instructions").Str); size > 3000 {
		t.Errorf("the four tools take %d bytes, which may pass 1,000 tokens", size)
	}
	contains(t, textOf(c.call("get_agent_guide", "")), "list_operations")
	equal(t, "best match", gjson.Get(textOf(c.call("list_operations", `{"query":"tool_498"}`)), "operations.0.id").Str, "s.tool_498")
	contains(t, textOf(c.call("get_operation_schema", `{"operationId":"s.echo"}`)), `"inputSchema"`)
	echo := c.call("execute_operation", `{"operationId":"s.echo","input":{"n":9223372036854775805}}`)
	equal(t, "echo", echo.Get("result.structuredContent").Raw, `{"n":9223372036854775805}`)
	failed(t, c.call("execute_operation", `{"operationId":"s.tool_499"}`), "read-only")
	failed(t, c.call("execute_operation", `{"operationId":"s.nope"}`), "list_operations")
}

func TestCompactReachesBothPartsOfHiggsfieldAndExplainsWhatItLacks(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "higgsfield", "--replace", "--tool=echo")
	add(t, h, "keyed", "--key=DOCS_TOKEN")
	c := serve(t, h, legacy, "--compact")
	equal(t, "the server's tool", textOf(c.call("execute_operation", `{"operationId":"higgsfield.echo"}`)), "ok")
	failed(t, c.call("execute_operation", `{"operationId":"higgsfield.higgsfield_upload"}`), "attachments/")
	failed(t, c.call("get_operation_schema", `{"operationId":"keyed.echo"}`), "needs DOCS_TOKEN")
	failed(t, c.call("execute_operation", ""), "operationId is missing")
	failed(t, c.call("execute_operation", `{"operationId":7}`), "operationId cannot be this number")
}

func TestAQuestionPassesTwoGatewaysAndItsStateNeverRepeatsACall(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	log := h.Write("server.log", "")
	add(t, h, "s", "-log="+log)
	inner := h.Script("inner", "PATCHBAY_HOME='"+h.Env["PATCHBAY_HOME"]+"' exec "+harness.Binary(t)+" serve --connector s")
	h.OK("mcp", "add", "inner", "--command", inner, "--role", "assistant")
	_, reply := serve(t, h, modern).answering("inner__ask", "", `{"action":"decline"}`)
	contains(t, textOf(reply), "decline")

	state := serve(t, h, modern).call("s__ask", "").Get("result.requestState").Raw
	contains(t, serve(t, h, modern).request("tools/call", callOf("s__ask", "")+`,"requestState":`+state).Get("error.message").Str, "expired")
	equal(t, "calls", strings.Count(h.Read(log), "tools/call"), 2)
}
