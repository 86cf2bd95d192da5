package clients

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"patchbay/base/model"
)

// largeClaudeConfig is a .claude.json of 50 MB, most of it projects' prompt histories.
func largeClaudeConfig() string {
	prompt := `
        {
          "display": "` + strings.Repeat(`Please fix the failing test in \"parser.go\" and explain why.\n`, 8) + `",
          "pastedContents": {},
          "timestamp": 1767225600000
        }`
	history := strings.Repeat(prompt+",", 50_000_000/100/len(prompt)) + prompt
	projects := make([]string, 100)
	for i := range projects {
		projects[i] = fmt.Sprintf("    \"/gone/project-%d\": {\n      \"history\": [%s\n      ],\n      \"mcpServers\": {}\n    }", i, history)
	}
	return "{\n  \"numStartups\": 3,\n  \"projects\": {\n" + strings.Join(projects, ",\n") + "\n  }\n}\n"
}

// BenchmarkList times the whole command, with ten clients of eight servers each, and twenty projects.
func BenchmarkList(b *testing.B) {
	u := newUser(b)
	var entries, tables, projects []string
	for i := range 8 {
		entries = append(entries, withToken(fmt.Sprint("server", i), "ghp_0123456789abcdefghijklmnopqrstuvwxyz"))
		tables = append(tables, fmt.Sprintf("[mcp_servers.s%d]\ncommand = 'server'\nenv.A_TOKEN = 'abcdef-0123456789'\n", i))
	}
	for i := range 20 {
		projects = append(projects, fmt.Sprintf(`%q: {"mcpServers": {}}`, u.Mkdir(fmt.Sprint("project", i))))
	}
	list := "{" + strings.Join(entries, ",") + "}"
	var all []model.AgentClient
	u.JSON(&all, "clients", "list")
	for _, c := range all {
		u.Write(c.File, cmp.Or(map[string]string{
			"claude-code": `{"mcpServers": ` + list + `, "projects": {` + strings.Join(projects, ",") + `}}`,
			"codex":       strings.Join(tables, "\n"),
			"vscode":      `{"servers": ` + list + `}`,
			"opencode":    `{"mcp": ` + list + `}`,
			"openclaw":    `{mcp: {servers: ` + list + `}}`,
			"zed":         `{"context_servers": ` + list + `}`,
		}[c.ID], `{"mcpServers": `+list+`}`))
	}
	for b.Loop() {
		if found := strings.Count(u.OK("clients", "list"), "8 secrets in clear"); found != len(all) {
			b.Fatalf("found the secrets of %d clients", found)
		}
	}
}

// BenchmarkConnectLarge times the whole command, proof included, with a 50 MB config.
func BenchmarkConnectLarge(b *testing.B) {
	u := newUser(b)
	u.Write(claudeFile, largeClaudeConfig())
	for b.Loop() {
		u.OK("clients", "connect", "claude-code")
		b.StopTimer()
		u.OK("clients", "disconnect", "claude-code")
		b.StartTimer()
	}
}
