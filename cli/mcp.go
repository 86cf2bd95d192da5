package cli

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/core/discover"
)

func newMCPCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:        "mcp",
		Short:      "Add, test and limit connectors",
		SuggestFor: []string{"connectors", "connector", "servers"},
		Example: `  patchbay mcp add fetch --command uvx --arg mcp-server-fetch --role assistant
  patchbay mcp test fetch
  patchbay mcp allow fetch --reads`,
	}
	cmd.AddCommand(newMCPListCmd(e), newMCPAddCmd(e), newMCPRemoveCmd(e), newMCPAllowCmd(e),
		newMCPTestCmd(e), newMCPCallCmd(e), newMCPLoginCmd(e), newMCPLogoutCmd(e))
	return cmd
}

func newMCPListCmd(e *env) *cobra.Command {
	return e.withDaemonFlag(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the connectors, with their roles, tools and keys",
		RunE: func(cmd *cobra.Command, _ []string) error {
			var newer map[string]string
			rows, err := fetch(cmd.Context(), e, "/mcp", func() ([]model.ConnectorRow, error) {
				o, s, err := e.loadOrg(cmd.Context())
				if err != nil {
					return nil, err
				}
				if !e.json {
					newer = discover.Newer(o.Home, s.Connectors)
				}
				return o.Rows(s), nil
			})
			if err != nil {
				return err
			}
			if e.json || !isTerminal(e.stdout) || len(rows) == 0 {
				err = printList(e, rows, "No connectors yet. Find one with `patchbay registry list`.", connectorCells)
			} else {
				e.printConnectorTable(rows)
			}
			for _, id := range slices.Sorted(maps.Keys(newer)) {
				e.note("%s has a newer version, %s: patchbay registry update %[1]s", id, newer[id])
			}
			return err
		},
	})
}

// connectorCells ends with the tools, since a long list would hide whatever came after it.
func connectorCells(row model.ConnectorRow) []string {
	return []string{row.ID, string(row.Transport), row.Target, "roles: " + listOrDash(row.Roles), accessText(row), "tools: " + toolsText(row.Tools)}
}

// accessText says whether a connector has the keys and the login that it needs, if it needs any.
func accessText(row model.ConnectorRow) string {
	switch missing := row.MissingKeys(); {
	case len(missing) > 0:
		return "missing " + strings.Join(missing, ", ")
	case row.SignIn == model.SignInNeeded:
		return "needs sign-in"
	case row.SignIn == model.SignedIn:
		return "signed in"
	case len(row.Keys) > 0:
		return "keys set"
	}
	return ""
}

// printConnectorTable fits a terminal: a heading stands for the labels, and a tools list is a count.
func (e *env) printConnectorTable(rows []model.ConnectorRow) {
	table := [][]string{{"ID", "ROLES", "TOOLS", "KEYS", "SERVER"}}
	for _, row := range rows {
		tools := strconv.Itoa(len(row.Tools))
		if row.Tools.All() || row.Tools.None() {
			tools = toolsText(row.Tools)
		}
		table = append(table, []string{row.ID, listOrDash(row.Roles), tools, cmp.Or(accessText(row), "-"), row.Target})
	}
	e.printColumns(table)
	for _, row := range rows {
		if row.SignIn == model.SignInNeeded {
			e.note("%s needs sign-in: patchbay mcp login %s", row.ID, row.ID)
		}
	}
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
