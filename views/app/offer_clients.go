package app

import "patchbay/views/clients"

func init() { atStart(clients.Offer) }
