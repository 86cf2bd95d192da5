package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/core/workspace"
)

func newWorkspaceCmd(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workspace",
		Short: "Sign in to Masheev, choose a workspace, and run its operations",
	}
	cmd.AddCommand(newWorkspaceLoginCmd(e), newWorkspaceLogoutCmd(e), newWorkspaceListCmd(e), newWorkspaceUseCmd(e),
		newWorkspaceGuideCmd(e), newWorkspaceOpsCmd(e), newWorkspaceSchemaCmd(e), newWorkspaceExecCmd(e), newWorkspaceMCPCmd(e))
	return cmd
}

type loginFlags struct {
	api, dashboard, email, code string
	passwordStdin, cookie       bool
}

func newWorkspaceLoginCmd(e *env) *cobra.Command {
	var flags loginFlags
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Sign in to Masheev; the session goes into the vault, the password nowhere",
		Example: "  patchbay workspace login\n" +
			"  patchbay workspace login --email you@example.com --password-stdin --code 123456 < password.txt",
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, _ []string) error {
			login, err := c.Workspaces.BeginLogin(cmd.Context(), flags.api, flags.dashboard)
			if err != nil {
				return err
			}
			if flags.cookie {
				err = e.loginWithCookie(cmd, login)
			} else {
				err = e.loginWithPassword(cmd, login, flags)
			}
			if model.Is(err, model.NoPassword) {
				return model.AsError(err).WithFix("%s", otherWays(login, flags))
			}
			if err != nil {
				return err
			}
			overview, err := c.Workspaces.Remembered()
			if err != nil {
				return err
			}
			defer e.note("See your workspaces with `patchbay workspace list`, and choose one with `patchbay workspace use W`.")
			return e.printResult(overview.Account, "Signed in as %s.", overview.Account.Email)
		}),
	}
	apiFlag(cmd, &flags.api)
	cmd.Flags().StringVar(&flags.email, "email", "", "the account's address `E`")
	cmd.Flags().BoolVar(&flags.passwordStdin, "password-stdin", false, "read the password from stdin, and a second factor from the next line")
	cmd.Flags().StringVar(&flags.code, "code", "", "the authenticator's current `CODE`")
	cmd.Flags().BoolVar(&flags.cookie, "cookie", false, "use a session cookie copied from your browser, from a hidden prompt or stdin")
	cmd.Flags().StringVar(&flags.dashboard, "dashboard", "", "the dashboard's `URL`, whose origin the API trusts (default: Masheev's, or the API's own)")
	cmd.MarkFlagsMutuallyExclusive("cookie", "password-stdin")
	return cmd
}

// otherWays gives commands that can be run as they stand.
func otherWays(login *workspace.Login, flags loginFlags) string {
	api, dashboard := "--url "+plain.ShellWords(login.API), ""
	if flags.dashboard != "" {
		dashboard = " --dashboard " + plain.ShellWords(login.Dashboard)
	}
	return "there are three other ways, the best first:\n" +
		"  link by OAuth\n    patchbay connections link " + api + "\n" +
		"  import a key that you make at " + login.Dashboard + "\n    patchbay connections import NAME " + api + "\n" +
		"  paste your browser's session cookie\n    patchbay workspace login --cookie " + api + dashboard
}

func (e *env) loginWithCookie(cmd *cobra.Command, login *workspace.Login) error {
	pasted, err := e.keyValue(cmd.Context(), []string{"the session cookie"})
	if err != nil {
		return err
	}
	return login.Cookie(cmd.Context(), pasted)
}

func (e *env) loginWithPassword(cmd *cobra.Command, login *workspace.Login, flags loginFlags) (err error) {
	ctx, email, code := cmd.Context(), flags.email, flags.code
	if email == "" {
		if email, err = e.ask(ctx, "Email at "+login.API, "pass --email"); err != nil {
			return err
		}
	}
	var password string
	if flags.passwordStdin {
		lines, err := e.keyValue(ctx, []string{"the password"})
		if err != nil {
			return err
		}
		first, second, _ := strings.Cut(lines, "\n")
		password, code = strings.TrimSuffix(first, "\r"), cmp.Or(code, strings.TrimSpace(second))
	} else if password, err = e.askHidden(ctx, "Password", "pass --password-stdin"); err != nil {
		return err
	}
	if err := login.Password(ctx, email, password); err != nil || login.CodeNeeded == "" {
		return err
	}
	for ; ; code = "" {
		if code == "" {
			if code, err = e.askHidden(ctx, login.CodeNeeded+", or a backup code", "pass --code, or put the code on the line after the password"); err != nil {
				return err
			}
		}
		if err = login.Code(ctx, code); !model.Is(err, model.WrongCode) || !e.interactive() {
			return err
		}
		e.printError(err)
	}
}

func newWorkspaceLogoutCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "End the Masheev session; agent keys stay valid",
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, _ []string) error {
			outcome, err := c.Workspaces.Logout(cmd.Context())
			if err != nil {
				return err
			}
			return e.printResult(struct {
				SignedIn bool   `json:"signedIn"`
				Message  string `json:"message"`
			}{Message: outcome}, "%s", outcome)
		}),
	}
}

func newWorkspaceListCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the workspaces: local, and those of your Masheev account",
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, _ []string) error {
			overview, err := c.Workspaces.Refresh(cmd.Context())
			if err != nil && (overview.Account == nil || cmd.Context().Err() != nil) {
				return err
			}
			if err != nil {
				e.note("warning: Masheev's workspaces are as last seen: %s", model.Explain(err))
			}
			if overview.Account == nil && isTerminal(e.stdout) {
				defer e.note("For Masheev's workspaces, sign in: patchbay workspace login")
			}
			return printList(e, overview.Workspaces, "", func(w model.Workspace) []string {
				current := ""
				if w.Current {
					current = "(current)"
				}
				return []string{w.Slug, w.Name, w.Standing(), w.ID, current}
			})
		}),
	}
}

func newWorkspaceUseCmd(e *env) *cobra.Command {
	return &cobra.Command{
		Use:               "use W",
		Short:             "Choose the workspace of commands that name none",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: e.completeWorkspaces,
		RunE: e.withConnections(func(cmd *cobra.Command, c *connection.Connections, args []string) error {
			w, err := c.Workspaces.Find(cmd.Context(), args[0])
			if err == nil {
				err = c.Workspaces.Use(cmd.Context(), w)
			}
			if err != nil {
				return err
			}
			w.Current = true
			return e.printResult(w, "The workspace is now %s.", w.Slug)
		}),
	}
}
