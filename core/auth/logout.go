package auth

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/names"
)

// revokeWait bounds the provider's part of a logout, which is a courtesy.
const revokeWait = 8 * time.Second

// LoggedOut says what a Logout did.
type LoggedOut struct {
	ID      string `json:"id"`
	Removed bool   `json:"removed"` // there was a sign-in
	Revoked bool   `json:"revoked"` // the provider confirmed its end
	// Warning says why the provider could not be told.
	Warning string `json:"warning,omitempty"`
}

func (l LoggedOut) String() string {
	switch {
	case !l.Removed:
		return l.ID + " was not signed in"
	case l.Revoked:
		return "signed out of " + l.ID + ", and its token is revoked"
	}
	return "signed out of " + l.ID + " here, but " + cmp.Or(l.Warning, "the provider did not revoke its token") + "; you can end its access on the provider's site"
}

// Logout revokes a connector's sign-in where the provider allows, and deletes it whatever the provider says.
// That covers the sign-ins that were made from the folder org at the connector's earlier URLs.
func (a *Auth) Logout(ctx context.Context, org string, c model.Connector) (LoggedOut, error) {
	return a.end(ctx, org, c.ID, a.itemName(c))
}

// Remove ends the sign-ins of a connector that leaves the folder org. Those made from another org stay.
func (a *Auth) Remove(ctx context.Context, org, id string) (LoggedOut, error) {
	return a.end(ctx, org, id, "")
}

// Forget ends every sign-in under an id that belongs to the home, and to no one org.
func (a *Auth) Forget(ctx context.Context, id string) (LoggedOut, error) {
	return a.end(ctx, "", id, "")
}

// end leaves no trace of a sign-in, except that the item current is marked as needing one.
// With no sign-in under the id, it does not open the vault.
func (a *Auth) end(ctx context.Context, org, id, current string) (LoggedOut, error) {
	result := LoggedOut{ID: id}
	index, err := a.keys.OpenIndex(ctx)
	if err != nil {
		return result, err
	}
	items := slices.DeleteFunc(names.Distinct(index.Names(), index.Noted()), func(item string) bool { return !strings.HasPrefix(item, itemPrefix(id)) })
	for _, item := range items {
		// This read may ask for the passphrase, which must not happen under the lock.
		r, err := a.load(ctx, item)
		if err != nil {
			return result, err
		}
		if item != current && isAnotherOrg(r.Org, org) {
			continue
		}
		err = a.locked(ctx, item, func() error {
			r, err := a.load(ctx, item)
			if err != nil {
				return err
			}
			if r.Token.Access != "" {
				revoked, err := a.revoke(ctx, r)
				result.Revoked = revoked && (result.Revoked || !result.Removed)
				result.Removed = true
				if err != nil {
					result.Warning = "the provider was not told: " + err.Error()
				}
			}
			left := ""
			if item == current {
				left = string(model.JSON(note{Needed: true}))
			}
			return a.keys.PutNoted(context.WithoutCancel(ctx), map[string]string{item: ""}, map[string]string{item: left})
		})
		if err != nil {
			return result, err
		}
	}
	return result, nil
}

// isAnotherOrg is false for a folder that is gone, since the org may have been moved here.
func isAnotherOrg(dir, here string) bool {
	theirs, theirErr := os.Stat(dir)
	ours, ourErr := os.Stat(here)
	return theirErr == nil && ourErr == nil && !os.SameFile(theirs, ours)
}

func (a *Auth) revoke(ctx context.Context, r *record) (bool, error) {
	if r.Token.Access == "" {
		return false, nil
	}
	client, err := a.client(ctx, r)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, revokeWait)
	defer cancel()
	return r.Endpoints.RevokeToken(ctx, client, r.Token)
}
