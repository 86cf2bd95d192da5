package app

import (
	"patchbay/core/org"
	"patchbay/views/nav"
	"patchbay/views/plugins"
)

func init() { register("Plugins", func(o *org.Org) nav.Screen { return plugins.New(o) }) }
