package clients

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestConnectingAfterAMoveKeepsTheServers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(cursorFile, named("a"))
	u.importing("--move")
	contains(t, u.OK("clients", "connect", "cursor"), "already connected to the role cursor")
	u.OK("clients", "connect", "cursor", "--read-only")
	contains(t, u.OK("clients", "connect", "cursor"), "role cursor (read only)")
	contains(t, u.Run("clients", "connect", "cursor", "--project", ".").Stderr, "loses a, of the role cursor")
	contains(t, u.Run("clients", "connect", "cursor", "--role", "assistant").Stderr, "Cursor loses a")
	u.gives(cursorFile, "mcpServers", "notes")
}

func TestSecretsThatAConnectorDoesNotUseAreKept(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env["SET_TOKEN"] = "shell"
	u.servers(claudeFile, `"a": {"command": "server", "apiKey": "canary-1", "headers": {"Authorization": "Bearer canary-2", "X-Token": "${SET_TOKEN}"},
		"env": {"A_TOKEN": "${SET_TOKEN:-canary-3}"}}`)
	if secrets := u.list("claude-code").Secrets; secrets != 3 {
		t.Errorf("%d secrets", secrets)
	}
	r := u.importing("--move")
	r.moves("claude-code", "a")
	same(t, strings.Join(r.Keys, " "), "A_API_KEY A_TOKEN SET_TOKEN_A")
	u.nowhere("canary")
}

func TestPasswordsMoveWhateverTheyLookLike(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Script("db", `printf '%s\n' "$@" "$A_PASSWORD" "$B_PASSWORD" "$CONNECTION" >'`+u.Path("given")+`'; exec server`)
	u.Script("failing", `echo "refused $DB_PASSWORD" >&2`)
	u.servers(claudeFile, `"a": {"command": "db", "args": ["-u", "root", "-p", "canary1", "--db-password=a canary;2", "me:canary3@tcp(db)/x", "-p", "package"],
		"env": {"A_PASSWORD": "41414", "B_PASSWORD": "/canary/4", "CONNECTION": "me:canary5@tcp(db)/x", "ASK_PASSWORD": "false"}},
		"b": {"command": "failing", "env": {"DB_PASSWORD": "canary6"}}`)
	shown := u.OK("clients", "import", "--move", "--dry-run") + u.OK("clients", "import", "--move") + u.OK("mcp", "list", "--json")
	if strings.Contains(shown, "canary") || strings.Contains(shown, `"41414"`) {
		t.Errorf("a password is shown:\n%s", shown)
	}
	contains(t, shown, "refused [patchbay:DB_PASSWORD]", `"package"`, `"ASK_PASSWORD": "false"`)
	same(t, u.Read("given"), "-u\nroot\n-p\ncanary1\n--db-password=a canary;2\nme:canary3@tcp(db)/x\n-p\npackage\n41414\n/canary/4\nme:canary5@tcp(db)/x\n")
}

func TestAReferenceNeverGetsAnotherEntrysSecret(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(claudeFile, withToken("work", "tok-work"))
	u.importing("--move")
	u.servers(cursorFile, withToken("home", "${env:SERVICE_TOKEN}"))
	u.importing("--move").stays("cursor", "home", "another entry's secret")
	u.Env["SERVICE_TOKEN"] = "tok-work"
	u.importing("--move").moves("cursor", "home")
}

func TestARuleThatNamesOnlyAToolKeepsItsServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write("~/.gemini/settings.json", `{"tools": {"exclude": ["drop", "run_shell_command"]}, "mcpServers": {
		"db": {"command": "server", "args": ["-names", "drop"]}, `+named("a")+`}}`)
	r := u.importing("--move")
	r.stays("gemini", "db", "the rule drop")
	r.moves("gemini", "a")
}

func TestAProjectKeepsTheServersOfTheFoldersAboveIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	shop := u.Mkdir("src/shop")
	u.servers("src/.mcp.json", named("above")+`, "db": {"command": "server"}`)
	u.Write("~/.claude/settings.json", `{"enableAllProjectMcpServers": true}`)
	u.Write(claudeFile, `{"mcpServers": {`+named("a")+`,`+named("db")+`}, "projects": {"`+shop+`": {"mcpServers": {`+named("own")+`}}}}`)
	r := u.importing("--move")
	r.stays("claude-code", "db", "gets db from")
	u.has("src/.mcp.json", "above", "db")
	u.has(claudeFile, "db", "patchbay")
	u.gives(claudeFile, "projects."+gjson.Escape(shop)+".mcpServers", "a", "own")

	u.OK("clients", "undo")
	u.OK("clients", "connect", "claude-code", "--project", u.Path("src"))
	r = u.importing("--move")
	r.stays("claude-code", "above", "has settings of its own")
	r.stays("claude-code", "own", "would hide the entry patchbay")
}

func TestAnUnapprovedServerHidesNoneOfTheUsers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(claudeFile, named("a")+","+named("db"))
	u.servers("work/.mcp.json", `"db": {"command": "server"}`)
	u.importing("--move").stays("claude-code", "db", "both define it")
	u.has(claudeFile, "db", "patchbay")
}

func TestADeletedProjectHoldsNoServerBack(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	gone := u.Path("gone")
	u.Write(claudeFile, `{"mcpServers": {`+named("a")+`}, "projects": {"`+gone+`": {"disabledMcpServers": ["a"]}}}`)
	contains(t, u.OK("clients", "import", "--move"), "Moved: 1 of 1 server")
	u.gives(claudeFile, "projects."+gjson.Escape(gone)+".mcpServers")
}

// Gemini CLI withholds a variable by the look of its value too, unless the entry names it.
func TestGeminiIsToldOfEveryKeyFromTheShell(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const gemini = "~/.gemini/settings.json"
	u.Env["GH_PAT"] = "shell"
	u.servers(gemini, withToken("a", "$GH_PAT"))
	u.importing("--move")
	same(t, u.get(gemini, "mcpServers.patchbay.env.GH_PAT").Str, "${GH_PAT}")
}

func TestAVaultThatOnlyAPersonOpensKeepsAServerInItsClient(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	delete(u.Env, "PATCHBAY_VAULT_IDENTITY_FILE")
	u.Env["PATCHBAY_VAULT_PASSPHRASE"] = "only in this shell"
	file := u.list("claude-desktop").File
	u.servers(file, withToken("a", "canary-41"))
	u.importing("--move").stays("claude-desktop", "a", "cannot ask for the vault's passphrase")

	// The preview knows it too, once there is such a vault.
	u.OK("keys", "unset", "SERVICE_TOKEN")
	delete(u.Env, "PATCHBAY_VAULT_PASSPHRASE")
	u.servers(file, withToken("b", "canary-41"))
	u.importing("--move", "--dry-run").stays("claude-desktop", "b", "cannot ask for the vault's passphrase")
}

func TestAMoveSaysWhatItCannotTakeAlong(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env["OPENAI_API_KEY"] = "shell"
	u.Write("~/.config/zed/settings.json", "// was canary-0123456789\n{\"context_servers\": {"+withToken("a", "canary-0123456789")+"}}")
	contains(t, strings.Join(u.importing("--move").Warnings, "\n"), "no longer get OPENAI_API_KEY from", "settings.json still holds a secret that moved")
	u.servers(claudeFile, withToken("a", "canary-0123456789"))
	contains(t, u.OK("clients", "import"), "it gets the time-out of a")
}

func TestUndoGoesOnPastABrokenOrDeletedConfig(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const gemini = "~/.gemini/settings.json"
	for _, file := range []string{claudeFile, cursorFile, gemini} {
		u.servers(file, named("a"))
	}
	u.importing("--move")
	moved := u.Read(gemini)
	u.Write(gemini, moved+"}")
	if err := os.RemoveAll(u.Path("~/.cursor")); err != nil {
		t.Fatal(err)
	}
	result := u.Run("clients", "undo")
	contains(t, result.Stdout+result.Stderr, "settings.json:", "is gone")
	u.has(claudeFile, "a")
	if _, err := os.Stat(u.Path("~/.cursor")); err == nil || result.Code != 1 {
		t.Errorf("the folder is back, or the failure is hidden: %+v", result)
	}
	u.Write(gemini, moved)
	u.OK("clients", "undo")
	u.has(gemini, "a")
}
