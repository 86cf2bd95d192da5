//go:build interop

package clients

import (
	"io"
	"maps"
	"os"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

// realClient is an agent client, set up to work with no account and no network.
type realClient struct {
	id, program string
	env         map[string]string
	file        string
	// config holds the offline settings and a server "a" with a token in clear.
	config string
	// probe makes the client connect to its servers, and returns what it then says.
	probe   func(u user, program string) string
	success string
	lists   bool // the probe asks for the tools
}

func runs(args ...string) func(user, string) string {
	return func(u user, program string) string {
		cmd := u.Program(program, args...)
		cmd.Stdin = strings.NewReader("")
		result := harness.Start(u.t, cmd).Wait()
		return result.Stdout + result.Stderr
	}
}

func askCodex(u user, program string) string {
	server := harness.Start(u.t, u.Program(program, "app-server"))
	defer server.Stdin.Close()
	_, _ = io.WriteString(server.Stdin, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"proof","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"mcpServerStatus/list","params":{}}
`)
	return server.WaitFor(`\{"id":2,.*\n`)
}

// guarded is a server that starts only with its token.
const guarded = `"command": "guarded", "env": {"A_TOKEN": "canary-41"}`

var realClients = []realClient{
	{
		id: "claude-code", program: "claude", env: map[string]string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
		file: claudeFile, config: `{"mcpServers": {"a": {` + guarded + `}}, "projects": {"{cwd}": {"hasTrustDialogAccepted": true}}}`,
		probe: runs("mcp", "list"), success: "✔ Connected",
	},
	{
		id: "codex", program: "codex", file: codexFile,
		config: "check_for_update_on_startup = false\n[analytics]\nenabled = false\n[feedback]\nenabled = false\n" +
			"[features]\nplugins = false\napps = false\n[mcp_servers.a]\ncommand = 'guarded'\nenv.A_TOKEN = 'canary-41'\n",
		probe: askCodex, success: "a__echo", lists: true,
	},
	{
		id: "gemini", program: "gemini", env: map[string]string{"GEMINI_CLI_TRUST_WORKSPACE": "true"}, file: "~/.gemini/settings.json",
		config: `// mine
{"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "mcpServers": {"a": {` + guarded + `}}}`,
		probe: runs("mcp", "list"), success: "- Connected",
	},
	{
		id: "opencode", program: "opencode", file: "~/.config/opencode/opencode.json",
		env: map[string]string{"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"},
		config: `// mine
{"share": "disabled", "mcp": {"a": {"type": "local", "command": ["guarded"], "environment": {"A_TOKEN": "canary-41"}}}}`,
		probe: runs("mcp", "list"), success: "connected", lists: true,
	},
	{
		id: "openclaw", program: "openclaw", env: map[string]string{"OPENCLAW_NO_AUTO_UPDATE": "1", "DO_NOT_TRACK": "1"}, file: "~/.openclaw/openclaw.json",
		config: "{update: {checkOnStart: false}, mcp: {servers: {a: {" + guarded + "},},},}",
		probe:  runs("mcp", "probe", "--json"), success: "a__echo", lists: true,
	},
}

// TestRealClientsReachTheKeyringThroughTheGateway moves a server in, and has the real client connect.
func TestRealClientsReachTheKeyringThroughTheGateway(t *testing.T) {
	for _, c := range realClients {
		t.Run(c.id, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.UseKeyring()
			maps.Copy(u.Env, c.env)
			u.Script("guarded", `case $A_TOKEN in canary-4?) touch '`+u.Path("started")+`'; exec server;; esac`)
			u.Write(c.file, strings.Replace(c.config, "{cwd}", u.Work, 1))
			u.importing("--move").moves(c.id, "a")
			u.nowhere("canary-41")

			// With no cached list, the gateway has to start the server, and so to get its key.
			for _, path := range []string{u.Cache, u.Path("started")} {
				if err := os.RemoveAll(path); err != nil {
					t.Fatal(err)
				}
			}
			contains(t, c.probe(u, u.Use(c.program)), "patchbay", c.success)
			if _, err := os.Stat(u.Path("started")); err != nil && c.lists {
				t.Error("the server did not start with its key")
			}

			u.OK("clients", "undo")
			contains(t, u.Read(c.file), "canary-41")
		})
	}
}

// TestClaudeCodeTakesAProjectsEntryOverTheUsers checks what the roles of projects rely on, in a config that the client wrote.
func TestClaudeCodeTakesAProjectsEntryOverTheUsers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	maps.Copy(u.Env, realClients[0].env)
	claude := u.Use("claude")
	u.Write(claudeFile, `{"projects": {"`+u.Work+`": {"hasTrustDialogAccepted": true}}}`)
	runs("mcp", "add", "--scope", "user", "a", "-e", "A_TOKEN=canary-41", "--", "server")(u, claude)
	runs("mcp", "add", "--scope", "local", "b", "--", "server", "-names", "b")(u, claude)
	u.importing("--move").moves("claude-code", "a", "b")
	contains(t, runs("mcp", "list")(u, claude), "serve --role claude-code-work - ✔ Connected")
	u.OK("clients", "undo")
	contains(t, runs("mcp", "list")(u, claude), "a: server", "b: server")
}

// TestAStrippedEnvironmentNeverLooksLikeAMissingKey starts the entry with no bus address.
func TestAStrippedEnvironmentNeverLooksLikeAMissingKey(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	keyring := u.UseKeyring()
	u.servers(cursorFile, withToken("a", "canary-41"))
	u.importing("--move").moves("cursor", "a")
	entry := u.get(cursorFile, "mcpServers.patchbay")
	contains(t, u.tokenOf(entry, "a__env"), "DBUS_SESSION_BUS_ADDRESS")

	// As on a desktop, where the bus is in the runtime folder.
	if err := os.Symlink(strings.TrimPrefix(keyring.Address, "unix:path="), u.Path("run/bus")); err != nil {
		t.Fatal(err)
	}
	same(t, u.tokenOf(entry, "a__env"), "canary-41")
}
