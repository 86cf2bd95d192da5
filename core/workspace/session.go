package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"

	"patchbay/base/model"
	"patchbay/base/web"
	"patchbay/client/masheev"
	"patchbay/store/grants"
)

const (
	sessionItem    = "masheev/session"
	sessionVersion = 1
	fixLogin       = "sign in: patchbay workspace login"
)

// storedSession holds its own addresses, so that no edit of a plain file can send the cookies elsewhere.
type storedSession struct {
	Version   int             `json:"version"`
	API       string          `json:"api"`
	Dashboard string          `json:"dashboard"`
	Cookies   masheev.Cookies `json:"cookies"`
}

// WithSession runs use with the person's session, and keeps the cookies that the server renewed.
func (w *Workspaces) WithSession(ctx context.Context, use func(*masheev.Session) error) error {
	items, err := w.keys.Get(ctx, sessionItem)
	if err != nil {
		return err
	}
	var stored storedSession
	if json.Unmarshal([]byte(items[sessionItem]), &stored) != nil || stored.Version != sessionVersion {
		return model.Errorf(model.NeedsLogin, "you are not signed in to Masheev").WithFix(fixLogin)
	}
	session := masheev.NewSession(stored.API, stored.Dashboard, stored.Cookies)
	err = use(session)
	if renewed := session.Cookies(); len(renewed) > 0 && !maps.Equal(renewed, stored.Cookies) {
		stored.Cookies, ctx = renewed, context.WithoutCancel(ctx)
		// A sign-in or sign-out that came meanwhile stands.
		if now, _ := w.keys.Get(ctx, sessionItem); now[sessionItem] == items[sessionItem] {
			// The old cookie still works, and a failure here must not hide what use did.
			_ = w.saveSession(ctx, stored)
		}
	}
	return err
}

func (w *Workspaces) saveSession(ctx context.Context, stored storedSession) error {
	return w.keys.Put(ctx, map[string]string{sessionItem: string(model.JSON(stored))})
}

// Login is one attempt to sign in. The password goes to the server and is kept nowhere.
type Login struct {
	API, Dashboard string
	// CodeNeeded says in words which second factor the server waits for, once Password has found that it does.
	CodeNeeded string

	workspaces *Workspaces
	session    *masheev.Session
	factor     masheev.Factor
}

// BeginLogin checks the addresses, and that the vault could keep a session. Either address may be empty.
func (w *Workspaces) BeginLogin(ctx context.Context, api, dashboard string) (*Login, error) {
	api, err := w.API(api)
	if err != nil {
		return nil, err
	}
	remembered, _ := w.Remembered()
	switch dashboard = strings.TrimSpace(dashboard); {
	case dashboard != "":
	case api == remembered.API:
		dashboard = remembered.Dashboard
	case api == DefaultAPI:
		dashboard = masheev.DefaultDashboard
	default:
		dashboard = api
	}
	if _, err := web.Parse(dashboard); err != nil {
		return nil, model.Errorf(model.BadRequest, "the dashboard's address cannot be used: %w", err)
	}
	dashboard = masheev.Origin(dashboard)
	return &Login{API: api, Dashboard: dashboard, workspaces: w}, w.keys.Ready(ctx)
}

// Password signs in, unless it sets CodeNeeded. It is model.NoPassword where the server takes none from a terminal.
func (l *Login) Password(ctx context.Context, email, password string) (err error) {
	if email = strings.TrimSpace(email); email == "" || password == "" {
		return model.Errorf(model.BadRequest, "the email address or the password is empty")
	}
	l.session, l.CodeNeeded = masheev.NewSession(l.API, l.Dashboard, nil), ""
	if l.factor, err = l.session.SignIn(ctx, email, password); err != nil {
		return err
	}
	switch l.factor {
	case masheev.Authenticator:
		l.CodeNeeded = "Code from your authenticator"
	case masheev.SentCode:
		l.CodeNeeded = "Code that Masheev just sent you"
	default:
		return l.finish(ctx, false)
	}
	return nil
}

// Code gives the second factor, or a backup code. After model.WrongCode it may be called again.
func (l *Login) Code(ctx context.Context, code string) error {
	code, factor := strings.Join(strings.Fields(code), ""), l.factor
	if strings.Trim(code, "0123456789") != "" {
		factor = masheev.BackupCode
	}
	if err := l.session.Verify(ctx, factor, code); err != nil {
		return err
	}
	return l.finish(ctx, false)
}

// Cookie signs in with a session cookie that the person copied from their browser.
func (l *Login) Cookie(ctx context.Context, pasted string) error {
	cookies, err := masheev.ParseCookies(pasted)
	if err != nil {
		return err
	}
	l.session = masheev.NewSession(l.API, l.Dashboard, cookies)
	if err = l.finish(ctx, true); model.Is(err, model.NeedsLogin) {
		return model.Errorf(model.Unauthorized, "%s does not know that cookie", hostOf(l.API)).
			WithFix("sign in with your browser, then copy the cookie whose name ends in session_token; a key is not a session")
	}
	return err
}

func (l *Login) finish(ctx context.Context, borrowed bool) error {
	account, err := l.session.Account(ctx)
	if err != nil {
		return err
	}
	list, err := l.session.Workspaces(ctx, account.ID)
	if err != nil {
		return err
	}
	stored := storedSession{Version: sessionVersion, API: l.API, Dashboard: l.Dashboard, Cookies: l.session.Cookies()}
	if err := l.workspaces.saveSession(ctx, stored); err != nil {
		return err
	}
	return l.workspaces.notebook.Update(ctx, func(notes *grants.Notes) {
		notes.API, notes.Dashboard = l.API, l.Dashboard
		notes.Account, notes.Borrowed, notes.Workspaces = &account, borrowed, list
	})
}

// Logout forgets the session and ends it on the server, and says in a sentence what came of it.
// A session copied from a browser is not ended: the browser's OAuth connections would end with it.
func (w *Workspaces) Logout(ctx context.Context) (string, error) {
	notes, err := w.notebook.Read()
	if err != nil {
		return "", err
	}
	if notes.Account == nil {
		// A keyring keeps the session when the state folder is deleted.
		return "You are not signed in to Masheev.", w.keys.Put(ctx, map[string]string{sessionItem: ""})
	}
	outcome := "Signed out. Agent keys stay valid until they expire or you revoke them."
	if notes.Borrowed {
		outcome = "Forgot the session. Your browser stays signed in."
	} else if err := w.WithSession(ctx, func(session *masheev.Session) error {
		// Only a failure of the vault should stop the rest.
		if err := session.SignOut(ctx); err != nil {
			outcome = "Forgot the session, but could not end it on the server: " + err.Error()
		}
		return ctx.Err()
	}); err != nil && !model.Is(err, model.NeedsLogin) {
		return "", err
	}
	vaultErr := w.keys.Put(ctx, map[string]string{sessionItem: ""})
	err = w.notebook.Update(ctx, func(notes *grants.Notes) {
		before := overviewOf(*notes).Current()
		notes.Account, notes.Borrowed, notes.Workspaces = nil, false, nil
		if now := overviewOf(*notes).Current(); now.ID != before.ID {
			outcome += " The workspace is now " + now.Slug + "."
		}
	})
	return outcome, cmp.Or(vaultErr, err)
}
