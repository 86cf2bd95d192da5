package app

import (
	"patchbay/core/org"
	"patchbay/views/nav"
	"patchbay/views/skills"
)

func init() { register("Skills", func(o *org.Org) nav.Screen { return skills.New(o) }) }
