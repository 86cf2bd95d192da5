package connection

import (
	"cmp"
	"context"
	"errors"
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
	if w.Local() {
		return c.listLocal(), nil
	}
	notes, err := c.notes()
	if err != nil {
		return Listing{}, err
	}
	var listing Listing
	if !w.SignedOut {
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

// listLocal only warns of a damaged file, so that the keys in the others can still be revoked.
func (c *Connections) listLocal() (listing Listing) {
	notes, notesErr := c.notes()
	var err error
	listing.Connections, err = c.grants.List(c.folder())
	if err = errors.Join(err, notesErr); err != nil {
		listing.Warnings = strings.Split(strings.TrimSuffix(err.Error()+"; "+model.AsError(err).Fix, "; "), "\n")
	}
	for _, known := range notes.Known {
		if i := indexOf(listing.Connections, known.ID); i >= 0 {
			listing.Connections[i].SavedAs = known.SavedAs
		}
	}
	return listing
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
