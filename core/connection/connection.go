// Package connection issues, lists and revokes agents' access to a workspace,
// and for the local workspace also enforces it.
package connection

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/core/keys"
	"patchbay/core/org"
	"patchbay/core/workspace"
	"patchbay/store/grants"
)

// Connections are the connections of one org and of the person's Masheev workspaces.
type Connections struct {
	Workspaces *workspace.Workspaces
	Keys       *keys.Keys

	org *org.Org
	// folder is where the org really is, so that a key is the same key under each of its paths.
	folder   func() string
	grants   *grants.Store
	notebook grants.Notebook
}

// New does no I/O.
func New(o *org.Org) *Connections {
	return &Connections{
		Workspaces: workspace.Open(o.Home, o.Keys),
		Keys:       o.Keys,
		org:        o,
		folder:     sync.OnceValue(func() string { return org.RealPath(o.Dir) }),
		grants:     grants.Open(o.Home.State),
		notebook:   grants.OpenNotebook(o.Home.State),
	}
}

// notes reads the notebook, less the credentials that have left the vault by another way.
func (c *Connections) notes() (grants.Notes, error) {
	notes, err := c.notebook.Read()
	for i := range notes.Known {
		known := &notes.Known[i]
		keyGone := known.Kind == model.AgentKey && !c.Keys.InVault(known.SavedAs)
		if keyGone || known.Kind == model.OAuthLink && c.org.Auth.State(connectorOf(*known)) == "" {
			known.SavedAs, known.Connector = "", ""
		}
	}
	return notes, err
}

// remember notes a connection, in place of an earlier note of it.
func (c *Connections) remember(ctx context.Context, known grants.Known) error {
	return c.notebook.Update(ctx, func(notes *grants.Notes) {
		notes.Known = slices.DeleteFunc(notes.Known, func(other grants.Known) bool {
			tookItsPlace := known.SavedAs != "" && other.SavedAs == known.SavedAs
			return other.ID == known.ID || tookItsPlace || !other.Held() && other.Expired(time.Now())
		})
		notes.Known = append(notes.Known, known)
	})
}

// forget removes patchbay's copy of a credential, and then its note.
func (c *Connections) forget(ctx context.Context, known grants.Known) error {
	var err error
	switch {
	case known.SavedAs != "":
		_, err = c.Keys.Unset(ctx, known.SavedAs)
	case known.Held():
		_, err = c.org.Auth.Forget(ctx, known.Connector)
	}
	if err != nil {
		return err
	}
	return c.notebook.Update(ctx, func(notes *grants.Notes) {
		notes.Known = slices.DeleteFunc(notes.Known, func(other grants.Known) bool { return other.ID == known.ID })
	})
}

// Save keeps a new key in the vault, and returns its name there.
func (c *Connections) Save(ctx context.Context, issued *Issued) (string, error) {
	if issued.Connection.SavedAs != "" {
		return issued.Connection.SavedAs, nil
	}
	if err := c.Keys.Ready(ctx); err != nil {
		return "", err
	}
	prefix := "MASHEEV_TOKEN"
	if issued.Workspace.Local() {
		prefix = localKeyVariable
	}
	known := issued.known()
	// A replacement takes the old key's place in the vault, so that a connector made of that one goes on working.
	// Any other key keeps clear of the names that connectors use, or it would reach their roles unasked.
	old := issued.replaces
	var users map[string][]string
	// An org that does not load must not cost the person a new key.
	if snapshot, err := c.org.Load(); err == nil {
		users = keys.Users(snapshot.Connectors)
	}
	known.SavedAs = names.Free(cmp.Or(old.SavedAs, names.Join("_", prefix, strings.ToUpper(known.Name))), "_", func(name string) bool {
		return c.Keys.Present(name) || name != old.SavedAs && users[name] != nil
	})
	if known.SavedAs == old.SavedAs {
		known.Connector = old.Connector
	}
	// The note comes first: a key in the vault with no note would outlive its revocation.
	if err := c.remember(ctx, known); err != nil {
		return "", err
	}
	if err := c.Keys.Set(ctx, known.SavedAs, issued.Key); err != nil {
		return "", err
	}
	issued.Connection.SavedAs = known.SavedAs
	return known.SavedAs, nil
}

// Remembered lists the org's connections, and those on Masheev that patchbay issued or holds.
// It goes neither to the network nor to the vault.
func (c *Connections) Remembered() ([]model.Connection, error) {
	all, listErr := c.grants.List(c.folder())
	notes, notesErr := c.notes()
	for _, known := range notes.Known {
		if known.API != "" {
			all = append(all, known.Connection)
		}
	}
	return all, errors.Join(listErr, notesErr)
}

// Expiring is the part of Remembered that ends within a time, soonest first.
func (c *Connections) Expiring(within time.Duration) ([]model.Connection, error) {
	all, err := c.Remembered()
	now := time.Now()
	all = slices.DeleteFunc(all, func(one model.Connection) bool { return one.Expired(now) || !one.Expired(now.Add(within)) })
	slices.SortFunc(all, func(a, b model.Connection) int { return a.ExpiresAt.Compare(b.ExpiresAt) })
	return all, err
}
