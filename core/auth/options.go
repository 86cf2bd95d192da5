package auth

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/base/web"
	"patchbay/client/oauth"
	"patchbay/core/keys"
)

const (
	// DefaultTimeout is how long a sign-in waits for the person.
	DefaultTimeout = 10 * time.Minute
	// SuggestedPort is the port in the advice on registering a client by hand.
	SuggestedPort = 8976
)

// Redirect is where the provider sends the browser back to.
type Redirect = oauth.Redirect

// Setup describes the client, where patchbay is not to register one itself.
// It is kept with the login, and used again by a Login that gives none.
type Setup struct {
	ClientID   string `json:"client_id,omitempty"`
	SecretKey  string `json:"secret_key,omitempty"`  // the key that holds the client's secret
	SigningKey string `json:"signing_key,omitempty"` // or the one that holds its private key
	// MetadataURL is a client ID metadata document. A provider that takes none gets a registration.
	MetadataURL string `json:"metadata_url,omitempty"`
	Redirect
	// Unattended signs in as the client itself, with no person and no browser.
	Unattended bool `json:"unattended,omitempty"`
}

// Options steer one Login. The zero value suits most servers.
type Options struct {
	Setup
	// Org is the folder of the connector's org. Removing a connector of the same id from another leaves this sign-in.
	Org string
	// Scopes chooses what to ask for, given all that the server and its provider offer.
	// With nil, it is what the server asks for, and whatever was granted before.
	Scopes     func(offered []string) []string
	ClientName string // what the consent page calls us; "patchbay" by default
	NewClient  bool   // register afresh, even if a registration is kept
	Consent    bool   // have the provider ask, even if it remembers a yes
	NoBrowser  bool
	Timeout    time.Duration

	// Waiting is called once, when the person's turn has come. It must not block.
	Waiting func(Visit)
	// Notice is told of trouble that does not end the wait, from any goroutine. It must not block.
	Notice func(error)
}

// Visit is a sign-in that waits for the person.
type Visit struct {
	URL      string // always show it whole
	Provider string // its host
	Scopes   []string
	// Paste takes the address on which a browser elsewhere ended up. After an error, the wait goes on.
	Paste func(address string) error
}

// SecretKeyName is the key in which the app keeps the secret of a connector's client.
func SecretKeyName(id string) string {
	return "CLIENT_SECRET_" + strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(id))
}

func (s Setup) key() string { return cmp.Or(s.SecretKey, s.SigningKey) }

// Check refuses a description that cannot work.
func (s Setup) Check() error {
	wrong := func(message string) error { return model.Errorf(model.Usage, "%s", message) }
	switch {
	case s.Port < 0 || s.Port > 65535:
		return wrong("the port is a number from 1 to 65535")
	case s.SecretKey != "" && s.SigningKey != "":
		return wrong("a client has a secret or a signing key, not both")
	case s.key() != "" && s.ClientID == "":
		return wrong("a client's secret or signing key needs its client id")
	case s.Unattended && s.key() == "":
		return wrong("client credentials need a client id, and its secret or signing key")
	case s.key() != "" && keys.CheckName(s.key()) != nil:
		return model.Errorf(model.Usage, "give the name of the key that holds the secret, not the secret").
			WithFix("save it with `patchbay keys set ACME_CLIENT_SECRET`, and give that name")
	case s.MetadataURL != "":
		if u, err := web.Parse(s.MetadataURL); err != nil || u.Scheme != "https" || strings.Trim(u.Path, "/") == "" {
			return wrong("a client metadata document's address begins with https:// and has a path")
		}
	}
	return nil
}

// scopes are the challenge's, or else all of the resource's, with those granted before.
func (o Options) scopes(p *oauth.Provider, challenged, granted []string) []string {
	var scopes []string
	switch {
	case o.Scopes != nil:
		scopes = o.Scopes(names.Distinct(challenged, p.ResourceScopes, p.ScopesSupported))
	case len(challenged) > 0:
		scopes = names.Distinct(granted, challenged)
	default:
		scopes = names.Distinct(granted, p.ResourceScopes)
	}
	// On its own it would replace the provider's default scopes.
	if len(scopes) > 0 && !o.Unattended && slices.Contains(p.ScopesSupported, "offline_access") {
		scopes = names.Distinct(scopes, []string{"offline_access"})
	}
	return scopes
}
