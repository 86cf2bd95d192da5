package app

import (
	"patchbay/core/org"
	"patchbay/views/connections"
	"patchbay/views/nav"
)

func init() { register("Connections", func(o *org.Org) nav.Screen { return connections.New(o, nil) }) }
