package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/agents"
)

func newClientsCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{Use: "clients", Short: "Connect agent clients, and move their servers and secrets in"}
	cmd.AddCommand(newClientsListCmd(e), newClientsConnectCmd(e), newClientsDisconnectCmd(e), newClientsImportCmd(e), newClientsUndoCmd(e))
	return cmd
}

func (e *env) openAgents(ctx context.Context) (*agents.Agents, error) {
	o, err := e.openOrg(ctx)
	return agents.New(o), err
}

func completeClients(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, name := range agents.Names() {
		ids = append(ids, described(name[0], name[1]))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func clientIDs() string {
	var ids []string
	for _, name := range agents.Names() {
		ids = append(ids, name[0])
	}
	return "CLIENT is one of " + strings.Join(ids[:len(ids)/2], ", ") + ",\n" + strings.Join(ids[len(ids)/2:], ", ") + "."
}

func (e *env) progress(step string) { e.note("%s", step) }

func newClientsListCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Show each client's role, its own servers and its secrets in clear",
		Example: "  patchbay clients list",
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := e.openAgents(cmd.Context())
			if err != nil {
				return err
			}
			list := all.List()
			if err := printList(e, list, "", clientRow); err != nil {
				return err
			}
			var secrets int
			for _, client := range list {
				secrets += client.Secrets
				for _, config := range client.Configs {
					if config.Error != "" {
						e.note("warning: %s", config.Error)
					}
					for _, fault := range config.Faults {
						e.note("warning: %v\nfix: %s", &fault, fault.Fix)
					}
				}
			}
			if secrets > 0 && isTerminal(e.stdout) {
				e.note("\nTo put %s in the vault: patchbay clients import --move (--dry-run shows the diff)", plain.Count(secrets, "secret"))
			}
			return nil
		},
	}
}

func clientRow(c model.AgentClient) []string {
	if c.Absent() {
		return []string{c.ID, c.State()}
	}
	var servers, secrets string
	if c.Servers > 0 {
		servers = plain.Count(c.Servers, "server")
	}
	if c.Secrets > 0 {
		secrets = plain.Count(c.Secrets, "secret") + " in clear"
	}
	return []string{c.ID, c.State(), servers, secrets, home.Short(c.File)}
}

func newClientsConnectCmd(e *env) *cobra.Command {
	request := agents.ConnectRequest{Progress: e.progress}
	cmd := &cobra.Command{
		Use:   "connect CLIENT",
		Short: "Write the gateway's entry into a client's config, and prove it",
		Long: "Write one entry that starts `patchbay serve`, in the client's own syntax, and prove it by\n" +
			"starting it as that client would. Nothing else in the file changes.\n\n" + clientIDs(),
		Example: `  patchbay clients connect claude-code
  patchbay clients connect codex --role qa --read-only
  patchbay clients connect cursor --project . --print`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: byPosition(completeClients),
		RunE: func(cmd *cobra.Command, args []string) error {
			all, err := e.openAgents(cmd.Context())
			if err != nil {
				return err
			}
			request.Client = args[0]
			result, err := all.Connect(cmd.Context(), request)
			if err != nil {
				return err
			}
			return e.printConnection(result, request.Print)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Role, "role", "", "serve this `ROLE` (default: what the entry serves now, else assistant)")
	flags.StringVar(&request.Connector, "connector", "", "serve the single connector `ID`")
	flags.StringVar(&request.Connection, "connection", "", "serve the saved connection `NAME`")
	flags.BoolVar(&request.ReadOnly, "read-only", false, "offer and allow reads only")
	flags.BoolVar(&request.Compact, "compact", false, "offer four generic tools in place of the list")
	flags.BoolVar(&request.Eager, "eager", false, "start every server at once, not at its first call")
	flags.BoolVar(&request.Print, "print", false, "show the entry and write nothing")
	projectFlag(cmd, &request.Project)
	cmd.MarkFlagsMutuallyExclusive("role", "connector", "connection")
	completeFlag(cmd, "role", e.completeRoles())
	completeFlag(cmd, "connector", e.completeConnectors())
	return cmd
}

func projectFlag(cmd *cobra.Command, project *string) {
	cmd.Flags().StringVar(project, "project", "", "use the config of the project in `DIR`, not the user's")
	_ = cmd.MarkFlagDirname("project")
}

func (e *env) printConnection(result model.ClientConnection, onlyEntry bool) error {
	file := home.Short(result.File)
	if onlyEntry {
		e.note("For %s:", file)
		return e.printResult(result, "%s", strings.TrimSpace(result.Entry))
	}
	verb := map[bool]string{true: "connected", false: "already connected"}[result.Changed]
	if !result.Proven {
		verb = "has an entry"
	}
	if err := e.printResult(result, "%s: %s to the %s, %s (%s)", result.Client, verb, result.Serves, plain.Count(result.Tools, "tool"), file); err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		e.note("warning: %s", warning)
	}
	if !result.Proven {
		return model.Errorf(model.StartFailed, "%s", result.Failure)
	}
	if result.Changed {
		e.note("Next, in %s", result.Next)
	}
	return nil
}

func newClientsDisconnectCmd(e *env) *cobra.Command {
	var project string
	cmd := &cobra.Command{
		Use:               "disconnect CLIENT",
		Short:             "Take the gateway's entry out of a client's config",
		Example:           "  patchbay clients disconnect codex",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: byPosition(completeClients),
		RunE: func(cmd *cobra.Command, args []string) error {
			all, err := e.openAgents(cmd.Context())
			if err != nil {
				return err
			}
			result, err := all.Disconnect(cmd.Context(), args[0], project)
			if err != nil {
				return err
			}
			if !result.Changed {
				return e.printResult(result, "%s: was not connected (%s)", result.Client, home.Short(result.File))
			}
			if all.CanUndo() {
				defer e.note("Servers that moved in stay in the catalog. `patchbay clients undo` gives them back to their clients.")
			}
			return e.printResult(result, "%s: disconnected from the %s (%s)", result.Client, result.Serves, home.Short(result.File))
		},
	}
	projectFlag(cmd, &project)
	return cmd
}
