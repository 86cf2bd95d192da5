package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/search"
	"patchbay/core/connection"
	"patchbay/core/org"
	"patchbay/core/workspace"
	"patchbay/server/mcpserve"
	"patchbay/ui/card"
)

const whichAccess = "\n\nIt goes through --connection; or else $" + workspace.TokenVariable + ", if that is set and no flag is;\n" +
	"or else a role of the local workspace, or the credential that patchbay holds for a Masheev workspace."

func (e *env) choiceFlags(cmd *cobra.Command, choice *connection.Choice) {
	e.workspaceFlag(cmd, &choice.Workspace)
	cmd.Flags().StringVar(&choice.Connection, "connection", "", "see the workspace as the connection `NAME` does")
	cmd.Flags().StringVar(&choice.Role, "role", "", "see the local workspace as the role `R` does (default: "+model.DefaultRole+")")
	completeFlag(cmd, "connection", e.completeConnections)
	completeFlag(cmd, "role", e.completeRoles())
}

// onOperations completes a command that looks at a workspace's operations.
func (e *env) onOperations(cmd *cobra.Command, run func(context.Context, *connection.Opened, []string) error) *cobra.Command {
	var choice connection.Choice
	e.choiceFlags(cmd, &choice)
	cmd.Long = cmd.Short + "." + whichAccess
	cmd.RunE = e.withConnections(func(cmd *cobra.Command, c *connection.Connections, args []string) error {
		opened, err := c.Open(cmd.Context(), choice)
		if err != nil {
			return err
		}
		defer opened.Close()
		return run(cmd.Context(), opened, args)
	})
	return cmd
}

func newWorkspaceGuideCmd(e *env) *cobra.Command {
	var choice connection.Choice
	cmd := &cobra.Command{
		Use:   "guide",
		Short: "Print the workspace's public guide for agents",
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, _ []string) error {
			guide, err := c.Guide(cmd.Context(), choice)
			if err != nil {
				return err
			}
			return e.printResult(struct {
				Version string `json:"version"`
				Guide   string `json:"guide"`
			}{model.CatalogVersion, guide}, "%s", strings.TrimRight(guide, "\n"))
		}),
	}
	e.choiceFlags(cmd, &choice)
	return cmd
}

func newWorkspaceOpsCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ops [QUERY]",
		Short:   "List the operations, and the exclusions with their reasons",
		Example: "  patchbay workspace ops\n  patchbay workspace ops cont del --connection setup",
		Args:    cobra.ArbitraryArgs,
	}
	return e.onOperations(cmd, func(ctx context.Context, opened *connection.Opened, args []string) error {
		catalog, err := opened.Catalog(ctx)
		if err != nil {
			return err
		}
		query := strings.Join(args, " ")
		catalog.Operations = search.Filter(catalog.Operations, query, func(o model.Operation) (string, string) { return o.ID, o.Description })
		catalog.Excluded = search.Filter(catalog.Excluded, query, func(x model.Exclusion) (string, string) { return x.ID, "" })
		if e.json {
			return e.printJSON(catalog)
		}
		var rows [][]string
		for _, operation := range catalog.Operations {
			kind := "write"
			if operation.Read() {
				kind = "read"
			}
			if !operation.AvailableBeforeApproval {
				kind += ", after approval"
			}
			rows = append(rows, []string{operation.ID, kind, operation.Description})
		}
		for _, exclusion := range catalog.Excluded {
			rows = append(rows, []string{exclusion.ID, "excluded", exclusion.Reason})
		}
		e.printColumns(rows)
		if isTerminal(e.stdout) {
			e.note("%d offered and %d excluded, through %s.", len(catalog.Operations), len(catalog.Excluded), opened.Through)
		}
		return nil
	})
}

func newWorkspaceSchemaCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{Use: "schema OP", Short: "Print the schema of an operation's input", Args: cobra.ExactArgs(1)}
	return e.onOperations(cmd, func(ctx context.Context, opened *connection.Opened, args []string) error {
		catalog, err := opened.Catalog(ctx)
		if err != nil {
			return err
		}
		operation, err := catalog.Find(args[0])
		if err != nil {
			return err
		}
		if e.json {
			return e.printJSON(operation)
		}
		e.note("%s (%s): %s", operation.ID, operation.Type, operation.Description)
		if !operation.AvailableBeforeApproval {
			e.note("%s", workspace.AfterApproval)
		}
		return e.printJSON(operation.Tool().InputSchema())
	})
}

func newWorkspaceExecCmd(e *env) *cobra.Command {
	var choice connection.Choice
	var input string
	cmd := &cobra.Command{
		Use:     "exec OP",
		Short:   "Run an operation, once",
		Long:    "Run an operation. A write whose answer is lost is never sent again." + whichAccess,
		Example: "  patchbay workspace exec onboarding.agentGuide\n  patchbay workspace exec contacts.get --input '{\"id\": \"con_1\"}'",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return e.execute(cmd.Context(), choice, args[0], input)
		},
	}
	e.choiceFlags(cmd, &choice)
	cmd.Flags().StringVar(&input, "input", "", "the input as a `JSON` object, or - to read it from stdin")
	return cmd
}

func (e *env) execute(ctx context.Context, choice connection.Choice, id, input string) error {
	args, err := e.readObject(ctx, "--input", input)
	if err != nil {
		return err
	}
	display := e.live()
	defer display.close()
	o, err := display.openOrg(ctx)
	if err != nil {
		return err
	}
	opened, err := connection.New(o).Open(ctx, choice)
	if err != nil {
		return err
	}
	defer opened.Close()
	var answer []byte
	result, err := display.call(id, args, card.All, func(caller model.Caller) (result model.Result, err error) {
		if answer, err = opened.Execute(ctx, model.Call{Tool: id, Args: args, Caller: caller}); err != nil {
			return nil, err
		}
		return workspace.ResultOf(answer), nil
	})
	if caveat := connection.SetupCaveat(id); caveat != "" && err == nil {
		display.aside(func() { e.note("%s", caveat) })
	}
	if err != nil || !e.json {
		return e.printCallResult(display, result, err)
	}
	if err = e.printJSON(model.Result(answer)); err == nil && model.IsErrorResult(result) {
		return errSilent
	}
	return err
}

func newWorkspaceMCPCmd(e *env) *cobra.Command {
	var choice connection.Choice
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve a workspace on stdio as four generic tools, in place of npx -y @masheev/mcp",
		Long: "Serve a workspace on stdio as get_agent_guide, list_operations, get_operation_schema and execute_operation.\n\n" +
			"  MASHEEV_API_TOKEN            the agent key, unless a flag names another access\n" +
			"  MASHEEV_API_BASE_URL         the API: Masheev's, or a patchbay daemon\n" +
			"  MASHEEV_API_KEY              with no agent key: an organization key, for the OpenAPI tools alone\n" +
			"  MASHEEV_ENABLE_LEGACY_TOOLS  true adds the OpenAPI tools, under MASHEEV_LEGACY_API_KEY\n" +
			"  MASHEEV_OPENAPI_URL          the OpenAPI document, if it is not at /api/openapi.json or /openapi.json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Stdin is the client's, so nobody can be asked for a passphrase.
			o, err := org.Open(cmd.Context(), org.Options{Dir: e.orgDir})
			if err != nil {
				return err
			}
			tools, closeTools, err := connection.New(o).Adapter(cmd.Context(), choice, func(err error) { e.note("warning: %s", model.Explain(err)) })
			if err != nil {
				return err
			}
			defer closeTools()
			if isTerminal(e.stdin) {
				e.note("waiting for an MCP client on stdin")
			}
			return mcpserve.New(mcpserve.Options{Name: "patchbay-workspace", Tools: tools}).ServeStdio(cmd.Context(), e.stdin, e.stdout)
		},
	}
	e.choiceFlags(cmd, &choice)
	return cmd
}
