package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"patchbay/base/jsonrpc"
	"patchbay/base/plain"
	"patchbay/base/proc"
	"patchbay/core/connection"
	"patchbay/core/org"
	"patchbay/core/run"
	"patchbay/core/task"
	"patchbay/core/toolset"
	"patchbay/server/gateway"
	"patchbay/server/mcpserve"
)

const (
	// startUpTime is when a gateway has read its org and given its first list.
	startUpTime = 200 * time.Millisecond
	// logPatience is how long the last lines of the log may hold up the exit.
	logPatience = time.Second
)

// serveFlags are those of serve that a task does not take as they are.
type serveFlags struct {
	compact            bool
	connection, attach string
}

func newServeCmd(e *env) *cobra.Command {
	var options task.Options
	var given serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Be the one MCP server that gives an agent client a role's tools",
		Long: "Serve a role's connectors as one MCP server on stdin and stdout.\n" +
			"An agent client runs this command; `patchbay clients connect` writes the entry for it.",
		Example: `  patchbay serve --role assistant
  patchbay serve --role qa --read-only
  patchbay serve --connector github --compact`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if given.attach != "" {
				return run.Attach(cmd.Context(), given.attach, e.stdin, e.stdout)
			}
			return e.serve(cmd.Context(), options, given)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Role, "role", "", "serve this `ROLE` (default assistant)")
	flags.StringVar(&options.Connector, "connector", "", "serve the single connector `ID`, under its tools' own names")
	flags.StringVar(&given.connection, "connection", "", "serve what the local connection `NAME` was granted, until it expires or is revoked")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "offer and allow reads only")
	flags.BoolVar(&given.compact, "compact", false, "offer four generic tools in place of the list")
	flags.BoolVar(&options.Eager, "eager", false, "start every server at once, not at its first call")
	flags.StringVar(&given.attach, "attach", "", "reach the servers of the run that listens on this `SOCKET`")
	_ = flags.MarkHidden("attach")
	cmd.MarkFlagsMutuallyExclusive("role", "connector", "connection")
	cmd.MarkFlagsMutuallyExclusive("connection", "eager")
	completeFlag(cmd, "role", e.completeRoles())
	completeFlag(cmd, "connector", e.completeConnectors())
	return cmd
}

func (e *env) serve(ctx context.Context, options task.Options, given serveFlags) error {
	useOneThread()
	// A client that closes our stderr must not end us.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// Stdin is the client's, so nobody can be asked for a passphrase.
	o, err := org.Open(ctx, org.Options{Dir: e.orgDir})
	if err != nil {
		return err
	}
	if options.Dir, err = os.Getwd(); err != nil {
		return err
	}
	log, flushLog := e.lossyLog()
	defer flushLog()
	stopping, stop := context.WithCancel(ctx)
	defer stop()
	options.Skills, options.Log, options.Stopping = true, log, stopping
	offer := gateway.Options{Naming: toolset.ForGateway, Compact: given.compact, ReadOnly: options.ReadOnly, Parting: stop}
	if options.Connector != "" {
		offer.Naming = toolset.ForConnector
	}

	var server *mcpserve.Server
	if given.connection == "" {
		t, err := task.Open(ctx, o, options)
		if err != nil {
			return err
		}
		defer t.Close()
		server = gateway.New(t, offer)
	} else {
		gate := connection.New(o).Gate(options.Dir, options.Log)
		defer gate.Close()
		gate.Stopping = stopping
		access, err := gate.AdmitNamed(given.connection)
		if err != nil {
			return err
		}
		server = gateway.ForConnection(access, offer)
	}
	if isTerminal(e.stdin) {
		e.note("waiting for an MCP client on stdin; to set one up, run `patchbay clients connect`")
	}
	defer time.AfterFunc(startUpTime, proc.ReleaseCode).Stop()
	return server.ServeStdio(ctx, e.stdin, e.stdout)
}

// useOneThread suits a process whose calls are mostly waiting: none of them then pays for waking another thread.
func useOneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

// lossyLog writes lines to stderr and never waits for it, since a client may hold that pipe and not read it.
// Lines past the writer's backlog are dropped.
func (e *env) lossyLog() (log func(line string), flush func()) {
	lines := jsonrpc.NewLineWriter(e.stderr)
	impatient, cancel := context.WithCancel(context.Background())
	cancel()
	return func(line string) { _ = lines.Send(impatient, []byte(plain.Text(line))) }, func() {
		ctx, cancel := context.WithTimeout(context.Background(), logPatience)
		defer cancel()
		_ = lines.Flush(ctx)
	}
}
