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

// rawLines are the arguments that make the tool raw print these lines.
func rawLines(lines ...string) string { return fmt.Sprintf(`{"line":%q}`, strings.Join(lines, "\n")) }

const done = `{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"done"}]}}`

func TestALogLineThatQuotesAMessageIsNoMessage(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "s")
	c := serve(t, h, legacy)
	for _, logged := range []string{
		`{"level":30,"request":{"jsonrpc":"2.0","id":$ID}}`,
		`{"level":30,"id":$ID,"error":"none","msg":"a jsonrpc call"}`,
		`{"method":"logged","msg":"a jsonrpc call"}`,
	} {
		equal(t, logged, textOf(c.call("s__raw", rawLines(logged, done))), "done")
	}
	equal(t, "passed on", strings.Contains(strings.Join(c.seen(), ""), "logged"), false)
}

func TestAQuestionOutlivesACallThatDidNotAskIt(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{legacy, modern} {
		h := harness.New(t)
		log := h.Write("server.log", "")
		add(t, h, "s", "-log="+log)
		c := serve(t, h, revision)
		c.send("tools/call", callOf("s__sleep", `{"ms":600000}`))
		harness.Eventually(t, "the first call arrives", func() bool { return strings.Contains(h.Read(log), "600000") })
		// The server asks for the first call, while a second is under way that it then answers.
		question := `{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"message":"Sure?"}}`
		first := c.call("s__raw", rawLines(question, done))
		if revision == legacy {
			c.write(`{"jsonrpc":"2.0","id":` + c.notice("elicitation/create").Get("id").Raw + `,"result":{"action":"accept"}}`)
		} else {
			if !first.Get("result.requestState").Exists() {
				first = c.await("the question", func(m gjson.Result) bool { return m.Get("result.requestState").Exists() })
			}
			c.send("tools/call", callOf("s__raw", "")+`,"requestState":`+first.Get("result.requestState").Raw+`,"inputResponses":{"question":{"action":"accept"}}`)
		}
		harness.Eventually(t, "the answer arrives", func() bool { return strings.Contains(h.Read(log), `"id":"q"`+`,`) })
		contains(t, h.Read(log), `"id":"q","result":{"action":"accept"}`)
	}
}

func TestListsThatNeverSettleStartNoLoop(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	log := h.Write("server.log", "")
	add(t, h, "s", "-library", "-restless", "-log="+log)
	began := time.Now()
	c := serve(t, h, legacy)
	c.call("s__echo", "")
	for range 20 {
		equal(t, "a null member", c.request("resources/list", "").Get("result.resources.0.size").Exists(), false)
	}
	equal(t, "announcements, which the start makes for resources and templates", strings.Count(strings.Join(c.seen(), ""), "resources/list_changed"), 2)
	if listings, most := strings.Count(h.Read(log), "tools/list"), 12+int(time.Since(began).Seconds()); listings > most {
		t.Errorf("the tools were listed %d times", listings)
	}
}

// sloppyTool has the slips of servers in PHP, Go and Python, each of which makes the TypeScript SDK refuse a whole list.
const sloppyTool = `{"name":"sloppy","description":null,"annotations":{"title":null,"readOnlyHint":true},"_meta":[],` +
	`"inputSchema":{"type":"object","properties":{"any":true,"n":{"type":"integer"}},"required":null},"outputSchema":{"type":"object","properties":[]}}`

func TestASloppyToolIsMended(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "s", "-tools=2", "-tool="+sloppyTool)
	for _, revision := range []string{legacy, modern} {
		equal(t, revision, serve(t, h, revision, "--connector", "s").request("tools/list", "").Get("result.tools.2").Raw,
			`{"name":"sloppy","annotations":{"readOnlyHint":true},`+
				`"inputSchema":{"type":"object","properties":{"any":{},"n":{"type":"integer"}}},"outputSchema":{"type":"object"}}`)
	}
}

func TestALegacyClientGetsAStructuredArrayAsText(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "s", "-protocol="+modern)
	line := `{"jsonrpc":"2.0","id":$ID,"result":{"resultType":"complete","content":[],"structuredContent":[1,2]}}`
	equal(t, "result", serve(t, h, legacy).call("s__raw", rawLines(line)).Get("result").Raw, `{"content":[{"type":"text","text":"[1,2]"}]}`)
}

func TestASubscriptionKeepsItsAddressAndOutlivesItsServer(t *testing.T) {
	eachPairing(t, func(t *testing.T, h *harness.Home, revision, server string) {
		const alias = "patchbay://b/test://status"
		log := h.Write("server.log", "")
		add(t, h, "a", server, "-library")
		add(t, h, "b", server, "-library", "-log="+log, "--env=LABEL=old")
		c := serve(t, h, revision)
		c.request("resources/list", "")
		if revision == modern {
			c.send("subscriptions/listen", `"notifications":{"resourceSubscriptions":["`+alias+`"]}`)
			c.notice("notifications/subscriptions/acknowledged")
		} else {
			c.request("resources/subscribe", `"uri":"`+alias+`"`)
		}
		file := h.Org + "/catalog/b.yaml"
		h.Write(file, strings.Replace(h.Read(file), "old", "new", 1))
		harness.Eventually(t, "the new server is subscribed to", func() bool { return strings.Count(h.Read(log), `"test://status"`) == 2 })
		c.call("b__notify", `{"method":"notifications/resources/updated","params":{"uri":"test://status"}}`)
		equal(t, "update", c.notice("notifications/resources/updated").Get("params.uri").Str, alias)
	})
}

func TestAClientThatNeverReadsStderrIsStillServed(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("mcp", "add", "s", "--role", "assistant", "--command",
		h.Script("noisy", "yes a line of the log | head -n 20000 >&2; exec "+harness.Build(t, "patchbay/e2e/testserver")))
	unread, stderr, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer unread.Close()
	defer stderr.Close()
	cmd := h.Command("serve")
	cmd.Stderr = stderr
	gateway := harness.Start(t, cmd)
	fmt.Fprintln(gateway.Stdin, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{`+callOf("s__echo", "")+`}}`)
	gateway.WaitFor(`"text":"ok"`)
	_ = gateway.Stdin.Close()
	equal(t, "exit status", gateway.Wait().Code, 0)
}

func TestAFailedStartIsRecordedOnce(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "called", "--key=A_TOKEN")
	add(t, h, "listed", "--key=A_TOKEN")
	c := serve(t, h, legacy)
	c.call("called__echo", "")
	for range 3 {
		c.tools()
	}
	_ = c.Stdin.Close()
	equal(t, "warnings", strings.Count(c.Wait().Stderr, "needs A_TOKEN"), 2)
	equal(t, "entries", gjson.Get(h.OK("activity", "--json"), "#.[connector,tool,outcome]").Raw, `[["called","echo","start_failed"],["listed","start_failed"]]`)
}

func TestACallThatTheEndOfStdinCutsShortSaysSo(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	add(t, h, "s")
	c := serve(t, h, legacy)
	id := c.send("tools/call", callOf("s__sleep", `{"ms":600000}`))
	_ = c.Stdin.Close()
	c.Wait()
	harness.Eventually(t, "the answer is read", func() bool { return len(c.seen()) == 2 })
	failed(t, c.reply(id), "patchbay is stopping", "may have run")
}
