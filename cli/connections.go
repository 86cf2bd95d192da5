package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/core/connection"
)

func newConnectionsCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "connections",
		Short: "Issue, list and revoke agents' access to a workspace",
		Long: "A connection is one agent's access to a workspace: an agent key or an OAuth link, with a name,\n" +
			"an allowlist and an expiry. The workspace is local (a role of your org) or one of Masheev's.",
	}
	cmd.AddCommand(newConnectionsCreateCmd(e), newConnectionsListCmd(e), newConnectionsRevokeCmd(e), newConnectionsReplaceCmd(e),
		newConnectionsConfigCmd(e), newConnectionsLinkCmd(e), newConnectionsImportCmd(e), newConnectionsConnectorCmd(e))
	return cmd
}

// withConnections makes a RunE of a function that works on the connections.
func (e *env) withConnections(run func(cmd *cobra.Command, c *connection.Connections, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		o, err := e.openOrg(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd, connection.New(o), args)
	}
}

func (e *env) workspaceFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "workspace", "", "the workspace `W`, by slug or id (default: local, or the one of workspace use)")
	completeFlag(cmd, "workspace", e.completeWorkspaces)
}

func newConnectionsListCmd(e *env) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List a workspace's agent keys and OAuth connections",
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, _ []string) error {
			w, err := c.Workspaces.Find(cmd.Context(), name)
			if err != nil {
				return err
			}
			listing, err := c.List(cmd.Context(), w)
			if err != nil {
				return err
			}
			for _, warning := range listing.Warnings {
				e.note("warning: %s", warning)
			}
			whenEmpty := "No connections in " + w.Slug + ". Issue a key with: patchbay connections create NAME"
			if !w.Local() {
				whenEmpty += "\n" + connection.WhenEmpty
			}
			now := time.Now()
			return printList(e, listing.Connections, whenEmpty, func(one model.Connection) []string {
				return []string{one.Name, string(one.Kind), one.Role, one.Permissions(), one.TimeLeft(now), one.LastUse(now), one.ID, strings.Join(one.Remarks(), ", ")}
			})
		}),
	}
	e.workspaceFlag(cmd, &name)
	return cmd
}

func newConnectionsRevokeCmd(e *env) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:               "revoke NAME|ID",
		Short:             "End a connection, and remove patchbay's copy of its credential",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeConnections,
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, args []string) error {
			w, one, err := c.Find(cmd.Context(), name, args[0])
			if err == nil {
				err = e.revoke(cmd, c, w, one)
			}
			if err != nil {
				return err
			}
			return e.printResult(struct {
				ID      string `json:"id"`
				Name    string `json:"name"`
				Revoked bool   `json:"revoked"`
			}{one.ID, one.Name, true}, "Revoked %s. What was already delivered stays with the agent's provider.", one.Name)
		}),
	}
	e.workspaceFlag(cmd, &name)
	return cmd
}

func (e *env) revoke(cmd *cobra.Command, c *connection.Connections, w model.Workspace, one model.Connection) error {
	remarks, err := c.Revoke(cmd.Context(), w, one)
	for _, remark := range remarks {
		e.note("%s", remark)
	}
	return err
}

func newConnectionsConfigCmd(e *env) *cobra.Command {
	var name, client string
	var stdio bool
	cmd := &cobra.Command{
		Use:               "config NAME|ID",
		Short:             "Print an agent client's configuration for a key, which names a variable and never holds the key",
		Example:           "  patchbay connections config triage --client codex --stdio",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeConnections,
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, args []string) error {
			_, one, err := c.Find(cmd.Context(), name, args[0])
			if err != nil {
				return err
			}
			config, err := c.Configuration(one, client, stdio)
			if err != nil {
				return err
			}
			if !e.json {
				e.note("For %s, in %s:", config.Client, config.File)
				defer e.note("%s", strings.Join(config.Steps, "\n"))
			}
			return e.printResult(config, "%s", config.Text)
		}),
	}
	e.workspaceFlag(cmd, &name)
	clients := connection.ConfigurationClients()
	cmd.Flags().StringVar(&client, "client", clients[0], "the agent `CLIENT`: "+strings.Join(clients, ", "))
	cmd.Flags().BoolVar(&stdio, "stdio", false, "over stdio, not HTTP")
	completeFlag(cmd, "client", cobra.FixedCompletions(clients, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// completeWorkspaces and completeConnections offer what is known with no trip to the network.
func (e *env) completeWorkspaces(cmd *cobra.Command, _ []string, _ string) (slugs []string, _ cobra.ShellCompDirective) {
	if o, err := e.openOrg(cmd.Context()); err == nil {
		overview, _ := connection.New(o).Workspaces.Remembered()
		for _, w := range overview.Workspaces {
			slugs = append(slugs, cobra.CompletionWithDesc(w.Slug, cmp.Or(w.Name, w.ID)))
		}
	}
	return slugs, cobra.ShellCompDirectiveNoFileComp
}

func (e *env) completeConnections(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if o, err := e.openOrg(cmd.Context()); err == nil {
		remembered, _ := connection.New(o).Remembered()
		for _, one := range remembered {
			names = append(names, one.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
