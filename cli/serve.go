package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"patchbay/core/org"
	"patchbay/core/run"
	"patchbay/core/task"
	"patchbay/core/toolset"
	"patchbay/server/gateway"
)

func init() { register("", newServeCmd) }

func newServeCmd(e *env) *cobra.Command {
	var options task.Options
	var compact bool
	var attach string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Be the one MCP server that gives an agent client a role's tools",
		Long: "Serve a role's connectors as one MCP server on stdin and stdout.\n" +
			"An agent client runs this command; `patchbay clients connect` writes the entry for it.",
		Example: `  patchbay serve --role assistant
  patchbay serve --role qa --read-only
  patchbay serve --connector github --compact`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if attach != "" {
				return run.Attach(cmd.Context(), attach, e.stdin, e.stdout)
			}
			// Stdin is the client's, so nobody can be asked for a passphrase.
			o, err := org.Open(cmd.Context(), org.Options{Dir: e.orgDir})
			if err != nil {
				return err
			}
			if isTerminal(e.stdin) {
				e.note("waiting for an MCP client on stdin; to set one up, run `patchbay clients connect`")
			}
			return e.serve(cmd.Context(), o, options, compact)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Role, "role", "", "serve this `ROLE` (default assistant)")
	flags.StringVar(&options.Connector, "connector", "", "serve the single connector `ID`, under its tools' own names")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "offer and allow reads only")
	flags.BoolVar(&compact, "compact", false, "offer four generic tools in place of the list")
	flags.BoolVar(&options.Eager, "eager", false, "start every server at once, not at its first call")
	flags.StringVar(&attach, "attach", "", "reach the servers of the `patchbay run` that listens on this socket")
	_ = flags.MarkHidden("attach")
	cmd.MarkFlagsMutuallyExclusive("role", "connector")
	_ = cmd.RegisterFlagCompletionFunc("role", e.completeRoles())
	_ = cmd.RegisterFlagCompletionFunc("connector", e.completeConnectors())
	return cmd
}

func (e *env) serve(ctx context.Context, o *org.Org, options task.Options, compact bool) (err error) {
	// One client's calls are mostly waiting. On one thread, none of them pays for waking another.
	runtime.GOMAXPROCS(1)
	// A client that closes our stderr must not end us.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if options.Dir, err = os.Getwd(); err != nil {
		return err
	}
	options.Skills = true
	options.Log = func(line string) { e.note("%s", line) }
	t, err := task.Open(ctx, o, options)
	if err != nil {
		return err
	}
	defer t.Close()
	naming := toolset.ForGateway
	if options.Connector != "" {
		naming = toolset.ForConnector
	}
	return gateway.New(t, gateway.Options{Naming: naming, Compact: compact, ReadOnly: options.ReadOnly}).ServeStdio(ctx, e.stdin, e.stdout)
}
