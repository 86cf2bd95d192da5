package masheev

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"patchbay/base/model"
)

// These tests cover the answers that the reference server in e2e/ cannot give.

func serve(t *testing.T, handler http.HandlerFunc) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestAWriteInDoubtIsSentOnce(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"dropped":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"bad gateway": answer(http.StatusBadGateway, "<html>"),
	} {
		api, requests := serve(t, handler)
		_, writeErr := Agent{API: api, Token: "k"}.Execute(t.Context(), "tags.create", nil, false)
		_, issueErr := NewSession(api, api, nil).Issue(t.Context(), Issuance{})
		if !model.Is(writeErr, model.AnswerLost) || !model.Is(issueErr, model.AnswerLost) || requests.Load() != 2 {
			t.Errorf("%s: %v; %v; %d requests", name, writeErr, issueErr, requests.Load())
		}
	}
}

func TestAnUnknownCertificateNamesItsFix(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	_, err := Agent{API: server.URL, Token: "k"}.Execute(t.Context(), "tags.create", nil, false)
	if !model.Is(err, model.Unreachable) || !strings.Contains(model.Explain(err), "SSL_CERT_FILE") {
		t.Errorf("err = %v", err)
	}
}

func TestAWriteThatNeverLeftIsNotInDoubt(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	if _, err := (Agent{API: server.URL, Token: "k"}).Execute(t.Context(), "tags.create", nil, false); !model.Is(err, model.Unreachable) {
		t.Errorf("err = %v", err)
	}
}

func TestNoCredentialFollowsARedirect(t *testing.T) {
	api, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	_, err := Agent{API: api, Token: "k"}.Catalog(t.Context())
	if requests.Load() != 1 || !strings.Contains(model.Explain(err), "never follow a redirect") {
		t.Errorf("%d requests, %v", requests.Load(), err)
	}
}

func TestOnlyAKnownAnswerMeansRevokedAlready(t *testing.T) {
	for body, gone := range map[string]bool{`{"code":"KEY_NOT_FOUND","error":"not_found"}`: true, "": false, "<html>": false} {
		api, _ := serve(t, answer(http.StatusNotFound, body))
		session := NewSession(api, api, nil)
		if keyErr, linkErr := session.DeleteKey(t.Context(), "1"), session.DeleteConsent(t.Context(), "1"); (keyErr == nil) != gone || (linkErr == nil) != gone {
			t.Errorf("%q: %v; %v", body, keyErr, linkErr)
		}
	}
}

func TestFailuresTakeAnyBody(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{401, `{"error":{"code":"UNAUTHORIZED","message":"gone"}}`, "gone, HTTP 401\nfix: " + FixUnauthorized},
		{403, `{"error":"not \u001b[31myours"}`, "not yours, HTTP 403\nfix: " + FixForbidden},
		{404, `<!doctype html><p>nothing`, "Not Found, HTTP 404\nfix: " + FixNoAgentAPI},
		{403, `{"error":{"code":"forbidden","message":"not granted"},"fix":"ask"}`, "not granted, HTTP 403\nfix: ask"},
		{429, ``, "Too Many Requests, HTTP 429\nfix: wait"},
		{200, `<!doctype html>`, "not a catalog"},
	} {
		api, _ := serve(t, answer(c.status, c.body))
		if _, err := (Agent{API: api, Token: "k"}).Catalog(t.Context()); err == nil || !strings.Contains(model.Explain(err), c.want) {
			t.Errorf("%d gives %v, want %q", c.status, err, c.want)
		}
	}
}

func TestASentCodeIsAskedFor(t *testing.T) {
	var paths []string
	api, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		paths = append(paths, r.URL.Path+" "+r.Header.Get("Cookie"))
		http.SetCookie(w, &http.Cookie{Name: "pending", Value: "a%2Fb"})
		_, _ = io.WriteString(w, `{"twoFactorRedirect":true,"twoFactorMethods":["otp"]}`)
	})
	session := NewSession(api, api, nil)
	factor, err := session.SignIn(t.Context(), "a@example.test", "p")
	if err != nil || session.Verify(t.Context(), factor, "123456") != nil {
		t.Fatal(err)
	}
	want := []string{"/api/auth/sign-in/email ", "/api/auth/two-factor/send-otp pending=a%2Fb", "/api/auth/two-factor/verify-otp pending=a%2Fb"}
	if diff := cmp.Diff(want, paths); diff != "" {
		t.Error(diff)
	}
}

func TestPagingEndsWhenTheServerIgnoresTheOffset(t *testing.T) {
	api, requests := serve(t, answer(200, `[{"id":"a","permissions":{"organizationId":["org_1"]},"expiresAt":1800000000}]`))
	keys, partial, err := NewSession(api, api, nil).Keys(t.Context())
	if err != nil || partial || len(keys) != 1 || requests.Load() != 3 {
		t.Fatalf("%+v, %v, %v after %d requests", keys, partial, err, requests.Load())
	}
	if keys[0].Workspace != "org_1" || !keys[0].ExpiresAt.Equal(time.Unix(1800000000, 0)) {
		t.Errorf("key = %+v", keys[0])
	}
}

func TestResultsKeepTheirBytes(t *testing.T) {
	for body, want := range map[string]string{
		`{"result":{"n":9223372036854775805}}`:                 `{"result":{"n":9223372036854775805}}`,
		`{"result":{"content":[{"type":"text","text":"hi"}]}}`: `hi`,
		`{"result":{"id":"msg_1","content":[]}}`:               `{"result":{"id":"msg_1","content":[]}}`,
		`done`:                                                 `done`,
	} {
		if got := model.ResultText(ResultOf([]byte(body))); got != want {
			t.Errorf("%s gives %s", body, got)
		}
	}
}

func TestParseAPI(t *testing.T) {
	for typed, want := range map[string]string{
		" https://API.example.test/ ":          "https://api.example.test",
		"http://127.0.0.1:9/api/agents/mcp":    "http://127.0.0.1:9",
		"https://example.test/masheev/":        "https://example.test/masheev",
		"http://example.test":                  "",
		"example.test":                         "",
		"https://user:canary@api.example.test": "",
	} {
		got, err := ParseAPI(typed)
		if got != want || (err == nil) != (want != "") || err != nil && strings.Contains(model.Explain(err), "canary") {
			t.Errorf("ParseAPI(%q) = %q, %v", typed, got, err)
		}
	}
}

func TestAPastedCookieKeepsItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[A-Za-z0-9]{1,32}\.[A-Za-z0-9%]{1,50}`).Draw(t, "value")
		form := rapid.SampledFrom([]string{"%s", ` "%s"` + "\r\n", sessionCookie + "=%s;", "Cookie: theme=dark; " + sessionCookie + "=%s"}).Draw(t, "form")
		if cookies, err := ParseCookies(fmt.Sprintf(form, value)); err != nil || cookies[sessionCookie] != value {
			t.Fatalf("%v, %v", cookies, err)
		}
	})
}

const sampleDocument = `{"servers":[{"url":"/v1"}],
"components":{"schemas":{"a.b":{"type":"object","properties":{"next":{"$ref":"#/components/schemas/a.b"}}}},
  "parameters":{"id":{"name":"id","in":"path","schema":{"type":"string"}}}},
"paths":{"/nodes/{id}":{"parameters":[{"$ref":"#/components/parameters/id"}],
  "put":{"parameters":[{"name":"tag","in":"query"},{"name":"Authorization","in":"header"}],
    "requestBody":{"required":true,"content":{"application/json":{"schema":{"$ref":"#/components/schemas/a.b"}}}}}}}}`

func TestOpenAPIArgumentsStayInTheirPlaces(t *testing.T) {
	api, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/openapi.json" && r.Header.Get("X-Api-Key") == "" {
			_, _ = io.WriteString(w, sampleDocument)
			return
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Header.Get("X-Api-Key"), " ", string(body))
	})
	key := OrgKey{API: api, Key: "org-key"}
	endpoints, err := key.Endpoints(t.Context())
	if err != nil || len(endpoints) != 1 {
		t.Fatal(endpoints, err)
	}
	schema := `{"type":"object","properties":{"body":{"type":"object","properties":{"next":{}}},"id":{"type":"string"},"tag":{}},"required":["id","body"]}`
	if got := string(endpoints[0].InputSchema); got != schema {
		t.Errorf("schema = %s", got)
	}
	result, err := key.Call(t.Context(), endpoints[0], json.RawMessage(`{"id":"a/b?c","tag":["x&y",2],"body":{"n":9223372036854775805}}`))
	if got := model.ResultText(result); err != nil || got != `PUT /v1/nodes/a%2Fb%3Fc?tag=x%26y&tag=2 org-key {"n":9223372036854775805}` {
		t.Errorf("sent %s, %v", got, err)
	}
	if _, err := key.Call(t.Context(), endpoints[0], json.RawMessage(`{"id":".."}`)); !model.Is(err, model.BadRequest) {
		t.Errorf("a path of dots gives %v", err)
	}
}

func TestAnOpenAPIArgumentIsNeverDropped(t *testing.T) {
	api, requests := serve(t, answer(200, sampleDocument))
	key := OrgKey{API: api, Key: "org-key"}
	endpoints, err := key.Endpoints(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for name, args := range map[string]string{"tags": `{"id":"a","tags":["x"],"body":{}}`, "next": `{"id":"a","next":"meant for the body"}`} {
		_, err := key.Call(t.Context(), endpoints[0], json.RawMessage(args))
		if !model.Is(err, model.BadRequest) || !strings.Contains(err.Error(), `"`+name+`"`) || model.AsError(err).Fix != "it takes id, tag, body" {
			t.Errorf("%s: %v", args, err)
		}
	}
	if n := requests.Load(); n != 1 {
		t.Errorf("%d requests, and only the document's is due", n)
	}
}

func TestTheOrganizationKeyStaysWithTheAPI(t *testing.T) {
	other, reached := serve(t, answer(200, "{}"))
	api, _ := serve(t, answer(200, strings.Replace(sampleDocument, "/v1", other, 1)))
	if _, err := (OrgKey{API: api, Key: "org-key"}).Endpoints(t.Context()); !model.Is(err, model.Forbidden) || reached.Load() != 0 {
		t.Errorf("err = %v", err)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(sampleDocument)
	at, _ := http.NewRequest(http.MethodGet, "https://example.test/openapi.json", nil)
	f.Fuzz(func(t *testing.T, text string) {
		if !json.Valid([]byte(text)) {
			return
		}
		endpoints, _ := OrgKey{API: "https://example.test"}.parseDocument(gjson.Parse(text), at.URL)
		for _, endpoint := range endpoints {
			if !strings.HasPrefix(strings.ToLower(endpoint.url), "https://") || !json.Valid(endpoint.InputSchema) {
				t.Errorf("endpoint = %+v", endpoint)
			}
		}
	})
}
