package connection

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/core/auth"
	"patchbay/core/workspace"
	"patchbay/store/grants"
)

// DefaultLinkName names a link that the person did not name.
const DefaultLinkName = "masheev"

// LinkRequest asks for an OAuth link. Its workspace, permissions and duration are chosen in the browser.
type LinkRequest struct {
	Name string
	API  string // empty for the usual one
	// Workspace is the one that the person means to choose, if they said.
	Workspace string
	// Scopes are asked for besides openid and offline_access.
	Scopes []string
}

// Shares says which identity fields the link gives to patchbay.
func (r LinkRequest) Shares() string {
	fields := []string{"your account identifier"}
	if slices.Contains(r.Scopes, "profile") {
		fields = append(fields, "your name and profile image")
	}
	if slices.Contains(r.Scopes, "email") {
		fields = append(fields, "your email address and whether it is verified")
	}
	if len(fields) == 1 {
		return "Linking shares your account identifier, and not your name, picture or email address."
	}
	return "Linking shares " + strings.Join(fields, "; ") + "."
}

// LinkLifetime says how long a link lasts, which Masheev does not promise.
const LinkLifetime = "A link lasts 30 days at most. It ends sooner if the browser's session ends or you leave the workspace."

// Link is a link that is ready to be made: sign Connector in with Options, then call Linked.
type Link struct {
	Connector model.Connector
	Options   auth.Options
	// Unasked are the other scopes that the server offers, once the sign-in has begun.
	Unasked []string

	known grants.Known
}

// PlanLink checks a request. It registers and saves nothing.
func (c *Connections) PlanLink(ctx context.Context, request LinkRequest) (*Link, error) {
	known, err := c.place(ctx, cmp.Or(request.Name, DefaultLinkName), request.API, request.Workspace)
	if err != nil {
		return nil, err
	}
	known.Kind = model.OAuthLink
	if known.Connector, err = c.freeConnectorID(known.Name); err != nil {
		return nil, err
	}
	known.ID = "link_" + known.Connector
	link := &Link{Connector: connectorOf(known), known: known}
	// A client of its own, because reusing a refresh token ends every connection of the client.
	link.Options = auth.Options{ClientName: "patchbay: " + known.Name, NewClient: true, Consent: true, Scopes: func(offered []string) []string {
		usual := slices.DeleteFunc([]string{"openid", "offline_access"}, func(scope string) bool { return !slices.Contains(offered, scope) })
		scopes := names.Distinct(append(usual, request.Scopes...))
		link.Unasked = slices.DeleteFunc(slices.Clone(offered), set(scopes))
		return scopes
	}}
	return link, nil
}

// Linked notes a link whose sign-in has succeeded.
func (c *Connections) Linked(ctx context.Context, link *Link) (model.Connection, error) {
	status := c.org.Auth.Status(link.Connector)
	link.known.ClientID, link.known.Scopes, link.known.CreatedAt = status.ClientID, status.Scopes, time.Now().UTC()
	return link.known.Connection, c.remember(ctx, link.known)
}

// place begins the note of a credential that comes from outside: its name, its API and, if the person said, its workspace.
func (c *Connections) place(ctx context.Context, name, api, workspaceName string) (grants.Known, error) {
	if err := CheckName(name); err != nil {
		return grants.Known{}, err
	}
	known := grants.Known{Connection: model.Connection{Name: strings.TrimSpace(name)}}
	if _, _, err := c.findHeld(model.Workspace{}, known.Name); !model.Is(err, model.NotFound) {
		return known, model.Errorf(model.Exists, "patchbay already holds a connection named %q", known.Name).WithFix("choose another name, or revoke that one first")
	}
	var err error
	if known.API, err = c.Workspaces.API(api); err != nil || workspaceName == "" {
		return known, err
	}
	switch w, err := c.Workspaces.Find(ctx, workspaceName); {
	case model.Is(err, model.NeedsLogin): // with no session, the name is only a label
		known.Workspace, known.Slug = workspaceName, workspaceName
	case err != nil:
		return known, err
	case w.Local():
		return known, model.Errorf(model.Usage, "the local workspace issues its own keys, and has none to link or import").
			WithFix("name a Masheev workspace, or none")
	case w.ID != workspace.Unnamed:
		known.Workspace, known.Slug = w.ID, w.Slug
	}
	return known, nil
}

func (c *Connections) freeConnectorID(name string) (string, error) {
	snapshot, err := c.org.Load()
	if err != nil {
		return "", err
	}
	notes, err := c.notes()
	id := names.Join("-", strings.ToLower(name))
	if !strings.HasPrefix(id, DefaultLinkName) {
		id = names.Join("-", DefaultLinkName, id)
	}
	return names.Free(id, "-", func(id string) bool {
		return snapshot.Taken(id) || slices.ContainsFunc(notes.Known, func(known grants.Known) bool { return known.Connector == id })
	}), err
}

// connectorOf is a held credential as a connector that allows no tool yet.
func connectorOf(known grants.Known) model.Connector {
	connector := model.Connector{
		ID:          known.Connector,
		Description: "The Masheev connection " + known.Name,
		Server:      model.Server{Transport: model.HTTP, URL: known.API + workspace.MCPPath, Tools: model.Only(nil)},
	}
	if known.Kind == model.AgentKey {
		connector.Server.Headers = map[string]string{"Authorization": "Bearer ${" + known.SavedAs + "}"}
	}
	return connector
}
