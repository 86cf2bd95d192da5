//go:build unix

package org

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"patchbay/e2e/harness"
)

func TestAFailedStartSaysWhyAndWhatToDo(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	// It refuses every request, or with the argument "paged" only the second page of its tools.
	const refuse = `echo 'no database' >&2; sleep 0.2
while read -r line; do
  id=${line#*\"id\":}; id=${id%%[,\}]*}
  case $1$line in
    *notifications/*) continue ;;
    paged*'"initialize"'*) reply='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}' ;;
    paged*'"cursor"'*) reply='"error":{"code":-32601,"message":"lost my place"}' ;;
    paged*tools/list*) reply='"result":{"tools":[{"name":"a"}],"nextCursor":"2"}' ;;
    *) reply='"error":{"code":-32000,"message":"not ready"}' ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$reply}"
done`
	h.Script("refuse", refuse)
	h.Script("download", "printf 'fetching 40%%' >&2; sleep 600")
	crlf := h.Script("crlf", "")
	h.Write(crlf, "#!/bin/sh\r\n")
	h.Write(h.Script("bare", ""), "echo\n")
	for flags, says := range map[string][]string{
		"refuse":                  {"not ready", "stderr: no database", "fix: check its args"},
		"refuse --arg paged":      {"listing its tools: lost my place"},
		"download --timeout 2000": {"timeout_ms", "stderr: fetching 40%"},
		"crlf":                    {"its interpreter", "CRLF"},
		"bare":                    {"add a #! line"},
	} {
		expect(t, h, "mcp add s --replace --command "+flags, 0)
		expect(t, h, "mcp test s", 1, says...)
	}
}

func TestASecretWrittenByHandStaysOutOfErrors(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("init")
	h.Script("quit", `echo "bad key $2" >&2; exit 3`)
	h.Write(h.Org+"/catalog/s.yaml", "id: s\ntype: mcp\nserver:\n  transport: stdio\n  command: quit\n"+
		"  args: [--api-key, canary-41-canary-41, 'postgres://me:canary@localhost/db']\n")
	got := expect(t, h, "mcp test s", 1, "bad key [patchbay:S_API_KEY]", "run it by hand", "me:[patchbay:S_PASSWORD]@localhost")
	if strings.Contains(got.Stdout+got.Stderr, "canary") {
		t.Errorf("got %+v", got)
	}
}

func TestAMisnamedToolsListAllowsNothing(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("init")
	const entry = "id: s\ntype: mcp\nserver:\n  transport: stdio\n  command: s\n"
	for _, line := range []string{"  tool: [a]", "  allowed_tools: [a]", "includeTools: [a]", "tools: [a]"} {
		h.Write(h.Org+"/catalog/s.yaml", entry+line+"\n")
		expect(t, h, "mcp test s", 1, "s.yaml:6", "limits nothing")
	}
	h.Write(h.Org+"/catalog/s.yaml", entry+"  toolchain: node\n")
	expect(t, h, "mcp allow s --tool a", 0, "tools: a")
}

func TestAServerInAGroupOfItsOwnEndsWithPatchbay(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		h := harness.New(t)
		pidFile := h.Write("pid", "")
		h.Script("server", "trap '' TERM; echo $$ >"+pidFile+"; exec sleep 120")
		// timeout moves itself and its command to a new group.
		h.Script("launcher", "timeout 120 server; true")
		h.OK("mcp", "add", "s", "--command", "launcher")
		test := harness.Start(t, h.Command("mcp", "test", "s"))
		harness.Eventually(t, "the server runs", func() bool { return h.Read(pidFile) != "" })
		test.Signal(signal)
		harness.Eventually(t, "the server is gone after "+signal.String(), func() bool {
			stat, err := os.ReadFile("/proc/" + strings.TrimSpace(h.Read(pidFile)) + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}
