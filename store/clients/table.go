// Package clients reads and edits the configs of agent clients, and keeps what it takes to put them back.
package clients

import (
	"slices"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/store/splice"
)

// Client is one agent client. All that sets it apart from the others is in its row.
type Client struct {
	ID, Name string
	// Restart says what makes it read a new entry.
	Restart string

	program string // on the PATH when it is installed
	syntax  splice.Syntax
	key     splice.Path
	// user lists its installations, each with its files from the weakest to the strongest. See Machine.find.
	user    [][]string
	project []string // relative to a project, from the weakest to the strongest
	// projectList is the key of the user's file whose own keys are project folders.
	projectList string
	// localScope is set where each of those holds servers too, and says which servers are off and approved.
	localScope bool
	// merges is set where entries of one name in several files make one server.
	merges bool
	// climbs is set where a project also gets the servers of the folders above it.
	climbs bool
	guards []guard

	references references
	passes     string   // the variables that a server inherits; empty for all
	hides      []string // words in the names of those that it does not, all the same
	timeouts   timeouts

	stdioFields, httpFields string // JSON that every such entry starts with
	commandIsList           bool
	envField                string // empty for "env"
	forwardField            string // lists variables to pass on, where references do not exist
	bearerField             string // names the variable that holds a bearer token
	needsPath               bool   // it is started with a PATH that has few programs
}

// timeouts says how an entry bounds its server.
type timeouts struct {
	call, start string // the fields
	unit        time.Duration
	usual       time.Duration // for a call, without the field; 0 where it is a connector's own
	// always is set where the field must be there even if its usual value would do.
	always bool
}

const (
	posixBasics   = "HOME LOGNAME PATH SHELL TERM USER "
	windowsBasics = "APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE"
	basics        = posixBasics + windowsBasics
	typeStdio     = `{"type":"stdio"}`
	typeHTTP      = `{"type":"http"}`
)

// All lists the clients.
func All() []*Client {
	mcpServers := splice.Path{"mcpServers"}
	// These clients publish no limit, and wait longer than a connector does by default.
	unpublished := timeouts{usual: 5 * time.Minute}
	return []*Client{
		{
			ID: "claude-code", Name: "Claude Code", program: "claude", Restart: "start a new session",
			key: mcpServers, user: [][]string{{"$CLAUDE_CONFIG_DIR/.claude.json|~/.claude.json"}}, project: []string{".mcp.json"},
			projectList: "projects", localScope: true, climbs: true, guards: claudeGuards(),
			references: shellReferences, timeouts: timeouts{call: "timeout", unit: time.Millisecond, usual: 30 * time.Minute},
			stdioFields: typeStdio, httpFields: typeHTTP,
		},
		{
			ID: "claude-desktop", Name: "Claude Desktop", Restart: "quit it fully and start it again",
			key: mcpServers, user: [][]string{
				{"$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"},
				{"$APP/Claude/claude_desktop_config.json"},
			},
			guards: claudeDesktopGuards(), passes: basics, needsPath: true, timeouts: unpublished,
		},
		{
			ID: "codex", Name: "Codex", program: "codex", Restart: "start a new session",
			syntax: splice.TOML, key: splice.Path{"mcp_servers"},
			user: [][]string{{codexFolder("config.toml")}}, project: []string{".codex/config.toml"},
			projectList: "projects", merges: true, climbs: true, guards: codexGuards(),
			passes:       "LANG LC_ALL TMPDIR TZ " + basics,
			timeouts:     timeouts{call: "tool_timeout_sec", start: "startup_timeout_sec", unit: time.Second, usual: 5 * time.Minute},
			forwardField: "env_vars", bearerField: "bearer_token_env_var",
		},
		{
			ID: "cursor", Name: "Cursor", program: "cursor", Restart: "reload its window",
			key: mcpServers, user: [][]string{{"~/.cursor/mcp.json"}}, project: []string{".cursor/mcp.json"},
			guards:     cursorGuards(),
			references: editorReferences, passes: basics, timeouts: unpublished, stdioFields: typeStdio,
		},
		{
			ID: "vscode", Name: "VS Code", program: "code", Restart: "reload its window",
			key: splice.Path{"servers"}, user: [][]string{{"$APP/Code/User/mcp.json"}}, project: []string{".vscode/mcp.json"},
			guards: vscodeGuards(), references: editorReferences, timeouts: unpublished, stdioFields: typeStdio, httpFields: typeHTTP,
		},
		{
			ID: "gemini", Name: "Gemini CLI", program: "gemini", Restart: "start a new session",
			key: mcpServers, user: [][]string{{geminiFolder("settings.json")}}, project: []string{".gemini/settings.json"},
			guards:     geminiGuards(),
			references: bareReferences, hides: []string{"TOKEN", "SECRET", "PASS", "KEY", "AUTH", "CRED", "PRIVATE", "CERT"},
			timeouts: timeouts{call: "timeout", unit: time.Millisecond, usual: 10 * time.Minute}, httpFields: typeHTTP,
		},
		{
			ID: "opencode", Name: "OpenCode", program: "opencode", Restart: "start a new session",
			key:     splice.Path{"mcp"},
			user:    [][]string{{"$XDG/opencode/config.json", "$XDG/opencode/opencode.json", "$XDG/opencode/opencode.jsonc", "$OPENCODE_CONFIG"}},
			project: []string{".opencode/opencode.json", ".opencode/opencode.jsonc", "opencode.json", "opencode.jsonc"},
			merges:  true, climbs: true, guards: opencodeGuards(),
			references: braceReferences, timeouts: timeouts{call: "timeout", unit: time.Millisecond, always: true},
			stdioFields: `{"type":"local"}`, httpFields: `{"type":"remote"}`, commandIsList: true, envField: "environment",
		},
		{
			ID: "openclaw", Name: "OpenClaw", program: "openclaw", Restart: "restart its gateway",
			syntax: splice.JSON5, key: splice.Path{"mcp", "servers"},
			user:       [][]string{{"$OPENCLAW_CONFIG_PATH|$OPENCLAW_STATE_DIR/openclaw.json|~/.openclaw/openclaw.json"}},
			guards:     []guard{{rules: "[tools.@dig:deny,agents.@dig:deny,agents.@dig:allow,tools.@dig:allow]"}},
			references: upperReferences, passes: basics,
			timeouts:   timeouts{call: "requestTimeoutMs", start: "connectionTimeoutMs", unit: time.Millisecond, usual: time.Minute, always: true},
			httpFields: `{"transport":"streamable-http"}`,
		},
		{
			ID: "windsurf", Name: "Windsurf", program: "windsurf", Restart: "refresh its MCP servers",
			key: mcpServers, user: [][]string{{"$CONFIG/devin/mcp_config.json"}, {"~/.codeium/windsurf/mcp_config.json"}},
			project:    []string{".devin/mcp_config.json"},
			guards:     windsurfGuards(),
			references: editorReferences, passes: basics, timeouts: unpublished, httpFields: `{"transport":"http"}`,
		},
		{
			ID: "zed", Name: "Zed", program: "zed", Restart: "open a new agent thread",
			key: splice.Path{"context_servers"}, user: [][]string{{"$CONFIG/zed/settings.json"}}, project: []string{".zed/settings.json"},
			guards: []guard{
				{rules: "agent.tool_permissions.tools", prefix: "mcp:"},
				{rules: "agent.profiles.@values.#.context_servers"},
				{rules: "agent.profiles.@values.#(enable_all_context_servers==~false)#.context_servers.@keys"},
			},
			timeouts: timeouts{call: "timeout", unit: time.Second, usual: time.Minute},
		},
	}
}

func claudeFolder(file string) string { return "$CLAUDE_CONFIG_DIR/" + file + "|~/.claude/" + file }

func codexFolder(file string) string { return "$CODEX_HOME/" + file + "|~/.codex/" + file }

func geminiFolder(file string) string {
	return "$GEMINI_CLI_HOME/.gemini/" + file + "|~/.gemini/" + file
}

// unknown reads a file that belongs to no known client, in the most common manner.
func unknown() *Client {
	return &Client{
		ID: "file", Name: "the file's client", Restart: "restart it", key: splice.Path{"mcpServers"},
		references: references{pattern: editorReferences.pattern + "|" + shellReferences.pattern, format: shellReferences.format},
	}
}

// Find returns a client by its id or its name, in any letter case.
func Find(name string) (*Client, error) {
	squeeze := strings.NewReplacer(" ", "", "-", "", "_", "")
	is := func(text string) bool { return strings.EqualFold(squeeze.Replace(text), squeeze.Replace(name)) }
	all := All()
	if i := slices.IndexFunc(all, func(c *Client) bool { return is(c.ID) || is(c.Name) || c.program != "" && is(c.program) }); i >= 0 {
		return all[i], nil
	}
	var ids []string
	for _, c := range all {
		ids = append(ids, c.ID)
	}
	return nil, model.Errorf(model.Usage, "no agent client is called %q", name).WithFix("name one of %s", strings.Join(ids, ", "))
}
