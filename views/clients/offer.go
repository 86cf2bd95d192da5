package clients

import (
	"patchbay/base/plain"
	"patchbay/core/agents"
	"patchbay/core/org"
	"patchbay/views/nav"
)

// Offer proposes to move in, until the user has moved in or declined. It reads files, so it runs in the background.
func Offer(o *org.Org, host *nav.Host) {
	all := agents.New(o)
	offer := all.Offer()
	if offer.Servers == 0 {
		return
	}
	text := "Your agent clients have " + plain.Count(offer.Servers, "server")
	if offer.Secrets > 0 {
		text = "Your agent clients hold " + plain.Count(offer.Secrets, "secret") + " in clear"
	}
	host.Offer(nav.Offer{
		Text: text, Help: "move in",
		Take: func(on *nav.Page) { on.Push(Move(o, "")) },
		Dismiss: func(on *nav.Page) {
			on.Run("Saving", all.CloseOffer, func() { on.Toast("You can move in later, under Connections") })
		},
	})
}
