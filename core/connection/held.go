package connection

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/client/masheev"
	"patchbay/core/org"
	"patchbay/core/workspace"
	"patchbay/store/grants"
)

// ImportRequest brings in an agent key that was made in the dashboard. API and Workspace may be empty.
type ImportRequest struct{ Name, Key, API, Workspace string }

// Import checks that the key works and saves it in the vault.
func (c *Connections) Import(ctx context.Context, request ImportRequest) (model.Connection, error) {
	known, err := c.place(ctx, request.Name, request.API, request.Workspace)
	if err != nil {
		return model.Connection{}, err
	}
	key := strings.TrimPrefix(strings.TrimSpace(request.Key), "Bearer ")
	if err := c.checkDestination(key, known.API); err != nil {
		return model.Connection{}, err
	}
	before := c.accountKeys(ctx, known.API)
	if _, err := workspace.WithKey(known.API, key).Catalog(ctx); err != nil {
		return model.Connection{}, err
	}
	known.ID, known.Kind, known.CreatedAt = "import_"+strings.ToLower(rand.Text()[:12]), model.AgentKey, time.Now().UTC()
	if row, ok := justUsed(key, before, c.accountKeys(ctx, known.API)); ok {
		notes, err := c.notes()
		if err != nil {
			return model.Connection{}, err
		}
		if earlier, _ := knownByID(notes, row.ID); earlier.Held() {
			return model.Connection{}, model.Errorf(model.Exists, "patchbay already holds this key, as the connection %q", earlier.Name)
		}
		known.Connection = describe(row, known)
		if i := slices.IndexFunc(notes.Workspaces, func(w model.Workspace) bool { return w.ID == known.Workspace }); i >= 0 {
			known.Slug = notes.Workspaces[i].Slug
		}
	}
	issued := &Issued{IssuedKey: model.IssuedKey{Key: key}, Workspace: model.Workspace{Slug: known.Slug}, Connection: known.Connection, API: known.API}
	_, err = c.Save(ctx, issued)
	return issued.Connection, err
}

// accountKeys is empty unless someone is signed in to this API. Importing works without it.
func (c *Connections) accountKeys(ctx context.Context, api string) (keys []masheev.Key) {
	if overview, _ := c.Workspaces.Remembered(); overview.Account != nil && overview.API == api {
		_ = c.Workspaces.WithSession(ctx, func(session *masheev.Session) (err error) {
			keys, _, err = session.Keys(ctx)
			return err
		})
	}
	return keys
}

// justUsed finds a key's row, which the key does not name: the only one that begins like it and was used between two lists.
func justUsed(key string, before, after []masheev.Key) (masheev.Key, bool) {
	used := slices.DeleteFunc(after, func(row masheev.Key) bool {
		i := slices.IndexFunc(before, func(old masheev.Key) bool { return old.ID == row.ID })
		return i < 0 || !strings.HasPrefix(key, row.Start) || row.LastUsedAt.Equal(before[i].LastUsedAt)
	})
	if len(used) != 1 {
		return masheev.Key{}, false
	}
	return used[0], true
}

// UseWorkspaceOf makes a workspace that lists a held connection the current one, unless the current one does.
func (c *Connections) UseWorkspaceOf(ctx context.Context, held model.Connection) error {
	current, err := c.Workspaces.Find(ctx, "")
	if _, _, notThere := c.findHeld(current, held.ID); err != nil || notThere == nil {
		return err
	}
	w, _, err := c.findHeld(model.Workspace{}, held.ID)
	if err != nil {
		return err
	}
	return c.Workspaces.Use(ctx, w)
}

func (c *Connections) token(ctx context.Context, known grants.Known) (string, error) {
	if known.Kind == model.OAuthLink {
		return c.org.Auth.Authorizer(connectorOf(known)).Token(ctx)
	}
	secrets, err := c.Keys.Resolve(ctx, []string{known.SavedAs})
	if err != nil {
		return "", err
	}
	return secrets[0].Value, nil
}

// AddConnector puts a link or a saved key into the catalog, and onto roles. The connector allows the
// reads, and the writes that the person is known to have granted; `mcp allow` changes that.
func (c *Connections) AddConnector(ctx context.Context, nameOrID string, roles []string) (model.ConnectorRow, error) {
	if nameOrID == "" {
		return model.ConnectorRow{}, errNoName()
	}
	_, known, err := c.findHeld(model.Workspace{}, nameOrID)
	if model.Is(err, model.NotFound) {
		return model.ConnectorRow{}, model.Errorf(model.NotFound, "patchbay holds no Masheev connection %q", nameOrID).
			WithFix("only an OAuth link, an imported key or a key saved to the vault can become a connector")
	}
	if err == nil && known.Connector == "" {
		known.Connector, err = c.freeConnectorID(known.Name)
	}
	if err != nil {
		return model.ConnectorRow{}, err
	}
	connector := connectorOf(known)
	running := c.org.Pool("")
	defer running.Close()
	tools, err := running.Add(connector, model.Observer{}).Tools(ctx)
	if err != nil {
		return model.ConnectorRow{}, err
	}
	granted := set(known.Writes)
	connector.Server.Tools = model.Only(model.ToolNames(tools, func(tool model.Tool) bool { return tool.Read || granted(workspace.OperationID(tool)) }))
	row, err := c.org.Add(ctx, org.AddRequest{Connector: connector, Roles: roles})
	if err != nil {
		return row, err
	}
	return row, c.remember(ctx, known)
}
