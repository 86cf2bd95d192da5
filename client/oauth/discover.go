package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
)

const maxMetadataBytes = 1 << 20

// Provider is the authorization server of one MCP server.
type Provider struct {
	oauthex.AuthServerMeta
	Resource       string // what tokens are asked for
	ResourceScopes []string
	// Guessed says that nothing was published, so the endpoints are those of the 2025-03-26 revision.
	Guessed bool
}

// Endpoints are what is needed of a provider after the sign-in.
type Endpoints struct {
	Issuer   string `json:"issuer"`
	Resource string `json:"resource"`
	Token    string `json:"token"`
	Revoke   string `json:"revoke,omitempty"`
}

// Endpoints returns the part of p that is kept with a login.
func (p *Provider) Endpoints() Endpoints {
	return Endpoints{Issuer: p.Issuer, Resource: p.Resource, Token: p.TokenEndpoint, Revoke: p.RevocationEndpoint}
}

// Discover finds a server's provider. metadata is the address from its challenge, if it gave one.
func Discover(ctx context.Context, server, metadata string) (*Provider, error) {
	u, err := web.Parse(server)
	if err != nil {
		return nil, err
	}
	resource, err := findResource(ctx, u, metadata)
	if err != nil {
		return nil, err
	}
	p := &Provider{Resource: origin(u) + u.EscapedPath()}
	issuer := origin(u)
	if resource != nil {
		p.Resource, p.ResourceScopes, issuer = resource.Resource, resource.ScopesSupported, resource.AuthorizationServers[0]
	}
	if err := checkAddress(u, issuer); err != nil {
		return nil, broken(u.Host, fmt.Errorf("its authorization server: %w", err))
	}
	meta, err := sdk.GetAuthServerMetadata(ctx, issuer, httpClient())
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, broken(Host(issuer), err)
	case meta != nil:
		p.AuthServerMeta = *meta
	case resource != nil:
		return nil, broken(Host(issuer), errors.New("none is published at the well-known addresses of "+issuer))
	default:
		p.Guessed = true
		p.Issuer, p.AuthorizationEndpoint, p.TokenEndpoint, p.RegistrationEndpoint = issuer, issuer+"/authorize", issuer+"/token", issuer+"/register"
	}
	if p.TokenEndpoint == "" {
		return nil, broken(Host(issuer), errors.New("it names no token_endpoint"))
	}
	for _, address := range []string{p.AuthorizationEndpoint, p.TokenEndpoint, p.RegistrationEndpoint, p.RevocationEndpoint} {
		if err := checkAddress(u, address); address != "" && err != nil {
			return nil, broken(Host(issuer), fmt.Errorf("one of its endpoints: %w", err))
		}
	}
	return p, nil
}

// CheckBrowserFlow refuses a provider at which a person cannot sign in safely.
func (p *Provider) CheckBrowserFlow() error {
	switch {
	case p.AuthorizationEndpoint == "":
		return broken(Host(p.Issuer), errors.New("it names no authorization_endpoint"))
	case !p.Guessed && !slices.Contains(p.CodeChallengeMethodsSupported, "S256"):
		return broken(Host(p.Issuer), errors.New("it does not offer PKCE with S256"))
	}
	return nil
}

// findResource returns nil if the server publishes no metadata. The SDK's own fetch is not used: it wants
// the resource to equal the address, where servers also name a parent of it, or leave out its query.
func findResource(ctx context.Context, server *url.URL, named string) (*oauthex.ProtectedResourceMetadata, error) {
	root := origin(server) + "/.well-known/oauth-protected-resource"
	var problem error
	for _, address := range slices.Compact([]string{named, root + strings.TrimSuffix(server.EscapedPath(), "/"), root}) {
		if address == "" {
			continue
		}
		resource, err := getResource(ctx, server, address)
		switch {
		case model.Is(err, model.Unreachable):
			return nil, err
		case resource == nil:
			if address == named {
				problem = broken(server.Host, cmp.Or(err, errors.New("the address that it gave for it answers with an error")))
			}
		case !covers(resource.Resource, server):
			return nil, broken(server.Host, fmt.Errorf("it describes another server, %q", resource.Resource))
		case len(resource.AuthorizationServers) == 0:
			return nil, broken(server.Host, errors.New("it names no authorization server"))
		default:
			return resource, nil
		}
	}
	return nil, problem
}

func getResource(ctx context.Context, server *url.URL, address string) (*oauthex.ProtectedResourceMetadata, error) {
	if err := checkAddress(server, address); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := httpClient().Do(request)
	if err != nil {
		return nil, unreachable(request.URL.Host, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, nil
	}
	body, err := web.ReadBody(response.Body, maxMetadataBytes)
	if err != nil {
		return nil, err
	}
	var resource oauthex.ProtectedResourceMetadata
	if json.Unmarshal(body, &resource) != nil || resource.Resource == "" {
		return nil, errors.New("it is not a JSON object that names a resource")
	}
	return &resource, nil
}

// covers reports whether a token for resource is meant for server.
func covers(resource string, server *url.URL) bool {
	u, err := web.Parse(resource)
	return err == nil && web.SameOrigin(u, server) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// checkAddress vets an address that a server gave: it must be secure,
// and a server elsewhere may not send us to this machine.
func checkAddress(server *url.URL, address string) error {
	if err := web.RequireSecure(address); err != nil {
		return err
	}
	if u, _ := url.Parse(address); web.IsLoopback(u.Hostname()) && !web.IsLoopback(server.Hostname()) {
		return errors.New("the address is on this machine, and the server is not")
	}
	return nil
}

func broken(host string, cause error) error {
	return model.Errorf(model.Unreachable, "cannot use the sign-in metadata of %s: %s", host, quoted(cause.Error())).
		WithFix("check the connector's URL and try again; if the service has API keys, send one in a header instead")
}

// quoted makes a provider's words fit for a message.
func quoted(text string) string { return plain.Cut(plain.Line(text), 300) }

func origin(u *url.URL) string { return u.Scheme + "://" + strings.ToLower(u.Host) }

// Host names a provider for people.
func Host(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Host
	}
	return "the provider"
}
