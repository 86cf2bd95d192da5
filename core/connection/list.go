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

// Listing is a workspace's connections, newest first, and what the list may be missing.
type Listing struct {
	Connections []model.Connection
	Warnings    []string
}

// WhenEmpty says what an empty list of a Masheev workspace can mean.
const WhenEmpty = "Only the signed-in account's keys for this workspace show, and expired ones may have been cleaned up."

// List returns a workspace's agent keys and OAuth connections. Those whose workspace
// Masheev does not disclose are listed too, with none. If Masheev fails, the error comes with those that patchbay holds.
func (c *Connections) List(ctx context.Context, w model.Workspace) (Listing, error) {
	notes, err := c.notes()
	if err != nil {
		return Listing{}, err
	}
	var listing Listing
	switch {
	case w.Local():
		if listing.Connections, err = c.grants.List(c.folder()); err != nil {
			listing.Warnings = strings.Split(err.Error(), "\n")
		}
		for _, known := range notes.Known {
			if i := indexOf(listing.Connections, known.ID); i >= 0 {
				listing.Connections[i].SavedAs = known.SavedAs
			}
		}
		return listing, nil
	case !w.SignedOut:
		err = c.Workspaces.WithSession(ctx, func(session *masheev.Session) error {
			if err := listing.addKeys(ctx, session, notes, w); err != nil {
				return err
			}
			return listing.addConsents(ctx, session, notes)
		})
		if err != nil {
			listing = Listing{}
		} else {
			c.forgetEnded(ctx, notes, w, listing)
		}
	}
	for _, known := range notes.Known {
		if known.Held() && workspace.Shows(notes, w, known) && indexOf(listing.Connections, known.ID) < 0 {
			known.Unlisted = true
			listing.Connections = append(listing.Connections, known.Connection)
		}
	}
	listing.Connections = slices.DeleteFunc(listing.Connections, func(one model.Connection) bool {
		return one.Workspace != "" && one.Workspace != w.ID && one.Workspace != w.Slug
	})
	slices.SortStableFunc(listing.Connections, func(a, b model.Connection) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return listing, err
}

// forgetEnded drops the notes of keys that were revoked elsewhere, so that nothing warns of their expiry.
// notes are from before the list, and so leave out a key that was issued meanwhile.
func (c *Connections) forgetEnded(ctx context.Context, notes grants.Notes, w model.Workspace, listing Listing) {
	for _, known := range notes.Known {
		if !known.Held() && known.Workspace == w.ID && known.API == notes.API && indexOf(listing.Connections, known.ID) < 0 {
			_ = c.forget(ctx, known) // the next list tries again
		}
	}
}

func indexOf(list []model.Connection, id string) int {
	return slices.IndexFunc(list, func(one model.Connection) bool { return one.ID == id })
}

func knownByID(notes grants.Notes, id string) (grants.Known, bool) {
	i := slices.IndexFunc(notes.Known, func(known grants.Known) bool { return known.ID == id })
	if i < 0 {
		return grants.Known{}, false
	}
	return notes.Known[i], true
}

func (l *Listing) addKeys(ctx context.Context, session *masheev.Session, notes grants.Notes, w model.Workspace) error {
	keys, partial, err := session.Keys(ctx)
	if err != nil {
		return err
	}
	if partial {
		l.Warnings = append(l.Warnings, "Masheev lists only the newest and the oldest 100 keys of an account, so some may be missing here. One that is missing can still be revoked by its id.")
		for _, known := range notes.Known {
			listed := slices.ContainsFunc(keys, func(key masheev.Key) bool { return key.ID == known.ID })
			if listed || known.Kind != model.AgentKey || known.Expired(time.Now()) || !workspace.Shows(notes, w, known) {
				continue
			}
			if key, err := session.Key(ctx, known.ID); err == nil {
				keys = append(keys, key)
			}
		}
	}
	for _, key := range keys {
		known, _ := knownByID(notes, key.ID)
		l.Connections = append(l.Connections, describe(key, known))
	}
	return nil
}

// describe completes a key's row with what patchbay noted of it, if anything.
func describe(key masheev.Key, known grants.Known) model.Connection {
	row := key.Connection
	row.Name, row.Workspace, row.Mode = cmp.Or(known.Name, row.Name), cmp.Or(row.Workspace, known.Workspace), cmp.Or(row.Mode, known.Mode)
	row.Reads, row.Writes, row.SavedAs, row.Connector = known.Reads, known.Writes, known.SavedAs, known.Connector
	if len(key.Procedures) > 0 {
		row.Reads, row.Writes = nil, nil
	}
	// A row does not say which of its procedures are queries, so one that is not known as a read shows as a write.
	isRead := set(append(IDs(setupReads()), known.Reads...))
	for _, id := range key.Procedures {
		if isRead(id) || row.Mode == model.ReadMode {
			row.Reads = append(row.Reads, id)
		} else {
			row.Writes = append(row.Writes, id)
		}
	}
	return row
}

func (l *Listing) addConsents(ctx context.Context, session *masheev.Session, notes grants.Notes) error {
	consents, err := session.Consents(ctx)
	if model.Is(err, model.NotFound) {
		l.Warnings = append(l.Warnings, "This server lists OAuth connections in its dashboard only, under Developers, Connect an agent.")
		return nil
	}
	for _, consent := range consents {
		row := consent.Connection
		if !slices.ContainsFunc(notes.Workspaces, func(w model.Workspace) bool { return w.ID == row.Workspace }) {
			row.Workspace = ""
		}
		for _, known := range notes.Known {
			if known.ClientID == consent.ClientID && known.API == notes.API {
				row.ID, row.Name, row.Connector, row.CreatedAt = known.ID, known.Name, known.Connector, known.CreatedAt
				row.Workspace = cmp.Or(row.Workspace, known.Workspace)
			}
		}
		l.Connections = append(l.Connections, row)
	}
	return err
}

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
