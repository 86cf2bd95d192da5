package clients

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"patchbay/base/model"
)

func (u user) connector(id string) model.ConnectorRow {
	u.t.Helper()
	var rows []model.ConnectorRow
	u.JSON(&rows, "mcp", "list")
	i := slices.IndexFunc(rows, func(row model.ConnectorRow) bool { return row.ID == id })
	if i < 0 {
		u.t.Fatalf("no connector %s in %+v", id, rows)
	}
	return rows[i]
}

// Tokens of under 12 characters are not masked in a server's answers, so a test can see which one arrived.
func TestSecretsOfOneNameKeepTheirOwnKeys(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.OK("keys", "set", "SERVICE_TOKEN", "was-there")
	u.servers(claudeFile, withToken("service", "tok-claude"))
	u.servers(cursorFile, withToken("service", "tok-cursor")+","+withToken("again", "tok-claude")+","+withToken("old", "was-there"))
	r := u.importing()
	if r.server("cursor", "again").Outcome != model.ImportMerged || len(r.Keys) != 2 || r.server("cursor", "old").Keys[0] != "SERVICE_TOKEN" {
		t.Errorf("%+v", r.ImportReport)
	}
	for id, want := range map[string]string{"service": "tok-claude", "service-cursor": "tok-cursor", "old": "was-there"} {
		contains(t, u.OK("mcp", "call", id, "env", "name=SERVICE_TOKEN"), want)
		if roles := u.connector(id).Roles; len(roles) > 0 {
			t.Errorf("%s is on %q, and no role was asked for", id, roles)
		}
	}
	contains(t, u.Read(cursorFile), "tok-cursor")
}

func TestANewKeyNeverTakesOverAVariable(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(claudeFile, withToken("literal", "tok-literal")+","+withToken("refers", "${SERVICE_TOKEN}"))
	u.importing()
	u.Env["SERVICE_TOKEN"] = "tok-shell"
	contains(t, u.OK("mcp", "call", "refers", "env", "name=SERVICE_TOKEN"), "tok-shell")
	contains(t, u.OK("mcp", "call", "literal", "env", "name=SERVICE_TOKEN"), "tok-literal")

	u.OK("keys", "set", "SERVICE_TOKEN", "tok-vault")
	u.importing("--move").stays("claude-code", "refers", "SERVICE_TOKEN differs")
}

func TestImportingAgain(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	write := func(arg string) {
		u.servers(cursorFile, `"a": {"command": "server", "args": ["`+arg+`"], "env": {"A_TOKEN": "canary-41"}}`)
	}
	write("one")
	u.OK("clients", "import", "--role", "dev")
	u.OK("mcp", "allow", "a", "--tool", "echo")
	contains(t, u.OK("clients", "import"), "a: unchanged")
	write("two")
	contains(t, u.OK("clients", "import"), "a: differs", "server one → server two", "--replace")
	same(t, u.connector("a").Target, "server one")
	contains(t, u.OK("clients", "import", "--replace"), "a: replaced")
	if row := u.connector("a"); row.Target != "server two" || !slices.Equal(row.Roles, []string{"dev"}) || row.Keys[0].Name != "A_TOKEN" || len(row.Tools) != 1 {
		t.Errorf("%+v", row)
	}
}

func TestANameThatTheCatalogHasIsNotTakenOver(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.servers(cursorFile, named("playwright")+","+named("My Server.v2")+","+named("shibaox"))
	r := u.importing()
	for name, id := range map[string]string{"playwright": "playwright-cursor", "My Server.v2": "My-Server-v2", "shibaox": "shibaox-server"} {
		same(t, r.server("cursor", name).Connector, id)
	}
	same(t, u.connector("playwright").Server.Command, "npx")
}

func TestAccountsBehindOAuthAreNotMerged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const remote = `{"type": "http", "url": "https://mcp.example.test/mcp"}`
	u.servers(claudeFile, `"notion-work": `+remote+`, "notion": `+remote)
	u.servers(cursorFile, `"notion": `+remote)
	for range 2 {
		r := u.importing()
		for _, name := range [][2]string{{"claude-code", "notion-work"}, {"claude-code", "notion"}, {"cursor", "notion"}} {
			same(t, r.server(name[0], name[1]).Connector, name[1])
		}
	}
}

func TestSecretsInHeadersAndURLsReachTheServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil) }, nil)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer canary-header-41" || r.URL.Query().Get("api_key") != "canary/url-41" ||
			r.URL.Path != "/s/canary41ZjM4NTk2YTItOWQ3Ny00/mcp" {
			http.Error(w, "who are you", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	defer remote.Close()
	path := u.servers(cursorFile, `"remote": {"url": "`+remote.URL+`/s/canary41ZjM4NTk2YTItOWQ3Ny00/mcp?api_key=canary%2Furl-41", "headers": {"Authorization": "Bearer canary-header-41"}}`)
	if secrets := u.list("cursor").Secrets; secrets != 3 {
		t.Errorf("%d secrets", secrets)
	}
	for _, flags := range [][]string{{"--dry-run"}, {"--dry-run", "--json"}, {}} {
		result := u.Run(append([]string{"clients", "import", "--move"}, flags...)...)
		if result.Code != 0 || strings.Contains(result.Stdout+result.Stderr, "canary") {
			t.Errorf("%q: %+v", flags, result)
		}
	}
	u.has(cursorFile, "patchbay")
	u.nowhere("canary")
	for _, private := range []string{path, u.State + "/moves/1/1.age"} {
		if info, err := os.Stat(private); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", private, info, err)
		}
	}
}

func TestAServerKeepsItsToolsAndTimeout(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write(codexFile, "[mcp_servers.a]\ncommand = 'server'\nenabled_tools = ['echo', 'env']\ndisabled_tools = ['env']\ntool_timeout_sec = 90\n")
	u.importing("--move").moves("codex", "a")
	if server := u.connector("a").Server; server.TimeoutMS != 90000 || !slices.Equal(server.Tools, []string{"echo"}) {
		t.Errorf("%+v", server)
	}
}

func TestBadInputStopsNothingElse(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write(codexFile, "model = 'x'\n[mcp_servers.a\n")
	u.servers(cursorFile, `"number": 1, "empty": {}, "args": {"command": "server", "args": "a b"}, "address": {"url": "nowhere"}, `+named("good"))
	r := u.importing("--move")
	contains(t, strings.Join(r.Errors, "\n"), "config.toml:2:")
	r.moves("cursor", "good")
	u.has(cursorFile, "number", "empty", "args", "address", "patchbay")
	same(t, u.Read(codexFile), "model = 'x'\n[mcp_servers.a\n")
}

func TestAFileFromAnywhereIsReadByItsContents(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for name, text := range map[string]string{
		"bom.json":  "\xEF\xBB\xBF" + `{"mcpServers":{"bom":{"command":"x"}}}`,
		"wide.json": "\xFF\xFE" + strings.Join(strings.Split(`{"servers":{"wide":{"command":"y"}}}`, ""), "\x00") + "\x00",
		"claw.json": "{mcp: {servers: {claw: {command: 'z'}}}}",
		"open.json": `{"mcp": {"open": {"type": "local", "command": ["z", "1"]}}}`,
		"toml.toml": "[mcp_servers.toml]\r\ncommand = 'w'\r\n",
	} {
		r := u.importing("--file", u.Write(name, text))
		if len(r.Servers) != 1 || r.Servers[0].Connector != strings.Split(name, ".")[0] {
			t.Errorf("%s: %+v", name, r.Servers)
		}
	}
	contains(t, u.Run("clients", "import", "--file", "missing.json").Stderr, "there is no file")
}
