package app

import (
	"patchbay/core/org"
	"patchbay/views/discover"
	"patchbay/views/nav"
)

func init() { register("Discover", func(o *org.Org) nav.Screen { return discover.New(o) }) }
