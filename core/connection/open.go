package connection

import (
	"cmp"
	"context"
	"encoding/json"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/workspace"
	"patchbay/store/grants"
)

// Choice says through which access to look at a workspace. Any field may be empty.
type Choice struct {
	Workspace  string
	Connection string // a name or an id
	Role       string // in the local workspace, with no connection
}

// Opened is a workspace's operations, until Close.
type Opened struct {
	workspace.Operations
	// Through names the access in words, since it may have been chosen for the person.
	Through string
	Close   func()
}

// Execute runs an operation, and returns what POST /api/agents/execute would.
func (o *Opened) Execute(ctx context.Context, call model.Call) (json.RawMessage, error) {
	if remote, ok := o.Operations.(*workspace.Remote); ok {
		return remote.Execute(ctx, call)
	}
	result, err := o.Call(ctx, call)
	if err != nil {
		return nil, err
	}
	return workspace.AnswerOf(result), nil
}

// Open takes the named connection; or else MASHEEV_API_TOKEN, if the environment has it and nothing
// else is named; or else a role of the local workspace, or the credential held for a Masheev workspace.
func (c *Connections) Open(ctx context.Context, choice Choice) (*Opened, error) {
	if choice.Connection != "" && choice.Role != "" {
		return nil, model.Errorf(model.Usage, "a connection has its own role: name one or the other")
	}
	if choice == (Choice{}) && home.Getenv(workspace.TokenVariable) != "" {
		return c.openWithToken(model.Workspace{})
	}
	if choice.Role != "" {
		choice.Workspace = cmp.Or(choice.Workspace, model.LocalWorkspace)
	}
	w, err := c.Workspaces.Find(ctx, choice.Workspace)
	switch {
	case err != nil:
		return nil, err
	case w.Local() && choice.Connection == "":
		return c.openRole(ctx, cmp.Or(choice.Role, model.DefaultRole))
	case choice.Role != "":
		return nil, errRoleIn(w)
	}
	opened, err := c.openIn(w, choice.Connection)
	if !model.Is(err, model.NotFound) {
		return opened, err
	}
	if choice.Connection == "" {
		return c.openWithToken(w)
	}
	if _, known, heldErr := c.findHeld(model.Workspace{}, choice.Connection); heldErr == nil && choice.Workspace == "" {
		return c.openHeld(known, model.Workspace{}), nil
	}
	if w.Local() {
		return nil, err
	}
	missing := model.Errorf(model.NotFound, "patchbay holds no credential of a connection %q in %s", choice.Connection, w.Slug).WithFix(fixNoCredential)
	return nil, c.pointToLocal(missing, choice.Connection)
}

func errRoleIn(w model.Workspace) error {
	return model.Errorf(model.Usage, "a role applies to the local workspace only, not to %s", w.Slug)
}

// Guide returns a workspace's guide for agents. It is public, so it does not matter which of several credentials is meant.
func (c *Connections) Guide(ctx context.Context, choice Choice) (string, error) {
	opened, err := c.Open(ctx, choice)
	if model.Is(err, model.Conflict) {
		opened, err = c.openWithToken(model.Workspace{})
	}
	if err != nil {
		return "", err
	}
	defer opened.Close()
	return opened.Guide(ctx)
}

const fixNoCredential = "set " + workspace.TokenVariable + ", or give patchbay a connection: `connections create NAME --save`, `connections import NAME` or `connections link`"

func (c *Connections) openIn(w model.Workspace, nameOrID string) (*Opened, error) {
	if w.Local() {
		return c.openGrant(nameOrID)
	}
	_, known, err := c.findHeld(w, nameOrID)
	if model.Is(err, model.Conflict) {
		ambiguous := model.AsError(err)
		return nil, ambiguous.WithFix("with --connection, %s", ambiguous.Fix)
	}
	if err != nil {
		return nil, err
	}
	if nameOrID != "" { // the person named the credential, wherever it belongs
		w = model.Workspace{}
	}
	return c.openHeld(known, w), nil
}

// meant is the id for a call to name when patchbay has chosen its credential, which may be another workspace's.
// The server then refuses the call, where it would have run it in that other one.
func meant(w model.Workspace) string {
	if w.SignedOut { // its id may be only a label
		return ""
	}
	return w.ID
}

// checkDestination keeps a key of the local workspace from going to Masheev.
func (c *Connections) checkDestination(key, api string) error {
	if overview, _ := c.Workspaces.Remembered(); !grants.IsKey(key) || api != workspace.DefaultAPI && api != overview.API {
		return nil
	}
	return model.Errorf(model.BadRequest, "this is a key of a patchbay workspace, so it was not sent to %s", api).
		WithFix("set %s to the address of the daemon that serves it", workspace.APIVariable)
}

// openWithToken opens what MASHEEV_API_TOKEN does, in w unless that is zero. With no token the guide still works.
func (c *Connections) openWithToken(w model.Workspace) (*Opened, error) {
	api, err := c.Workspaces.API("")
	remote := &workspace.Remote{API: api, Workspace: meant(w), Token: func(ctx context.Context) (string, error) {
		token, err := c.Workspaces.Variable(ctx, workspace.TokenVariable)
		if err == nil && token == "" {
			err = model.Errorf(model.NoKey, "there is no agent key for %s", api).WithFix(fixNoCredential)
		}
		return token, cmp.Or(err, c.checkDestination(token, api))
	}}
	return &Opened{Operations: remote, Through: workspace.TokenVariable, Close: func() {}}, err
}

func (c *Connections) openHeld(known grants.Known, w model.Workspace) *Opened {
	remote := &workspace.Remote{API: known.API, Workspace: meant(w), Token: func(ctx context.Context) (string, error) { return c.token(ctx, known) }}
	opened := &Opened{Operations: remote, Through: "the connection " + known.Name, Close: func() {}}
	if known.Kind == model.OAuthLink {
		running := c.org.Pool("")
		remote.MCP, opened.Close = running.Add(connectorOf(known), model.Observer{}), running.Close
	}
	return opened
}
