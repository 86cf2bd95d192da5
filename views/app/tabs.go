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
		{Title: "Connectors", Root: connectors.New(o)},
		{Title: "Discover", Root: discover.New(o)},
		{Title: "Connections", Root: connections.New(o, agentClients)},
		{Title: "Roles", Root: roles.New(o, agentClients)},
		{Title: "Skills", Root: skills.New(o)},
		{Title: "Plugins", Root: plugins.New(o)},
		{Title: "Keys", Root: keys.New(o)},
		{Title: "Activity", Root: activity.New(o.Home, agentClients)},
	}
}
