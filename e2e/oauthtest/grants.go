package oauthtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// AccessToken is the access token of the nth successful token request, from 1.
func AccessToken(n int) string { return fmt.Sprintf("access-token-%04d", n) }

// RefreshToken is the refresh token that came with AccessToken(n).
func RefreshToken(n int) string { return fmt.Sprintf("refresh-token-%04d", n) }

func refuse(code string) http.HandlerFunc {
	return answer(http.StatusBadRequest, object{"error": code})
}

func (p *Provider) register(r *http.Request) http.HandlerFunc {
	var client struct {
		Redirects []string `json:"redirect_uris"`
		Type      string   `json:"application_type"`
	}
	if json.NewDecoder(r.Body).Decode(&client) != nil || len(client.Redirects) != 1 || client.Type != "native" {
		return refuse("invalid_client_metadata")
	}
	if p.config.OnlyLocalhost && !strings.HasPrefix(client.Redirects[0], "http://localhost:") {
		return refuse("invalid_redirect_uri")
	}
	id := fmt.Sprint("client-", len(p.redirects)+1)
	p.redirects[id] = client.Redirects[0]
	return answer(http.StatusCreated, object{"client_id": id, "token_endpoint_auth_method": "none"})
}

func (p *Provider) authorize(query url.Values) http.HandlerFunc {
	_, byHand := p.config.Clients[query.Get("client_id")]
	switch {
	case !byHand && p.redirects[query.Get("client_id")] != query.Get("redirect_uri"):
		return refuse("invalid_redirect_uri")
	case query.Get("code_challenge_method") != "S256" || query.Get("resource") != p.URL || query.Get("state") == "":
		return refuse("invalid_request")
	}
	code := rand.Text()
	p.codes[code] = query
	back := url.Values{"code": {code}, "state": {query.Get("state")}, "iss": {p.issuer()}}
	return http.RedirectHandler(query.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound).ServeHTTP
}

func (p *Provider) token(r *http.Request) http.HandlerFunc {
	form := r.Form
	id, secret, _ := r.BasicAuth()
	g := grant{client: cmp.Or(id, form.Get("client_id"))}
	if p.config.Clients[g.client] != cmp.Or(secret, form.Get("client_secret")) {
		return refuse("invalid_client")
	}
	if form.Get("resource") != p.URL {
		return refuse("invalid_target")
	}
	renewable := !p.config.NoRefresh
	switch form.Get("grant_type") {
	case "authorization_code":
		asked := p.codes[form.Get("code")]
		delete(p.codes, form.Get("code"))
		if asked.Get("client_id") != g.client || asked.Get("redirect_uri") != form.Get("redirect_uri") ||
			asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) {
			return refuse("invalid_grant")
		}
		g.scope = asked.Get("scope")
	case "refresh_token":
		old := p.refresh[form.Get("refresh_token")]
		if old.spent {
			clear(p.access)
			clear(p.refresh)
		}
		if old.spent || old.client != g.client {
			return refuse("invalid_grant")
		}
		g.scope, old.spent = old.scope, true
		p.refresh[form.Get("refresh_token")] = old
	case "client_credentials":
		if p.config.Clients[g.client] == "" {
			return refuse("unauthorized_client")
		}
		g.scope, renewable = form.Get("scope"), false
	default:
		return refuse("unsupported_grant_type")
	}
	p.issued++
	ttl := cmp.Or(p.config.TTL, time.Hour)
	g.expiry = time.Now().Add(ttl)
	p.access[AccessToken(p.issued)] = g
	body := object{"access_token": AccessToken(p.issued), "token_type": "Bearer", "expires_in": int(ttl.Seconds()), "scope": g.scope}
	if renewable {
		p.refresh[RefreshToken(p.issued)] = g
		body["refresh_token"] = RefreshToken(p.issued)
	}
	return answer(http.StatusOK, body)
}
