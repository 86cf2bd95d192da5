package registry

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/client/registry/registrytest"
)

func TestAddresses(t *testing.T) {
	for typed, want := range map[string]string{
		"https://r.example":                     "https://r.example",
		" https://r.example/mcp/v0.1/servers/ ": "https://r.example/mcp",
		"https://me:canary@r.example/v0.1":      "https://r.example",
		"http://127.0.0.1:9":                    "http://127.0.0.1:9",
		"http://r.example":                      "",
		"r.example":                             "",
	} {
		got := ""
		if client, err := New(typed); err == nil {
			got = client.Address()
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
	}
}

func TestBadAnswers(t *testing.T) {
	for name, test := range map[string]struct {
		status int
		body   string
		times  int32 // how often it is given before the real page
		want   string
	}{
		"a passing 500":   {500, "", 4, ""},
		"a passing 429":   {429, "", 1, ""},
		"a lasting 503":   {503, "", 5, "answered 503"},
		"a 403":           {403, "", 1, "answered 403"},
		"a login page":    {200, "<html>", 1, "did not answer like an MCP registry"},
		"other JSON":      {200, `{"items":[]}`, 1, "did not answer like an MCP registry"},
		"an endless page": {200, strings.Repeat(" ", maxPageBytes+1), 1, "larger than the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			server := registrytest.Start(t, registrytest.NPM("com.example/a", "1.0.0", ""))
			var asked atomic.Int32
			server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
				if asked.Add(1) > test.times {
					return false
				}
				w.WriteHeader(test.status)
				fmt.Fprint(w, test.body)
				return true
			})
			client, _ := New(server.URL)
			client.pause = time.Millisecond
			page, err := client.List(t.Context(), time.Time{}, "")
			if test.want == "" && (err != nil || len(page.Releases) != 1) || test.want != "" && (err == nil || !strings.Contains(err.Error(), test.want)) {
				t.Errorf("got %d releases and %v, want %q", len(page.Releases), err, test.want)
			}
		})
	}
}

func TestOneMalformedServerSparesThePage(t *testing.T) {
	server := registrytest.Start(t,
		registrytest.Server("com.example/a", "1.0.0", "wrong type", `"packages":"none"`),
		registrytest.Server("com.example/b", "1.0.0", strings.Repeat("x", maxServerBytes), ""),
		registrytest.NPM("com.example/c", "1.0.0", ""))
	client, _ := New(server.URL)
	page, err := client.List(t.Context(), time.Time{}, "")
	if err != nil || len(page.Releases) != 3 {
		t.Fatalf("got %d releases, %v", len(page.Releases), err)
	}
	for i, want := range []bool{true, true, false} {
		if fault := page.Releases[i].Fault; (fault != "") != want {
			t.Errorf("release %d has the fault %q", i, fault)
		}
	}
	if _, err := client.Latest(t.Context(), "com.example/gone"); !model.Is(err, model.NotFound) {
		t.Errorf("an unknown server gives %v", err)
	}
}
