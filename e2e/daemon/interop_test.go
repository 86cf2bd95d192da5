//go:build interop

package daemon

import (
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

func TestTheTypeScriptSDKReachesARealServer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.UseKeyring()
	r.OK("keys", "set", "PATCHBAY_DAEMON_TOKEN", daemonToken)
	r.OK("mcp", "add", "memory", "--command", r.Use("mcp-server-memory"), "--env", "MEMORY_FILE_PATH="+r.Path("memory.jsonl"))
	r.OK("roles", "set", "assistant", "--mcp", "memory")
	key := r.issue("agent", "--write", "memory.create_entities")
	r.start().overTCP(daemonToken).expect("POST /mcp/memory/test"+r.inOrg, "", 200, `"name":"read_graph"`)

	r.Env["AGENT_KEY"] = key
	ended := harness.Start(t, r.Node("testdata/sdk.mjs", r.url+"/api/agents/mcp")).Wait()
	got := answer{body: ended.Stdout}
	if got.get("tools") != `["get_agent_guide","memory__create_entities","memory__open_nodes","memory__read_graph","memory__search_nodes"]` ||
		!strings.Contains(got.get("read"), "atlas") || got.get("refused.isError") != "true" {
		t.Fatalf("%+v", ended)
	}
}
