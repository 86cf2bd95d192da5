package discover

import (
	"bytes"
	"context"
	"slices"

	"patchbay/base/model"
	"patchbay/core/org"
)

// Choice is what a person decided beside their answers.
type Choice struct {
	Roles   []string
	Tools   []string // exactly these
	All     bool     // every tool, future ones too
	Replace bool     // an existing connector, which keeps its tools unless others are chosen
}

// Added is a connector that was saved.
type Added struct {
	model.ConnectorRow
	// Offered counts the server's tools, if it was asked for them.
	Offered int `json:"-"`
	// Unlisted says why the tools could not be listed, which leaves none allowed.
	Unlisted error `json:"-"`
}

// Occupied reports whether adding an entry under this id would overwrite something of the user's.
// The entries that a new org comes with are not theirs until they change one or give it to a role.
func Occupied(snapshot *org.Snapshot, entry model.Entry, id string) bool {
	held, err := snapshot.Connector(id)
	isStarter := func(starter model.Connector) bool {
		return entry.Verified && entry.ID == id && starter.ID == id && bytes.Equal(model.JSON(starter), model.JSON(held))
	}
	if err == nil && len(snapshot.RolesOf(id)) == 0 && (isStarter(org.Playwright()) || isStarter(org.Higgsfield())) {
		return false
	}
	return snapshot.Taken(id)
}

// Add saves a connector. Unless the choice names its tools, it starts the server and allows the reads.
func Add(ctx context.Context, o *org.Org, connector model.Connector, choice Choice, observer model.Observer) (Added, error) {
	snapshot, err := o.Load()
	if err != nil {
		return Added{}, err
	}
	chosen := choice.All || len(choice.Tools) > 0
	if chosen {
		connector.Server.Tools = choice.Tools
	}
	entry, _ := Builtin(Origin(connector))
	occupied := Occupied(snapshot, entry, connector.ID)
	keepTools := choice.Replace && !chosen && occupied
	replace := choice.Replace || !occupied && snapshot.Taken(connector.ID)
	row, err := o.Add(ctx, org.AddRequest{Connector: connector, Roles: choice.Roles, Replace: replace, KeepTools: keepTools})
	added := Added{ConnectorRow: row}
	if err != nil || chosen || keepTools {
		return added, err
	}
	report := o.Test(ctx, connector, observer)
	if added.Unlisted = report.Err; report.Err != nil {
		return added, nil
	}
	reads := model.Only(model.ToolNames(report.Tools, func(tool model.Tool) bool {
		return tool.Read && (entry.Server.Tools.All() || slices.Contains(entry.Server.Tools, tool.Name))
	}))
	added.Offered, added.Tools, added.Server.Tools = len(report.Tools), reads, reads
	return added, o.Allow(ctx, connector.ID, reads)
}
