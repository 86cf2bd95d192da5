package agents

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/store/clients"
)

// ImportRequest says which servers to bring in, and how.
type ImportRequest struct {
	Client  string // empty for all
	File    string // only this config
	Role    string
	Move    bool // replace the entries with the gateway's
	Replace bool // overwrite a connector that differs
}

// Plan is an import that is worked out and has changed nothing yet.
type Plan struct {
	*Agents
	request  ImportRequest
	scanner  *clients.Scanner
	setups   []*clients.Setup
	snapshot *org.Snapshot
	// opened are the projects that are read only for their bearing on the user's servers.
	opened []string

	items   []*item
	byPlace map[*clients.Place][]*item
	keys    keyPlan
	writes  []*model.Connector // to the catalog
	routes  []*route
	locked  map[string]string // why a file may not be rewritten, or ""
	errors  []string
}

// item is one server of one place, on its way in.
type item struct {
	clients.Server
	setup *clients.Setup
	place *clients.Place
	// chosen is false for a server that is only read for its bearing on the others.
	chosen bool
	// reaches is a project below its own that would not keep what it has if the server moved.
	reaches string

	outcome   model.ImportOutcome
	connector *model.Connector
	keys      []string
	// stays says why it does not move.
	stays string
	route *route
}

func (it *item) stay(reason string) { it.stays = cmp.Or(it.stays, reason) }

func (it *item) leave(reason string) { it.outcome, it.stays = model.ImportLeft, reason }

func unapproved(c *clients.Client) string { return "you have not approved it in " + c.Name }

// label names a client, or a client in a project, within an id.
func label(place *clients.Place) string {
	if place.Project == "" {
		return place.Client.ID
	}
	return connectorID(place.Client.ID + "-" + filepath.Base(place.Project))
}

// who is label for people.
func who(place *clients.Place) string {
	if place.Project == "" {
		return place.Client.Name
	}
	return place.Client.Name + " in " + home.Short(place.Project)
}

// Plan reads the clients' servers and works out what an import does with each.
func (a *Agents) Plan(ctx context.Context, request ImportRequest) (_ *Plan, err error) {
	p := &Plan{Agents: a, request: request, scanner: newScanner(), byPlace: map[*clients.Place][]*item{}, locked: map[string]string{}}
	if request.Role != "" {
		if err := model.CheckID(request.Role); err != nil {
			return nil, err
		}
	}
	if err := p.scan(); err != nil {
		return nil, err
	}
	if p.snapshot, err = a.org.Runnable(); err != nil {
		return nil, err
	}
	ambient := withheldVariables()
	for _, setup := range p.setups {
		p.collect(setup, ambient)
	}
	if err := p.match(ctx); err != nil {
		return nil, err
	}
	if request.Move {
		err = p.planMove(ctx)
	}
	return p, err
}

func (p *Plan) scan() (err error) {
	all := clients.All()
	var named *clients.Client
	if p.request.Client != "" {
		if named, err = clients.Find(p.request.Client); err != nil {
			return err
		}
		all = []*clients.Client{named}
	}
	projects := p.projects(p.scanner)
	p.opened = slices.DeleteFunc(append(p.scanner.Opened(), clients.Above(projects)...), func(folder string) bool { return slices.Contains(projects, folder) })
	projects = append(projects, p.opened...)
	if p.request.File != "" {
		if p.request.File, err = home.Abs(p.request.File); err != nil {
			return err
		}
		if _, err := os.Stat(p.request.File); err != nil {
			return model.Errorf(model.NotFound, "there is no file %s", p.request.File)
		}
		owner, project := p.scanner.Owner(p.request.File)
		if owner == nil || named != nil && named.ID != owner.ID {
			setup, err := p.scanner.ScanFile(named, p.request.File)
			p.setups = []*clients.Setup{setup}
			return err
		}
		all, projects = []*clients.Client{owner}, append(projects, org.RealPath(project))
	}
	for _, c := range all {
		p.setups = append(p.setups, p.scanner.Scan(c, projects)...)
	}
	return nil
}

func (p *Plan) isChosen(place *clients.Place) bool {
	if p.request.File == "" {
		return !slices.Contains(p.opened, place.Project)
	}
	return clients.SameFile(p.request.File, place.File)
}

func (p *Plan) collect(setup *clients.Setup, ambient []string) {
	places := setup.Places()
	if slices.ContainsFunc(places, func(place *clients.Place) bool { return len(place.Servers) > 0 }) {
		p.scanner.ReadRules(setup)
	}
	for _, place := range places {
		if place.Err != nil && p.isChosen(place) && !slices.Contains(p.errors, oneLine(place.Err)) {
			p.errors = append(p.errors, oneLine(place.Err))
		}
		for _, server := range place.Servers {
			it := &item{Server: server, setup: setup, place: place, chosen: p.isChosen(place), reaches: p.reach(setup, place)}
			it.inherit(ambient)
			switch {
			case !it.chosen:
				it.stay("it is in " + home.Short(place.File))
			case server.Left != "":
				it.leave(server.Left)
			case server.Off:
				it.stay("it is turned off")
			case it.reaches != "":
				it.stay(reachesDown(it))
			case server.Unapproved && p.request.File == "":
				it.stay(unapproved(place.Client))
			case server.Asks:
				it.stay("its entry makes " + place.Client.Name + " ask before a call")
			default:
				it.stay(setup.Obstacle(place.Project, server.Name))
			}
			if p.byPlace[place] = append(p.byPlace[place], it); it.chosen {
				p.items = append(p.items, it)
			}
		}
	}
}

// Report says what the plan does.
func (p *Plan) Report() model.ImportReport {
	report := model.ImportReport{
		DryRun: true, Servers: []model.ImportedServer{}, Keys: p.keys.newNames(), Roles: p.roles(), Diff: p.diff(), Errors: p.errors,
	}
	for _, it := range p.items {
		row := model.ImportedServer{
			Client: it.place.Client.ID, File: it.place.File, Project: it.place.Project, Name: it.Name,
			Source:  who(it.place) + " (" + home.Short(it.place.File) + ")",
			Outcome: it.outcome, Keys: it.keys, Reason: it.stays, Notes: it.Notes,
		}
		if it.connector != nil {
			row.Connector = it.connector.ID
		}
		if it.route != nil {
			row.Role, row.Moved = it.route.serving.Role, true
		} else if p.joinsRole(it) {
			row.Role = p.request.Role
		}
		if !row.Moved {
			report.InClear += inClear(it.Server)
		}
		report.Servers = append(report.Servers, row)
	}
	if p.request.Move && report.InClear > 0 {
		report.Warnings = []string{plain.Count(report.InClear, "secret") + " in clear in the servers that stay"}
	}
	if names := p.withheldCredentials(); len(names) > 0 {
		report.Warnings = append(report.Warnings, "the servers that move no longer get "+strings.Join(names, ", ")+
			" from your environment; if one needs such a variable, add it to its connector's env_keys")
	}
	return report
}

// joinsRole reports whether an import without a move lists a server on the role that it was given.
func (p *Plan) joinsRole(it *item) bool {
	return p.request.Role != "" && !p.request.Move && it.stays == ""
}

func (p *Plan) roles() []model.ImportedRole {
	roles := []model.ImportedRole{}
	add := func(id string, connectors []string, client ...string) {
		i := slices.IndexFunc(roles, func(role model.ImportedRole) bool { return role.ID == id })
		if i < 0 {
			i, roles = len(roles), append(roles, model.ImportedRole{ID: id})
		}
		roles[i].MCP, roles[i].Clients = union(roles[i].MCP, connectors), union(roles[i].Clients, client)
	}
	var listed []string
	for _, it := range p.items {
		if p.joinsRole(it) {
			listed = append(listed, it.connector.ID)
		}
	}
	if listed != nil {
		add(p.request.Role, listed)
	}
	for _, r := range p.routes {
		add(r.serving.Role, r.connectors, who(r.place))
	}
	return roles
}

// union returns the names in any of the lists, sorted.
func union(lists ...[]string) []string {
	names := append([]string{}, slices.Concat(lists...)...)
	slices.Sort(names)
	return slices.Compact(names)
}
