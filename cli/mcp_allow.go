package cli

import (
	"context"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/core/org"
)

func newMCPAllowCmd(e *env) *cobra.Command {
	var choice org.ToolChoice
	var all, none bool
	cmd := &cobra.Command{
		Use:   "allow ID",
		Short: "Choose which of a connector's tools agents get",
		Long: "Replace a connector's tools list. --reads, --used and --tool add up to one explicit list,\n" +
			"so a tool that the server adds later is not allowed by itself.",
		Example: `  patchbay mcp allow notes --reads
  patchbay mcp allow notes --reads --tool write_note
  patchbay mcp allow notes --used`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: byPosition(e.completeConnectors()),
		RunE: func(cmd *cobra.Command, args []string) error {
			choice.Named = commaList(choice.Named)
			byRule := choice.Reads || choice.Used || len(choice.Named) > 0
			switch {
			case all && (none || byRule) || none && byRule:
				return usagef("--all and --none each stand alone")
			case !all && !none && !byRule:
				return usagef("say what to allow: --reads, --used, --tool NAME, --all or --none")
			}
			return e.allow(cmd.Context(), args[0], choice, all)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&choice.Reads, "reads", false, "allow the reads; starts the server to list them")
	flags.BoolVar(&choice.Used, "used", false, "keep the tools that agents have called")
	flags.StringArrayVar(&choice.Named, "tool", nil, "allow this `TOOL`")
	flags.BoolVar(&all, "all", false, "allow every tool, future ones too")
	flags.BoolVar(&none, "none", false, "allow no tool")
	completeFlag(cmd, "tool", e.completeTools())
	return cmd
}

func (e *env) allow(ctx context.Context, id string, choice org.ToolChoice, all bool) error {
	o, err := e.openOrg(ctx)
	if err != nil {
		return err
	}
	var tools model.Allowlist
	var unknown []string
	if !all {
		if tools, unknown, err = o.ChooseTools(ctx, id, choice); err != nil {
			return err
		}
	}
	if err := o.Allow(ctx, id, tools); err != nil {
		return err
	}
	for _, name := range unknown {
		e.note("warning: %s had no tool %q when it last ran; `patchbay mcp test %s` lists them", id, name, id)
	}
	if tools.None() && choice.Used {
		e.note("No agent has called a tool of %s, so none is allowed now.", id)
	} else if tools.None() && choice.Reads {
		e.note("%s marks no tool as a read, so none is allowed now. Name some with --tool.", id)
	}
	s, err := o.Load()
	if err != nil {
		return err
	}
	c, err := s.Connector(id)
	if err != nil {
		return err
	}
	return e.printResult(o.Row(s, c), "%s  tools: %s", id, toolsText(c.Server.Tools))
}
