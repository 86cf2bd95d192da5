//go:build interop

package connections

import (
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

// realClients are the agent clients of the ready configurations. Each probe has the client connect, with no account and no network.
var realClients = []struct {
	id, program, file string
	servers           string // where a JSON file has its servers
	offline           func(h *harness.Home, config string) string
	probe             string
	input             string
	answered          string // a pattern for the end of the probe's answer
}{
	{
		id: "claude-code", program: "claude", file: "~/.claude.json", servers: "mcpServers", probe: "mcp list", answered: `(?:.*(?:Connected|Failed.*|Needs.*)\n){2}`,
		offline: func(h *harness.Home, config string) string {
			return `{"projects": {` + string(model.JSON(h.Work)) + `: {"hasTrustDialogAccepted": true}},` + config[1:]
		},
	},
	{
		id: "codex", program: "codex", file: "~/.codex/config.toml", probe: "app-server", answered: `\{"id":2,.*\n`,
		offline: func(_ *harness.Home, config string) string {
			return "check_for_update_on_startup = false\nanalytics.enabled = false\nfeedback.enabled = false\nfeatures = {plugins = false, apps = false}\n" + config
		},
		input: `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"proof","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"mcpServerStatus/list","params":{}}
`,
	},
	{
		id: "openclaw", program: "openclaw", file: "~/.openclaw/openclaw.json", servers: "mcp.servers", probe: "mcp probe --json", answered: `(?sm)^\{.*^\}`,
		offline: func(_ *harness.Home, config string) string { return `{"update": {"checkOnStart": false},` + config[1:] },
	},
}

// Each client is given both entries at once, since starting one takes seconds.
func TestRealClientsConnectWithTheReadyConfiguration(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.UseKeyring()
	p.login(owner)
	address := harness.Start(t, p.Command("daemon", "--listen", "127.0.0.1:0", "--json")).WaitFor(`"url": ?"http://([^"]+)"`)
	environment := map[string]string{
		"PATCHBAY_AGENT_KEY": strings.TrimSpace(p.ok("", words("connections create bot --consent")...)),
		"MASHEEV_API_TOKEN":  strings.TrimSpace(p.ok("", words("connections create bot --workspace acme --consent")...)),
		"NO_PROXY":           "127.0.0.1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "OPENCLAW_NO_AUTO_UPDATE": "1", "DO_NOT_TRACK": "1",
		// These only shorten a first start.
		"OPENCLAW_DISABLE_BUNDLED_PLUGINS": "1", "NODE_DISABLE_COMPILE_CACHE": "1",
	}
	for _, client := range realClients {
		t.Run(client.id, func(t *testing.T) {
			local := strings.Replace(p.ok("", words("connections config bot --client "+client.id)...), "127.0.0.1:7433", address, 1)
			masheev := p.ok("", words("connections config bot --workspace acme --stdio --client "+client.id)...)
			config := local + "\n" + masheev
			if client.servers != "" {
				entry := gjson.Get(masheev, client.servers+".masheev").Raw
				config = strings.Replace(local, `"patchbay":`, `"masheev": `+entry+`, "patchbay":`, 1)
			}
			agent := harness.New(t)
			maps.Copy(agent.Env, environment)
			agent.Write(client.file, client.offline(agent, config))
			probe := harness.Start(t, agent.Program(agent.Use(client.program), words(client.probe)...))
			_, _ = io.WriteString(probe.Stdin, client.input)
			answer := probe.WaitFor(client.answered)
			if client.id != "claude-code" {
				holds(t, answer, "notes__list_notes", "list_operations")
			} else if strings.Count(answer, "Connected") != 2 {
				t.Errorf("Claude Code says %s", answer)
			}
		})
	}
}
