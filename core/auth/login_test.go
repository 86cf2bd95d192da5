package auth

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"patchbay/base/model"
	"patchbay/e2e/oauthtest"
	"patchbay/store/vault"
)

const metadataPath = "/.well-known/oauth-authorization-server"

func param(address, name string) string {
	u, _ := url.Parse(address)
	return u.Query().Get(name)
}

func (w *world) lastAsked(name string) string {
	asked := w.provider.Requests("/authorize")
	return asked[len(asked)-1].Get(name)
}

// holdPort takes the port of a redirect address, which fails unless the login has freed it.
func (w *world) holdPort(redirect string) net.Listener {
	w.t.Helper()
	u, _ := url.Parse(redirect)
	held, err := net.Listen("tcp4", u.Host)
	w.must(err)
	w.t.Cleanup(func() { held.Close() })
	return held
}

func get(t *testing.T, address string) (int, string) {
	response, err := http.Get(address)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func TestASignInReachesARunningProcess(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	gateway := w.process()
	w.wantState("")
	_, err := w.call(gateway)
	w.wantError(err, model.NeedsSignIn, "patchbay mcp login docs")
	w.wantState(model.SignInNeeded)

	w.signIn(Options{})
	w.wantState(model.SignedIn)
	_, err = w.call(gateway)
	w.must(err)

	out, err := w.Logout(t.Context(), w.dirs.Org, w.docs)
	if revoked := w.provider.Requests("/revoke"); err != nil || !out.Removed || !out.Revoked || revoked[0].Get("token") != oauthtest.RefreshToken(1) {
		t.Fatalf("got %+v, %v", out, err)
	}
	if token, _ := gateway.Authorizer(w.docs).Token(t.Context()); token != "" || w.Stamp(w.docs) != "" {
		t.Error("the token outlived the logout")
	}
	w.wantState(model.SignInNeeded)
}

func TestEveryRedirectWasRegisteredForItsClient(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	ctx, cancel := context.WithCancel(t.Context())
	var redirect string
	err := w.try(ctx, Options{}, func(visit Visit) { redirect = param(visit.URL, "redirect_uri"); cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	w.holdPort(redirect)
	w.signIn(Options{})
	first := w.lastAsked("client_id")
	if w.signIn(Options{}); w.lastAsked("client_id") != first {
		t.Error("the registration was not used again")
	}
	w.holdPort(w.lastAsked("redirect_uri"))
	if w.signIn(Options{}); w.lastAsked("client_id") == first {
		t.Error("a client was used with a port that it was not registered for")
	}
	if revoked := w.provider.Requests("/revoke"); len(revoked) == 0 || revoked[0].Get("token") != oauthtest.RefreshToken(2) {
		t.Errorf("the replaced login was not revoked: %v", revoked)
	}
}

func TestAClientThatGetsNoAnswerIsNotTriedAgain(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	first := w.lastAsked("client_id")
	w.wantError(w.try(t.Context(), Options{Timeout: time.Millisecond}, func(Visit) {}), model.TimedOut, "mcp login docs")
	w.wantToken(1)
	if w.signIn(Options{}); w.lastAsked("client_id") == first {
		t.Error("the same client was used")
	}
}

func TestFindsMetadataUnderTheIssuersPath(t *testing.T) {
	for _, path := range []string{metadataPath + "/t1", "/.well-known/openid-configuration/t1", "/t1/.well-known/openid-configuration"} {
		w := newWorld(t, oauthtest.Config{IssuerPath: "/t1", MetadataPath: path})
		w.provider.Override(metadataPath, oauthtest.Answer(200, `{"issuer":"another"}`))
		if w.signIn(Options{}); len(w.provider.Requests(metadataPath)) > 0 {
			t.Errorf("%s: the root document was read", path)
		}
	}
}

func TestAQueryIsNoPartOfTheResource(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.docs.Server.URL += "?project=atlas"
	w.signIn(Options{})
	w.wantToken(1)
}

func TestScopes(t *testing.T) {
	both := []string{"n.read", "n.write"}
	for want, config := range map[string]oauthtest.Config{
		"n.read":         {ChallengeScope: "n.read", ResourceScopes: both},
		"n.read n.write": {ResourceScopes: both},
		"":               {},
	} {
		w := newWorld(t, config)
		w.signIn(Options{})
		if asked := w.provider.Requests("/authorize")[0]; asked.Get("scope") != want || asked.Has("scope") != (want != "") {
			t.Errorf("asked for %q, want %q", asked["scope"], want)
		}
	}
	w := newWorld(t, oauthtest.Config{ResourceScopes: both})
	w.signIn(Options{Consent: true, Scopes: func(offered []string) []string { return offered[1:] }})
	if w.lastAsked("scope") != "n.write" || w.lastAsked("prompt") != "consent" {
		t.Errorf("asked for %v", w.provider.Requests("/authorize"))
	}
}

func TestStepUpAsksForTheUnion(t *testing.T) {
	w := newWorld(t, oauthtest.Config{ChallengeScope: "n.read"})
	w.signIn(Options{})
	w.provider.Require("n.write")
	w.wantCallError(model.NeedsSignIn, "n.write")
	w.Accepted(t.Context(), w.docs)
	w.wantState(model.SignInNeeded)
	w.signIn(Options{})
	w.wantToken(2)
	w.wantState(model.SignedIn)
	if got := w.lastAsked("scope"); got != "n.read n.write" {
		t.Errorf("asked for %q", got)
	}
}

func TestAPastedAddressSignsIn(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.must(w.try(t.Context(), Options{}, func(visit Visit) {
		back, _ := w.provider.Approve(visit.URL)
		for _, wrong := range []string{strings.Replace(back, "state=", "state=x", 1), visit.URL, "hello"} {
			if err := visit.Paste(wrong); err == nil || model.AsError(err).Fix == "" || len(w.provider.Requests("/token")) > 0 {
				t.Errorf("%s gave %v", wrong, err)
			}
		}
		if err := visit.Paste(" '" + back[:40] + "\r\n" + back[40:] + "#' "); err != nil {
			t.Error(err)
		}
	}))
	w.wantToken(1)
	w.holdPort(w.lastAsked("redirect_uri"))
}

func TestStrayRequestsDoNotEndTheWait(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	notices := make(chan error, 9)
	w.must(w.try(t.Context(), Options{Notice: func(err error) { notices <- err }}, func(visit Visit) {
		redirect := param(visit.URL, "redirect_uri")
		for tail, want := range map[string]int{"": 404, "/../favicon.ico": 404, "?code=c&state=old": 400, "?error=access_denied": 400} {
			if status, _ := get(t, redirect+tail); status != want {
				t.Errorf("%q gave %d", tail, status)
			}
		}
		_, _ = w.provider.Browse(visit.URL)
	}))
	w.wantError(<-notices, model.BadRequest, "state does not match")
}

func TestADenialIsShownAsText(t *testing.T) {
	for issuer, shown := range map[string]bool{"": true, "/other": false} {
		w := newWorld(t, oauthtest.Config{})
		var page string
		err := w.try(t.Context(), Options{}, func(visit Visit) {
			_, page = get(t, param(visit.URL, "redirect_uri")+"?"+url.Values{
				"state": {param(visit.URL, "state")}, "iss": {w.provider.Origin + issuer},
				"error": {"access_denied"}, "error_description": {"<b>nope</b>\x1b[2J {{title}}"},
			}.Encode())
		})
		w.wantError(err, model.Forbidden, "again")
		if strings.Contains(page, "<b>") || strings.Contains(page+err.Error(), "\x1b") ||
			strings.Contains(page, "&lt;b&gt;nope&lt;/b&gt; {{title}}") != shown || strings.Contains(err.Error(), "nope") != shown {
			t.Errorf("issuer %q: %v\n%s", issuer, err, page)
		}
	}
}

func TestTroubleComesBeforeTheBrowser(t *testing.T) {
	const pkce = `"code_challenge_methods_supported":["S256"]`
	for _, c := range []struct {
		path, body string
		status     int
		want       string
	}{
		{"/register", `{"error":"closed"}`, 403, "--client-id ID --port"},
		{"/register", `{"client_id":7,"client_secret":"canary"}`, 201, "refused to register"},
		{oauthtest.ResourcePath, `<html>`, 200, "not a JSON object"},
		{oauthtest.ResourcePath, `{"resource":"ORIGIN/mc","authorization_servers":["ORIGIN"]}`, 200, "another server"},
		{oauthtest.ResourcePath, `{"resource":"ORIGIN/mcp"}`, 200, "no authorization server"},
		{metadataPath, `{`, 200, "sign-in metadata"},
		{metadataPath, ``, 404, "none is published"},
		{metadataPath, `{"issuer":"ORIGIN/other"}`, 200, "does not match"},
		{metadataPath, `{"issuer":"ORIGIN","authorization_endpoint":"ORIGIN/a","token_endpoint":"ORIGIN/t"}`, 200, "PKCE"},
		{metadataPath, `{"issuer":"ORIGIN","authorization_endpoint":"app://localhost/a","token_endpoint":"ORIGIN/t",` + pkce + `}`, 200, "not an http"},
		{metadataPath, `{"issuer":"ORIGIN","authorization_endpoint":"ORIGIN/a","token_endpoint":"ORIGIN/t",` + pkce + `}`, 200, "register themselves"},
	} {
		w := newWorld(t, oauthtest.Config{})
		w.provider.Override(c.path, oauthtest.Answer(c.status, strings.ReplaceAll(c.body, "ORIGIN", w.provider.Origin)))
		err := w.refusedEarly(Options{})
		if err == nil || !strings.Contains(model.Explain(err), c.want) || model.AsError(err).Fix == "" || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s %s: got %v, want %q", c.path, c.body, err, c.want)
		}
	}

	w := newWorld(t, oauthtest.Config{})
	w.provider.Override("/mcp", oauthtest.Answer(200, "{}"))
	w.provider.Override(oauthtest.ResourcePath, http.NotFound)
	w.provider.Override(metadataPath, http.NotFound)
	w.wantError(w.refusedEarly(Options{}), model.BadRequest, "does not ask for a sign-in")

	w = newWorld(t, oauthtest.Config{})
	t.Setenv(vault.IdentityFileVariable, "")
	t.Setenv(vault.PassphraseVariable, "")
	t.Setenv(vault.PassphraseFileVariable, "")
	w.wantError(w.refusedEarly(Options{}), model.NeedsPassphrase, vault.PassphraseVariable)
}

func TestAClientRegisteredByHandIsRemembered(t *testing.T) {
	w := newWorld(t, oauthtest.Config{Clients: map[string]string{"mine": "its-secret"}})
	busy := w.holdPort("http://127.0.0.1:0")
	setup := Setup{ClientID: "mine", SecretKey: "DOCS_SECRET", Redirect: Redirect{Port: busy.Addr().(*net.TCPAddr).Port}}
	w.wantError(w.refusedEarly(Options{Setup: setup}), model.Conflict, "--port")
	busy.Close()
	w.wantError(w.refusedEarly(Options{Setup: setup}), model.MissingKey, "keys set DOCS_SECRET")
	w.must(w.keys.Set(t.Context(), "DOCS_SECRET", "its-secret"))
	w.signIn(Options{Setup: setup})

	w.provider.EndLogins()
	w.wantCallError(model.NeedsSignIn, "has ended")
	w.signIn(Options{})
	if w.lastAsked("client_id") != "mine" || !strings.Contains(w.lastAsked("redirect_uri"), fmt.Sprint(setup.Port)) || w.stored().Client.Secret != "" {
		t.Errorf("asked %v", w.provider.Requests("/authorize"))
	}
}

func TestClientCredentialsRenewThemselves(t *testing.T) {
	w := newWorld(t, oauthtest.Config{Clients: map[string]string{"robot": "its-secret"}})
	options := Options{Setup: Setup{ClientID: "robot", SecretKey: "ROBOT_SECRET", Unattended: true}}
	t.Setenv("ROBOT_SECRET", "wrong")
	w.wantError(w.refusedEarly(options), model.Unauthorized, "invalid_client")
	t.Setenv("ROBOT_SECRET", "its-secret")
	w.must(w.refusedEarly(options))
	w.provider.Expire()
	w.wantToken(2)
}

func TestASigningKeyProvesTheClient(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	public, private, _ := ed25519.GenerateKey(nil)
	der, _ := x509.MarshalPKCS8PrivateKey(private)
	w.must(w.keys.Set(t.Context(), "ROBOT_KEY", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))))
	w.provider.Override("/token", oauthtest.Answer(200, `{"access_token":"a1"}`))
	w.must(w.refusedEarly(Options{Setup: Setup{ClientID: "robot", SigningKey: "ROBOT_KEY", Unattended: true}}))
	_, err := jwt.Parse(w.provider.Requests("/token")[0].Get("client_assertion"), func(*jwt.Token) (any, error) { return public, nil },
		jwt.WithAudience(w.provider.Origin), jwt.WithSubject("robot"), jwt.WithExpirationRequired())
	w.must(err)
}

func TestAProviderThatTakesOnlyLocalhost(t *testing.T) {
	w := newWorld(t, oauthtest.Config{OnlyLocalhost: true})
	w.signIn(Options{})
	w.wantToken(1)
	w.signIn(Options{})
	w.wantToken(2)
}

func TestLocalhostCanBeAskedForAndIsRemembered(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	for n, localhost := range []bool{false, true, false} {
		w.signIn(Options{Setup: Setup{Redirect: Redirect{Localhost: localhost}}})
		if got := w.provider.Requests("/authorize")[n].Get("redirect_uri"); strings.HasPrefix(got, "http://localhost:") != (n > 0) {
			t.Errorf("sign-in %d used %s", n, got)
		}
	}
}
