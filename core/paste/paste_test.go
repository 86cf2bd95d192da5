package paste

import (
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"patchbay/base/model"
	"patchbay/core/discover"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestRead(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for _, c := range []struct{ text, id, line string }{
		{"npx -y @modelcontextprotocol/server-memory", "memory", "npx -y @modelcontextprotocol/server-memory"},
		{"\ufeff```sh\r\n$ npx \\\r\n  @playwright/mcp@latest # a browser\r\n```\r\n", "playwright", "npx @playwright/mcp@latest"},
		{"uvx --from git+https://host/x mcp-server-git --repository ~/code", "git", "uvx --from git+https://host/x mcp-server-git --repository /home/me/code"},
		{`MODE="a b" TOKEN=$TOKEN OTHER=$WORK_KEY node $HOME/weather/build/index.js`, "weather", "TOKEN=${TOKEN} MODE='a b' OTHER=${WORK_KEY} node /home/me/weather/build/index.js"},
		{"docker run -i -e GH_PAT ghcr.io/github/github-mcp-server:1", "github", "GH_PAT=${GH_PAT} docker run -i -e GH_PAT ghcr.io/github/github-mcp-server:1"},
		{" https://mcp.linear.app/mcp?a=1&b=2 ", "linear", "https://mcp.linear.app/mcp?a=1&b=2"},
		{"https://api.example.com/mcp\nAuthorization: Bearer $EX_TOKEN", "example", "https://api.example.com/mcp\nAuthorization: Bearer ${EX_TOKEN}"},
		{`claude mcp add --transport http docs https://x.dev/mcp --header "X-Team: a"`, "docs", "https://x.dev/mcp\nX-Team: a"},
		{"# Install it\n`npx -y foo`", "foo", "npx -y foo"},
		{"<https://mcp.acme.dev/mcp>", "acme", "https://mcp.acme.dev/mcp"},
		{`"https://mcp.acme.dev/mcp"`, "acme", "https://mcp.acme.dev/mcp"},
		{"env A=1 npx foo", "foo", "A=1 npx foo"},
		{`C:\tools\srv.exe --dir "C:\My Files\new"`, "srv", `'C:\tools\srv.exe' --dir 'C:\My Files\new'`},
		{"{“mcpServers”: {“a”: {“command”: “x”}}}", "a", "x"},
		{`{"command": "npx", "args": ["-y", "@scope/server-memory@1"]}`, "memory", "npx -y @scope/server-memory@1"},
		{`{"type": "http", "url": "https://mcp.linear.test/mcp"}`, "linear", "https://mcp.linear.test/mcp"},
		{"claude mcp add -e A=1 B=2 foo -- npx foo", "foo", "A=1 B=2 npx foo"},
		{"claude mcp add-json w '{\"type\":\"http\",\n\"url\":\"https://x.dev/mcp\"}'", "w", "https://x.dev/mcp"},
		{`code --add-mcp '{"name":"p","command":"npx","args":["p"]}'`, "p", "npx p"},
		{"codex mcp add db --env=A=b -- uvx db --env c", "db", "A=b uvx db --env c"},
		{`{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"],}} // note` + "\n}", "time", "uvx mcp-server-time"},
	} {
		found, _, err := Read(c.text)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
			continue
		}
		if got := found[0]; got.ID != c.id || discover.CommandLine(got.Server) != c.line || !got.Server.Tools.None() {
			t.Errorf("%q gives %s: %s, tools %v", c.text, got.ID, discover.CommandLine(got.Server), got.Server.Tools)
		}
	}
}

func TestAKeyInAnArgumentIsAskedFor(t *testing.T) {
	found, _, err := Read("npx db --token $DB_TOKEN")
	if err != nil || !cmp.Equal(found[0].Server.Keys(), []string{"DB_TOKEN"}) {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestReadRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "no command",
		"npx 'open":                    "quote",
		"npx x --key <YOUR_KEY>":       "no shell",
		"npm install x && npx x":       "no shell",
		"npm install x\nnpx x":         "more than one command",
		"npx fs $(pwd)":                "would not be filled in",
		"npx fs $PROJECT":              "$PROJECT would not",
		"mcp.acme.dev/mcp":             "must begin with",
		"localhost:3000":               "must begin with",
		"ws://x.dev/mcp":               "must begin with",
		"https://":                     "not a valid URL",
		"https://x.dev\nsk-the-secret": "Name: value",
		"claude mcp add --what x y":    "--what",
		strings.Repeat("a", 2<<20):     "limit",
	} {
		if _, _, err := Read(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-the") {
			t.Errorf("%.40q gives %v, want %q", text, err, want)
		}
	}
}

func TestRewriteDropsTheKeyOfARemovedHeader(t *testing.T) {
	old := model.Server{Transport: model.HTTP, Headers: map[string]string{"A": "${OLD}"}, EnvKeys: []string{"OLD", "KEPT"}, TimeoutMS: 5, Tools: model.Allowlist{"x"}}
	got, err := Rewrite(old, "https://x.dev\nA: ${NEW}")
	if err != nil || !cmp.Equal(got.Keys(), []string{"KEPT", "NEW"}) || got.TimeoutMS != 5 || len(got.Tools) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestServerReadsWhatCommandLineWrites(t *testing.T) {
	word := rapid.StringOf(rapid.RuneFrom([]rune(`ab=/ '"\$(){}#;|~*表` + "`\n")))
	rapid.Check(t, func(t *rapid.T) {
		want := model.Server{
			Transport: model.Stdio, Command: "c" + word.Draw(t, "command"), Args: rapid.SliceOf(word).Draw(t, "args"),
			Env: rapid.MapOf(rapid.SampledFrom([]string{"A", "B_1"}), word).Draw(t, "env"), EnvKeys: []string{"KEY"},
		}
		if strings.Contains(want.Command, "=") {
			t.Skip("a shell too reads this as a variable")
		}
		got, err := Server(discover.CommandLine(want))
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"A=b npx x", "https://x.dev\nA: b", "x mcp add -e", "x mcp add a --", `{"mcpServers":{}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if found, _, err := Read(text); err == nil && (len(found) == 0 || !found[0].Server.Tools.None()) {
			t.Errorf("got %v", found)
		}
	})
}

func TestAnEditKeepsTheBackslashesOfAWindowsPath(t *testing.T) {
	got, err := Rewrite(model.Server{}, `'C:\tools\srv.exe' D:\data "C:\Bob's files\new"`)
	if line := strings.Join(append([]string{got.Command}, got.Args...), "|"); err != nil || line != `C:\tools\srv.exe|D:\data|C:\Bob's files\new` {
		t.Errorf("got %s, %v", line, err)
	}
}
