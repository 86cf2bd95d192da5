package connections

import (
	"context"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/core/workspace"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
	"patchbay/views/signin"
)

func (t *Tab) apiField() ui.Field { return ui.Field{Label: "API", Value: t.api, Required: true} }

func (t *Tab) signIn() {
	var login *workspace.Login
	var noPassword error
	t.Ask(nav.Prompt{
		Title: "Sign in to Masheev", Action: "sign in",
		Fields: []ui.Field{
			t.apiField(),
			{Label: "Email", Required: true},
			{Label: "Password", Secret: true, Required: true, Help: "It is kept nowhere. The session goes into the vault."},
		},
		Work: func(ctx context.Context, values []string) (err error) {
			if login, err = t.connections.Workspaces.BeginLogin(ctx, values[0], ""); err != nil {
				return err
			}
			if err = login.Password(ctx, values[1], values[2]); model.Is(err, model.NoPassword) {
				noPassword, err = err, nil
			}
			return err
		},
		Done: func([]string) {
			switch t.api = login.API; {
			case noPassword != nil:
				t.offerOtherWays(login, noPassword)
			case login.CodeNeeded != "":
				t.finishSignIn("Second factor", ui.Field{Label: login.CodeNeeded, Help: "A backup code works too."}, login.Code)
			default:
				t.signedIn()
			}
		},
	})
}

func (t *Tab) offerOtherWays(login *workspace.Login, why error) {
	// Each form takes its API from the tab, which a refresh puts back to the usual one.
	with := func(open func()) func() {
		return func() {
			t.api = login.API
			open()
		}
	}
	t.Choose("No sign-in by password", theme.Muted.Render(plain.Line(why.Error()))+
		"\n\nLink by OAuth in your browser, or import a key made in the dashboard. As a last resort, paste your browser's session cookie.",
		nav.Choice{Key: "l", Label: "Link", Do: with(t.link)},
		nav.Choice{Key: "i", Label: "Import", Do: with(func() {
			t.importKey()
			t.Browse(login.Dashboard)
		})},
		nav.Choice{Key: "c", Label: "Cookie", Do: func() {
			t.finishSignIn("Sign in with a cookie", ui.Field{
				Label: "Session cookie", Secret: true, Help: "The one whose name ends in session_token, from your browser's developer tools.",
			}, login.Cookie)
		}})
}

func (t *Tab) finishSignIn(title string, field ui.Field, send func(context.Context, string) error) {
	field.Required = true
	t.Ask(nav.Prompt{
		Title: title, Action: "sign in", Fields: []ui.Field{field}, Forget: true,
		Work: func(ctx context.Context, values []string) error { return send(ctx, values[0]) },
		Done: func([]string) { t.signedIn() },
	})
}

func (t *Tab) signedIn() {
	t.fresh = false
	nav.Wait(t, "Signing in", func(context.Context) (workspace.Overview, error) { return t.connections.Workspaces.Remembered() },
		func(overview workspace.Overview, err error) {
			if t.Refresh(); err != nil || overview.Account == nil {
				return
			}
			t.Toast("Signed in as " + overview.Account.Email)
			if t.overview = overview; overview.Current().Local() && len(overview.Workspaces) > 1 {
				t.chooseWorkspace()
			}
		})
}

func (t *Tab) signOut() {
	t.Confirm("Sign out of Masheev?", "Agent keys stay valid until they expire or you revoke them.", "Sign out", func() {
		var outcome string
		t.Run("Signing out", func(ctx context.Context) (err error) {
			outcome, err = t.connections.Workspaces.Logout(ctx)
			return err
		}, func() { t.Toast(outcome) })
	})
}

func nameField(value string) ui.Field {
	return ui.Field{Label: "Name", Value: value, Required: true, Check: connection.CheckName}
}

func (t *Tab) link() {
	identities := []string{"Identifier only", "+ profile", "+ email", "Both"}
	scopes := [][]string{nil, {"profile"}, {"email"}, {"profile", "email"}}
	var request connection.LinkRequest
	var link *connection.Link
	t.Ask(nav.Prompt{
		Title: "Link Masheev by OAuth", Action: "go on",
		Fields: []ui.Field{
			nameField(connection.DefaultLinkName),
			t.apiField(),
			{Label: "Identity to share", Options: identities},
			{Label: "Other scopes", Placeholder: "none"},
		},
		Work: func(ctx context.Context, values []string) (err error) {
			request = connection.LinkRequest{Name: values[0], API: values[1]}
			request.Scopes = slices.Concat(scopes[slices.Index(identities, values[2])], strings.Fields(values[3]))
			link, err = t.connections.PlanLink(ctx, request)
			return err
		},
		Done: func([]string) {
			body := ui.Sections(request.Shares(),
				"In the browser you choose the workspace, the writes (with the full list of more workspace actions) and the duration.",
				theme.Muted.Render(connection.LinkLifetime))
			t.Choose("Link Masheev by OAuth", body, nav.Choice{Key: "o", Label: "Open the browser", Do: func() {
				t.Push(signin.With(t.org, link.Connector, link.Options, func(model.SignIn) { t.linked(link) }))
			}}, nav.Choice{Key: "n", Label: "Cancel"})
		},
	})
}

func (t *Tab) linked(link *connection.Link) {
	var linked model.Connection
	t.Run("Saving the link", func(ctx context.Context) (err error) {
		// The sign-in is in the vault by now, and without its note nothing would list it.
		if linked, err = t.connections.Linked(context.WithoutCancel(ctx), link); err != nil {
			return err
		}
		return t.connections.UseWorkspaceOf(ctx, linked)
	}, func() {
		t.changed(linked.ID)
		message := "Linked. n makes a connector of it"
		if len(link.Unasked) > 0 {
			message += ". Scopes not asked for: " + strings.Join(link.Unasked, " ")
		}
		t.Toast(message)
	})
}

func (t *Tab) importKey() {
	var imported model.Connection
	t.Ask(nav.Prompt{
		Title: "Import a Masheev key", Action: "import",
		Fields: []ui.Field{
			nameField(""),
			t.apiField(),
			{Label: "Agent key", Secret: true, Required: true, Help: "From the dashboard: Developers, Connect an agent. It goes into the vault."},
		},
		Work: func(ctx context.Context, values []string) (err error) {
			if imported, err = t.connections.Import(ctx, connection.ImportRequest{Name: values[0], API: values[1], Key: values[2]}); err != nil {
				return err
			}
			return t.connections.UseWorkspaceOf(ctx, imported)
		},
		Done: func([]string) {
			t.changed(imported.ID)
			t.Toast("Saved as " + imported.SavedAs + ". n makes a connector of it")
		},
	})
}
