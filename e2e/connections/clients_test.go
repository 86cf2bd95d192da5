//go:build interop

package connections

import (
	"io"
	"maps"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

// realClients are the agent clients of the ready configurations. Each probe has the client connect, with no account and no network.
var realClients = []struct {
	id, program, file string
	offline           func(h *harness.Home, config string) string
	probe             string
	input             string
	answered          string // a pattern for the end of the probe's answer
}{
	{
		id: "claude-code", program: "claude", file: "~/.claude.json", probe: "mcp list", answered: `(Connected|Failed.*|Needs.*)\n`,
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
		id: "openclaw", program: "openclaw", file: "~/.openclaw/openclaw.json", probe: "mcp probe --json", answered: `(?sm)^\{.*^\}`,
		offline: func(_ *harness.Home, config string) string { return `{"update": {"checkOnStart": false},` + config[1:] },
	},
}

func TestRealClientsConnectWithTheReadyConfiguration(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.UseKeyring()
	p.login(owner)
	address := harness.Start(t, p.Command("daemon", "--listen", "127.0.0.1:0", "--json")).WaitFor(`"url": ?"http://([^"]+)"`)
	ways := []struct{ name, variable, key, flags, tool string }{
		{"local over HTTP", "PATCHBAY_AGENT_KEY", p.ok("", words("connections create bot --consent")...), "", "notes__list_notes"},
		{"Masheev over stdio", "MASHEEV_API_TOKEN", p.ok("", words("connections create bot --workspace acme --consent")...), "--workspace acme --stdio", "list_operations"},
	}
	for _, client := range realClients {
		for _, way := range ways {
			t.Run(client.id+" "+way.name, func(t *testing.T) {
				config := p.ok("", words("connections config bot --client "+client.id+" "+way.flags)...)
				agent := harness.New(t)
				maps.Copy(agent.Env, map[string]string{
					way.variable: strings.TrimSpace(way.key), "NO_PROXY": "127.0.0.1",
					"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "OPENCLAW_NO_AUTO_UPDATE": "1", "DO_NOT_TRACK": "1",
				})
				agent.Write(client.file, client.offline(agent, strings.Replace(config, "127.0.0.1:7433", address, 1)))
				probe := harness.Start(t, agent.Program(agent.Use(client.program), words(client.probe)...))
				_, _ = io.WriteString(probe.Stdin, client.input)
				if answer := probe.WaitFor(client.answered); answer != "Connected" {
					holds(t, answer, way.tool)
				}
			})
		}
	}
}
