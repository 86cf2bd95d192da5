package agents

import (
	"patchbay/base/home"
	"patchbay/store/clients"
)

// reach returns a project below a place that would lose or gain servers if those of the place moved, or "".
// There is one gateway entry in force in a folder, where the clients add up the servers of all the folders above it.
func (p *Plan) reach(setup *clients.Setup, place *clients.Place) string {
	if !p.request.Move {
		return ""
	}
	for _, scope := range setup.Below(place) {
		if scope.Differs() || scope.Approves && p.request.File == "" {
			return scope.Project
		}
	}
	return ""
}

func reachesDown(it *item) string {
	return "the project " + home.Short(it.reaches) + " gets " + it.Name + " from " + home.Short(it.place.File) + ", and has settings of its own"
}

// holdBelowGateways keeps the servers of a project whose new entry would hide that of a folder above it.
func (r router) holdBelowGateways() {
	for _, place := range r.setup.Places() {
		if _, ok := place.Gateway(); !ok {
			continue
		}
		for _, scope := range r.setup.Below(place) {
			if _, own := gatewayOf(scope); own == nil {
				stayAll(r.itemsOf(scope), "an entry for its project would hide the entry patchbay in "+home.Short(place.File))
			}
		}
	}
}
