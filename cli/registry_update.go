package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"patchbay/core/discover"
	"patchbay/core/org"
)

func newRegistryUpdateCmd(e *env) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:               "update [ID]",
		Short:             "Move a connector to the registry's newer version, or list those that have one",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: e.completeConnectors(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			offers, err := e.openOffers()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return e.listNewer(o, offers)
			}
			request, entry, err := offers.Update(o, args[0])
			if err == nil {
				err = e.approve(cmd.Context(), o, entry, request.Connector, yes)
			}
			if err != nil {
				return err
			}
			row, err := o.Add(cmd.Context(), request)
			if err != nil {
				return err
			}
			return e.printResult(row, "updated %s to %s", row.ID, request.Connector.Source)
		},
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "update without being asked")
	return cmd
}

func (e *env) listNewer(o *org.Org, offers *discover.Offers) error {
	snapshot, err := o.Load()
	if err != nil {
		return err
	}
	type outdated struct {
		ID     string `json:"id"`
		Source string `json:"source"`
		Newer  string `json:"newer"`
	}
	var rows []outdated
	newer := offers.Newer(snapshot.Connectors)
	for _, id := range slices.Sorted(maps.Keys(newer)) {
		connector, _ := snapshot.Connector(id)
		rows = append(rows, outdated{id, connector.Source, newer[id]})
	}
	return printList(e, rows, "The local copy of the registry has nothing newer.", func(row outdated) []string {
		return []string{row.ID, row.Source, "newer: " + row.Newer}
	})
}
