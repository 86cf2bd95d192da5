package app

import (
	"patchbay/core/org"
	"patchbay/views/nav"
	"patchbay/views/roles"
)

func init() { register("Roles", func(o *org.Org) nav.Screen { return roles.New(o) }) }
