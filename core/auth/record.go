package auth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"time"

	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/client/oauth"
)

const recordVersion = 1

// record is a login as the vault keeps it. It outlives its token, so that
// signing in again needs no flags.
type record struct {
	Version   int             `json:"version"`
	Endpoints oauth.Endpoints `json:"endpoints"`
	Client    oauth.Client    `json:"client"`
	Token     oauth.Token     `json:"token"`
	// Org is the folder from which the person signed in.
	Org string `json:"org,omitempty"`
	// Setup is how the person described the client. It is empty for one that patchbay registered.
	Setup Setup `json:"setup,omitzero"`
	// Registered is set while a client that patchbay registered can be used for another sign-in.
	Registered *registration `json:"registered,omitempty"`
}

type registration struct {
	oauth.Redirect
	Scopes []string `json:"scopes,omitempty"`
}

func (r *record) renewable() bool { return r.Token.Refresh != "" || r.Setup.Unattended }

// note is what is known of a login without opening the vault.
type note struct {
	Stamp    string    `json:"stamp,omitempty"` // set while there is a token
	Issuer   string    `json:"issuer,omitempty"`
	ClientID string    `json:"client,omitempty"`
	Scopes   []string  `json:"scopes,omitempty"`
	Ends     time.Time `json:"ends,omitzero"` // for a token that cannot be renewed
	Needed   bool      `json:"needed,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	// Challenge is the last refusal, since some servers refuse only certain calls.
	Challenge oauth.Challenge `json:"challenge,omitzero"`
}

// note treats a broken index as empty. Every call that can fail reports it.
func (a *Auth) note(item string) (n note) {
	index, err := a.keys.Index()
	if err != nil {
		return n
	}
	if json.Unmarshal([]byte(index.Note(item)), &n) != nil {
		n.Stamp = "rebuilt" // an index that was rebuilt has the login, and not its note
	}
	if !index.Has(item) {
		n.Stamp = ""
	}
	return n
}

// load returns an empty record if there is none.
func (a *Auth) load(ctx context.Context, item string) (*record, error) {
	values, err := a.keys.Get(ctx, item)
	if err != nil {
		return nil, err
	}
	var r record
	if json.Unmarshal([]byte(values[item]), &r) != nil {
		return &record{}, nil
	}
	if r.Version > recordVersion {
		return nil, model.Errorf(model.VaultFailed, "this sign-in was saved by a newer patchbay").WithFix("upgrade patchbay")
	}
	return &r, nil
}

// save writes a record with its note. The caller holds the login's lock.
func (a *Auth) save(ctx context.Context, item string, r *record, n note) error {
	r.Version = recordVersion
	n.Issuer, n.ClientID, n.Scopes, n.Ends = r.Endpoints.Issuer, r.Client.ID, r.Token.Scopes, time.Time{}
	if !r.renewable() {
		n.Ends = r.Token.Expiry
	}
	return a.keys.PutNoted(ctx, map[string]string{item: string(model.JSON(r))}, map[string]string{item: string(model.JSON(n))})
}

// annotate changes a note, and writes nothing if that changes nothing.
// A note only informs, so a home that cannot be written does without.
func (a *Auth) annotate(ctx context.Context, item string, change func(*note)) {
	changed := func() (string, bool) {
		n := a.note(item)
		before := string(model.JSON(n))
		change(&n)
		after := string(model.JSON(n))
		return after, after != before
	}
	if _, ok := changed(); !ok {
		return
	}
	_ = a.locked(ctx, item, func() error {
		text, _ := changed()
		return a.keys.PutNoted(ctx, nil, map[string]string{item: text})
	})
}

// locked runs work under the login's lock, which all processes share.
func (a *Auth) locked(ctx context.Context, item string, work func() error) error {
	sum := sha256.Sum256([]byte(item))
	unlock, err := safefile.Lock(ctx, filepath.Join(a.lockDir, "login-"+hex.EncodeToString(sum[:8])))
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// client returns the record's client with its secret, which may be one of the person's keys.
func (a *Auth) client(ctx context.Context, r *record) (oauth.Client, error) {
	client := r.Client
	if name := r.Setup.key(); name != "" {
		secrets, err := a.keys.Resolve(ctx, []string{name})
		if err != nil {
			return client, err
		}
		client.Secret = secrets[0].Value
	}
	return client, nil
}
