package app

import (
	"patchbay/core/org"
	"patchbay/views/activity"
	"patchbay/views/clients"
	"patchbay/views/nav"
)

func init() {
	register("Activity", func(o *org.Org) nav.Screen {
		return activity.New(o.Home, func() nav.Screen { return clients.New(o) })
	})
}
