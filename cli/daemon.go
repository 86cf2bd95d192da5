package cli

import (
	"cmp"
	"context"
	"net"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/server/agentapi"
	"patchbay/server/daemon"
)

type daemonFlags struct {
	listen, cert, key string
	options           daemon.Options
}

func newDaemonCmd(e *env) *cobra.Command {
	var f daemonFlags
	cmd := &cobra.Command{
		Use:   "daemon",
		Short: "Serve the agent API and the management API",
		Long: "Serve the agent API and the management API on a private socket, and on TCP with --listen or\n" +
			"listen: in daemon.yaml. It runs until it is stopped, and logs to stderr. Nothing else in patchbay needs it.",
		Example: `  patchbay daemon --listen 127.0.0.1:7433
  patchbay daemon --listen 0.0.0.0:7433 --tls-cert cert.pem --tls-key key.pem`,
		RunE: func(cmd *cobra.Command, _ []string) error { return e.runDaemon(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", "", "also listen on `HOST:PORT`; the host defaults to 127.0.0.1")
	flags.StringVar(&f.cert, "tls-cert", "", "serve HTTPS with the certificate in this PEM `FILE`")
	flags.StringVar(&f.key, "tls-key", "", "the PEM `FILE` with the certificate's key")
	flags.BoolVar(&f.options.PrivateNetwork, "private-network", false, "allow plain HTTP beyond loopback, as on a VPN")
	flags.StringArrayVar(&f.options.Hosts, "allow-host", nil, "also answer to this `NAME`, such as a proxy's")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (e *env) runDaemon(ctx context.Context, f daemonFlags) error {
	o, err := e.openUnattended(ctx)
	if err != nil {
		return err
	}
	settings, err := o.Settings()
	if err != nil {
		return err
	}
	if f.options.Listen, err = f.over(settings.Listen); err != nil {
		return err
	}
	useOneThread()
	f.options.Log = e.stderr
	f.options.Ready = func(at daemon.Addresses) { e.announceDaemon(o, at, settings.Listen.TokenKey) }
	return daemon.Run(ctx, o, f.options)
}

// openUnattended opens the org for a command that never prompts once it runs, and so asks for a passphrase now.
func (e *env) openUnattended(ctx context.Context) (*org.Org, error) {
	o, _, err := e.loadOrg(ctx)
	if err != nil {
		return nil, err
	}
	if vault, _ := o.Keys.Info(); vault.Kind == model.FileVault && e.interactive() {
		err = o.Keys.Ready(ctx)
	}
	o.Keys.AskWith(nil)
	return o, err
}

// over lays the flags over the settings.
func (f daemonFlags) over(listen model.Listen) (model.Listen, error) {
	if f.cert != "" {
		listen.Enabled, listen.TLSCert, listen.TLSKey = true, f.cert, f.key
	}
	if f.listen == "" {
		return listen, nil
	}
	if !strings.Contains(f.listen, ":") {
		f.listen = ":" + f.listen
	}
	host, port, err := net.SplitHostPort(f.listen)
	number, notPort := strconv.ParseUint(port, 10, 16)
	if err != nil || notPort != nil {
		return listen, usagef("--listen takes HOST:PORT, such as 127.0.0.1:7433")
	}
	listen.Enabled, listen.Host, listen.Port = true, cmp.Or(host, "127.0.0.1"), int(number)
	return listen, nil
}

func (e *env) announceDaemon(o *org.Org, at daemon.Addresses, tokenKey string) {
	if e.json {
		_ = e.printJSON(at) // the daemon serves all the same
	}
	e.note("serving the org %s\nlistening on %s", home.Short(o.Dir), at.Socket)
	if at.URL == "" {
		e.note("Agents need a TCP port: add --listen 127.0.0.1:7433")
		return
	}
	e.note("listening on %s\nagents connect to %s%smcp", at.URL, at.URL, agentapi.Prefix)
	if !o.Keys.Present(tokenKey) {
		e.note("The management API is off over TCP until you run `patchbay keys set %s`.", tokenKey)
	}
}
