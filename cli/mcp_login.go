package cli

import (
	"context"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/core/auth"
)

func newMCPLoginCmd(e *env) *cobra.Command {
	var options auth.Options
	var scopes []string
	cmd := &cobra.Command{
		Use:   "login ID",
		Short: "Sign a connector in with OAuth, once for every agent",
		Long: `Sign a connector in with OAuth, once for every agent.

The sign-in is kept in the vault and renewed by itself. Most servers need no
flags. The flags that describe a client are remembered until you log out.`,
		Example: `  patchbay mcp login linear
  patchbay mcp login linear --no-browser
  patchbay mcp login acme --client-id abc --client-secret-key ACME_SECRET --port 8976`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeConnectors(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("scope") {
				options.Scopes = func([]string) []string { return strings.Fields(strings.Join(scopes, " ")) }
			}
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			c, err := o.Connector(args[0])
			if err != nil {
				return err
			}
			options.Org = o.Dir
			status, err := e.signIn(cmd.Context(), o.Auth, c, options)
			if err != nil {
				return err
			}
			if c.Server.Tools.None() {
				defer e.note("It allows no tools yet: patchbay mcp allow %s --reads", c.ID)
			}
			return e.printResult(status, "signed in to %s", c.ID)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.NoBrowser, "no-browser", false, "only print the address, to open on any machine")
	flags.StringSliceVar(&scopes, "scope", nil, "ask for this `SCOPE` and not the server's own choice (repeat it)")
	flags.StringVar(&options.ClientID, "client-id", "", "the `ID` of a client that you registered at the provider")
	flags.StringVar(&options.SecretKey, "client-secret-key", "", "the `NAME` of the key that holds that client's secret")
	flags.StringVar(&options.SigningKey, "signing-key", "", "the `NAME` of the key that holds that client's private key, as PEM")
	flags.IntVar(&options.Port, "port", 0, "take the answer at http://127.0.0.1:`PORT`/callback")
	flags.BoolVar(&options.Localhost, "localhost", false, "write localhost for 127.0.0.1 in that address, for a provider that insists")
	flags.StringVar(&options.MetadataURL, "client-metadata-url", "", "the `URL` of a client ID metadata document that you host")
	flags.BoolVar(&options.Unattended, "client-credentials", false, "sign in as the client itself, with no person and no browser")
	flags.DurationVar(&options.Timeout, "timeout", auth.DefaultTimeout, "how long to wait for the browser")
	for _, name := range []string{"client-secret-key", "signing-key"} {
		completeFlag(cmd, name, e.completeKeys())
	}
	return cmd
}

// signIn runs a sign-in on the terminal: it prints the address, and takes a pasted redirect from stdin.
func (e *env) signIn(ctx context.Context, a *auth.Auth, c model.Connector, options auth.Options) (model.SignIn, error) {
	var printing sync.Mutex
	options.Notice = func(err error) {
		printing.Lock()
		defer printing.Unlock()
		e.note("%s", model.Explain(err))
	}
	options.Waiting = func(visit auth.Visit) {
		lead := "Your browser is opening this address"
		if options.NoBrowser {
			lead = "Open this address in a browser"
		}
		e.note("%s, to sign in to %s at %s:\n\n%s\n", lead, c.ID, visit.Provider, visit.URL)
		e.note("A browser on another machine ends on a page that does not load.\nPaste that page's address here and press enter. Waiting…")
		go func() {
			for {
				line, ended := readLine(e.stdin)
				if address := strings.TrimSpace(string(line)); address != "" {
					err := visit.Paste(address)
					if err == nil {
						return
					}
					options.Notice(err)
				}
				if ended != nil {
					return
				}
			}
		}()
	}
	return a.Login(ctx, c, options)
}

func newMCPLogoutCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "logout ID",
		Short:             "End a connector's sign-in, at the provider too",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeConnectors(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := e.openOrg(cmd.Context())
			if err != nil {
				return err
			}
			snapshot, err := o.Load()
			if err != nil {
				return err
			}
			// A sign-in can outlive an entry that was deleted or broken by hand.
			c, unknown := snapshot.Connector(args[0])
			c.ID = args[0]
			result, err := o.Auth.Logout(cmd.Context(), o.Dir, c)
			if err != nil {
				return err
			}
			if unknown != nil && !result.Removed {
				return unknown
			}
			return e.printResult(result, "%s", result)
		},
	}
}
