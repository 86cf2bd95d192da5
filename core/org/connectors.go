package org

import (
	"cmp"
	"context"
	"slices"

	"patchbay/base/model"
	files "patchbay/store/org"
	"patchbay/store/trust"
)

// AddRequest asks for a connector to be written to the catalog.
type AddRequest struct {
	Connector model.Connector
	// Roles get the connector. With Replace they become the only ones, unless Roles is nil.
	Roles   []string
	Replace bool
	// KeepTools leaves the tools list of a replaced entry as it was.
	KeepTools bool
}

// Add writes a connector and puts it on its roles. Everything is checked before a file is written.
func (o *Org) Add(ctx context.Context, request AddRequest) (row model.ConnectorRow, err error) {
	err = o.edit(ctx, func(tx *transaction) (err error) {
		row, err = tx.add(request)
		return err
	})
	return row, err
}

// CheckAdd says why Add would refuse a request, and writes nothing.
func (o *Org) CheckAdd(request AddRequest) error {
	_, err := (&transaction{Snapshot: o.read(), org: o, approved: trust.Nothing()}).add(request)
	return err
}

func (tx *transaction) add(request AddRequest) (row model.ConnectorRow, err error) {
	c := normalized(request.Connector)
	if err := Check(c); err != nil {
		return row, err
	}
	file, err := tx.fileForConnector(c.ID, request.Replace)
	if err != nil {
		return row, err
	}
	if request.Connector.Description == "" && file.Connector != nil {
		c.Description = cmp.Or(file.Connector.Description, c.Description)
	}
	keep := request.KeepTools && file.ID != ""
	if keep && file.Problem != nil {
		return row, model.Errorf(model.Conflict, "its tools list cannot be kept: %w", file.Problem).WithFix("correct that line, or name the tools")
	}
	if keep {
		c.Server.Tools = file.Connector.Server.Tools
	}
	before, wasApproved := tx.approved.Servers[c.ID]
	if err := tx.putConnector(file, c); err != nil {
		return row, err
	}
	if keep && wasApproved {
		tx.approveTools(c.ID, before.Tools)
	}
	roles := distinct(request.Roles)
	if !request.Replace || request.Roles == nil {
		roles = distinct(append(tx.RolesOf(c.ID), roles...))
	} else if err := tx.checkNoBrokenRoleNames(c.ID); err != nil {
		return row, err
	}
	slices.Sort(roles)
	return tx.org.row(c, roles), tx.listOn(connectorList, c.ID, roles)
}

func (tx *transaction) fileForConnector(id string, replace bool) (*files.File, error) {
	file := tx.byID[fileID{files.CatalogFile, id}]
	switch {
	case file == nil:
		return tx.newFile(files.CatalogFile, id)
	case file.Type == "":
		return nil, file.Problem.Err()
	case file.Type != "mcp":
		return nil, model.Errorf(model.NotMCP, "%s is a %s entry, not an mcp server: pick another id", id, file.Type)
	case file.Connector == nil && file.Problem == nil:
		return nil, model.Errorf(model.NotMCP, "%s is a built-in marker, not an mcp server: pick another id", id)
	case !replace:
		return nil, model.Errorf(model.Exists, "%s exists (use --replace)", id)
	}
	return file, tx.checkSingle(file)
}

// Remove takes a connector off every role, deletes its file and ends its login.
// The connector is gone even if the warning says that the login could not be ended.
func (o *Org) Remove(ctx context.Context, id string) (warning string, err error) {
	if err := o.removeEntry(ctx, id); err != nil {
		return "", err
	}
	_ = o.Cache.Drop(id) // a list left behind fits no other entry
	loggedOut, err := o.Auth.Remove(ctx, o.Dir, id)
	if err != nil {
		return "its login is still in the vault: " + err.Error(), nil
	}
	return loggedOut.Warning, nil
}

func (o *Org) removeEntry(ctx context.Context, id string) error {
	return o.edit(ctx, func(tx *transaction) error {
		file, err := tx.connectorFile(id)
		if broken := tx.byID[fileID{files.CatalogFile, id}]; broken != nil && broken.Problem != nil && broken.Type == "mcp" {
			file, err = broken, nil
		}
		if err != nil {
			return err
		}
		if err := tx.checkSingle(file); err != nil {
			return err
		}
		if err := tx.listOn(connectorList, id, nil); err != nil {
			return err
		}
		delete(tx.approved.Servers, id)
		tx.then(file.Deletion())
		return nil
	})
}

// Allow replaces a connector's tools list. An empty one allows every tool, future ones too.
func (o *Org) Allow(ctx context.Context, id string, tools model.Allowlist) error {
	tools = normalizedTools(tools)
	if err := checkTools(tools); err != nil {
		return err
	}
	return o.edit(ctx, func(tx *transaction) error {
		file, err := tx.connectorFile(id)
		if err != nil {
			return err
		}
		tx.approveTools(id, tools)
		return tx.write(file.WithTools(tools))
	})
}

// approveTools approves a tools list, and no other change to the server block.
func (tx *transaction) approveTools(id string, tools model.Allowlist) {
	if server, approved := tx.approved.Servers[id]; approved {
		server.Tools = tools
		tx.approved.Servers[id] = server
	}
}

// Rows describes each connector with its roles and keys. It does not open the vault.
func (o *Org) Rows(s *Snapshot) []model.ConnectorRow {
	roles := map[string][]string{}
	for _, role := range s.Roles {
		for _, id := range role.MCP {
			roles[id] = append(roles[id], role.ID)
		}
	}
	rows := make([]model.ConnectorRow, len(s.Connectors))
	for i, c := range s.Connectors {
		rows[i] = o.row(c, append([]string{}, roles[c.ID]...))
	}
	return rows
}

// Row is Rows for one connector.
func (o *Org) Row(s *Snapshot, c model.Connector) model.ConnectorRow {
	return o.row(c, s.RolesOf(c.ID))
}

func (o *Org) row(c model.Connector, roles []string) model.ConnectorRow {
	server := masked(c)
	row := model.ConnectorRow{
		ID: c.ID, Description: c.Description, Transport: server.Transport, Target: server.Target(),
		Tools: server.Tools, Server: server, Roles: roles, Keys: []model.KeyPresence{}, SignIn: o.Auth.State(c),
	}
	for _, name := range c.Server.Keys() {
		row.Keys = append(row.Keys, model.KeyPresence{Name: name, Present: o.Keys.Present(name)})
	}
	return row
}
