package agents

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/store/clients"
)

// route is the gateway entry that takes over from the servers of one scope. A project's entry
// hides the user's, so its role also holds the user's servers that the project had.
type route struct {
	setup      *clients.Setup
	place      *clients.Place
	serving    Serving
	connectors []string
	skills     []string
	moved      []*item
	entry      entry
}

// planMove works out the routes for the servers that have no reason to stay. It can be run again when more have one.
func (p *Plan) planMove(ctx context.Context) error {
	p.routes = nil
	for _, it := range p.items {
		it.route = nil
	}
	for _, setup := range p.setups {
		if !slices.ContainsFunc(p.items, func(it *item) bool { return it.setup == setup && it.stays == "" }) {
			continue
		}
		r := router{p, ctx, setup}
		r.holdInPlace()
		r.holdBelowGateways()
		// One server's staying can make another stay.
		routes, settled := r.routes()
		for !settled {
			routes, settled = r.routes()
		}
		p.routes = append(p.routes, routes...)
	}
	p.nameRoles()
	for _, r := range p.routes {
		var err error
		saved := func(key string) bool { return p.keys.has(key) || p.org.Keys.InVault(key) }
		if r.entry, err = p.newEntry(r.place, r.serving, p.connectorsOf(r), saved); err != nil {
			return err
		}
		for _, it := range r.moved {
			it.route = r
		}
	}
	return nil
}

func (p *Plan) connectorsOf(r *route) (list []model.Connector) {
	for _, id := range r.connectors {
		c, _ := p.snapshot.Connector(id)
		if i := slices.IndexFunc(p.writes, func(written *model.Connector) bool { return written.ID == id }); i >= 0 {
			c = *p.writes[i]
		}
		list = append(list, c)
	}
	return list
}

// router routes the servers of one installation.
type router struct {
	*Plan
	ctx   context.Context
	setup *clients.Setup
}

func (r router) itemsOf(scope *clients.Scope) (items []*item) {
	for _, place := range scope.Places {
		items = append(items, r.byPlace[place]...)
	}
	return items
}

func moving(items []*item) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.stays != "" })
}

func stayAll(items []*item, reason string) {
	for _, it := range items {
		it.stay(reason)
	}
}

// holdInPlace gives a reason to the servers that cannot move, whatever the others do.
func (r router) holdInPlace() {
	user := r.itemsOf(r.setup.Scopes[0])
	for _, scope := range r.setup.Scopes {
		items := r.itemsOf(scope)
		first := map[string]*item{}
		for _, it := range items {
			if isGone(scope.Project) {
				it.stay("the folder " + home.Short(scope.Project) + " is gone")
			} else if it.stays == "" {
				it.stay(r.lock(r.ctx, it.place))
			}
			if other := first[it.Name]; other != nil {
				stayAll([]*item{it, other}, definedTwice(other, it))
			}
			first[it.Name] = it
		}
		for _, it := range user {
			switch other := first[it.Name]; {
			case other == nil || scope.Project == "":
			case other.reaches != "":
				it.stay(reachesDown(other))
			// A project's entry that is not whole only adjusts the user's, and breaks without it.
			// One that is not approved leaves the user's in force, until it is.
			case r.setup.Client.Merges() || other.Server.Server.Transport == "" || other.Unapproved:
				stayAll([]*item{it, other}, definedTwice(it, other))
			}
		}
	}
}

func definedTwice(a, b *item) string {
	return fmt.Sprintf("%s and %s both define it", home.Short(a.place.File), home.Short(b.place.File))
}

// routes returns the routes, unless it finds more servers that have to stay.
func (r router) routes() (routes []*route, settled bool) {
	userScope := r.setup.Scopes[0]
	user := r.itemsOf(userScope)
	for _, scope := range r.setup.Scopes {
		items := r.itemsOf(scope)
		own := moving(items)
		var inherited, hidden []*item
		for _, it := range user {
			override := slices.IndexFunc(items, func(other *item) bool { return other.Name == it.Name })
			switch {
			case scope == userScope:
			case it.stays != "" && override >= 0 && items[override].stays == "" && !it.Off:
				items[override].stay("without it, the project would get the server of that name in " + home.Short(it.place.File))
				return nil, false
			case it.stays != "":
			case override >= 0 || slices.Contains(scope.Off, it.Name):
				hidden = append(hidden, it)
			default:
				inherited = append(inherited, it)
			}
		}
		_, connected := gatewayOf(scope)
		affected := slices.Concat(own, hidden)
		if connected != nil {
			affected = append(affected, inherited...)
		}
		if len(affected) == 0 {
			continue
		}
		next, obstacle := r.route(scope, own, len(hidden) > 0)
		if obstacle != "" {
			stayAll(own, obstacle)
			stayAll(affected, "the project "+home.Short(scope.Project)+" would need an entry of its own, but "+obstacle)
			return nil, false
		}
		gateway, _ := next.place.Gateway()
		for _, it := range slices.Concat(own, inherited) {
			if gateway.Trusted && !it.Trusted {
				it.stay("behind the gateway it would run without asking, as the entry patchbay in " + home.Short(next.place.File) + " does")
				return nil, false
			}
			if it.Unapproved && it.place != next.place {
				it.stay(unapproved(r.setup.Client))
				return nil, false
			}
			next.connectors = append(next.connectors, it.connector.ID)
		}
		next.connectors = union(next.connectors)
		routes = append(routes, next)
	}
	return routes, true
}

// gatewayOf returns the entry in force in a scope, and its place or nil.
func gatewayOf(scope *clients.Scope) (clients.Gateway, *clients.Place) {
	for _, place := range slices.Backward(scope.Places) {
		if gateway, ok := place.Gateway(); ok {
			return gateway, place
		}
	}
	return clients.Gateway{}, nil
}

// route starts a scope's route with what its gateway serves today, or says what is in the way.
func (r router) route(scope *clients.Scope, own []*item, hides bool) (*route, string) {
	next := &route{setup: r.setup, moved: own}
	for _, place := range scope.Places {
		if err := checkFree(place); err != nil {
			return nil, err.Error()
		}
	}
	gateway, at := gatewayOf(scope)
	var obstacle string
	if next.place, obstacle = r.target(scope, at, hides); obstacle != "" {
		return nil, obstacle
	}
	if at == nil {
		gateway, at = gatewayOf(r.setup.Scopes[0])
	}
	if at == nil {
		return next, ""
	}
	next.serving = servingOf(gateway)
	role, err := r.snapshot.Role(next.serving.Role)
	where := "the entry patchbay in " + home.Short(at.File)
	switch {
	case gateway.Off || slices.Contains(scope.Off, clients.GatewayName):
		return nil, where + " is turned off"
	case gateway.Picks && at == next.place:
		return nil, where + " lists the only tools that it shows"
	case !r.servesThisOrg(gateway):
		return nil, where + " serves another org"
	case next.serving.Role == "" || next.serving.ReadOnly || err != nil && !model.Is(err, model.NotFound):
		return nil, where + " serves the " + next.serving.String() + ", which cannot take more"
	}
	next.connectors, next.skills = slices.Clone(role.MCP), role.Skills
	return next, ""
}

// target picks the place for a scope's entry: the strongest that has a stake in the move, and no weaker than the entry in force.
// An entry that has to hide servers goes to the strongest place there is, where it is in force at once.
func (r router) target(scope *clients.Scope, connected *clients.Place, hides bool) (_ *clients.Place, obstacle string) {
	var fallback *clients.Place
	for _, place := range slices.Backward(scope.Places) {
		_, missing := os.Stat(place.File)
		if reason := r.lock(r.ctx, place); reason != "" {
			obstacle = reason
		} else if place == connected || len(moving(r.byPlace[place])) > 0 || hides && missing == nil {
			return place, ""
		} else if missing == nil {
			fallback = cmp.Or(fallback, place)
		}
		if place == connected {
			break
		}
	}
	if fallback != nil {
		return fallback, ""
	}
	return nil, cmp.Or(obstacle, "it has no config")
}
