package agents

import (
	"strings"
	"testing"

	"patchbay/base/model"
)

func TestSnippetsInEveryForm(t *testing.T) {
	for text, want := range map[string]string{
		`{"mcpServers": {"a": {"command": "npx", "args": ["x"]}, "b c": {"url": "https://b.test"}}}`:        "a=npx x b-c=https://b.test",
		"```json\n{\"servers\": {\"a\": {\"command\": \"x\", \"env\": {\"K\": \"${input:my-key}\"}}}}\n```": "a=x MY_KEY",
		`"a": {"command": "x", "env": {"K": "${K}"}},`:                                                      "a=x K",
		`{"a": {"serverUrl": "https://a.test"}, "inputs": []}`:                                              "a=https://a.test",
		`{"command": "npx", "args": ["-y", "@scope/server-memory@1"]}`:                                      "guessed=npx -y @scope/server-memory@1",
		`{"type": "http", "url": "https://mcp.linear.test/mcp"}`:                                            "guessed=https://mcp.linear.test/mcp",
		"[mcp_servers.a]\r\ncommand = 'x'\r\nenv_vars = ['K']":                                              "a=x K",
		`{"mcp": {"a": {"type": "local", "command": ["x"], "environment": {"K": "{env:V}"}}}}`:              "a=x V",
		`{"mcp": {"servers": {"a": {"command": "x", "env": {"K": "${env:V}"}}}}}`:                           "a=x V",
		`{"mcpServers": {"a": {"command": "x"}, "b": {"command": "x", "envFile": ".env"}}}`:                 "a=x b: a connector has nothing like its envFile",
	} {
		connectors, left, err := ReadSnippet(text, func(model.Server) string { return "guessed" })
		var got []string
		for _, c := range connectors {
			got = append(append(got, c.ID+"="+c.Server.Target()), c.Server.Keys()...)
		}
		if all := strings.Join(append(got, left...), " "); all != want || err != nil || !IsSnippet(text) {
			t.Errorf("%s: %q, %v", text, all, err)
		}
	}
}

func TestWhatIsNoSnippet(t *testing.T) {
	for _, text := range []string{"npx -y server", "https://a.test/mcp", `"C:\My Tools\server.exe" --stdio`} {
		if IsSnippet(text) {
			t.Errorf("%s is taken for a snippet", text)
		}
	}
	for text, want := range map[string]string{`{"theme": "dark"}`: "holds no server", "{\n\"mcpServers\": {": "line 2"} {
		if _, _, err := ReadSnippet(text, func(model.Server) string { return "guessed" }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
