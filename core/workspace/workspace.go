// Package workspace knows which workspaces there are, keeps the Masheev
// session, and turns a remote workspace's operations into a source of tools.
package workspace

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/client/masheev"
	"patchbay/core/keys"
	"patchbay/store/grants"
)

// Unnamed stands for a Masheev workspace that a credential does not name.
const Unnamed = "masheev"

// The variables of Masheev's guide, and the one that it leaves out.
const (
	TokenVariable        = "MASHEEV_API_TOKEN"
	APIVariable          = "MASHEEV_API_BASE_URL"
	OrgKeyVariable       = "MASHEEV_API_KEY"
	EnableLegacyVariable = "MASHEEV_ENABLE_LEGACY_TOOLS"
	LegacyKeyVariable    = "MASHEEV_LEGACY_API_KEY"
	OpenAPIVariable      = "MASHEEV_OPENAPI_URL"
)

// Where the hosted service is, and where any API serves MCP.
const (
	DefaultAPI = masheev.DefaultAPI
	MCPPath    = masheev.MCPPath
)

// Workspaces are the workspaces of one home.
type Workspaces struct {
	keys     *keys.Keys
	notebook grants.Notebook
}

// Open does no I/O.
func Open(dirs home.Dirs, keys *keys.Keys) *Workspaces {
	return &Workspaces{keys: keys, notebook: grants.OpenNotebook(dirs.State)}
}

// Overview is who is signed in where, and the workspaces, local first.
type Overview struct {
	Account    *model.Account
	API        string
	Dashboard  string
	Workspaces []model.Workspace
}

// Current is the workspace of a command that names none.
func (o Overview) Current() model.Workspace {
	return o.Workspaces[slices.IndexFunc(o.Workspaces, func(w model.Workspace) bool { return w.Current })]
}

// KeyPage is the dashboard's page for a workspace's connections, or the dashboard itself if its slug is unknown.
func (o Overview) KeyPage(w model.Workspace) string {
	dashboard := cmp.Or(o.Dashboard, masheev.DefaultDashboard)
	if w.Local() || w.ID == Unnamed {
		return dashboard
	}
	return dashboard + "/orgs/" + url.PathEscape(w.Slug) + "/developers/connect-agent"
}

// Remembered returns the overview as of the last Refresh, with no trip to the network or the vault.
func (w *Workspaces) Remembered() (Overview, error) {
	notes, err := w.notebook.Read()
	return overviewOf(notes), err
}

func overviewOf(notes grants.Notes) Overview {
	all := append([]model.Workspace{{ID: model.LocalWorkspace, Slug: model.LocalWorkspace, Name: "Your connectors"}}, notes.Workspaces...)
	for _, known := range notes.Known {
		if known.Held() && !slices.ContainsFunc(all, func(w model.Workspace) bool { return Shows(notes, w, known) }) {
			id := cmp.Or(known.Workspace, Unnamed)
			all = append(all, model.Workspace{ID: id, Slug: cmp.Or(known.Slug, id), Name: hostOf(known.API), SignedOut: true})
		}
	}
	all[max(slices.IndexFunc(all, func(w model.Workspace) bool { return w.ID == notes.Current }), 0)].Current = true
	return Overview{Account: notes.Account, API: notes.API, Dashboard: notes.Dashboard, Workspaces: all}
}

// Shows reports whether a known connection belongs in a workspace's list.
// One whose workspace is unknown belongs in each of its API's.
func Shows(notes grants.Notes, w model.Workspace, known grants.Known) bool {
	if w.Local() || w.SignedOut {
		return w.ID == cmp.Or(known.Workspace, Unnamed)
	}
	return known.API == notes.API && (known.Workspace == "" || known.Workspace == w.ID || known.Workspace == w.Slug)
}

func hostOf(api string) string {
	_, host, _ := strings.Cut(api, "://")
	return host
}

// Refresh asks Masheev for the workspaces, if someone is signed in. With an error it returns what is remembered.
func (w *Workspaces) Refresh(ctx context.Context) (Overview, error) {
	overview, err := w.Remembered()
	if err != nil || overview.Account == nil {
		return overview, err
	}
	err = w.WithSession(ctx, func(session *masheev.Session) error {
		// Asking for the session is what renews its cookie.
		account, err := session.Account(ctx)
		if err != nil {
			return err
		}
		list, err := session.Workspaces(ctx, account.ID)
		if err != nil {
			return err
		}
		return w.notebook.Update(ctx, func(notes *grants.Notes) {
			notes.Account, notes.Workspaces = &account, list
			overview = overviewOf(*notes)
		})
	})
	return overview, err
}

// Find returns the workspace with this slug or id, or the current one for no name.
func (w *Workspaces) Find(ctx context.Context, name string) (model.Workspace, error) {
	overview, err := w.Remembered()
	switch {
	case strings.EqualFold(name, model.LocalWorkspace): // it needs no notes, and its keys must stay revocable
		return overview.Workspaces[0], nil
	case err != nil:
		failure := model.AsError(err)
		return overview.Current(), failure.WithFix("%s; until then only --workspace local works", cmp.Or(failure.Fix, "make the file readable"))
	case name == "":
		return overview.Current(), nil
	}
	named := func(w model.Workspace) bool { return w.ID == name || strings.EqualFold(w.Slug, name) }
	if !slices.ContainsFunc(overview.Workspaces, named) {
		if strings.EqualFold(name, Unnamed) {
			return model.Workspace{ID: Unnamed, Slug: Unnamed, Name: "Masheev", SignedOut: true}, nil
		}
		if overview, err = w.Refresh(ctx); err != nil {
			return model.Workspace{}, err
		}
	}
	if i := slices.IndexFunc(overview.Workspaces, named); i >= 0 {
		return overview.Workspaces[i], nil
	}
	if overview.Account == nil {
		return model.Workspace{}, model.Errorf(model.NeedsLogin, "there is no workspace %q, and you are not signed in to Masheev", name).WithFix(fixLogin)
	}
	var slugs []string
	for _, workspace := range overview.Workspaces {
		slugs = append(slugs, workspace.Slug)
	}
	return model.Workspace{}, model.Errorf(model.NotFound, "%s has no workspace %q", overview.Account.Email, name).
		WithFix("choose one of %s", strings.Join(slugs, ", "))
}

// Use makes a workspace the current one.
func (w *Workspaces) Use(ctx context.Context, workspace model.Workspace) error {
	return w.notebook.Update(ctx, func(notes *grants.Notes) { notes.Current = workspace.ID })
}

// API checks the address of the API to use: the given one, or the variable's, or the last sign-in's, or the hosted service's.
func (w *Workspaces) API(given string) (string, error) {
	notes, err := w.notebook.Read()
	if err != nil {
		return "", err
	}
	return masheev.ParseAPI(cmp.Or(given, home.Getenv(APIVariable), notes.API, DefaultAPI))
}
