package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/core/connection"
	"patchbay/core/workspace"
)

func apiFlag(cmd *cobra.Command, address *string) {
	cmd.Flags().StringVar(address, "url", "", "the `API`'s address (default: $"+workspace.APIVariable+", the last sign-in's, or "+workspace.DefaultAPI+")")
}

func newConnectionsLinkCmd(e *env) *cobra.Command {
	var request connection.LinkRequest
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "link [NAME]",
		Short: "Link a Masheev account by OAuth, with its consent screen in the browser",
		Long: "Link a Masheev account by OAuth. The consent screen in the browser chooses the workspace,\n" +
			"the writes (it has the full list of more workspace actions) and the duration.",
		Example: "  patchbay connections link\n  patchbay connections link support --scope email",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			o, err := e.openOrg(ctx)
			if err != nil {
				return err
			}
			c := connection.New(o)
			request.Name = strings.Join(args, "")
			link, err := c.PlanLink(ctx, request)
			if err != nil {
				return err
			}
			e.note("%s\n%s", request.Shares(), connection.LinkLifetime)
			link.Options.NoBrowser = noBrowser
			if _, err := e.signIn(ctx, o.Auth, link.Connector, link.Options); err != nil {
				return err
			}
			linked, err := c.Linked(ctx, link)
			if err != nil {
				return err
			}
			if len(link.Unasked) > 0 {
				e.note("Not asked for, and available with --scope: %s", strings.Join(link.Unasked, ", "))
			}
			return e.printHeld(linked, "Linked %s.", linked.Name)
		},
	}
	e.workspaceFlag(cmd, &request.Workspace)
	apiFlag(cmd, &request.API)
	cmd.Flags().StringArrayVar(&request.Scopes, "scope", nil, "also ask for `SCOPE`, such as profile (name and image) or email; repeat for more")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "print the address, and do not open it")
	return cmd
}

func newConnectionsImportCmd(e *env) *cobra.Command {
	var request connection.ImportRequest
	cmd := &cobra.Command{
		Use:     "import NAME",
		Short:   "Save an agent key made in Masheev's dashboard, from a hidden prompt or stdin",
		Example: "  patchbay connections import setup --workspace acme",
		Args:    cobra.ExactArgs(1),
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, args []string) (err error) {
			request.Name = args[0]
			if request.Key, err = e.keyValue(cmd.Context(), []string{"the agent key"}); err != nil {
				return err
			}
			imported, err := c.Import(cmd.Context(), request)
			if err != nil {
				return err
			}
			return e.printHeld(imported, "Imported %s. Its key is in the vault as %s.", imported.Name, imported.SavedAs)
		}),
	}
	e.workspaceFlag(cmd, &request.Workspace)
	apiFlag(cmd, &request.API)
	return cmd
}

func (e *env) printHeld(held model.Connection, format string, args ...any) error {
	defer e.note("See what it opens:  patchbay workspace ops --connection %[1]s\nGive it to a role:  patchbay connections connector %[1]s --role %s", held.ID, model.DefaultRole)
	return e.printResult(held, format, args...)
}

func newConnectionsConnectorCmd(e *env) *cobra.Command {
	var roles []string
	cmd := &cobra.Command{
		Use:               "connector NAME|ID",
		Short:             "Make a connector of an OAuth link or a saved Masheev key, so that roles can list it",
		Example:           "  patchbay connections connector setup --role assistant",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeConnections,
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, args []string) error {
			row, err := c.AddConnector(cmd.Context(), args[0], roles)
			if err != nil {
				return err
			}
			defer e.note("It allows the reads, and the writes known to be granted. To change that: patchbay mcp allow %s", row.ID)
			return e.printResult(row, "Added the connector %s. Roles: %s", row.ID, listOrDash(row.Roles))
		}),
	}
	cmd.Flags().StringArrayVar(&roles, "role", nil, "add it to the role `R`; repeat for more")
	completeFlag(cmd, "role", e.completeRoles())
	return cmd
}
