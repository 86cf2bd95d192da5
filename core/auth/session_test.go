package auth

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/e2e/oauthtest"
	"patchbay/store/vault"
)

// later moves a process's clock on, for tokens that were issued before now.
func later(a *Auth, by time.Duration) { a.now = func() time.Time { return time.Now().Add(by) } }

func TestProcessesShareOneRefresh(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	stamp := w.Stamp(w.docs)
	w.provider.Expire()
	var calls sync.WaitGroup
	for range 5 {
		process := w.process()
		for range 4 {
			calls.Go(func() {
				if _, err := w.call(process); err != nil {
					t.Error(err)
				}
			})
		}
	}
	calls.Wait()
	if n, kept := w.provider.Refreshes(), w.stored().Token.Refresh; n != 1 || kept != oauthtest.RefreshToken(2) || w.Stamp(w.docs) != stamp {
		t.Errorf("%d refreshes left %q", n, kept)
	}
}

func TestOnlyADeadGrantEndsTheLogin(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	w.provider.Expire()
	for _, step := range []struct {
		status int
		body   string
		code   model.Code
	}{
		{503, `{"error":"invalid_grant"}`, model.Unreachable},
		{200, `<html>a hotel's login page`, model.Unreachable},
		{401, `{"message":"no such token"}`, model.Unreachable},
		{400, `{"error":"invalid_request","error_description":"` + oauthtest.RefreshToken(1) + `"}`, model.NeedsSignIn},
		{200, `{"access_token":"a2","token_type":"Bearer","expires_in":100}`, model.NeedsSignIn},
	} {
		w.provider.Override("/token", oauthtest.Answer(step.status, step.body))
		before := w.provider.Refreshes()
		_, err := w.call(w.Auth)
		w.wantError(err, step.code, "mcp login docs")
		if w.stored().Token.Refresh != oauthtest.RefreshToken(1) || w.provider.Refreshes() != before+1 || strings.Contains(err.Error(), "refresh-token") {
			t.Fatalf("after %s: %v, %d refreshes", step.body, err, w.provider.Refreshes()-before)
		}
	}
	w.provider.Override("/token", nil)
	w.wantToken(2)
	w.wantState(model.SignedIn)

	w.provider.EndLogins()
	for range 2 {
		w.wantCallError(model.NeedsSignIn, "has ended")
	}
	w.wantState(model.SignInNeeded)
	if token := w.stored().Token; token.Access+token.Refresh != "" {
		t.Errorf("dead tokens are kept: %+v", token)
	}
}

func TestRenewsBeforeExpiryAndRidesOutAnOutage(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	later(w.Auth, 50*time.Minute)
	w.wantToken(1)

	later(w.Auth, time.Hour-59*time.Second)
	w.provider.Override("/token", oauthtest.Answer(503, ""))
	w.wantToken(1)
	w.wantToken(1)
	if n := w.provider.Refreshes(); n != 1 {
		t.Errorf("a provider that is down was asked %d times", n)
	}
	w.provider.Override("/token", nil)
	later(w.Auth, time.Hour-30*time.Second)
	w.wantToken(2)
}

func TestARefreshIsSavedAfterItsCallerHasLeft(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	ctx, cancel := context.WithCancel(t.Context())
	w.provider.Override("/token", func(rw http.ResponseWriter, r *http.Request) {
		cancel()
		oauthtest.Answer(200, `{"access_token":"a2","refresh_token":"r2"}`)(rw, r)
	})
	_ = w.Authorizer(w.docs).Refused(ctx, oauthtest.AccessToken(1), 401, nil, false)
	if got := w.stored().Token.Refresh; got != "r2" {
		t.Errorf("kept %q", got)
	}
}

func TestARefreshThatCannotBeSavedIsHeld(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	w.provider.Expire()
	lock := filepath.Join(filepath.Dir(w.keys.IndexPath()), "lock")
	w.must(os.Remove(lock))
	w.must(os.Symlink(filepath.Join(lock+"-gone", "lock"), lock))
	w.wantToken(2)
	if w.stored().Token.Refresh != oauthtest.RefreshToken(1) {
		t.Fatal("the vault was expected to fail")
	}
	w.must(os.Remove(lock))
	w.wantToken(2)
	if got := w.stored().Token.Refresh; got != oauthtest.RefreshToken(2) {
		t.Errorf("kept %q", got)
	}
}

func TestAGoodTokenCostsNoVaultReadAndNoDiscovery(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	w.wantToken(1)
	w.must(w.keys.Set(t.Context(), "UNRELATED", "v"))
	w.must(os.WriteFile(filepath.Join(filepath.Dir(w.keys.IndexPath()), "secrets.age"), nil, 0o600))
	w.wantToken(1)
	if n := len(w.provider.Requests(oauthtest.ResourcePath)); n != 1 {
		t.Errorf("%d discoveries", n)
	}
}

func TestATokenWithNoRefreshShowsItsEnd(t *testing.T) {
	w := newWorld(t, oauthtest.Config{NoRefresh: true})
	w.signIn(Options{})
	later(w.Auth, 2*time.Hour)
	if got := w.Status(w.docs); got.State != model.SignInNeeded || got.Reason != expired {
		t.Errorf("got %+v", got)
	}
	w.provider.Expire()
	w.wantCallError(model.NeedsSignIn, "no longer accepts")
}

func TestATokenIsBoundToTheConnectorAndItsURL(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	edited, renamed := w.docs, w.docs
	edited.Server.URL += "2"
	renamed.ID = "docs2"
	for _, c := range []model.Connector{edited, renamed} {
		if token, err := w.Authorizer(c).Token(t.Context()); token != "" || err != nil {
			t.Errorf("%+v got %q, %v", c, token, err)
		}
	}
	// The login under the old URL still goes with the connector.
	w.provider.Override("/revoke", oauthtest.Answer(500, ""))
	out, err := w.Forget(t.Context(), edited.ID)
	index, _ := w.keys.Index()
	if err != nil || !out.Removed || out.Revoked || out.Warning == "" || len(index.Names())+len(index.Noted()) > 0 {
		t.Errorf("got %+v, %v, leaving %v", out, err, index.Names())
	}
}

func TestATokenIsBoundToTheKeysInItsURL(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.docs.Server.URL = w.provider.Origin + "/${DOCS_PATH}"
	w.must(w.keys.Set(t.Context(), "DOCS_PATH", "mcp"))
	w.signIn(Options{})
	w.wantState(model.SignedIn)
	w.must(w.keys.Set(t.Context(), "DOCS_PATH", "other"))
	if token, err := w.Authorizer(w.docs).Token(t.Context()); token != "" || err != nil {
		t.Errorf("got %q, %v", token, err)
	}
}

func TestASignInWithAKeyInItsURLOutlastsTheIndex(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.docs.Server.URL = w.provider.Origin + "/${DOCS_PATH}"
	w.must(w.keys.Set(t.Context(), "DOCS_PATH", "mcp"))
	w.signIn(Options{})
	w.must(os.Remove(w.keys.IndexPath()))
	w.wantState(model.SignedIn)
	if token, err := w.process().Authorizer(w.docs).Token(t.Context()); token != oauthtest.AccessToken(1) {
		t.Errorf("got %q, %v", token, err)
	}

	w.must(w.keys.Set(t.Context(), "DOCS_PATH", "other"))
	w.must(os.Remove(w.keys.IndexPath()))
	if token, err := w.process().Authorizer(w.docs).Token(t.Context()); token != "" || err != nil {
		t.Errorf("another address got %q, %v", token, err)
	}
}

func TestAWrongKeyIsNotASignIn(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.provider.Override("/mcp", oauthtest.Answer(401, ""))
	w.docs.Server.Headers = map[string]string{"x-api-key": "${DOCS_KEY}"}
	w.wantCallError(model.Unauthorized, "keys set DOCS_KEY")
	w.docs.Server.Headers["authorization"] = "Bearer ${DOCS_KEY}"
	if w.Authorizer(w.docs) != nil {
		t.Error("a token would replace the entry's own header")
	}
}

func TestOpensTheStoredSample(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.docs.Server.URL = "https://docs.example/mcp"
	const item = "login/docs/d4bf4626d76666f7b6741d29"
	sample := func(name string) map[string]string {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		w.must(err)
		return map[string]string{item: string(data)}
	}
	w.must(w.keys.PutNoted(t.Context(), sample("login-v1.json"), sample("note-v1.json")))
	token, err := w.Authorizer(w.docs).Token(t.Context())
	if status := w.Status(w.docs); err != nil || token != "sample-access" || status.State != model.SignedIn || w.stored().Registered.Port != 50123 {
		t.Errorf("got %q, %v, %+v", token, err, status)
	}
}

func BenchmarkToken(b *testing.B) {
	w := newWorld(b, oauthtest.Config{})
	w.signIn(Options{})
	authorizer := w.Authorizer(w.docs)
	for b.Loop() {
		if token, _ := authorizer.Token(b.Context()); token == "" {
			b.Fatal("no token")
		}
	}
}

func TestAnotherOrgsSignInUnderTheSameIDStays(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	theirs, ours := t.TempDir(), t.TempDir()
	w.signIn(Options{Org: theirs})
	mine := w.docs
	mine.Server.URL += "2"
	out, err := w.Logout(t.Context(), ours, mine)
	removed, removeErr := w.Remove(t.Context(), ours, mine.ID)
	if err != nil || removeErr != nil || out.Removed || removed.Removed {
		t.Fatalf("got %+v, %v, then %+v, %v", out, err, removed, removeErr)
	}
	w.wantToken(1)

	for _, end := range []func() (LoggedOut, error){
		func() (LoggedOut, error) { return w.Logout(t.Context(), ours, w.docs) }, // the same URL shares it
		func() (LoggedOut, error) { return w.Logout(t.Context(), theirs, mine) }, // an earlier URL
		func() (LoggedOut, error) { return w.Remove(t.Context(), theirs, mine.ID) },
		func() (LoggedOut, error) {
			w.must(os.Remove(theirs))
			return w.Remove(t.Context(), ours, mine.ID)
		},
	} {
		w.signIn(Options{Org: theirs})
		if out, err := end(); err != nil || !out.Revoked {
			t.Fatalf("got %+v, %v", out, err)
		}
	}
}

func TestASignInOutlivesTheVaultsIndex(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	w.must(os.Remove(w.keys.IndexPath()))
	w.wantState(model.SignedIn)
	w.provider.Expire()
	w.wantToken(2)
}

func TestALostIndexIsRebuiltOnceTheVaultOpens(t *testing.T) {
	w := newWorld(t, oauthtest.Config{})
	w.signIn(Options{})
	w.must(os.Remove(w.keys.IndexPath()))
	identity, gateway := os.Getenv(vault.IdentityFileVariable), w.process()
	t.Setenv(vault.IdentityFileVariable, "")
	_, err := w.call(gateway)
	w.wantError(err, model.VaultFailed, "your keys are kept")
	t.Setenv(vault.IdentityFileVariable, identity)
	_, err = w.call(gateway)
	w.must(err)
}
