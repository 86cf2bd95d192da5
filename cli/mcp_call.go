package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/schema"
	"patchbay/base/search"
	"patchbay/ui/card"
)

type callOptions struct {
	id, tool string
	pairs    []string
	args     string
	verbose  bool
}

func newMCPCallCmd(e *env) *cobra.Command {
	var opts callOptions
	cmd := &cobra.Command{
		Use:   "call ID TOOL [NAME=VALUE]...",
		Short: "Call one of a connector's tools",
		Long: "Call one of a connector's tools, also one that agents do not get. Each VALUE takes the type that\n" +
			"the tool's schema gives NAME. Write a.b=1 for a nested field, and repeat a NAME to fill an array.\n" +
			"The exit status is 1 if the tool reports a failure.",
		Example: `  patchbay mcp call memory search_nodes query=atlas
  patchbay mcp call memory open_nodes names=atlas names=hermes
  patchbay mcp call memory create_entities --args - < entities.json`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: e.completeCall,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.id, opts.tool, opts.pairs = args[0], args[1], args[2:]
			return e.callTool(cmd.Context(), opts)
		},
	}
	cmd.Flags().StringVar(&opts.args, "args", "", "the arguments as a `JSON` object, or - to read it from stdin; NAME=VALUE goes on top")
	verboseFlag(cmd, &opts.verbose)
	return cmd
}

func (e *env) completeCall(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) < 2 {
		return byPosition(e.completeConnectors(), e.completeTools())(cmd, args, typed)
	}
	var names []cobra.Completion
	if o, err := e.openOrg(cmd.Context()); err == nil {
		connector, _ := o.Connector(args[0])
		tools, _ := o.Pool("").Cached(connector)
		if tool, err := findTool(args[0], tools, args[1]); err == nil {
			for _, field := range schema.Parse(tool.InputSchema()).AllProperties() {
				names = append(names, cobra.CompletionWithDesc(plain.Line(field.Name)+"=", field.Type()))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func (e *env) callTool(ctx context.Context, opts callOptions) error {
	args, err := e.readObject(ctx, "--args", opts.args)
	if model.Is(err, model.Usage) {
		wrong := model.AsError(err)
		return wrong.WithFix("%s, or as name=value", wrong.Fix)
	} else if err != nil {
		return err
	}
	display := e.live()
	defer display.close()
	o, err := display.openOrg(ctx)
	if err != nil {
		return err
	}
	connector, heldBack, err := o.Approved(opts.id)
	if err != nil {
		return err
	}
	servers := o.Pool("")
	defer servers.Close()
	observer := display.observer(opts.id, opts.verbose)
	if heldBack != "" {
		observer.Warning(heldBack)
	}
	member := servers.Add(connector, observer)
	// Not from the cache: the values are typed by the schema that the server has now.
	err = member.Start(ctx)
	if display.endSteps(err); err != nil {
		return err
	}
	tools, err := member.Tools(ctx)
	if err != nil {
		return err
	}
	tool, err := findTool(opts.id, tools, opts.tool)
	if err != nil {
		return err
	}
	fields := schema.Parse(tool.InputSchema())
	if args, err = fields.Assign(args, opts.pairs); err != nil {
		return err
	}
	missing, unknown := fields.Mismatches(args)
	if unknown != nil {
		e.note("warning: the schema of %s does not name %s", tool.Name, strings.Join(unknown, ", "))
	}
	if !connector.Server.Tools.Matcher()(tool.Name) {
		e.note("note: %s is not allowed for agents, since it is outside the tools list of %s", tool.Name, opts.id)
	}
	result, err := display.call(tool.Name, args, card.All, func(caller model.Caller) (model.Result, error) {
		return member.Call(ctx, model.Call{Tool: tool.Name, Args: args, Caller: caller})
	})
	err = e.printCallResult(display, result, err)
	if err != nil && missing != nil && !errors.Is(err, context.Canceled) {
		e.note("%s needs %s: it takes %s", tool.Name, strings.Join(missing, ", "), fields.Signature())
	}
	return err
}

// printCallResult prints what a card has not already shown, and gives the command's error.
func (e *env) printCallResult(display *live, result model.Result, err error) error {
	switch {
	case err != nil && !display.on():
		return err
	case e.json:
		err = e.printJSON(result)
	case !display.on():
		_, err = fmt.Fprintln(e.stdout, plain.TextWithTabs(strings.TrimSuffix(card.ReadResult(result).String(), "\n")))
	case err != nil:
		return errSilent
	}
	if err == nil && model.IsErrorResult(result) {
		return errSilent
	}
	return err
}

func findTool(id string, tools []model.Tool, name string) (model.Tool, error) {
	if at := slices.IndexFunc(tools, func(tool model.Tool) bool { return tool.Name == name }); at >= 0 {
		return tools[at], nil
	}
	err := model.Errorf(model.NotFound, "%s has no tool %q", id, name)
	words := strings.NewReplacer("_", " ", "-", " ", ".", " ").Replace(name)
	if near := search.Filter(tools, words, func(tool model.Tool) (string, string) { return tool.Name, "" }); len(near) > 0 {
		return model.Tool{}, err.WithFix("did you mean %s? `patchbay mcp test %s` lists them all", near[0].Name, id)
	}
	return model.Tool{}, err.WithFix("`patchbay mcp test %s` lists its tools", id)
}
