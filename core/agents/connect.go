package agents

import (
	"context"
	"os"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/store/clients"
)

// ConnectRequest asks for one gateway entry.
type ConnectRequest struct {
	Client  string
	Project string // empty for the user
	Serving
	Print    bool // only show the entry
	Progress func(step string)
}

// Connect writes a client's gateway entry, fills the tool cache and proves the entry.
// An entry whose gateway does not even start is not written.
func (a *Agents) Connect(ctx context.Context, request ConnectRequest) (model.ClientConnection, error) {
	scanner := newScanner()
	scopes, err := scopesOf(scanner, request.Client, request.Project)
	if err != nil {
		return model.ClientConnection{}, err
	}
	place := scopes[0].Target()
	serving := a.keepServing(request.Serving, place)
	result := model.ClientConnection{Client: place.Client.ID, File: place.File, Serves: serving.String()}
	snapshot, err := a.org.Runnable()
	if err != nil {
		return result, err
	}
	connectors, err := serving.connectors(snapshot)
	if err != nil {
		return result, err
	}
	if warning := a.losses(scanner, place, snapshot, connectors); warning != "" {
		result.Warnings = []string{warning}
	}
	e, err := a.newEntry(place, serving, connectors, a.org.Keys.InVault)
	if result.Entry = e.snippet; err != nil || request.Print {
		return result, err
	}
	if err := checkFree(place); err != nil {
		return result, err
	}
	if err := a.proveConnection(ctx, e, connectors, request.Progress, &result); err != nil {
		return result, err
	}
	result.Next = e.next(place)
	err = a.withLedger(ctx, func(ledger *clients.Ledger) (err error) {
		result.Changed, err = scanner.Connect(ledger, place, e.raw)
		return err
	})
	return result, err
}

// keepServing fills in what a request leaves open from the entry that is there, so that connecting again takes nothing away.
func (a *Agents) keepServing(asked Serving, place *clients.Place) Serving {
	gateway, ok := place.Gateway()
	if !ok || !a.servesThisOrg(gateway) || asked.Role+asked.Connector+asked.Connection != "" {
		return asked.withDefault()
	}
	old := servingOf(gateway)
	if asked == (Serving{}) {
		return old
	}
	asked.Role, asked.Connector, asked.Connection = old.Role, old.Connector, old.Connection
	return asked
}

// losses says which connectors a client has through the entry that a new one replaces or hides, and will not have, or is "".
func (a *Agents) losses(scanner *clients.Scanner, place *clients.Place, snapshot *org.Snapshot, next []model.Connector) string {
	gateway, ok := place.Gateway()
	if !ok && place.Project != "" {
		gateway, _ = gatewayOf(scanner.Scan(place.Client, nil)[0].Scopes[0])
	}
	if gateway.Raw == nil || !a.servesThisOrg(gateway) {
		return ""
	}
	var lost []string
	before, _ := servingOf(gateway).connectors(snapshot)
	for _, c := range before {
		if !slices.ContainsFunc(next, func(kept model.Connector) bool { return kept.ID == c.ID }) {
			lost = append(lost, c.ID)
		}
	}
	if lost == nil {
		return ""
	}
	return who(place) + " loses " + strings.Join(lost, ", ") + ", of the " + servingOf(gateway).String()
}

func (a *Agents) proveConnection(ctx context.Context, e entry, connectors []model.Connector, progress func(string), result *model.ClientConnection) (err error) {
	trials := make([]*trial, len(connectors))
	for i, c := range connectors {
		trials[i] = &trial{entry: e, connector: c.ID}
	}
	if err := a.runTrials(ctx, trials, progress); err != nil {
		return err
	}
	if result.Tools, err = e.prove(ctx); err != nil {
		return err
	}
	for i, t := range trials {
		hasKeys := !slices.ContainsFunc(connectors[i].Server.Keys(), func(key string) bool { return !a.org.Keys.Present(key) })
		switch {
		case t.err == nil:
		// These are the entry's fault. Any other is the connector's own, and harms no other connector.
		case model.Is(t.err, model.NeedsPassphrase), model.Is(t.err, model.VaultFailed), model.Is(t.err, model.MissingKey) && hasKeys:
			result.Failure = "as " + e.client.Name + " starts it, the gateway cannot get the keys of " + t.connector + ": " + oneLine(t.err)
		default:
			result.Warnings = append(result.Warnings, t.connector+": "+oneLine(t.err))
		}
	}
	result.Proven = result.Failure == ""
	return nil
}

// scopesOf reads a project's scope of a client, or else the user's scope of each of its installations.
func scopesOf(scanner *clients.Scanner, name, project string) (scopes []*clients.Scope, err error) {
	c, err := clients.Find(name)
	if err != nil {
		return nil, err
	}
	var projects []string
	if project != "" {
		if project, err = home.Abs(project); err != nil {
			return nil, err
		}
		if info, err := os.Stat(project); err != nil || !info.IsDir() {
			return nil, model.Errorf(model.NotFound, "there is no folder %s", project)
		}
		project = org.RealPath(project)
		projects = []string{project}
	}
	for _, setup := range scanner.Scan(c, projects) {
		for _, scope := range setup.Scopes {
			if scope.Project == project && len(scope.Places) > 0 {
				scopes = append(scopes, scope)
			}
		}
	}
	switch {
	case scopes != nil:
		return scopes, nil
	case project == "":
		return nil, model.Errorf(model.NotFound, "cannot find your home folder").WithFix("set HOME")
	}
	return nil, model.Errorf(model.BadRequest, "%s has no config of its own for %s", c.Name, project).WithFix("leave out --project")
}

// Disconnect removes a client's gateway entry. A client that has none stays as it is.
func (a *Agents) Disconnect(ctx context.Context, client, project string) (model.ClientConnection, error) {
	scanner := newScanner()
	scopes, err := scopesOf(scanner, client, project)
	if err != nil {
		return model.ClientConnection{}, err
	}
	first := scopes[0].Target()
	result := model.ClientConnection{Client: first.Client.ID, File: first.File}
	err = a.withLedger(ctx, func(ledger *clients.Ledger) error {
		for _, scope := range scopes {
			for _, place := range scope.Places {
				gateway, ok := place.Gateway()
				if place.Err != nil {
					return place.Err
				} else if !ok {
					continue
				}
				if err := scanner.Disconnect(ledger, place); err != nil {
					return err
				}
				result.File, result.Serves, result.Changed = place.File, servingOf(gateway).String(), true
			}
		}
		return nil
	})
	return result, err
}
