package app

import (
	"patchbay/core/org"
	"patchbay/views/keys"
	"patchbay/views/nav"
)

func init() { register("Keys", func(o *org.Org) nav.Screen { return keys.New(o) }) }
