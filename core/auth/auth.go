// Package auth signs connectors in with OAuth and keeps them signed in, for every process of a home.
package auth

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/keys"
)

// Auth holds one home's sign-ins. It is safe for concurrent use.
type Auth struct {
	keys     *keys.Keys
	lockDir  string
	now      func() time.Time
	sessions sync.Map // *session by item name
}

// New does no I/O.
func New(dirs home.Dirs, k *keys.Keys) *Auth {
	return &Auth{keys: k, lockDir: filepath.Join(dirs.State, "locks"), now: time.Now}
}

// Applies reports whether a connector could sign in: it is reached
// over HTTP, and has no Authorization header or bearer_command of its own.
func Applies(c model.Connector) bool {
	for name := range c.Server.Headers {
		if strings.EqualFold(name, "Authorization") {
			return false
		}
	}
	return c.Server.Transport == model.HTTP && len(c.Server.BearerCommand) == 0
}

// Status describes a connector's sign-in without opening the vault.
func (a *Auth) Status(c model.Connector) model.SignIn {
	status := model.SignIn{ID: c.ID}
	if !Applies(c) {
		return status
	}
	n := a.note(a.itemName(c))
	status.Issuer, status.ClientID, status.Scopes = n.Issuer, n.ClientID, n.Scopes
	switch {
	case n.Needed:
		status.State, status.Reason = model.SignInNeeded, n.Reason
	case n.Stamp == "":
	case !n.Ends.IsZero() && a.now().After(n.Ends):
		status.State, status.Reason = model.SignInNeeded, expired
	default:
		status.State = model.SignedIn
	}
	return status
}

// State is the State of Status.
func (a *Auth) State(c model.Connector) model.SignInState { return a.Status(c).State }

// Stamp changes at each login and logout, and not at a refresh. It does not open the vault.
func (a *Auth) Stamp(c model.Connector) string {
	if !Applies(c) {
		return ""
	}
	return a.note(a.itemName(c)).Stamp
}

// itemName binds a login to the connector and to its URL, with any keys in that, so an edited URL finds no token.
func (a *Auth) itemName(c model.Connector) string {
	sum := sha256.Sum256([]byte(c.Server.URL + a.keys.Stamp(model.Placeholders(c.Server.URL))))
	return itemPrefix(c.ID) + hex.EncodeToString(sum[:12])
}

func itemPrefix(id string) string { return "login/" + url.PathEscape(id) + "/" }

const expired = "the sign-in has expired"

// Needed is the error of a connector that needs sign-in. The reason may be empty.
func Needed(id, reason string) error {
	if reason != "" {
		reason = ": " + reason
	}
	return model.Errorf(model.NeedsSignIn, "mcp server %q needs sign-in%s", id, reason).WithFix("run `patchbay mcp login %s`", id)
}
