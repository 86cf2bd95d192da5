package app

import (
	"patchbay/core/org"
	"patchbay/views/activity"
	"patchbay/views/clients"
	"patchbay/views/connections"
	"patchbay/views/connectors"
	"patchbay/views/discover"
	"patchbay/views/keys"
	"patchbay/views/nav"
	"patchbay/views/plugins"
	"patchbay/views/roles"
	"patchbay/views/skills"
)

func tabs(o *org.Org) []nav.Tab {
	agentClients := func() nav.Screen { return clients.New(o) }
	return []nav.Tab{
		{Title: "Connectors", Root: connectors.New(o), About: "test, edit, allow tools"},
		{Title: "Discover", Root: discover.New(o), About: "search the registry"},
		{Title: "Connections", Root: connections.New(o, agentClients), About: "issue or revoke a key"},
		{Title: "Roles", Root: roles.New(o, agentClients), About: "run a task, see its cost"},
		{Title: "Skills", Root: skills.New(o), About: "read, edit, give to roles"},
		{Title: "Plugins", Root: plugins.New(o), About: "Higgsfield's mode, GitHub, Telegram, TypeSafe"},
		{Title: "Keys", Root: keys.New(o), About: "secrets in the vault"},
		{Title: "Activity", Root: activity.New(o.Home, agentClients), About: "watch agents' calls"},
	}
}
