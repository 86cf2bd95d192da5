package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/run"
	"patchbay/core/toolset"
	"patchbay/server/mcpserve"
	"patchbay/theme"
	"patchbay/ui/card"
)

func newRunCmd(e *env) *cobra.Command {
	var options run.Options
	var verbose bool
	cmd := &cobra.Command{
		Use:   "run TASK...",
		Short: "Carry out a task with a role's connectors and skills",
		Long: "Carry out a task with a role's connectors and skills, in the current folder. A TASK of - is read from stdin.\n" +
			"The direct runtime is a tool loop on any OpenAI-compatible endpoint; claude-code hands the task to Claude Code.",
		Example: `  patchbay run --model ollama/qwen3 "Note that the demo is on Friday"
  patchbay run --role qa --runtime claude-code "Check the sign-up page"
  patchbay run --autoroute - < task.md`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("max-steps") && options.MaxSteps <= 0 {
				return usagef("--max-steps must be above 0")
			}
			if options.Task, err = e.textOrStdin(cmd.Context(), strings.Join(args, " ")); err != nil {
				return err
			}
			if options.Dir, err = os.Getwd(); err != nil {
				return err
			}
			return e.runTask(cmd.Context(), options, verbose)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Role, "role", model.DefaultRole, "use the connectors and skills of this `ROLE`")
	flags.StringVar(&options.Runtime, "runtime", "", "the `RUNTIME`: direct (the default) or claude-code")
	flags.StringVar(&options.Model, "model", "", "use this `PROVIDER/MODEL` in place of the one in models.yaml")
	flags.IntVar(&options.MaxSteps, "max-steps", 0, "ask the model at most `N` times (default: the role's limit, else 12, or 60 in Claude Code)")
	flags.BoolVar(&options.Autoroute, "autoroute", false, "let Jev leave out the connectors and skills that the task does not need")
	flags.BoolVarP(&verbose, "verbose", "v", false, "show the servers' stderr")
	completeFlag(cmd, "role", e.completeRoles())
	completeFlag(cmd, "runtime", cobra.FixedCompletions([]string{run.Direct, run.ClaudeCode}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (e *env) runTask(ctx context.Context, options run.Options, verbose bool) error {
	show := &taskDisplay{live: e.live()}
	defer show.close()
	o, err := show.openOrg(ctx)
	if err != nil {
		return err
	}
	options.Serve = func(ctx context.Context, source toolset.Source, in io.Reader, out io.Writer) error {
		return mcpserve.New(mcpserve.Options{Name: "patchbay", Tools: source}).ServeStdio(ctx, in, out)
	}
	watch := run.Watcher{Note: show.note, Text: show.text, Retract: show.retract, Call: show.toolCall}
	if verbose {
		watch.Log = show.note
	}
	outcome, err := run.Run(ctx, o, options, watch)
	show.aside(show.endLine)
	if e.json && err == nil {
		return e.printJSON(outcome)
	}
	if summary := outcome.Summary(); summary != "" {
		show.note(summary)
	}
	return err
}

// taskDisplay puts a task's text on stdout as it comes, between its cards. All else goes to stderr.
type taskDisplay struct {
	*live
	// Both are guarded by aside.
	midLine  bool // stdout's last line has no end yet
	unbroken bool // and no note has broken it on the screen
}

func (d *taskDisplay) text(piece string) {
	if piece = plain.TextWithTabs(piece); piece == "" || d.e.json {
		return
	}
	d.aside(func() {
		_, _ = io.WriteString(d.e.stdout, piece)
		d.midLine = !strings.HasSuffix(piece, "\n")
		d.unbroken = d.midLine
	})
}

// retract cannot take printed text back, so it says which text counts.
func (d *taskDisplay) retract() {
	if !d.e.json {
		d.aside(d.endLine)
		d.note("the model began its answer anew: disregard the unfinished text above")
	}
}

func (d *taskDisplay) endLine() {
	if d.midLine {
		d.e.print("")
	}
	d.midLine, d.unbroken = false, false
}

func (d *taskDisplay) note(text string) {
	d.aside(func() {
		if d.on() {
			d.endLine()
		} else if d.unbroken { // a piped answer may go on, and gets no line break of ours
			d.unbroken = false
			d.e.note("")
		}
		_, _ = lipgloss.Fprintln(d.e.stderr, theme.Muted.Render(plain.Text(text)))
	})
}

func (d *taskDisplay) toolCall(tool string, args json.RawMessage, call func(model.Caller) (model.Result, error)) (model.Result, error) {
	d.aside(d.endLine)
	result, err := d.call(tool, args, card.Preview, call)
	switch {
	case d.on():
	case err != nil:
		d.note(tool + ": " + err.Error())
	default:
		d.note(tool + ": " + string(model.OutcomeOf(result, nil)))
	}
	return result, err
}
