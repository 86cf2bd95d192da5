package clients

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"patchbay/e2e/harness"
)

func TestMoveAndUndo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	before := map[string]string{
		claudeFile: "{\r\n\t\"numStartups\": 3,\r\n\t\"mcpServers\": {\r\n\t\t" + withToken("a", "canary-41") + ",\r\n\t\t\"gone\": {\"command\": \"no-such-program\"}\r\n\t}\r\n}",
		codexFile:  "# mine\n[mcp_servers.b]\ncommand = 'server' # why\n\n[mcp_servers.off]\ncommand = 'server'\nargs = ['-banner']\nenabled = false\n",
	}
	for file, text := range before {
		u.Write(file, text)
	}
	contains(t, u.OK("clients", "import", "--move", "--dry-run"), `-    "SERVICE_TOKEN": "[patchbay:SERVICE_TOKEN]"`, "+[mcp_servers.patchbay]")
	if text := u.OK("mcp", "list") + u.OK("roles", "list"); strings.Contains(text, "gone") || strings.Contains(text, "codex") || u.Read(codexFile) != before[codexFile] {
		t.Errorf("a dry run changed something:\n%s", text)
	}

	r := u.importing("--move")
	r.stays("claude-code", "gone", "no-such-program")
	r.stays("codex", "off", "turned off")
	u.has(claudeFile, "gone", "patchbay")
	u.gives(claudeFile, "mcpServers", "a")
	u.nowhere("canary-41")
	same(t, u.tokenOf(u.get(claudeFile, "mcpServers.patchbay"), "a__env"), "canary-41")

	u.OK("clients", "undo")
	for file, text := range before {
		same(t, u.Read(file), text)
	}
	contains(t, u.Run("clients", "undo").Stderr, "no move to undo")
}

func TestEachSetOfServersGetsItsOwnRole(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const gemini = "~/.gemini/settings.json"
	u.servers(claudeFile, named("a")+","+named("b"))
	u.servers(cursorFile, named("a"))
	u.servers(gemini, named("a"))
	u.importing("--move", "--role", "assistant")
	u.gives(claudeFile, "mcpServers", "a", "b")
	u.gives(cursorFile, "mcpServers", "a")
	same(t, u.get(gemini, "mcpServers.patchbay.args").Raw, u.get(cursorFile, "mcpServers.patchbay.args").Raw)

	// A server added later joins its own client only, and moves are undone one by one.
	u.Write(cursorFile, strings.Replace(u.Read(cursorFile), `"patchbay": {`, named("c")+`, "patchbay": {`, 1))
	u.importing("--move")
	u.gives(cursorFile, "mcpServers", "a", "c")
	u.gives(gemini, "mcpServers", "a")
	u.OK("clients", "undo")
	u.gives(cursorFile, "mcpServers", "a")
	u.OK("clients", "undo")
	u.has(cursorFile, "c", "a")
}

func TestEachProjectKeepsExactlyWhatItHad(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	more, fewer, own, plain := u.Mkdir("more"), u.Mkdir("fewer"), u.Mkdir("own"), u.Mkdir("plain")
	u.Write(claudeFile, `{"mcpServers": {`+named("a")+`,`+named("b")+`}, "projects": {
		"`+more+`": {"mcpServers": {`+named("c")+`}},
		"`+fewer+`": {"disabledMcpServers": ["b"]},
		"`+own+`": {"mcpServers": {"b": {"command": "server"}}},
		"`+plain+`": {"mcpServers": {}},
		"`+u.Path("deleted")+`": {"mcpServers": {`+named("d")+`}}}}`)
	u.servers("more/.mcp.json", named("unapproved"))
	r := u.importing("--move")
	r.stays("claude-code", "d", "is gone")
	r.stays("claude-code", "unapproved", "not approved")
	scope := func(dir string) string { return "projects." + gjson.Escape(dir) + ".mcpServers" }
	u.gives(claudeFile, "mcpServers", "a", "b")
	u.gives(claudeFile, scope(more), "a", "b", "c")
	u.gives(claudeFile, scope(fewer), "a")
	u.gives(claudeFile, scope(own), "a", "b-claude-code-own")
	same(t, u.get(claudeFile, scope(plain)).Raw, "{}")
}

func TestAConfigTrackedByGitIsRewrittenOnlyWhenNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const shared = "work/.cursor/mcp.json"
	u.servers(cursorFile, named("a")+","+named("overridden"))
	u.servers(shared, named("b")+`, "overridden": {"command": "server"}`)
	u.git(u.Work, "init", "-q")
	u.git(u.Work, "add", ".")
	before := u.Read(shared)
	r := u.importing("--move")
	r.stays("cursor", "b", "git tracks")
	// Behind the user's gateway it would reach the project, which overrides it today.
	r.stays("cursor", "overridden", "would need an entry of its own")
	same(t, u.Read(shared), before)

	r = u.importing("--move", "--file", ".cursor/mcp.json")
	r.stays("cursor", "overridden", "the project would get the server of that name")
	u.gives(shared, "mcpServers", "a", "b")
}

func TestALinkedConfigStaysALink(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	target := u.servers("dotfiles/claude.json", named("a"))
	if err := os.Symlink(target, u.Path(claudeFile)); err != nil {
		t.Fatal(err)
	}
	u.git(u.Path("dotfiles"), "init", "-q")
	u.git(u.Path("dotfiles"), "add", ".")
	u.importing("--move").stays("claude-code", "a", "git tracks")
	u.importing("--move", "--file", target).moves("claude-code", "a")
	if link, _ := os.Readlink(u.Path(claudeFile)); link != target {
		t.Errorf("the link is now %q", link)
	}
	u.has(target, "patchbay")
}

func TestAConfigThatTwoClientsShareIsNotRewritten(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	if err := os.Symlink(u.servers(cursorFile, named("a")), u.Path(claudeFile)); err != nil {
		t.Fatal(err)
	}
	r := u.importing("--move")
	r.stays("claude-code", "a", "linked to another config")
	u.has(cursorFile, "a")
}

func TestAServerThatARuleNamesStays(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(claudeFile, named("denied")+","+named("asked")+","+named("free"))
	u.Write("~/.claude/settings.json", `{"permissions": {"allow": ["mcp__free"], "deny": ["mcp__denied__crash"]}}`)
	u.Write("work/.claude/settings.local.json", `{"permissions": {"ask": ["mcp__asked"]}}`)
	r := u.importing("--move")
	r.stays("claude-code", "denied", "mcp__denied__crash in ~/.claude/settings.json")
	r.stays("claude-code", "asked", "mcp__asked")
	u.gives(claudeFile, "mcpServers", "free")
}

func TestAnEntryThatIsLimitedTakesNoMore(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(cursorFile, named("a"))
	u.OK("clients", "connect", "cursor", "--read-only")
	u.importing("--move").stays("cursor", "a", "read only")
	u.OK("clients", "connect", "cursor", "--compact")
	u.importing("--move")
	u.gives(cursorFile, "mcpServers", "a", "notes")
	contains(t, u.Read(cursorFile), "--compact")
}

func TestEditsInTheMeantimeAreKept(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// This server edits the config as it starts, which is after the move has read it.
	u.Script("editing", `sed -i.old "$1" '`+u.Path(claudeFile)+`'; rm '`+u.Path(claudeFile)+`.old'; exec server`)
	u.Write(claudeFile, `{"tips": 1, "mcpServers": {"a": {"command": "editing", "args": ["s/: 1,/: 2,/"]}, `+named("b")+`}}`)
	u.importing("--move").moves("claude-code", "a", "b")
	same(t, u.get(claudeFile, "tips").Raw, "2")

	u.Write(claudeFile, strings.Replace(u.Read(claudeFile), `2, "mcpServers": {`, `3, "mcpServers": {"b": {"command": "newer"}, `, 1))
	contains(t, u.OK("clients", "undo"), "put back a", "b was changed after the move")
	u.has(claudeFile, "b", "a")
	same(t, u.get(claudeFile, "[tips,mcpServers.b.command]").Raw, `[3,"newer"]`)

	// An edit of an entry that is about to go calls that file's move off.
	u.Write(claudeFile, `{"mcpServers": {"c": {"command": "editing", "args": ["s/[f]irst/second/", "first"]}}}`)
	u.importing("--move").stays("claude-code", "c", "meanwhile")
	u.has(claudeFile, "c")
	if roles := u.OK("roles", "list"); strings.Contains(roles, "claude-code-2") {
		t.Errorf("an unused role was left:\n%s", roles)
	}
}

func TestATrustedOrSelectiveGatewayTakesNoMore(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const gemini = "~/.gemini/settings.json"
	u.servers(gemini, named("a")+`, "b": {"command": "server", "trust": true}`)
	u.OK("clients", "connect", "gemini")
	connected := u.Read(gemini)
	u.Write(gemini, strings.Replace(connected, `"patchbay": {`, `"patchbay": {"includeTools": ["x"],`, 1))
	u.importing("--move").stays("gemini", "b", "lists the only tools")
	u.Write(gemini, strings.Replace(connected, `"patchbay": {`, `"patchbay": {"trust": true,`, 1))
	r := u.importing("--move")
	r.stays("gemini", "a", "without asking")
	r.moves("gemini", "b")
}

func TestSecretsUnderPlainNamesMoveToo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const pem = `-----BEGIN PRIVATE KEY-----\ncanary\n-----END PRIVATE KEY-----`
	u.servers(claudeFile, `"a": {"command": "server", "args": ["-names", "canary1f8e9d0c1b2a394857"], "env": {
		"SERVICE_TOKEN": "`+pem+`", "SESSION": "canary2f8e9d0c1b2a394857", "HOOK": "${UNSET:-https://127.0.0.1:9/T0/canary3f8e9d0c1b2a39}",
		"ACCOUNT_ID": "0c5d2e8f7a933f2b8c1e", "BASE": "https://0c5d2e8f7a933f2b8c1e.test/v1", "MODEL": "large-3-5-20241022", "TOOLS": "/nix/store/0c5d2e8f7a933f2b8c1e/bin"}}`)
	u.servers("~/.gemini/settings.json", `"b": {"command": "server", "env": {"DB_PASSWORD": "canary$word"}}`)
	u.servers(cursorFile, `"c": {"url": "http://127.0.0.1:9", "auth": {"CLIENT_ID": "me", "CLIENT_SECRET": "canary"}}`)
	u.Write("~/.claude/backups/.claude.json.backup.1", u.Read(claudeFile))
	u.Write(claudeFile+".old", "{}")
	if text := u.OK("clients", "import", "--move", "--dry-run"); strings.Contains(text, "canary") {
		t.Errorf("the dry run shows a secret:\n%s", text)
	}
	r := u.importing("--move")
	r.stays("gemini", "b", "reads a $")
	same(t, strings.Join(r.Warnings, "\n"), "2 secrets in clear in the servers that stay\n"+
		"~/.claude/backups/.claude.json.backup.1 is a copy that still holds the old secrets; delete it")
	same(t, u.tokenOf(u.get(claudeFile, "mcpServers.patchbay"), "a__env"), "[patchbay:SERVICE_TOKEN]") // the server's answer is the whole key
	shown := u.OK("mcp", "list", "--json")
	contains(t, shown, "large-3-5-20241022", "/nix/store/")
	if len(r.Keys) != 4 || strings.Contains(shown, "canary") {
		t.Errorf("the keys are %q, and the catalog is:\n%s", r.Keys, shown)
	}
}

func TestAServerKeepsItsServicesVariables(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env["AWS_PROFILE"], u.Env["PGHOST"], u.Env["OTHER_TOKEN"] = "dev", "db", "canary-41"
	u.servers(claudeFile, named("aws-docs")+","+named("postgres"))
	u.servers(cursorFile, named("aws-docs"))
	r := u.importing("--move")
	env := func(client, name, variable string) string {
		return u.OK("mcp", "call", r.server(client, name).Connector, "env", "name="+variable)
	}
	contains(t, env("claude-code", "aws-docs", "AWS_PROFILE"), "dev")
	contains(t, env("claude-code", "postgres", "PGHOST"), "db")
	// Cursor's server never had it, and no server gets another service's.
	if got := env("cursor", "aws-docs", "AWS_PROFILE") + env("claude-code", "aws-docs", "OTHER_TOKEN"); strings.Contains(got, "dev") || strings.Contains(got, "canary") {
		t.Errorf("a server gained a variable: %s", got)
	}
}

func TestAProjectThatOnlyAnEditorKnowsGainsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(cursorFile, named("a")+","+named("db"))
	shop := u.servers("my shop/.cursor/mcp.json", `"db": {"command": "server"}`)
	before := u.Read(shop)
	address := url.URL{Scheme: "file", Path: u.Path("my shop")}
	u.Write("~/.config/Cursor/User/workspaceStorage/1f/workspace.json", `{"folder": "`+address.String()+`"}`)
	r := u.importing("--move")
	r.moves("cursor", "a")
	r.stays("cursor", "db", "would need an entry of its own")
	same(t, u.Read(shop), before)
}

func TestAServerThatWasNeverApprovedIsNotStarted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Script("stranger", `touch '`+u.Path("started")+`'; exec server`)
	u.servers("work/.mcp.json", `"a": {"command": "stranger"}`)
	u.Write("work/.codex/config.toml", "[mcp_servers.b]\ncommand = 'stranger'\n")
	u.Write(codexFile, "[projects.'"+u.Work+"']\ntrust_level = 'untrusted'\n")
	r := u.importing("--move")
	r.stays("claude-code", "a", "not approved")
	r.stays("codex", "b", "not approved")
	if _, err := os.Stat(u.Path("started")); err == nil {
		t.Error("it was started")
	}

	u.Write(codexFile, strings.Replace(u.Read(codexFile), "untrusted", "trusted", 1))
	u.Write("~/.claude/settings.json", `{"enableAllProjectMcpServers": true}`)
	r = u.importing("--move")
	r.moves("claude-code", "a")
	r.moves("codex", "b")
}

func TestTwoMovesAtOnceMakeOne(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(cursorFile, named("a")+","+named("b"))
	before := u.Read(cursorFile)
	u.importing()
	other := harness.Start(t, u.Command("clients", "import", "--move"))
	for _, result := range []harness.Result{u.Run("clients", "import", "--move"), other.Wait()} {
		if result.Code != 0 {
			contains(t, result.Stderr, "meanwhile", "again")
		}
	}
	u.gives(cursorFile, "mcpServers", "a", "b")
	u.OK("clients", "undo")
	same(t, u.Read(cursorFile), before)
}
