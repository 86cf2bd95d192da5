package model

import (
	"fmt"
	"time"
)

// The codes of failures that only connections have.
const (
	AnswerLost Code = "answer_lost" // the request may have been carried out: look before sending it again
	NeedsLogin Code = "needs_login" // there is no Masheev session
	NoPassword Code = "no_password" // the server does not take a password from a terminal
	WrongCode  Code = "wrong_code"  // the second factor may be tried again
	Throttled  Code = "too_many_requests"
)

// ConnectionKind says what an agent holds.
type ConnectionKind string

// The two kinds of connection.
const (
	AgentKey  ConnectionKind = "key"
	OAuthLink ConnectionKind = "oauth"
)

// The modes of a grant, as the agent API spells them.
const (
	ReadMode  = "read"
	WriteMode = "write"
)

// Connection is one agent's access to a workspace. It never holds the credential.
// A field that the workspace does not disclose is empty.
type Connection struct {
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Kind      ConnectionKind `json:"kind"`
	Workspace string         `json:"workspace,omitempty"` // the workspace's id
	Role      string         `json:"role,omitempty"`      // in the local workspace
	Mode      string         `json:"mode,omitempty"`
	// Reads and Writes are the allowlist. A read-only Masheev key has none, and covers every query.
	Reads      []string  `json:"reads,omitempty"`
	Writes     []string  `json:"writes,omitempty"`
	Scopes     []string  `json:"scopes,omitempty"`
	CreatedAt  time.Time `json:"createdAt,omitzero"`
	ExpiresAt  time.Time `json:"expiresAt,omitzero"`
	LastUsedAt time.Time `json:"lastUsedAt,omitzero"`
	Disabled   bool      `json:"disabled,omitempty"`
	// Unlisted marks a credential that patchbay holds and no list of the workspace shows.
	Unlisted bool `json:"unlisted,omitempty"`
	// SavedAs names the vault's copy of an agent key.
	SavedAs string `json:"savedAs,omitempty"`
	// Connector is the id under which an OAuth link is signed in, or a saved key is in the catalog.
	Connector string `json:"connector,omitempty"`
}

// Expired reports whether the connection's end is known and has come.
func (c Connection) Expired(now time.Time) bool {
	return !c.ExpiresAt.IsZero() && !now.Before(c.ExpiresAt)
}

// Held reports whether patchbay has the credential, and so can use the connection itself.
func (c Connection) Held() bool { return c.SavedAs != "" || c.Connector != "" }

// Permissions sums up the grant in a few words.
func (c Connection) Permissions() string {
	switch {
	case len(c.Writes) == 1:
		return "1 write"
	case len(c.Writes) > 1:
		return fmt.Sprintf("%d writes", len(c.Writes))
	case c.Mode == ReadMode:
		return "read only"
	case c.Mode == WriteMode:
		return "some writes"
	}
	return "not disclosed"
}

// Remarks say what patchbay holds of the connection, and what it does not know.
func (c Connection) Remarks() []string {
	var remarks []string
	if c.SavedAs != "" {
		remarks = append(remarks, "saved as "+c.SavedAs)
	} else if c.Held() {
		remarks = append(remarks, "linked here")
	}
	if c.Unlisted {
		remarks = append(remarks, "known only here")
	}
	if c.Workspace == "" {
		remarks = append(remarks, "workspace unknown")
	}
	return remarks
}

// TimeLeft says in a few words how long the connection lasts.
func (c Connection) TimeLeft(now time.Time) string {
	switch {
	case c.Disabled:
		return "disabled"
	case c.ExpiresAt.IsZero():
		return "end unknown"
	case c.Expired(now):
		return "expired"
	}
	return roughly(c.ExpiresAt.Sub(now)) + " left"
}

// LastUse says in a few words when the connection was last used, or nothing if the workspace does not tell.
func (c Connection) LastUse(now time.Time) string {
	switch {
	case c.Kind == OAuthLink || c.Unlisted:
		return ""
	case c.LastUsedAt.IsZero():
		return "never used"
	case now.Sub(c.LastUsedAt) < time.Minute:
		return "used just now"
	}
	return "used " + roughly(now.Sub(c.LastUsedAt)) + " ago"
}

func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d > 36*time.Hour:
		return fmt.Sprintf("%d days", d.Round(day)/day)
	case d > 90*time.Minute:
		return fmt.Sprintf("%d h", d.Round(time.Hour)/time.Hour)
	}
	return fmt.Sprintf("%d min", max(d/time.Minute, 1))
}

// IssuedKey is an agent key, at the one moment when it is known.
type IssuedKey struct {
	Key       string    `json:"key"`
	ID        string    `json:"id"`
	ExpiresAt time.Time `json:"expiresAt"`
}
