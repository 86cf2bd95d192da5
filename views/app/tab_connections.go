package app

import (
	"patchbay/core/org"
	"patchbay/views/clients"
	"patchbay/views/connections"
	"patchbay/views/nav"
)

func init() {
	register("Connections", func(o *org.Org) nav.Screen {
		return connections.New(o, func() nav.Screen { return clients.New(o) })
	})
}
