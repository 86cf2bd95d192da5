package clients

const hookMatchers = "hooks.@values.#.#.matcher"

func claudeGuards() []guard {
	var guards []guard
	for _, agents := range []string{"agents/*.md", "agents/*/*.md"} {
		guards = append(guards, guard{user: claudeFolder(agents), project: ".claude/" + agents, rules: "@this", prefix: "mcp__"})
	}
	for _, files := range [][2]string{
		{claudeFolder("settings.json"), ".claude/settings.json"},
		{claudeFolder("settings.local.json"), ".claude/settings.local.json"},
		{"$MANAGED/managed-settings.json", ""},
		{"$MANAGED/managed-settings.d/*.json", ""},
	} {
		user, project := files[0], files[1]
		guards = append(guards,
			guard{user: user, project: project, rules: "[permissions.deny,permissions.ask," + hookMatchers + "]", prefix: "mcp__"},
			guard{user: user, project: project, rules: "[deniedMcpServers.#.serverName,disabledMcpjsonServers]", only: "allowedMcpServers.#.serverName"},
			guard{user: user, project: project, rules: "permissions.allow", prefix: "mcp__", effect: allows})
	}
	return guards
}

func claudeDesktopGuards() []guard {
	return []guard{
		{user: "$APP/Claude/mcp-user-tool-toggles.json", rules: "owners.@values", prefix: "local:"},
		{user: "$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/mcp-user-tool-toggles.json", rules: "owners.@values", prefix: "local:"},
	}
}

// codexGuards also look at profiles and subagents, whose entries adjust the user's and break without them.
func codexGuards() []guard {
	return []guard{
		{rules: "profiles.@values.#.mcp_servers.@keys"},
		{user: codexFolder("*.config.toml"), rules: "mcp_servers.@keys"},
		{user: codexFolder("agents/*.toml"), project: ".codex/agents/*.toml", rules: "mcp_servers.@keys"},
		{rules: hookMatchers, prefix: "mcp__"},
		{user: codexFolder("hooks.json"), project: ".codex/hooks.json", rules: hookMatchers, prefix: "mcp__"},
	}
}

func cursorGuards() []guard {
	guards := []guard{
		{user: "~/.cursor/cli-config.json", project: ".cursor/cli.json", rules: "permissions.deny", prefix: "Mcp("},
		{user: "~/.cursor/cli-config.json", project: ".cursor/cli.json", rules: "permissions.allow", prefix: "Mcp(", effect: allows},
		{user: "~/.cursor/permissions.json", rules: "mcpAllowlist", effect: allows},
		{user: "~/.cursor/projects/*/mcp-disabled.json", rules: "@this", effect: turnsOff},
	}
	for _, state := range editorStates("Cursor") {
		guards = append(guards,
			guard{user: state, item: "cursor/disabledGlobalMcpServers", rules: "@this", effect: turnsOff},
			guard{user: state, item: "cursor/disabledMcpServers", rules: "@this", effect: turnsOff})
	}
	return guards
}

func vscodeGuards() []guard {
	const unticked = "#(1==false)#.0" // of a list of [id, on]
	asks := guard{user: "$APP/Code/User/settings.json", project: ".vscode/settings.json", rules: `chat\.tools\.eligibleForAutoApproval`}
	guards := []guard{asks, {user: asks.user, project: asks.project, rules: asks.rules, effect: restrictsTool}}
	for _, state := range editorStates("Code") {
		guards = append(guards,
			guard{user: state, item: "mcp.enablement", rules: unticked, effect: turnsOff},
			guard{user: state, item: "chat/selectedTools", rules: "toolSetEntries." + unticked, prefix: "mcp.config.", effect: turnsOff},
			guard{user: state, item: "chat/selectedTools", rules: "toolEntries." + unticked, prefix: "mcp_"})
	}
	return guards
}

// editorStates lists the state files of VS Code or a fork: the user's, each profile's and each workspace's.
func editorStates(editor string) []string {
	user := "$APP/" + editor + "/User/"
	return []string{user + "globalStorage/state.vscdb", user + "profiles/*/globalStorage/state.vscdb", user + "workspaceStorage/*/state.vscdb"}
}

func geminiGuards() []guard {
	policies, inProject := geminiFolder("policies/*.toml"), ".gemini/policies/*.toml"
	return []guard{
		{rules: "mcp.excluded", only: "mcp.allowed"},
		{rules: "[tools.exclude," + hookMatchers + "]", prefix: "mcp_"},
		{rules: "tools.exclude", effect: restrictsTool},
		{rules: "tools.allowed", prefix: "mcp_", effect: allows},
		{user: geminiFolder("mcp-server-enablement.json"), rules: "@this", effect: turnsOff},
		{user: policies, project: inProject, rules: `rule.#(decision!="allow")#.mcpName`},
		{user: policies, project: inProject, rules: `rule.#(decision!="allow")#.toolName`, prefix: "mcp_"},
		{user: policies, project: inProject, rules: `rule.#(decision=="allow")#.toolName`, prefix: "mcp_", effect: allows},
		{user: policies, project: inProject, rules: `rule.#(decision=="allow")#|[#(toolName!=~*)#.mcpName,#(toolName=="*")#.mcpName]`, effect: allows},
	}
}

func opencodeGuards() []guard {
	const rules = "[permission,tools,agent.@values.#.permission,agent.@values.#.tools]"
	guards := []guard{
		{rules: rules},
		{rules: rules, effect: allows},
		// Where all else is denied, a server is lost with the rule that allows it.
		{rules: rules + `|@flatten|[#(\*=="deny")#,#(\*==false)#]|@flatten|#.@keys`},
	}
	for _, agents := range []string{"agent/*.md", "agents/*.md"} {
		guards = append(guards, guard{user: "$XDG/opencode/" + agents, project: ".opencode/" + agents, rules: `[#(%"*_*")#,#(%"*\\**")#]`})
	}
	return guards
}

func windsurfGuards() []guard {
	const user, project = "$CONFIG/devin/config.json", ".devin/config*.json"
	return []guard{
		{user: user, project: project, rules: "permissions.[deny,ask]", prefix: "mcp__"},
		{user: user, project: project, rules: "permissions.allow", prefix: "mcp__", effect: allows},
	}
}
