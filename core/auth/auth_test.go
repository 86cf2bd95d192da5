package auth

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/keys"
	"patchbay/e2e/oauthtest"
	"patchbay/store/vault/vaulttest"
)

// world is a home with one connector, docs, behind a provider.
type world struct {
	*Auth
	t        testing.TB
	dirs     home.Dirs
	provider *oauthtest.Provider
	docs     model.Connector
}

func newWorld(t testing.TB, config oauthtest.Config) *world {
	t.Helper()
	vaulttest.Use(t)
	w := &world{t: t, dirs: home.At(t.TempDir()), provider: oauthtest.Start(config)}
	t.Cleanup(w.provider.Close)
	w.Auth = w.process()
	w.docs = model.Connector{ID: "docs", Server: model.Server{Transport: model.HTTP, URL: w.provider.URL}}
	return w
}

// process shares nothing with the others but the home's files.
func (w *world) process() *Auth { return New(w.dirs, keys.Open(w.dirs, nil)) }

// try runs a login in which person does the browser's part, and waits for both.
func (w *world) try(ctx context.Context, options Options, person func(Visit)) error {
	done := make(chan struct{})
	close(done)
	options.NoBrowser = true
	options.Waiting = func(visit Visit) {
		done = make(chan struct{})
		go func() {
			defer close(done)
			person(visit)
		}()
	}
	_, err := w.Login(ctx, w.docs, options)
	<-done
	return err
}

func (w *world) signIn(options Options) {
	w.t.Helper()
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	w.must(w.try(ctx, options, func(visit Visit) {
		if page, err := w.provider.Browse(visit.URL); !strings.Contains(page, "<h1>Signed in to docs") {
			w.t.Errorf("the browser got %v, %s", err, page)
			cancel()
		}
	}))
}

// refusedEarly runs a login that must fail before anyone is sent to a browser.
func (w *world) refusedEarly(options Options) error {
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	return w.try(ctx, options, func(Visit) {
		w.t.Error("the person was sent to the browser")
		cancel()
	})
}

// call sends one request as the MCP client does, and returns the token that was accepted.
func (w *world) call(a *Auth) (string, error) {
	ctx, authorizer := w.t.Context(), a.Authorizer(w.docs)
	for try := range 4 {
		token, err := authorizer.Token(ctx)
		if err != nil {
			return "", err
		}
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, w.docs.Server.URL, strings.NewReader(`{"id":1,"method":"tools/list"}`))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		response.Body.Close()
		if response.StatusCode == http.StatusOK {
			return token, nil
		}
		if err := authorizer.Refused(ctx, token, response.StatusCode, response.Header.Values("WWW-Authenticate"), try > 0); err != nil {
			return "", err
		}
	}
	return "", model.Errorf(model.Internal, "the request was sent again without end")
}

// wantToken checks that a call succeeds with the provider's nth token.
func (w *world) wantToken(n int) {
	w.t.Helper()
	if token, err := w.call(w.Auth); err != nil || token != oauthtest.AccessToken(n) {
		w.t.Fatalf("the call gave %q, %v; want token %d", token, err, n)
	}
}

func (w *world) wantCallError(code model.Code, text string) {
	w.t.Helper()
	_, err := w.call(w.Auth)
	w.wantError(err, code, text)
}

func (w *world) wantError(err error, code model.Code, text string) {
	w.t.Helper()
	if !model.Is(err, code) || !strings.Contains(model.Explain(err), text) {
		w.t.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

// wantState asks another process, which sees only what was saved.
func (w *world) wantState(want model.SignInState) {
	w.t.Helper()
	if got := w.process().Status(w.docs); got.State != want {
		w.t.Fatalf("status %+v, want %q", got, want)
	}
}

func (w *world) stored() *record {
	w.t.Helper()
	r, err := w.process().load(w.t.Context(), w.itemName(w.docs))
	w.must(err)
	return r
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(model.Explain(err))
	}
}
