package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

func (u user) list(id string) model.AgentClient {
	u.t.Helper()
	var all []model.AgentClient
	u.JSON(&all, "clients", "list")
	return all[slices.IndexFunc(all, func(c model.AgentClient) bool { return c.ID == id })]
}

func TestEveryClientConnectsAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var all []model.AgentClient
	u.JSON(&all, "clients", "list")
	if len(all) != 10 {
		t.Fatalf("%d clients", len(all))
	}
	for _, c := range all {
		var result model.ClientConnection
		if u.JSON(&result, "clients", "connect", c.ID); !result.Proven || result.Tools == 0 || u.list(c.ID).Role != "assistant" {
			t.Errorf("%+v", result)
		}
		same(t, u.Read(result.File), result.Entry)
		u.OK("clients", "disconnect", c.ID)
	}
	if left, _ := os.ReadDir(u.User); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestConnectKeepsEveryOtherByte(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ client, file, before, kept string }{
		{"codex", codexFile, "[mcp_servers.a] # mine\ncommand = 'x'\nfuture = 30\n", "[mcp_servers.a] # mine\ncommand = 'x'\nfuture = 30\n"},
		{"opencode", "~/.config/opencode/opencode.json", `{/* keep */"theme":"a//b","mcp":{},}`, `{/* keep */"theme":"a//b","mcp":{"patchbay":{"type":"local"`},
		{"cursor", cursorFile, "\xEF\xBB\xBF" + `{"mcpServers":{"a":{"command":"x"}}}`, "\xEF\xBB\xBF" + `{"mcpServers":{"a":{"command":"x"},`},
		{"openclaw", "~/.openclaw/openclaw.json", "{\r\n\t// mine\r\n\tupdate: {checkOnStart: false},\r\n}", "false},\r\n\t\"mcp\": {\r\n\t\t\"servers\""},
	} {
		t.Run(c.client, func(t *testing.T) {
			u := newUser(t)
			path := u.Write(c.file, c.before)
			u.OK("clients", "connect", c.client)
			connected := u.Read(c.file)
			contains(t, connected, c.kept)
			contains(t, u.OK("clients", "connect", c.client), "already connected")
			same(t, u.Read(c.file), connected)
			u.OK("clients", "connect", c.client, "--connector", "notes", "--read-only")
			contains(t, u.list(c.client).Configs[0].Serves, "connector notes (read only)")
			u.OK("clients", "disconnect", c.client)
			same(t, u.Read(c.file), c.before)
			if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
				t.Errorf("mode %v", info.Mode())
			}
		})
	}
}

func TestAConfigThatCannotTakeTheEntryIsNotTouched(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for before, want := range map[string]string{
		"{\n\"theme\":":         "mcp.json:2:",
		`{"mcpServers": ["a"]}`: "mcpServers must be an object",
		`{"mcpServers": {"patchbay": {"url": "https://a.test"}}}`: "not a gateway",
	} {
		u.Write(cursorFile, before)
		if result := u.Run("clients", "connect", "cursor"); result.Code != 1 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%q: %+v", before, result)
		}
		same(t, u.Read(cursorFile), before)
	}
}

func TestPrintAndRefusalsWriteNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	contains(t, u.OK("clients", "connect", "Codex", "--print"), "[mcp_servers.patchbay]", `"DBUS_SESSION_BUS_ADDRESS"`, harness.Binary(t))
	for want, args := range map[string][]string{
		"nobody":              {"codex", "--role", "nobody"},
		"name one of":         {"emacs"},
		"leave out --project": {"openclaw", "--project", "."},
		"there is no folder":  {"cursor", "--project", "missing"},
	} {
		if result := u.Run(append([]string{"clients", "connect"}, args...)...); result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%q: %+v", args, result)
		}
	}
	if left, _ := os.ReadDir(u.User); len(left) > 0 {
		t.Errorf("written: %v", left)
	}
}

func TestTheEntryNamesALastingPath(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	install := func(path string) string {
		u.Mkdir(filepath.Dir(path))
		harness.Start(t, u.Program("cp", harness.Binary(t), u.Path(path))).Wait()
		return u.Path(path)
	}
	connect := func(program string) harness.Result {
		return harness.Start(t, u.Program(program, "clients", "connect", "zed", "--print")).Wait()
	}
	contains(t, connect(install("go-build123/b001/exe/patchbay")).Stderr, "temporary build")
	versioned := install("Cellar/patchbay/1.2.3/bin/patchbay")
	if err := os.Symlink(versioned, filepath.Join(u.Bin, "patchbay")); err != nil {
		t.Fatal(err)
	}
	contains(t, connect(versioned).Stdout, `"`+filepath.Join(u.Bin, "patchbay")+`"`)
}

func TestAProjectsEntryNamesAnotherOrg(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	other := u.Path("other org")
	u.OK("init", "--org", other)
	u.OK("--org", other, "roles", "add", "qa")
	u.OK("--org", other, "clients", "connect", "claude-code", "--role", "qa", "--project", u.Mkdir("project"))
	same(t, u.get("project/.mcp.json", "mcpServers.patchbay.args").Raw, `["serve", "--role", "qa", "--org", "`+other+`"]`)
	if config := u.list("claude-code").Configs[0]; config.Serves != "role qa" || config.Faults != nil {
		t.Errorf("%+v", config)
	}
	u.OK("--org", other, "roles", "rm", "qa")
	u.Write("project/.mcp.json", strings.Replace(u.Read("project/.mcp.json"), harness.Binary(t), "/gone/patchbay", 1))
	contains(t, string(model.JSON(u.list("claude-code").Configs[0].Faults)), "/gone/patchbay, which is missing", "role qa, which is missing")
}

func TestKeysFromTheShellAreForwardedByName(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env["SHELL_TOKEN"] = "canary-from-the-shell"
	u.OK("mcp", "add", "a", "--command", "server", "--env", "X=${SHELL_TOKEN}", "--role", "assistant", "--timeout", "400000")
	for client, want := range map[string]string{
		"codex": `"SHELL_TOKEN"`, "gemini": `"${SHELL_TOKEN}"`, "openclaw": `"requestTimeoutMs": 400000`, "cursor": `"${env:SHELL_TOKEN}"`,
	} {
		contains(t, u.Run("clients", "connect", client).Stderr, "with SHELL_TOKEN in its environment")
		contains(t, u.Read(u.list(client).File), want)
	}
	contains(t, u.Read(codexFile), "tool_timeout_sec = 400")
	u.nowhere("canary-from-the-shell")

	// This client neither passes the variable on nor can refer to it.
	result := u.Run("clients", "connect", "claude-desktop")
	if result.Code != 1 {
		t.Errorf("%+v", result)
	}
	contains(t, result.Stderr, "as Claude Desktop starts it", "keys set SHELL_TOKEN")
}

func TestConnectFillsTheCacheAndWarnsOfABrokenConnector(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	starts := u.Path("starts")
	u.OK("mcp", "add", "a", "--command", "server", "--arg", "-pids", "--arg", starts, "--role", "assistant")
	u.OK("mcp", "add", "gone", "--command", "no-such-program", "--role", "assistant")
	contains(t, u.Run("clients", "connect", "cursor").Stderr, "warning: gone:", "no-such-program")
	if lines := strings.Count(u.Read(starts), "\n"); lines != 1 {
		t.Errorf("the server started %d times, so the gateway did not list from the cache", lines)
	}
}

func TestAConnectionIsProvenBeforeItIsWritten(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	if result := u.Run("clients", "connect", "cursor", "--connection", "agent"); result.Code != 1 || u.list("cursor").Connected {
		t.Errorf("%+v", result)
	} else {
		contains(t, result.Stderr, "the gateway does not start as Cursor would start it", "agent")
	}
	u.OK("connections", "create", "agent", "--consent")
	contains(t, u.OK("clients", "connect", "cursor", "--connection", "agent"), "connected to the connection agent")
}

func TestAVaultThatTheGatewayCannotOpenFailsTheProof(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	delete(u.Env, "PATCHBAY_VAULT_IDENTITY_FILE")
	u.Env["PATCHBAY_VAULT_PASSPHRASE"] = "only in this shell"
	u.OK("keys", "set", "A_TOKEN", "canary-41")
	u.OK("mcp", "add", "a", "--command", "server", "--env", "X=${A_TOKEN}", "--role", "assistant")
	contains(t, u.Run("clients", "connect", "claude-desktop").Stderr, "error: as Claude Desktop starts it", "PATCHBAY_VAULT_PASSPHRASE_FILE")
	u.nowhere("only in this shell")
}

func TestConnectingAgainKeepsWhatTheUserAdded(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write(codexFile, "[mcp_servers.patchbay]\ncommand = '/old/patchbay'\nargs = ['serve']\nenabled = false\nrequired = true\nenv_vars = ['MINE']\nenv.LANG = 'de'\n")
	u.OK("clients", "connect", "codex")
	after := u.Read(codexFile)
	contains(t, after, "required = true", `"MINE"`, `LANG = "de"`, harness.Binary(t))
	if strings.Contains(after, "enabled") {
		t.Errorf("still off:\n%s", after)
	}
}

func TestConfigSizes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	before := largeClaudeConfig()
	path := u.Write(claudeFile, before)
	u.OK("clients", "connect", "claude-code")
	u.OK("clients", "disconnect", "claude-code")
	if u.Read(claudeFile) != before {
		t.Error("the large config changed")
	}
	if err := os.Truncate(path, 256<<20+1); err != nil {
		t.Fatal(err)
	}
	contains(t, u.Run("clients", "connect", "claude-code").Stderr, "larger than the limit of 256 MiB")
}
