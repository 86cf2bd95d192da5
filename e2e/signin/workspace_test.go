//go:build interop

package signin_test

import (
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"patchbay/e2e/harness"
	"patchbay/store/vault"
)

var listContacts = []string{"mcp", "call", "acme", "contacts__list"}

// link signs a new home in at the real Better Auth, with an HTTP client as the browser.
func link(t *testing.T, flags ...string) (h *harness.Home, tokenRequests func() int) {
	t.Helper()
	api, server := harness.WorkspaceRef(t, append(flags, "--log")...)
	h = harness.New(t)
	h.OK("mcp", "add", "acme", "--url", api+"/api/agents/mcp")
	process := harness.Start(t, h.Command("mcp", "login", "acme", "--no-browser"))
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	page, err := browser.Get(process.WaitFor(addressLine))
	for _, form := range []url.Values{
		{"email": {"owner@example.test"}, "password": {"reference-password-1"}},
		{"decision": {"allow"}, "orgId": {"org_acme"}},
	} {
		if err == nil {
			page.Body.Close()
			page, err = browser.PostForm(page.Request.URL.String(), form)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	page.Body.Close()
	want(t, process.Wait(), 0, "signed in to acme")
	return h, func() int {
		// The log is in order, so once this request shows in it, all before it do.
		marker := "/marker-" + time.Now().Format("150405.000000")
		if response, err := http.Get(api + marker); err == nil {
			response.Body.Close()
		}
		server.WaitFor(marker)
		return strings.Count(server.Stderr.String(), "/oauth2/token")
	}
}

// storedLogin gives a test its hands on a home's one login.
func storedLogin(t *testing.T, h *harness.Home) (v *vault.Vault, item, record string) {
	t.Helper()
	for _, name := range []string{vault.KindVariable, vault.PassphraseVariable, vault.IdentityFileVariable} {
		t.Setenv(name, h.Env[name])
	}
	v = vault.Open(h.Dirs, nil)
	index, err := v.Index()
	if err != nil {
		t.Fatal(err)
	}
	item = index.Names()[0]
	values, err := v.Get(t.Context(), item)
	if err != nil {
		t.Fatal(err)
	}
	return v, item, values[item]
}

func TestBetterAuthTokenExpiresAndIsRenewed(t *testing.T) {
	t.Parallel()
	h, tokenRequests := link(t, "--access-ttl", "4")
	time.Sleep(4 * time.Second)
	if want(t, h.Run(listContacts...), 0, "con_1"); tokenRequests() < 2 {
		t.Error("the expired token was not renewed")
	}
}

func TestBetterAuthTwentyProcessesAndRevocation(t *testing.T) {
	h, tokenRequests := link(t)
	want(t, h.Run(listContacts...), 0, "con_1")

	// The token is aged in the vault, since its successor must outlast twenty processes on a busy machine.
	v, item, record := storedLogin(t, h)
	aged := regexp.MustCompile(`"(issued|expiry)":"\d{4}`).ReplaceAllString(record, `"$1":"2001`)
	if err := v.Put(t.Context(), map[string]string{item: aged}); err != nil {
		t.Fatal(err)
	}
	callAtOnce(t, h, listContacts...)
	if n := tokenRequests() - 1; n != 1 {
		t.Errorf("%d refreshes", n)
	}

	var login struct {
		Endpoints struct{ Token string }
		Client    struct{ ID string }
		Token     struct{ Refresh string }
	}
	_, _, record = storedLogin(t, h)
	if err := json.Unmarshal([]byte(record), &login); err != nil || login.Token.Refresh == "" {
		t.Fatalf("no refresh token is stored: %v", err)
	}
	want(t, h.Run("mcp", "logout", "acme"), 0, "is revoked")
	want(t, h.Run(listContacts...), 1, "patchbay mcp login acme")
	answer, err := http.PostForm(login.Endpoints.Token, url.Values{"grant_type": {"refresh_token"}, "client_id": {login.Client.ID}, "refresh_token": {login.Token.Refresh}})
	if err != nil {
		t.Fatal(err)
	}
	if answer.Body.Close(); answer.StatusCode != http.StatusBadRequest {
		t.Errorf("the revoked token got %s", answer.Status)
	}
}
