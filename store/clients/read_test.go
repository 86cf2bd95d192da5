package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"patchbay/base/model"
)

func machine(system, home string, env map[string]string) Machine {
	return Machine{OS: system, Home: home, Getenv: func(name string) string { return env[name] }}
}

func client(t testing.TB, id string) *Client {
	t.Helper()
	c, err := Find(id)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, id, project, entry string) Server {
	t.Helper()
	env := map[string]string{"BASE": "https://a.test", "SET": "yes", "HOME": "/u"}
	return entryReader{machine: machine("linux", "/u", env), client: client(t, id), project: filepath.FromSlash(project)}.read("a", []byte(entry))
}

func TestUserFilesOnEachSystem(t *testing.T) {
	for _, c := range []struct {
		id, system string
		env        map[string]string
		want       string
	}{
		{"claude-code", "linux", map[string]string{"CLAUDE_CONFIG_DIR": "/c"}, "/c/.claude.json"},
		{"claude-desktop", "darwin", nil, "/u/Library/Application Support/Claude/claude_desktop_config.json"},
		{"claude-desktop", "windows", map[string]string{"APPDATA": "/roaming"}, "/roaming/Claude/claude_desktop_config.json"},
		{"codex", "darwin", map[string]string{"CODEX_HOME": "/c"}, "/c/config.toml"},
		{"vscode", "linux", map[string]string{"XDG_CONFIG_HOME": "/x"}, "/x/Code/User/mcp.json"},
		{"gemini", "linux", map[string]string{"GEMINI_CLI_HOME": "/g"}, "/g/.gemini/settings.json"},
		{"opencode", "windows", nil, "/u/.config/opencode/opencode.json"},
		{"openclaw", "linux", map[string]string{"OPENCLAW_STATE_DIR": "/s"}, "/s/openclaw.json"},
		{"windsurf", "windows", nil, "/u/AppData/Roaming/devin/mcp_config.json"},
		{"zed", "darwin", nil, "/u/.config/zed/settings.json"},
	} {
		if got := preferred(machine(c.system, "/u", c.env).installations(client(t, c.id))[0]); filepath.ToSlash(got[len(filepath.VolumeName(got)):]) != c.want {
			t.Errorf("%s on %s: %s", c.id, c.system, got)
		}
	}
}

func TestTheInstallationInUseComesFirst(t *testing.T) {
	home := t.TempDir()
	m := machine("windows", home, map[string]string{"LOCALAPPDATA": home})
	for id, file := range map[string]string{
		"claude-desktop": "Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json",
		"windsurf":       ".codeium/windsurf/mcp_config.json",
		"opencode":       ".config/opencode/opencode.jsonc",
	} {
		if want := write(t, filepath.Join(home, file), "{}"); preferred(m.installations(client(t, id))[0]) != want {
			t.Errorf("%s: %q", id, m.installations(client(t, id)))
		}
	}
}

func TestOnWindowsAProjectIsOneHoweverItIsSpelled(t *testing.T) {
	home := t.TempDir()
	project := filepath.Join(home, "Proj")
	other := filepath.Join(home, "proj")
	quoted := func(folder string) string { return strconv.Quote(folder) }
	write(t, filepath.Join(project, ".codex/config.toml"), "[mcp_servers.a]\ncommand = 'x'\n")
	write(t, filepath.Join(home, ".codex/config.toml"), "[projects."+quoted(other)+"]\ntrust_level = 'trusted'\n")
	local := `{"mcpServers": {"a": {"command": "x"}}}`
	write(t, filepath.Join(home, ".claude.json"), `{"projects": {`+quoted(project)+`: `+local+`, `+quoted(other)+`: `+local+`}}`)
	scan := func(system, id string, projects ...string) *Setup {
		scanner := Scanner{Machine: machine(system, home, nil)}
		return scanner.Scan(client(t, id), projects)[0]
	}

	if scopes := scan("windows", "codex", project, other).Scopes[1:]; len(scopes) != 1 || scopes[0].Places[0].Servers[0].Unapproved {
		t.Errorf("Codex has %d projects, and should have one that it trusts", len(scopes))
	}
	if scopes := scan("linux", "codex", project, other).Scopes[1:]; len(scopes) != 2 || !scopes[0].Places[0].Servers[0].Unapproved {
		t.Errorf("on Linux, Codex has %d projects, and should have two with the first not trusted", len(scopes))
	}
	if scopes := scan("windows", "claude-code", project, other).Scopes[1:]; len(scopes) != 2 {
		t.Errorf("Claude Code lists two projects, and %d are read", len(scopes))
	}
	if setup := scan("windows", "codex", other, filepath.Join(project, ".codex")); len(setup.Below(setup.Scopes[1].Places[0])) != 1 {
		t.Error("a project below is missed")
	}
}

func TestEntriesBecomeConnectors(t *testing.T) {
	type values = map[string]string
	for _, c := range []struct {
		id, project, entry string
		want               model.Server
	}{
		{"claude-code", "", `{"command":"${HOME}/x","args":["${ARG}","$NOT"],"env":{"A":"${A}","B":"x-${C}","D":"${UNSET:-d}","N":1}}`, model.Server{
			Command: "/u/x", Args: []string{"${ARG}", "$NOT"}, KeysInArgs: true, EnvKeys: []string{"A"}, Env: values{"B": "x-${C}", "D": "d", "N": "1"}, TimeoutMS: 1800000}},
		{"claude-code", "", `{"type":"sse","url":"${BASE}/mcp?k=${K}","timeout":5000}`, model.Server{URL: "https://a.test/mcp?k=${K}", TimeoutMS: 5000}},
		{"claude-desktop", "", `{"command":"npx","args":["mcp-remote","A:${A}"],"env":{"A":"b"}}`, model.Server{
			Command: "npx", Args: []string{"mcp-remote", "A:${A}"}, Env: values{"A": "b"}, TimeoutMS: 300000}},
		{"codex", "", `{"command":"x","env_vars":["A"],"startup_timeout_sec":400.5,"enabled_tools":[]}`, model.Server{
			Command: "x", EnvKeys: []string{"A"}, TimeoutMS: 400500, Tools: model.Only(nil)}},
		{"codex", "", `{"url":"https://a.test","bearer_token_env_var":"T","http_headers":{"A":"b"},"env_http_headers":{"C":"D"}}`, model.Server{
			URL: "https://a.test", Headers: values{"Authorization": "Bearer ${T}", "A": "b", "C": "${D}"}, TimeoutMS: 300000}},
		{"cursor", "", `{"command":"npx -y 'a b'"}`, model.Server{Command: "npx", Args: []string{"-y", "a b"}, TimeoutMS: 300000}},
		{"vscode", "/p", `{"command":"docker","args":["-e","SET","-e","UNSET","${workspaceFolder}${/}x"],"cwd":"${workspaceFolder}","env":{"A":"${env:B}"}}`, model.Server{
			Command: "docker", Args: []string{"-e", "SET", "-e", "UNSET", filepath.FromSlash("/p/x")}, EnvKeys: []string{"SET"}, Env: values{"A": "${B}"}, TimeoutMS: 300000}},
		{"gemini", "", `{"httpUrl":"https://a.test/%20x%20","headers":{"A":"Bearer $T"},"includeTools":["a","b"],"excludeTools":["b"],"timeout":7}`, model.Server{
			URL: "https://a.test/%20x%20", Headers: values{"A": "Bearer ${T}"}, Tools: []string{"a"}, TimeoutMS: 7}},
		{"opencode", "", `{"type":"local","command":["x","y"],"environment":{"A":"{env:B}"}}`, model.Server{Command: "x", Args: []string{"y"}, Env: values{"A": "${B}"}}},
		{"openclaw", "", `{"url":"https://a.test","auth":"oauth","requestTimeoutMs":9,"toolFilter":{"include":["a"]}}`, model.Server{
			URL: "https://a.test", Tools: []string{"a"}, TimeoutMS: 9}},
		{"windsurf", "", `{"serverUrl":"https://a.test","disabledTools":[]}`, model.Server{URL: "https://a.test", TimeoutMS: 300000}},
		{"zed", "", `{"source":"custom","command":{"path":"x","args":["y"],"env":null},"timeout":2}`, model.Server{Command: "x", Args: []string{"y"}, TimeoutMS: 2000}},
	} {
		if c.want.Transport = model.Stdio; c.want.URL != "" {
			c.want.Transport = model.HTTP
		}
		got := read(t, c.id, c.project, c.entry)
		if diff := cmp.Diff(c.want, got.Server, cmpopts.EquateEmpty()); diff != "" || got.Left != "" {
			t.Errorf("%s %s: %s\n%s", c.id, c.entry, got.Left, diff)
		}
	}
}

func TestWhatCannotBeCarriedOver(t *testing.T) {
	for _, c := range [][3]string{
		{"vscode", `{"command":"x","env":{"A":"${input:token}"}}`, "${input:token}"},
		{"vscode", `{"command":"x","args":["${workspaceFolder}"]}`, "open project"},
		{"cursor", `{"command":"x","envFile":".env"}`, "envFile"},
		{"cursor", `{"url":"https://a.test","auth":{"CLIENT_ID":"a"}}`, "OAuth settings"},
		{"opencode", `{"type":"remote","url":"https://a.test","headers":{"A":"{file:~/t}"}}`, "{file:~/t}"},
		{"codex", `{"command":"x","env":{"A":"${B}"}}`, "as text"},
		{"codex", `{"command":"x","cwd":"/elsewhere"}`, "/elsewhere"},
		{"codex", `{"command":"x","disabled_tools":["rm"]}`, "denies some tools"},
		{"openclaw", `{"command":"x","toolFilter":{"include":["get_*"]}}`, "pattern"},
		{"claude-code", `{"type":"ws","url":"wss://a.test"}`, "WebSocket"},
		{"claude-code", `{"command":"${UNSET}"}`, "UNSET is not set"},
		{"zed", `{"settings":{}}`, "extension"},
	} {
		if got := read(t, c[0], "", c[1]).Left; !strings.Contains(got, c[2]) {
			t.Errorf("%s: %q", c[1], got)
		}
	}
}

func TestApprovalModesAndUnknownFields(t *testing.T) {
	if read(t, "codex", "", `{"command":"x","default_tools_approval_mode":"approve"}`).Asks ||
		!read(t, "codex", "", `{"command":"x","tools":{"rm":{"approval_mode":"prompt"}}}`).Asks {
		t.Error("approval modes are misread")
	}
	if got := read(t, "codex", "", `{"command":"x","future":30}`); got.Left != "" || len(got.Notes) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestRulesNameTheirServer(t *testing.T) {
	const claude, gemini, opencode = ".claude/settings.json", ".gemini/settings.json", ".config/opencode/opencode.json"
	sample := func(name string) string {
		data, _ := os.ReadFile(filepath.Join("testdata", name))
		return string(data)
	}
	for _, c := range []struct {
		id, file, text string
		named, free    string
	}{
		{"claude-code", claude, `{"permissions":{"deny":["Bash(rm)","mcp__git__*","mcp__*"]}}`, "git", "github bash"},
		{"claude-code", claude, `{"permissions":{"ask":["mcp__my_db__drop","mcp__sl*"]}}`, "my.db slack", "db"},
		{"claude-code", claude, `{"hooks":{"PreToolUse":[{"matcher":"mcp__(a|b)__.*"}]}}`, "a b", "c"},
		{"claude-code", claude, `{"allowedMcpServers":[{"serverName":"a"},{"serverName":"patchbay"}]}`, "b", "a"},
		{"claude-code", claude, `{"permissions":`, "any", ""},
		{"claude-code", ".claude/agents/review.md", "---\r\nname: review\r\ndisallowedTools: Write, mcp__a__rm\r\n---\r\nUse mcp__b__ls.", "a", "b"},
		{"claude-code", claude, `{"permissions":{"allow":["mcp__patchbay","mcp__a__*","mcp__b__ls"]}}`, "b c", "a"},
		{"claude-code", claude, `{"permissions":{"allow":["mcp__patchbay__a__ls"]}}`, "", "a b"},
		{"claude-desktop", ".config/Claude/mcp-user-tool-toggles.json", `{"v":3,"owners":{"me":["local:a:rm"]}}`, "a", "rm b"},
		{"cursor", ".cursor/permissions.json", `{"mcpAllowlist":["patchbay:*","a:*"]}`, "b", "a"},
		{"cursor", ".cursor/projects/shop/mcp-disabled.json", `["a"]`, "a", "b"},
		{"cursor", ".cursor/projects/shop/mcp-disabled.json", `["patchbay"]`, "a", ""},
		{"cursor", ".config/Cursor/User/globalStorage/state.vscdb", sample("cursor.vscdb"), "a my-b c", "b d"},
		{"cursor", ".config/Cursor/User/workspaceStorage/1f/state.vscdb", "damaged", "any", ""},
		{"vscode", ".config/Code/User/workspaceStorage/1f/state.vscdb", sample("vscode.vscdb"), "a io.github/b c d", "on github/b"},
		{"vscode", ".config/Code/User/settings.json", `{"chat.tools.eligibleForAutoApproval":{"a/rm":false,"b/ls":true}}`, "a", "b"},
		{"gemini", ".gemini/mcp-server-enablement.json", `{"a":{"enabled":false},"c":{"enabled":true}}`, "A", "a-b c"},
		{"gemini", ".gemini/policies/mine.toml", "[[rule]]\nmcpName='patchbay'\ndecision='allow'\n[[rule]]\nmcpName='a'\ntoolName='*'\ndecision='allow'", "b", "a"},
		{"gemini", ".gemini/policies/mine.toml", "[[rule]]\nmcpName='patchbay'\ntoolName='a__ls'\ndecision='allow'", "", "a b"},
		{"opencode", opencode, `{"permission":{"*":"ask","patchbay_*":"allow","a*":"allow"}}`, "b", "a"},
		{"cursor", ".cursor/cli-config.json", `{"permissions":{"deny":["Mcp(a:rm)"]}}`, "a", "rm"},
		{"gemini", gemini, `{"mcp":{"excluded":["a"]},"tools":{"exclude":["mcp_b_rm"]}}`, "a b", "c"},
		{"gemini", gemini, `{"mcp":{"allowed":["a"]}}`, "a b", ""},
		{"gemini", ".gemini/policies/mine.toml", "[[rule]]\nmcpName='a'\ndecision='ask_user'\n[[rule]]\nmcpName='b'\ndecision='allow'", "a", "b"},
		{"opencode", opencode, `{"permission":{"a_*":"ask","b_*":"allow","*":"ask"},"agent":{"plan":{"tools":{"c*":false}}}}`, "a c", "b"},
		{"openclaw", ".openclaw/openclaw.json", `{tools:{deny:['a__rm']},agents:{list:[{tools:{deny:['b__*']}}]}}`, "a b", "c"},
		{"windsurf", ".config/devin/config.json", `{"permissions":{"ask":["mcp__a__rm"]}}`, "a", "b"},
		{"zed", ".config/zed/settings.json", `{"agent":{"tool_permissions":{"tools":{"mcp:a:rm":{"default":"deny"}}},
			"profiles":{"p":{"enable_all_context_servers":true,"context_servers":{"b":{"tools":{"rm":false}},"c":{"tools":{"ls":true}}}},
			"q":{"context_servers":{"d":{"tools":{"ls":true}}}}}}}`, "a b d", "c"},
		{"claude-code", claude, `{"hooks":{"PostToolUse":[{"matcher":"Edit"},{"matcher":"mcp__a__.*"}],"Stop":[{}]}}`, "a", "b"},
		{"claude-code", ".claude/agents/team/review.md", "---\ntools: mcp__a__ls\n---", "a", "b"},
		{"codex", ".codex/safe.config.toml", "[mcp_servers.a]\nenabled = false", "a", "b"},
		{"codex", ".codex/config.toml", "[mcp_servers.b]\ncommand = 'x'\n[profiles.p.mcp_servers.a]\nenabled = false", "a", "b"},
		{"codex", ".codex/agents/review.toml", "[mcp_servers.a]\ndisabled_tools = ['rm']", "a", "b"},
		{"codex", ".codex/hooks.json", `{"hooks":{"PreToolUse":[{"matcher":"mcp__a__rm"}]}}`, "a", "b"},
		{"opencode", opencode, `{"agent":{"docs":{"permission":{"*":"deny","a_*":"allow"}},"qa":{"tools":{"*":false,"c_ls":true}}},"permission":{"b_*":"allow"}}`, "a c", "b"},
		{"opencode", ".config/opencode/agents/plan.md", "---\ndescription: plans with b\ntools:\n  a_rm: false\n  \"c*\": false\n---", "a c", "b"},
	} {
		home := t.TempDir()
		write(t, filepath.Join(home, c.file), c.text)
		scanner := Scanner{Machine: machine("linux", home, nil)}
		setup := scanner.Scan(client(t, c.id), nil)[0]
		scanner.ReadRules(setup)
		for _, server := range strings.Fields(c.named + " " + c.free) {
			if rule := setup.Obstacle("", server); (rule != "") != slices.Contains(strings.Fields(c.named), server) {
				t.Errorf("%s %.200q: %s is named by %q", c.file, c.text, server, rule)
			}
		}
	}
}
