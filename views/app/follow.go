package app

import (
	"context"

	"patchbay/core/org"
	"patchbay/views/nav"
)

func init() { atStart(follow) }

// follow refreshes the screen when an editor, a pull or another patchbay changes the org or the vault.
func follow(ctx context.Context, o *org.Org, host *nav.Host) {
	// An org that does not load is reported by the tab that shows it.
	if from, err := o.Load(); err == nil {
		host.Changed() // the screen read the org a moment earlier
		o.Follow(ctx, from, func(*org.Snapshot) { host.Changed() })
	}
}
