//go:build interop

package viewer

import (
	"net"
	"strconv"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

// withEverything adds the reference server over one of its transports.
func withEverything(t *testing.T, transport string) *harness.Home {
	t.Parallel()
	h := harness.New(t)
	server := h.Use("mcp-server-everything")
	if transport == "stdio" {
		addStdio(h, "everything", server, nil, "")
		return h
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	cmd := h.Program(server, transport)
	cmd.Env = append(cmd.Env, "PORT="+strconv.Itoa(address.Port))
	harness.Start(t, cmd).WaitFor(`on port`)
	h.OK("mcp", "add", "everything", "--url", "http://"+address.String()+map[string]string{"sse": "/sse", "streamableHttp": "/mcp"}[transport])
	return h
}

// answerLater waits out the pause in which a question that has just opened takes no answer.
func answerLater(term *harness.Terminal, key string) {
	time.Sleep(time.Second)
	term.Press(key)
}

func TestEverythingOverEachTransport(t *testing.T) {
	for _, transport := range []string{"stdio", "streamableHttp", "sse"} {
		t.Run(transport, func(t *testing.T) {
			h := withEverything(t, transport)
			var answer model.TestAnswer
			if h.JSON(&answer, "mcp", "test", "everything"); len(answer.Tools) < 12 || answer.Tools[0].Name != "echo" || !answer.Tools[0].Read {
				t.Errorf("got %+v", answer)
			}
			exits(t, h.Run("mcp", "call", "everything", "get-sum", "a=1", "b=2.5"), 0, "is 3.5.")
			exits(t, h.Run("mcp", "call", "everything", "get-sum", "a=1"), 1, "get-sum needs b")
			exits(t, h.Run("mcp", "call", "everything", "trigger-long-running-operation", "duration=0.2", "steps=2"), 0, ": 1/2", "completed")

			term := openViewer(h, "everything")
			term.WaitFor("✓ started", "resources", "prompts")
			pick(term, "trigger-long")
			term.Type("600")
			term.Press("tab")
			term.Type("3000")
			term.Press("enter")
			term.WaitFor("0%")
			pick(term, "get-structured")
			term.Press("c", "enter")
			term.WaitFor(`location  "Chicago"`, `"temperature"`, "0%")
			term.Press("x")
			term.WaitFor("cancelled")

			pick(term, "trigger-elicitation-request")
			term.Press("y")
			term.WaitFor("Please provide inputs")
			term.Type("Ada")
			answerLater(term, "enter")
			term.WaitFor("User provided", "Name: Ada")

			term.Press("b")
			pick(term, "Dynamic Text")
			term.Type("7")
			term.Press("enter")
			term.WaitFor("Resource 7")
			term.Press("b")
			pick(term, "args-prompt")
			term.Type("Lisbon")
			term.Press("enter")
			term.WaitFor("user:", "in Lisbon")
			term.Press("q")
			exits(t, term.Wait(), 0)
		})
	}
}

func TestEverythingsPageOpensOnlyOnConsent(t *testing.T) {
	h := withEverything(t, "stdio")
	const page = "http://127.0.0.1:1/consent"
	term := openViewer(h, "everything")
	term.WaitFor("prompts")
	pick(term, "trigger-url")
	term.Type(page)
	term.Press("enter", "y")
	if term.WaitFor("asks you to visit a page", page); len(h.Opened()) > 0 {
		t.Errorf("opened %v unasked", h.Opened())
	}
	answerLater(term, "o")
	term.WaitFor("✓ trigger-url-elicitation")
	harness.Eventually(t, "the browser", func() bool { return len(h.Opened()) == 1 && h.Opened()[0] == page })
}

func TestMemoryIsWrittenFromANestedFormAndReadFromTheCommandLine(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	addStdio(h, "memory", h.Use("mcp-server-memory"), nil, "  env: {MEMORY_FILE_PATH: "+h.Path("memory.jsonl")+"}\n")
	term := openViewer(h, "memory")
	term.WaitFor("9 tools", "read_graph")
	pick(term, "create_entities")
	for _, value := range []string{"atlas", "server", "runs Debian"} {
		term.Type(value)
		term.Press("enter")
	}
	term.WaitFor("Call create_entities?")
	term.Press("y")
	term.WaitFor("✓ create_entities")
	exits(t, h.Run("mcp", "call", "memory", "open_nodes", "names=atlas", "names=other", "--json"), 0,
		`{"name":"atlas","entityType":"server","observations":["runs Debian"]}`)
}

func TestFilesystem(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	folder := h.Mkdir("my files")
	addStdio(h, "files", h.Use("mcp-server-filesystem"), []string{folder}, "")
	h.OK("mcp", "call", "files", "write_file", "path="+folder+"/a.tsv", "content=1\t2\n3\t4\n5\t6\n")
	h.OK("mcp", "call", "files", "edit_file", "path="+folder+"/a.tsv", `edits={"oldText":"4","newText":"four"}`, "dryRun=no")
	if got := h.OK("mcp", "call", "files", "read_text_file", "path="+folder+"/a.tsv", "head=2"); got != "1\t2\n3\tfour\n" {
		t.Errorf("got %q", got)
	}
	term := openViewer(h, "files")
	term.WaitFor("read_text_file")
	pick(term, "read_text_file")
	term.Paste(folder + "/absent")
	term.Press("enter")
	term.WaitFor("✗ read_text_file", "failed", "ENOENT")
}
