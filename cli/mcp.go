package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
)

func init() {
	register("", newMCPCmd)
	register("mcp", newMCPListCmd, newMCPAddCmd, newMCPRemoveCmd, newMCPAllowCmd)
}

func newMCPCmd(*env) *cobra.Command {
	return &cobra.Command{
		Use:        "mcp",
		Short:      "Add, test and limit connectors",
		SuggestFor: []string{"connectors", "connector", "servers"},
		Example: `  patchbay mcp add fetch --command uvx --arg mcp-server-fetch --role assistant
  patchbay mcp test fetch
  patchbay mcp allow fetch --reads`,
	}
}

func newMCPListCmd(e *env) *cobra.Command {
	return e.withDaemonFlag(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the connectors, with their roles, tools and keys",
		RunE: func(cmd *cobra.Command, _ []string) error {
			rows, err := fetch(cmd.Context(), e, "/mcp", func() ([]model.ConnectorRow, error) {
				o, s, err := e.loadOrg(cmd.Context())
				if err != nil {
					return nil, err
				}
				return o.Rows(s), nil
			})
			if err != nil {
				return err
			}
			if err := printList(e, rows, "No connectors yet. Find one with `patchbay registry list`.", connectorCells); err != nil {
				return err
			}
			for _, row := range rows {
				if row.SignIn == model.SignInNeeded && isTerminal(e.stdout) {
					e.note("%s needs sign-in: patchbay mcp login %s", row.ID, row.ID)
				}
			}
			return nil
		},
	})
}

func connectorCells(row model.ConnectorRow) []string {
	var keys string
	if missing := row.MissingKeys(); len(missing) > 0 {
		keys = "missing " + strings.Join(missing, ", ")
	} else if row.SignIn == model.SignInNeeded {
		keys = "needs sign-in"
	} else if row.SignIn == model.SignedIn {
		keys = "signed in"
	} else if len(row.Keys) > 0 {
		keys = "keys set"
	}
	return []string{row.ID, string(row.Transport), row.Target, "roles: " + listOrDash(row.Roles), "tools: " + toolsText(row.Tools), keys}
}

func newMCPRemoveCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "rm ID",
		Aliases:           []string{"remove"},
		Short:             "Remove a connector",
		Long:              "Take a connector off every role, delete its file and end its login. Its keys stay in the vault.",
		Example:           "  patchbay mcp rm github",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: byPosition(e.completeConnectors()),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			warning, err := o.Remove(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if warning != "" {
				e.note("warning: %s", warning)
			}
			return e.printResult(model.Removed{Removed: true}, "removed %s", args[0])
		},
	}
}
