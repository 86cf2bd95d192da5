package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/agents"
)

func newClientsImportCmd(e *env) *cobra.Command {
	var request agents.ImportRequest
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import [CLIENT]",
		Short: "Copy the clients' servers into the catalog, and their secrets into the vault",
		Long: "Copy the servers of every client, or of one client or file, into the catalog, and their\n" +
			"secrets into the vault. With --move, the entries that work through the gateway are then\n" +
			"replaced by the gateway's, and each client keeps exactly the servers that it had.\n\n" + clientIDs(),
		Example: `  patchbay clients import --move --dry-run
  patchbay clients import --move
  patchbay clients import cursor --role dev
  patchbay clients import --file .mcp.json --move`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: byPosition(completeClients),
		RunE: func(cmd *cobra.Command, args []string) error {
			all, err := e.openAgents(cmd.Context())
			if err != nil {
				return err
			}
			request.Client = strings.Join(args, "")
			plan, err := all.Plan(cmd.Context(), request)
			if err != nil {
				return err
			}
			report := plan.Report()
			if !dryRun {
				if report, err = plan.Apply(cmd.Context(), e.progress); err != nil {
					return err
				}
			}
			return e.printImport(report, request)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.File, "file", "", "read only the config `FILE`; --move then rewrites it even if git tracks it")
	flags.StringVar(&request.Role, "role", "", "list the connectors on `ROLE`; with --move, name the new roles after it")
	flags.BoolVar(&request.Move, "move", false, "replace the clients' entries with the gateway's")
	flags.BoolVar(&request.Replace, "replace", false, "overwrite a connector that differs from the client's entry")
	flags.BoolVar(&dryRun, "dry-run", false, "show what would happen, and change nothing")
	completeFlag(cmd, "role", e.completeRoles())
	return cmd
}

func (e *env) printImport(report model.ImportReport, request agents.ImportRequest) error {
	if e.json {
		if err := e.printJSON(report); err != nil {
			return err
		}
	} else {
		e.printImportText(report, request)
	}
	for _, failure := range report.Errors {
		e.note("error: %s", failure)
	}
	if len(report.Errors) > 0 {
		return errSilent
	}
	return nil
}

func (e *env) printImportText(report model.ImportReport, request agents.ImportRequest) {
	var source string
	for _, server := range report.Servers {
		if source != server.Source {
			source = server.Source
			e.print("%s", source)
		}
		e.print("  %s: %s", plain.Line(server.Name), server.Summary(report.DryRun))
		for _, remark := range server.Remarks(request.Move) {
			e.print("      %s", plain.Line(remark))
		}
	}
	for _, role := range report.Roles {
		e.print("role %s: %s", role.ID, role.Summary())
	}
	if report.DryRun && report.Diff != "" {
		e.print("\n%s", strings.TrimSuffix(report.Diff, "\n"))
	}
	if request.Move && len(report.Servers) > 0 {
		e.print("\n%s", tally(report))
	}
	if len(report.Warnings) > 0 {
		e.note("\nwarning: %s", strings.Join(report.Warnings, "\nwarning: "))
	}
	switch {
	case len(report.Servers) == 0 && len(report.Errors) == 0:
		e.print("Found no servers to import in %s.", cmp.Or(request.File, request.Client, "any agent client"))
	case len(report.Servers) == 0:
	case report.DryRun && report.Diff != "":
		e.note("\nNothing was changed. A real move first starts each server, and leaves those that do not work.")
	case report.DryRun:
		e.note("\nNothing was changed.")
	case len(report.Next) > 0:
		e.note("\nNext, in %s\n`patchbay clients undo` puts the configs back.", strings.Join(report.Next, "\nNext, in "))
	case !request.Move:
		e.note("\nThe clients' configs are as they were. With --move, their entries and secrets give way to the gateway.")
	}
}

// tally counts the servers that a move takes and leaves.
func tally(report model.ImportReport) string {
	var moved int
	for _, server := range report.Servers {
		if server.Moved {
			moved++
		}
	}
	verb := map[bool]string{true: "To move", false: "Moved"}[report.DryRun]
	return fmt.Sprintf("%s: %d of %s, with %s for the vault.", verb, moved, plain.Count(len(report.Servers), "server"), plain.Count(len(report.Keys), "new key"))
}

func newClientsUndoCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "undo",
		Short: "Put back the configs that the last move rewrote",
		Long: "Put back the configs that the last move rewrote, from its encrypted backup. What a client\n" +
			"has written since is kept, and so are the connectors, roles and keys that the move made.",
		Example: "  patchbay clients undo",
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := e.openAgents(cmd.Context())
			if err != nil {
				return err
			}
			restored, err := all.Undo(cmd.Context())
			if err != nil && restored == nil {
				return err
			}
			return cmp.Or(err, printList(e, restored, "", func(c model.RestoredConfig) []string {
				return []string{c.Client, home.Short(c.File), "put back " + listOrDash(c.Servers), strings.Join(c.Notes, "; ")}
			}))
		},
	}
}
