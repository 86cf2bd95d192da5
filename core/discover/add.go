package discover

import (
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
	keepTools := choice.Replace && !chosen && snapshot.Taken(connector.ID)
	row, err := o.Add(ctx, org.AddRequest{Connector: connector, Roles: choice.Roles, Replace: choice.Replace, KeepTools: keepTools})
	added := Added{ConnectorRow: row}
	if err != nil || chosen || keepTools {
		return added, err
	}
	report := o.Test(ctx, connector, observer)
	if added.Unlisted = report.Err; report.Err != nil {
		return added, nil
	}
	entry, _ := Builtin(Origin(connector))
	reads := model.Only(model.ToolNames(report.Tools, func(tool model.Tool) bool {
		return tool.Read && (entry.Server.Tools.All() || slices.Contains(entry.Server.Tools, tool.Name))
	}))
	added.Offered, added.Tools, added.Server.Tools = len(report.Tools), reads, reads
	return added, o.Allow(ctx, connector.ID, reads)
}
