package oauth

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"patchbay/base/model"
)

// The ways in which a client proves itself at the token endpoint.
const (
	public      = "none"
	secretPost  = "client_secret_post"
	secretBasic = "client_secret_basic"
	// SignedJWT is for a client whose Secret is a private key in PEM form.
	SignedJWT = "private_key_jwt"
)

// Client is patchbay as one provider knows it.
type Client struct {
	ID     string    `json:"id"`
	Secret string    `json:"secret,omitempty"`
	Method string    `json:"method"`
	Ends   time.Time `json:"ends,omitzero"` // when the secret expires
}

// KnownClient is a client that was registered by hand, or that a metadata document describes.
func (p *Provider) KnownClient(id string, hasSecret bool) Client {
	if !hasSecret {
		return Client{ID: id, Method: public}
	}
	return Client{ID: id, Method: p.secretMethod()}
}

// secretMethod prefers the body, since providers disagree on how a secret is escaped in the header.
func (p *Provider) secretMethod() string {
	if slices.Contains(p.TokenEndpointAuthMethodsSupported, secretPost) {
		return secretPost
	}
	return secretBasic
}

// Register makes patchbay known to the provider as a native client.
func (p *Provider) Register(ctx context.Context, name, redirect string, scopes []string) (Client, error) {
	if p.RegistrationEndpoint == "" {
		return Client{}, model.Errorf(model.Forbidden, "%s does not let apps register themselves", Host(p.Issuer))
	}
	method := public
	if offered := p.TokenEndpointAuthMethodsSupported; len(offered) > 0 && !slices.Contains(offered, public) {
		method = p.secretMethod()
	}
	answer, err := oauthex.RegisterClient(ctx, p.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName:              name,
		ApplicationType:         "native",
		RedirectURIs:            []string{redirect},
		GrantTypes:              []string{"authorization_code", "refresh_token"},
		ResponseTypes:           []string{"code"},
		TokenEndpointAuthMethod: method,
		Scope:                   strings.Join(scopes, " "),
		SoftwareVersion:         model.Version,
	}, httpClient())
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return Client{}, unreachable(Host(p.RegistrationEndpoint), failure)
	}
	if err != nil {
		reason := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "registration failed: "), "registration failed with ")
		if _, explained := errors.AsType[*oauthex.ClientRegistrationError](err); !explained {
			// The SDK quotes the body, which can hold a secret.
			reason, _, _ = strings.Cut(reason, "client_secret")
		}
		return Client{}, model.Errorf(model.Forbidden, "%s refused to register patchbay: %s", Host(p.Issuer), quoted(reason))
	}
	client := p.KnownClient(answer.ClientID, answer.ClientSecret != "")
	client.Secret, client.Ends = answer.ClientSecret, answer.ClientSecretExpiresAt
	switch given := answer.TokenEndpointAuthMethod; {
	case given == public:
		client.Method, client.Secret = public, ""
	case client.Secret != "" && (given == secretPost || given == secretBasic):
		client.Method = given
	}
	return client, nil
}
