package connection

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/client/masheev"
	"patchbay/core/workspace"
	"patchbay/store/grants"
)

// Find returns the one connection that has this id or name. With no workspace named, it looks
// in the current one and then among the credentials that patchbay holds.
func (c *Connections) Find(ctx context.Context, workspaceName, nameOrID string) (model.Workspace, model.Connection, error) {
	if strings.TrimSpace(nameOrID) == "" {
		return model.Workspace{}, model.Connection{}, errNoName()
	}
	w, err := c.Workspaces.Find(ctx, workspaceName)
	if err != nil {
		return w, model.Connection{}, err
	}
	listing, listErr := c.List(ctx, w)
	found, err := pick(listing.Connections, w, nameOrID)
	// With no session, a link's own token is enough to end it.
	if listErr != nil && (found.Kind != model.OAuthLink || !model.Is(listErr, model.NeedsLogin)) {
		return w, model.Connection{}, listErr
	}
	if !model.Is(err, model.NotFound) {
		return w, found, err
	}
	if hidden, ok := c.hiddenKey(ctx, w, nameOrID); ok {
		return w, hidden, nil
	}
	if workspaceName == "" {
		if other, held, heldErr := c.findHeld(model.Workspace{}, nameOrID); heldErr == nil && other.ID != w.ID {
			return c.Find(ctx, other.ID, held.ID)
		}
	}
	return w, found, c.pointToLocal(err, nameOrID)
}

// pointToLocal explains a connection that was looked for on Masheev, if the local workspace has it.
func (c *Connections) pointToLocal(notFound error, nameOrID string) error {
	local, _ := c.grants.List(c.folder())
	if _, err := pick(local, model.Workspace{}, nameOrID); err != nil {
		return notFound
	}
	return model.AsError(notFound).WithFix("the local workspace has one: add --workspace local")
}

// errNoName keeps an unset shell variable from standing for the only connection there is.
func errNoName() error { return model.Errorf(model.Usage, "the connection's name is empty") }

// hiddenKey looks for a key of this workspace that the list's limit leaves out.
func (c *Connections) hiddenKey(ctx context.Context, w model.Workspace, id string) (model.Connection, bool) {
	if w.Local() || w.SignedOut {
		return model.Connection{}, false
	}
	var key masheev.Key
	err := c.Workspaces.WithSession(ctx, func(session *masheev.Session) (err error) {
		key, err = session.Key(ctx, id)
		return err
	})
	return describe(key, grants.Known{}), err == nil && key.ID == id && cmp.Or(key.Workspace, w.ID) == w.ID
}

// findHeld returns a Masheev credential that patchbay holds: the one of this name or id, or with no
// name the only one. It looks in every workspace if within is zero, and needs no session.
func (c *Connections) findHeld(within model.Workspace, nameOrID string) (model.Workspace, grants.Known, error) {
	notes, err := c.notes()
	if err != nil {
		return within, grants.Known{}, err
	}
	var held []model.Connection
	for _, known := range notes.Known {
		if known.API != "" && known.Held() && (within.ID == "" || workspace.Shows(notes, within, known)) {
			held = append(held, known.Connection)
		}
	}
	found, err := pick(held, within, nameOrID)
	if err != nil {
		return within, grants.Known{}, err
	}
	known, _ := knownByID(notes, found.ID)
	overview, err := c.Workspaces.Remembered()
	if i := slices.IndexFunc(overview.Workspaces, func(w model.Workspace) bool { return workspace.Shows(notes, w, known) }); within.ID == "" && i >= 0 {
		within = overview.Workspaces[i]
	}
	return within, known, err
}

// pick prefers an id to a name, and of several with the name the only one that has not expired. No name matches all.
func pick(list []model.Connection, w model.Workspace, nameOrID string) (model.Connection, error) {
	if i := indexOf(list, nameOrID); i >= 0 {
		return list[i], nil
	}
	named := slices.DeleteFunc(slices.Clone(list), func(one model.Connection) bool {
		return nameOrID != "" && !strings.EqualFold(one.Name, strings.TrimSpace(nameOrID))
	})
	if live := slices.DeleteFunc(slices.Clone(named), func(one model.Connection) bool { return one.Expired(time.Now()) }); len(live) > 0 {
		named = live
	}
	switch len(named) {
	case 0:
		return model.Connection{}, model.Errorf(model.NotFound, "there is no connection %q in %s", nameOrID, cmp.Or(w.Slug, "any workspace")).
			WithFix("see them with `patchbay connections list`, and another workspace's with --workspace")
	case 1:
		return named[0], nil
	}
	var choices []string
	for _, one := range named {
		choices = append(choices, one.ID+" ("+one.Name+", "+one.Permissions()+", "+one.TimeLeft(time.Now())+")")
	}
	return model.Connection{}, model.Errorf(model.Conflict, "%d connections fit", len(named)).WithFix("name one by its id: %s", strings.Join(choices, ", "))
}
