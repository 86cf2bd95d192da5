package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/web"
	"patchbay/core/org"
	"patchbay/core/remote"
)

// withDaemonFlag gives cmd the flag --daemon, which fetch obeys.
func (e *env) withDaemonFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&e.daemonURL, "daemon", "", "ask the daemon at `URL`, with the key PATCHBAY_DAEMON_TOKEN")
	return cmd
}

// fetch returns what a route of the management API gives under --daemon, and else what local does.
func fetch[T any](ctx context.Context, e *env, path string, local func() (T, error)) (answer T, err error) {
	if e.daemonURL == "" {
		return local()
	}
	daemon, err := e.dialDaemon(ctx)
	if err != nil {
		return answer, err
	}
	return remote.Get[T](ctx, daemon, path)
}

func (e *env) dialDaemon(ctx context.Context) (*remote.Daemon, error) {
	if _, err := web.Parse(e.daemonURL); err != nil {
		return nil, model.Errorf(model.Usage, "--daemon takes an http:// or https:// URL").WithFix("give the one that `patchbay daemon --listen` prints")
	}
	// The daemon's system may differ from this one, so a drive's colon counts anywhere.
	if e.orgDir != "" && !strings.ContainsAny(e.orgDir[:1], `/\~`) && !strings.Contains(e.orgDir, ":") {
		return nil, model.Errorf(model.Usage, "with --daemon, --org is an absolute path on the daemon's machine").WithFix("leave it out for the daemon's own org")
	}
	options := e.orgOptions(ctx)
	options.Dir = "" // --org names a folder on the daemon's machine
	o, err := org.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	settings, err := o.Settings()
	if err != nil {
		return nil, err
	}
	return remote.Dial(ctx, e.daemonURL, e.orgDir, o.Keys, settings.Listen.TokenKey)
}

// testOnDaemon is `mcp test` under --daemon.
func (e *env) testOnDaemon(ctx context.Context, id string) error {
	daemon, err := e.dialDaemon(ctx)
	if err != nil {
		return err
	}
	answer, err := daemon.Test(ctx, id)
	if err != nil {
		return err
	}
	return e.printTest(id, answer)
}
