package signin

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"patchbay/base/model"
	"patchbay/core/auth"
	"patchbay/core/org"
	"patchbay/ui"
	"patchbay/views/nav"
)

// askClient asks for a client that the person has registered, and starts again with it.
func (s *Screen) askClient() {
	setup, hosts := s.options.Setup, []string{"127.0.0.1", "localhost"}
	host := hosts[0]
	if setup.Localhost {
		host = hosts[1]
	}
	s.Ask(nav.Prompt{
		Title:  "Your own client",
		Intro:  "Register an app at the provider, with the redirect address http://HOST:PORT/callback.",
		Action: "sign in",
		Fields: []ui.Field{
			{Label: "Client id", Value: setup.ClientID, Required: true},
			{Label: "Client secret", Placeholder: "if it has one; saved in the vault", Secret: true},
			{Label: "Host", Value: host, Options: hosts},
			{Label: "Port", Value: strconv.Itoa(cmp.Or(setup.Port, auth.SuggestedPort)), Required: true},
		},
		Work: func(ctx context.Context, values []string) (err error) {
			setup = auth.Setup{ClientID: values[0], Redirect: auth.Redirect{Localhost: values[2] == hosts[1]}}
			if setup.Port, err = strconv.Atoi(values[3]); err != nil {
				setup.Port = -1
			}
			if err := setup.Check(); err != nil || strings.TrimSpace(values[1]) == "" {
				return err
			}
			setup.SecretKey = auth.SecretKeyName(s.connector.ID)
			return s.org.Keys.Set(ctx, setup.SecretKey, values[1])
		},
		Done: func([]string) {
			s.options.Setup = setup
			s.start()
		},
	})
}

// SignOut asks, and then ends a connector's sign-in. on is the screen that offers it.
func SignOut(on *nav.Page, o *org.Org, c model.Connector) {
	on.Confirm("Sign out of "+c.ID+"?", "Every agent loses its tools until you sign in again.", "Sign out", func() {
		var result auth.LoggedOut
		on.Run("Signing out", func(ctx context.Context) (err error) {
			result, err = o.Auth.Logout(ctx, o.Dir, c)
			return err
		}, func() {
			if result.Revoked {
				on.Toast("Signed out of " + c.ID)
			} else {
				on.Notice(result.String())
			}
		})
	})
}
