package agents

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/store/clients"
	"patchbay/store/vault"
)

// Serving is what a gateway serves, and how: the flags of `patchbay serve`.
type Serving struct {
	Role, Connector, Connection string
	ReadOnly, Compact, Eager    bool
}

func (s Serving) withDefault() Serving {
	if s.Connector == "" && s.Connection == "" {
		s.Role = cmp.Or(s.Role, model.DefaultRole)
	}
	return s
}

func (s Serving) subject() (kind, name string) {
	switch {
	case s.Connector != "":
		return "connector", s.Connector
	case s.Connection != "":
		return "connection", s.Connection
	}
	return "role", s.Role
}

func (s Serving) String() string {
	kind, name := s.subject()
	if s.ReadOnly {
		name += " (read only)"
	}
	return kind + " " + name
}

func (s Serving) args() []string {
	kind, name := s.subject()
	args := []string{"serve", "--" + kind, name}
	for i, on := range []bool{s.ReadOnly, s.Compact, s.Eager} {
		if on {
			args = append(args, switches[i])
		}
	}
	return args
}

var switches = [...]string{"--read-only", "--compact", "--eager"}

func servingOf(g clients.Gateway) Serving {
	has := func(flag string) bool {
		return slices.ContainsFunc(g.Launch.Args, func(arg string) bool { return strings.TrimSuffix(arg, "=true") == flag })
	}
	return Serving{
		Role: g.Flag("--role"), Connector: g.Flag("--connector"), Connection: g.Flag("--connection"),
		ReadOnly: has(switches[0]), Compact: has(switches[1]), Eager: has(switches[2]),
	}.withDefault()
}

// connectors lists those that are served. Only the gateway knows a connection's.
func (s Serving) connectors(snapshot *org.Snapshot) (list []model.Connector, err error) {
	switch {
	case s.Connection != "":
		return nil, nil
	case s.Connector != "":
		c, err := snapshot.Connector(s.Connector)
		return []model.Connector{c}, err
	}
	role, err := snapshot.Role(s.Role)
	for _, id := range role.MCP {
		// A broken one harms no other, and the proof reports it.
		c, _ := snapshot.Connector(id)
		c.ID = id
		list = append(list, c)
	}
	return list, err
}

func orgOf(g clients.Gateway, o *org.Org) string {
	dir, _ := home.Abs(cmp.Or(g.Flag("--org"), g.Stated["PATCHBAY_ORG"], o.DefaultDir()))
	return dir
}

func (a *Agents) servesThisOrg(g clients.Gateway) bool {
	return sameHome(g) && clients.SameFile(orgOf(g, a.org), a.org.Dir)
}

func sameHome(g clients.Gateway) bool {
	theirs, ours := g.Stated["PATCHBAY_HOME"], home.Getenv("PATCHBAY_HOME")
	return theirs == ours || theirs != "" && clients.SameFile(theirs, ours)
}

// entry is a gateway's entry for one client.
type entry struct {
	client  *clients.Client
	raw     json.RawMessage
	snippet string
	project string
	// fromShell names the variables that it works only with, and that it gets from the client's environment.
	fromShell []string
}

// newEntry writes the entry that serves these connectors in a place. saved says which keys are in the vault.
func (a *Agents) newEntry(place *clients.Place, serving Serving, connectors []model.Connector, saved func(key string) bool) (entry, error) {
	self, err := clients.Self(append(serving.args(), a.org.Flag()...)...)
	if err != nil {
		return entry{}, err
	}
	e := entry{client: place.Client, project: place.Project}
	for _, c := range connectors {
		self.Timeout = max(self.Timeout, c.Server.Timeout())
		for _, key := range c.Server.Keys() {
			variable := key
			if saved(key) {
				variable = vault.PassphraseVariable
			}
			if home.Getenv(variable) != "" {
				e.fromShell = union(e.fromShell, []string{variable})
			}
		}
	}
	self.Keys = e.fromShell
	old, _ := place.Gateway()
	if e.raw, err = e.client.Render(self, old.Raw); err != nil {
		return entry{}, err
	}
	e.snippet, err = e.client.Snippet(clients.GatewayName, self)
	return e, err
}

// next says what is left for the user to do once the entry is written.
func (e entry) next(place *clients.Place) string {
	text := e.client.Name + ": " + e.client.Restart
	if place.NeedsApproval() {
		text += ", and approve patchbay when it asks"
	}
	if len(e.fromShell) > 0 {
		text += ", with " + strings.Join(e.fromShell, " and ") + " in its environment"
	}
	return text
}

// checkFree refuses a place where the gateway's name belongs to something else.
func checkFree(place *clients.Place) error {
	_, ours := place.Gateway()
	taken := slices.ContainsFunc(place.Servers, func(s clients.Server) bool { return s.Name == clients.GatewayName }) ||
		!ours && slices.ContainsFunc(place.Gateways, func(g clients.Gateway) bool { return g.Name == clients.GatewayName })
	if taken {
		return model.Errorf(model.Exists, "%s has an entry called patchbay that is not a gateway", place.File).WithFix("rename or remove that entry")
	}
	return place.Err
}
