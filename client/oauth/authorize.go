package oauth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"patchbay/base/model"
)

// Authorization is one visit to a provider's consent page.
type Authorization struct {
	URL string // where the person goes

	provider                  *Provider
	client                    Client
	scopes                    []string
	redirect, state, verifier string
}

// Authorize prepares a visit. With consent, the provider is told to ask even if it remembers a yes.
func (p *Provider) Authorize(client Client, redirect string, scopes []string, consent bool) *Authorization {
	a := &Authorization{provider: p, client: client, scopes: scopes, redirect: redirect, state: rand.Text(), verifier: oauth2.GenerateVerifier()}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(a.verifier), oauth2.SetAuthURLParam("resource", p.Resource)}
	if consent {
		options = append(options, oauth2.ApprovalForce)
	}
	config := oauth2.Config{ClientID: client.ID, Endpoint: oauth2.Endpoint{AuthURL: p.AuthorizationEndpoint}, RedirectURL: redirect, Scopes: scopes}
	a.URL = config.AuthCodeURL(a.state, options...)
	return a
}

// Check refuses a redirect's parameters unless they answer this visit.
func (a *Authorization) Check(answer url.Values) error {
	switch {
	case !answer.Has("code") && !answer.Has("error"):
		return model.Errorf(model.BadRequest, "that address carries no answer from the provider").
			WithFix("finish signing in, then copy the whole address that begins with %s", a.redirect)
	case subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(a.state)) != 1:
		return model.Errorf(model.BadRequest, "that answer belongs to another sign-in: its state does not match").
			WithFix("close older sign-in tabs, and open the address that patchbay shows now")
	}
	return nil
}

// Redeem turns an answer that has passed Check into a token.
func (a *Authorization) Redeem(ctx context.Context, answer url.Values) (Token, error) {
	p := a.provider
	// On a mix-up nothing of the answer is used or shown: it came from someone else.
	if (answer.Has("iss") || p.AuthorizationResponseIssParameterSupported) && answer.Get("iss") != p.Issuer {
		return Token{}, model.Errorf(model.Forbidden, "the answer does not name %s as its issuer, so it was not used", p.Issuer).
			WithFix("try again; if it happens again, tell the server's maker")
	}
	switch reason := describe(answer.Get("error"), answer.Get("error_description")); answer.Get("error") {
	case "":
	case "access_denied":
		return Token{}, model.Errorf(model.Forbidden, "access was denied at %s: %s", Host(p.Issuer), reason).WithFix("sign in again, and allow access")
	case "invalid_scope":
		return Token{}, model.Errorf(model.Forbidden, "%s refused the scopes %q: %s", Host(p.Issuer), strings.Join(a.scopes, " "), reason).
			WithFix("name the scopes to ask for with --scope")
	default:
		return Token{}, model.Errorf(model.Forbidden, "%s ended the sign-in: %s", Host(p.Issuer), reason).WithFix("try again")
	}
	return p.Endpoints().grant(ctx, a.client, Token{Scopes: a.scopes}, url.Values{
		"grant_type":    {"authorization_code"},
		"code":          {answer.Get("code")},
		"code_verifier": {a.verifier},
		"redirect_uri":  {a.redirect},
	})
}
