package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
)

func newMCPTestCmd(e *env) *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use:   "test ID",
		Short: "Start a connector, list its tools, and stop it",
		Long: "Start a connector, list its tools, and stop it. Every tool is listed,\n" +
			"and those that agents do not get are marked. The exit status is 1 if it does not start.",
		Example: `  patchbay mcp test notes
  patchbay mcp test github --json`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: byPosition(e.completeConnectors()),
		RunE: func(cmd *cobra.Command, args []string) error {
			if e.daemonURL != "" {
				return e.testOnDaemon(cmd.Context(), args[0])
			}
			return e.testConnector(cmd.Context(), args[0], verbose)
		},
	}
	verboseFlag(cmd, &verbose)
	return e.withDaemonFlag(cmd)
}

func verboseFlag(cmd *cobra.Command, verbose *bool) {
	cmd.Flags().BoolVarP(verbose, "verbose", "v", false, "show the server's stderr and the messages on the wire")
}

// observer shows a connector's steps and warnings, and if verbose all that it says.
func (l *live) observer(id string, verbose bool) model.Observer {
	note := func(format string, args ...any) { l.aside(func() { l.e.note(format, args...) }) }
	observer := model.Observer{Step: l.step, Warning: func(text string) { note("warning: %s", text) }}
	if verbose {
		observer.Stderr = func(line string) { note("[mcp %s] %s", id, line) }
		observer.Wire = func(sent bool, message []byte) {
			if sent {
				note("-> %s", message)
			} else {
				note("<- %s", message)
			}
		}
	}
	return observer
}

func (e *env) testConnector(ctx context.Context, id string, verbose bool) error {
	display := e.live()
	defer display.close()
	o, err := display.openOrg(ctx)
	if err != nil {
		return err
	}
	report, err := o.TestByID(ctx, id, display.observer(id, verbose))
	if err != nil {
		return err
	}
	display.endSteps(report.Err)
	if errors.Is(report.Err, context.Canceled) {
		return report.Err
	}
	if !display.on() {
		return e.printTest(id, report.Answer(true))
	}
	display.update(func(width int) []string { return testRows(report, width) })
	if report.Err != nil {
		return errSilent
	}
	return nil
}

// printTest writes a test's verdict as text or JSON. It is the command's data, also when it is a failure.
func (e *env) printTest(id string, answer model.TestAnswer) (err error) {
	switch answer.ID = id; {
	case e.json:
		err = e.printJSON(answer)
	case answer.OK:
		e.print("%s: %s", id, plain.Count(len(answer.Tools), "tool"))
		e.printColumns(testColumns(answer.Tools))
	default:
		e.print("%s: %s", id, model.Explain(&model.Error{Message: answer.Error, Stderr: answer.Stderr, Fix: answer.Fix}))
	}
	if err == nil && !answer.OK {
		return errSilent
	}
	return err
}

func testColumns(tools []model.TestedTool) [][]string {
	rows := make([][]string, len(tools))
	for i, tool := range tools {
		rows[i] = []string{tool.Name, tool.Description}
		if !tool.Allowed {
			rows[i][1] = "(not allowed) " + tool.Description
		}
	}
	return rows
}

// testRows is the end of a test on a terminal.
func testRows(report model.TestReport, width int) []string {
	if report.Err != nil {
		return []string{"", ui.Problem(report.Err, width)}
	}
	id, allowed := plain.Line(report.Connector.ID), report.Connector.Server.Tools.Matcher()
	nameWidth, kindWidth := 0, 0
	for _, tool := range report.Tools {
		nameWidth, kindWidth = max(nameWidth, ui.Width(plain.Line(tool.Name))), max(kindWidth, ui.Width(theme.Kind(tool)))
	}
	server := theme.Muted.Render(plain.Line(report.Info.Name + " " + report.Info.Version))
	rows := []string{"", theme.Strong.Render(id+": "+plain.Count(len(report.Tools), "tool")) + "  " + server}
	for _, tool := range report.Tools {
		mark, name := "  ", plain.Line(tool.Name)
		if !allowed(tool.Name) {
			mark = theme.Muted.Render(theme.Stopped) + " "
		}
		name += strings.Repeat(" ", max(min(nameWidth, width/2)-ui.Width(name), 0))
		row := mark + name + "  " + ui.Pad(theme.Kind(tool), kindWidth) + "  "
		rows = append(rows, row+theme.Muted.Render(plain.Cut(plain.Line(tool.Description), max(width-ui.Width(row), 0))))
	}
	if slices.ContainsFunc(report.Tools, func(tool model.Tool) bool { return !allowed(tool.Name) }) {
		rows = append(rows, "", ui.Wrap(theme.Muted.Render(theme.Stopped+" not allowed for agents: change that with ")+theme.Info.Render("patchbay mcp allow "+id), width))
	}
	return rows
}
