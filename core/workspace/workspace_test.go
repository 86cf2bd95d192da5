package workspace

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/client/masheev"
	"patchbay/core/keys"
	"patchbay/store/grants"
	"patchbay/store/vault/vaulttest"
)

func TestAVersion1SessionOpensAndKeepsItsRenewedCookie(t *testing.T) {
	vaulttest.Use(t)
	var sent []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r.Header.Get("Cookie"))
		w.Header().Set("Set-Cookie", "__Secure-better-auth.session_token=sample.second%3D; Max-Age=604800; Secure")
		_, _ = io.WriteString(w, `{"user":{"id":"user_1"}}`)
	}))
	defer server.Close()
	dirs := home.At(t.TempDir())
	w := Open(dirs, keys.Open(dirs, nil))
	sample, err := os.ReadFile("testdata/session-v1.json")
	if err == nil {
		err = w.keys.Put(t.Context(), map[string]string{sessionItem: strings.Replace(string(sample), "API", server.URL, 1)})
	}
	for range 2 {
		if err != nil {
			break
		}
		err = w.WithSession(t.Context(), func(session *masheev.Session) error {
			_, err := session.Account(t.Context())
			return err
		})
	}
	want := []string{"__Secure-better-auth.session_token=sample.first%3D", "__Secure-better-auth.session_token=sample.second%3D"}
	if err != nil || !slices.Equal(sent, want) {
		t.Errorf("sent %q, %v", sent, err)
	}
}

func TestAHeldCredentialAlwaysHasAWorkspaceToShowIn(t *testing.T) {
	held := func(api, workspace, slug string) grants.Known {
		return grants.Known{Connection: model.Connection{Workspace: workspace, SavedAs: "KEY"}, API: api, Slug: slug}
	}
	overview := overviewOf(grants.Notes{
		API: "https://one.test", Current: "gone", Workspaces: []model.Workspace{{ID: "org_1", Slug: "acme"}},
		Known: []grants.Known{
			held("https://one.test", "", ""), held("https://one.test", "acme", "acme"),
			held("https://one.test", "org_2", "left"), held("https://two.test", "", ""),
		},
	})
	var slugs []string
	for _, w := range overview.Workspaces {
		slugs = append(slugs, w.Slug)
	}
	if !slices.Equal(slugs, []string{"local", "acme", "left", Unnamed}) || !overview.Current().Local() {
		t.Errorf("overview = %+v", overview)
	}
}

func TestAnAnswerNeverHoldsTheKey(t *testing.T) {
	const key = "agent-key-canary-41"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, `{"message":"you sent `+r.Header.Get("Authorization")+`"}`)
	}))
	defer server.Close()
	remote := WithKey(server.URL, key)
	result, _ := remote.Call(t.Context(), model.Call{Tool: "echo"})
	_, err := remote.Catalog(t.Context())
	if said := string(result) + model.Explain(err); strings.Contains(said, key) || strings.Count(said, "[patchbay:MASHEEV_API_TOKEN]") < 2 {
		t.Errorf("said %s", said)
	}
	if _, err := remote.Call(t.Context(), model.Call{Tool: "save", Args: result}); !model.Is(err, model.Forbidden) {
		t.Errorf("sending a mask back gives %v", err)
	}
}

func TestOnlyAReadIsSentAgainAfterARateLimit(t *testing.T) {
	for id, want := range map[string]int32{"tags.list": 2, "tags.create": 1, "tags.unlisted": 1} {
		var sent atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && sent.Add(1) == 1 {
				w.WriteHeader(http.StatusTooManyRequests)
			}
			_, _ = io.WriteString(w, `{"operations":[{"id":"tags.list","type":"query"},{"id":"tags.create","type":"mutation"}]}`)
		}))
		_, err := WithKey(server.URL, "k").Execute(t.Context(), model.Call{Tool: id})
		if server.Close(); sent.Load() != want || (err == nil) != (want == 2) {
			t.Errorf("%s: sent %d times, %v", id, sent.Load(), err)
		}
	}
}

func TestARenewedCookieUndoesNoSignInOrSignOut(t *testing.T) {
	vaulttest.Use(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "session=renewed")
		_, _ = io.WriteString(w, `{"user":{"id":"user_1"}}`)
	}))
	defer server.Close()
	dirs, ctx := home.At(t.TempDir()), t.Context()
	w := Open(dirs, keys.Open(dirs, nil))
	for _, meanwhile := range []string{"", "another account's session"} {
		err := w.saveSession(ctx, storedSession{Version: sessionVersion, API: server.URL, Dashboard: server.URL, Cookies: masheev.Cookies{"session": "first"}})
		err = errors.Join(err, w.WithSession(ctx, func(session *masheev.Session) error {
			_, err := session.Account(ctx)
			return errors.Join(err, w.keys.Put(ctx, map[string]string{sessionItem: meanwhile}))
		}))
		if now, _ := w.keys.Get(ctx, sessionItem); err != nil || now[sessionItem] != meanwhile {
			t.Errorf("the vault holds %q, %v; want %q", now[sessionItem], err, meanwhile)
		}
	}
}

func TestLogoutRemovesASessionThatOutlivedItsNotes(t *testing.T) {
	vaulttest.Use(t)
	dirs, ctx := home.At(t.TempDir()), t.Context()
	w := Open(dirs, keys.Open(dirs, nil))
	saveErr := w.saveSession(ctx, storedSession{Version: sessionVersion})
	_, err := w.Logout(ctx)
	if left, _ := w.keys.Get(ctx, sessionItem); saveErr != nil || err != nil || len(left) > 0 {
		t.Errorf("the vault holds %v; %v, %v", left, saveErr, err)
	}
}
