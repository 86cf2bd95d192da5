//go:build interop

package daemon

import (
	"os"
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

func TestTheKeyringIsReadAfterAnUpgradeRemovesTheBinary(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.UseKeyring()
	r.OK("keys", "set", "PATCHBAY_DAEMON_TOKEN", daemonToken)
	old := r.Path("old-patchbay")
	// The shell makes the copy: a file that this process had open for writing could be "busy" in a sibling's fork.
	r.listen(r.Program("sh", "-c", `cp "$1" "$2" && exec "$2" daemon --listen 127.0.0.1:0`, "sh", harness.Binary(t), old))
	if err := os.Remove(old); err != nil {
		t.Fatal(err)
	}
	r.overTCP(daemonToken).expect("GET /mcp"+r.inOrg, "", 200)
}
