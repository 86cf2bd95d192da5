package app

import (
	"context"

	"patchbay/core/org"
	"patchbay/views/doctor"
	"patchbay/views/nav"
)

func init() {
	atStart(func(_ context.Context, o *org.Org, host *nav.Host) {
		host.AddAction("doctor: check the setup", func(on *nav.Page) { on.Push(doctor.New(o)) })
	})
}
