package app

import (
	"patchbay/core/org"
	"patchbay/views/connectors"
	"patchbay/views/nav"
)

func init() { register("Connectors", func(o *org.Org) nav.Screen { return connectors.New(o) }) }
