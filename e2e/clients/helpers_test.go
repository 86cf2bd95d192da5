// Package clients tests connecting agent clients and moving in, through the built binary.
package clients

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

const (
	claudeFile = "~/.claude.json"
	codexFile  = "~/.codex/config.toml"
	cursorFile = "~/.cursor/mcp.json"
)

// user is a scratch home with the test server on its PATH as "server".
type user struct {
	*harness.Home
	t testing.TB
}

func newUser(t testing.TB) user {
	t.Helper()
	u := user{harness.New(t), t}
	if err := os.Symlink(harness.Build(t, "patchbay/e2e/testserver"), u.Path("bin/server")); err != nil {
		t.Fatal(err)
	}
	return u
}

// servers writes a config of the most common shape.
func (u user) servers(file, entries string) string {
	return u.Write(file, "{\n  \"mcpServers\": {\n    "+entries+"\n  }\n}\n")
}

// named is an entry whose server has a tool of this name, and so differs from every other.
func named(name string) string {
	return `"` + name + `": {"command": "server", "args": ["-names", "` + name + `"]}`
}

func withToken(name, token string) string {
	return `"` + name + `": {"command": "server", "env": {"SERVICE_TOKEN": "` + token + `"}}`
}

func (u user) get(file, path string) gjson.Result {
	u.t.Helper()
	standard, err := hujson.Standardize([]byte(strings.TrimPrefix(u.Read(file), "\uFEFF")))
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", file, err, u.Read(file))
	}
	return gjson.GetBytes(standard, path)
}

func (u user) importing(args ...string) report {
	u.t.Helper()
	r := report{t: u.t}
	result := u.Run(append([]string{"clients", "import", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &r.ImportReport); err != nil || (result.Code != 0) != (len(r.Errors) > 0) {
		u.t.Fatalf("import %q: %+v", args, result)
	}
	return r
}

type report struct {
	model.ImportReport
	t testing.TB
}

func (r report) server(client, name string) model.ImportedServer {
	r.t.Helper()
	i := slices.IndexFunc(r.Servers, func(s model.ImportedServer) bool { return s.Client == client && s.Name == name })
	if i < 0 {
		r.t.Fatalf("no %s of %s in %+v", name, client, r.Servers)
	}
	return r.Servers[i]
}

func (r report) stays(client, name, because string) {
	r.t.Helper()
	if s := r.server(client, name); s.Moved || !strings.Contains(s.Reason, because) {
		r.t.Errorf("%s should stay because of %q: %+v", name, because, s)
	}
}

func (r report) moves(client string, names ...string) {
	r.t.Helper()
	for _, name := range names {
		if s := r.server(client, name); !s.Moved {
			r.t.Errorf("%s should move: %+v", name, s)
		}
	}
}

// gives checks which connectors the gateway entry at path serves.
func (u user) gives(file, path string, connectors ...string) {
	u.t.Helper()
	var roles []model.Role
	u.JSON(&roles, "roles", "list")
	id := u.get(file, path+".patchbay.args.2").Str
	if i := slices.IndexFunc(roles, func(role model.Role) bool { return role.ID == id }); i < 0 || !slices.Equal(roles[i].MCP, connectors) {
		u.t.Errorf("%s of %s serves the role %q, which should be %q: %+v", path, file, id, connectors, roles)
	}
}

func (u user) has(file string, names ...string) {
	u.t.Helper()
	if got := u.get(file, "mcpServers.@keys").String(); got != string(model.JSON(names)) {
		u.t.Errorf("%s has %s, want %q", file, got, names)
	}
}

// tokenOf asks a server for its token through an entry, with the official SDK and hardly any environment.
func (u user) tokenOf(entry gjson.Result, tool string) string {
	u.t.Helper()
	var args []string
	for _, arg := range entry.Get("args").Array() {
		args = append(args, arg.Str)
	}
	cmd := u.Program(entry.Get("command").Str, args...)
	cmd.Env = []string{"HOME=" + u.User, "PATH=" + u.Env["PATH"], "XDG_RUNTIME_DIR=" + u.Env["XDG_RUNTIME_DIR"]}
	for name, value := range entry.Get("env").Map() {
		if !strings.Contains(value.Str, "${") {
			cmd.Env = append(cmd.Env, name+"="+value.Str)
		}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(u.t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		u.t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(u.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{"name": "SERVICE_TOKEN"}})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func (u user) nowhere(secret string) {
	u.t.Helper()
	if files := u.FilesHolding(secret); files != nil {
		u.t.Errorf("%s is in clear in %q", secret, files)
	}
}

func (u user) git(dir string, args ...string) {
	u.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		u.t.Skip("git is not installed")
	}
	if result := harness.Start(u.t, u.Program("git", append([]string{"-C", dir}, args...)...)).Wait(); result.Code != 0 {
		u.t.Fatalf("git %q: %+v", args, result)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func same(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
