package discover

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/client/registry/registrytest"
)

func startRegistry(t testing.TB, servers ...string) (*registrytest.Registry, home.Dirs) {
	server := registrytest.Start(t, servers...)
	t.Setenv("PATCHBAY_REGISTRY_URL", server.URL)
	return server, home.At(t.TempDir())
}

func mustSync(t testing.TB, dirs home.Dirs, want string) *Offers {
	t.Helper()
	synced, err := Sync(t.Context(), dirs, func(int) {})
	if err != nil || Summary(synced) != want {
		t.Fatalf("got %s, %v; want %s", Summary(synced), err, want)
	}
	offers, err := Open(dirs)
	if err != nil {
		t.Fatal(err)
	}
	return offers
}

func release(short, version string) string { return registrytest.NPM("com.acme/"+short, version, "") }

func TestIncrementalSync(t *testing.T) {
	server, dirs := startRegistry(t, append(registrytest.Many(250),
		release("bumped", "1.0.0"), release("gone", "1.0.0"), release("old", "1.0.0"),
		release("pulled", "1.0.0"), release("pulled", "2.0.0"), release("tidied", "1.0.0"), release("tidied", "2.0.0"),
		registrytest.Server("no name\tat all", "1", "x", ""))...)
	mustSync(t, dirs, "255 servers (255 new, 0 updated, 0 removed)")
	server.Queries()

	server.Publish(release("bumped", "1.1.0"), release("fresh", "1.0.0"))
	server.SetStatus("com.acme/gone", "1.0.0", "deleted")
	server.SetStatus("com.acme/old", "1.0.0", "deprecated")
	server.SetStatus("com.acme/pulled", "2.0.0", "deleted")
	server.SetStatus("com.acme/tidied", "1.0.0", "deleted")
	offers := mustSync(t, dirs, "255 servers (1 new, 3 updated, 1 removed)")
	if queries := server.Queries(); len(queries) != 1 || !queries[0].Has("updated_since") {
		t.Errorf("it asked for %v", queries)
	}
	for id, want := range map[string]string{"bumped": "@1.1.0", "pulled": "@1.0.0", "tidied": "@2.0.0", "old": "deprecated", "gone": "has no"} {
		got := ""
		if ways, err := offers.Lookup(id); err != nil {
			got = err.Error()
		} else {
			got = ways[0].Source + ways[0].Note
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s is %q, want %q", id, got, want)
		}
	}
	mustSync(t, dirs, "255 servers (0 new, 0 updated, 0 removed)")
}

func TestAStoppedSyncKeepsTheCopyAndGoesOn(t *testing.T) {
	for _, forgetsCursor := range []bool{false, true} {
		server, dirs := startRegistry(t, release("first", "1.0.0"))
		mustSync(t, dirs, "1 server (1 new, 0 updated, 0 removed)")
		server.Publish(registrytest.Many(350)...)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Sync(ctx, dirs, func(fetched int) {
			if fetched == 200 {
				cancel()
			}
		})
		cancel()
		if offers, _ := Open(dirs); err == nil || offers.Len() != 20 {
			t.Fatalf("got %v and %d offers", err, offers.Len())
		}
		server.Queries()
		wantPages := 2
		if forgetsCursor {
			wantPages = 5
			server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
				server.Intercept(nil)
				w.WriteHeader(http.StatusBadRequest)
				return true
			})
		}
		mustSync(t, dirs, "351 servers (350 new, 0 updated, 0 removed)")
		if pages := len(server.Queries()); pages != wantPages {
			t.Errorf("it asked for %d pages, want %d", pages, wantPages)
		}
	}
}

func TestASecondSyncSaysThatOneIsRunning(t *testing.T) {
	_, dirs := startRegistry(t, release("first", "1.0.0"))
	var second error
	synced, err := Sync(t.Context(), dirs, func(int) { _, second = Sync(t.Context(), dirs, func(int) {}) })
	if !model.Is(second, model.Conflict) || !strings.Contains(second.Error(), "is syncing") {
		t.Errorf("the second got %v", second)
	}
	if err != nil || synced.Servers != 1 {
		t.Errorf("the first got %+v, %v", synced, err)
	}
}

func TestAListingThatLoops(t *testing.T) {
	server, dirs := startRegistry(t)
	server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		fmt.Fprint(w, `{"servers":[],"metadata":{"nextCursor":"again"}}`)
		return true
	})
	if _, err := Sync(t.Context(), dirs, func(int) {}); err == nil || !strings.Contains(err.Error(), "does not end") {
		t.Errorf("got %v", err)
	}
}

func TestADamagedCopyLeavesTheBuiltinsAndIsMadeAgain(t *testing.T) {
	_, dirs := startRegistry(t, release("a", "1.0.0"))
	mustSync(t, dirs, "1 server (1 new, 0 updated, 0 removed)")
	files, _ := filepath.Glob(filepath.Join(dirs.Cache, "registry", "*"))
	_ = os.Truncate(files[0], 300)
	if offers, err := Open(dirs); err == nil || offers.Len() != 19 {
		t.Errorf("got %d offers, %v", offers.Len(), err)
	}
	mustSync(t, dirs, "1 server (1 new, 0 updated, 0 removed)")
}

func TestFind(t *testing.T) {
	_, dirs := startRegistry(t, registrytest.Server("com.acme/postgres", "1", "Nothing to run", ""),
		release("my-postgres", "1.0.0"), release("weather", "1.0.0"), registrytest.NPM("org.other/weather", "1.0.0", ""))
	offers := mustSync(t, dirs, "4 servers (4 new, 0 updated, 0 removed)")
	for _, test := range [][3]string{
		{"postgres", "", "supabase com.acme/my-postgres com.acme/postgres"},
		{"wthr", "Other", "com.acme/weather org.other/weather"},
		{"weather ORG.other", "", "org.other/weather"},
		{"", "Data", "filesystem supabase com.acme/my-postgres com.acme/postgres"},
	} {
		var refs []string
		for _, at := range offers.Find(test[0], test[1]) {
			refs = append(refs, offers.At(at).Ref)
		}
		if got := strings.Join(refs, " "); got != test[2] {
			t.Errorf("%q in %q finds %q", test[0], test[1], got)
		}
	}
	if _, err := offers.Lookup("weather"); !model.Is(err, model.BadRequest) {
		t.Errorf("an id that two servers have gives %v", err)
	}
}

func TestFindReadsTitlesAndNotTheCommonNamespace(t *testing.T) {
	_, dirs := startRegistry(t, registrytest.NPM("io.github.ann/tides", "1.0.0", ""), registrytest.NPM("io.github.bob/github-stars", "1.0.0", ""),
		registrytest.Server("com.acme/mcp", "1", "Nothing to run", `"title":"Zeppelin bookings"`))
	offers := mustSync(t, dirs, "3 servers (3 new, 0 updated, 0 removed)")
	for query, want := range map[string]string{
		"github": "github io.github.bob/github-stars", "io.github.ann/tides": "io.github.ann/tides", "zeppelin": "com.acme/mcp",
	} {
		var refs []string
		for _, at := range offers.Find(query, "") {
			refs = append(refs, offers.At(at).Ref)
		}
		if got := strings.Join(refs, " "); got != want {
			t.Errorf("%q finds %q", query, got)
		}
	}
}

func TestNewerVersions(t *testing.T) {
	const asksPort = `"packageArguments":[{"type":"named","name":"--port","isRequired":true}]`
	server, dirs := startRegistry(t, registrytest.NPM("com.acme/tool", "1.9.0", asksPort))
	offers := mustSync(t, dirs, "1 server (1 new, 0 updated, 0 removed)")
	ways, _ := offers.Lookup("tool")
	held, _ := Build(ways[0], model.Answers{Fields: map[string][]string{"port": {"81"}}})
	if newer := Newer(dirs, []model.Connector{held}); len(newer) > 0 {
		t.Errorf("got %v", newer)
	}

	server.Publish(registrytest.NPM("com.acme/tool", "1.10.0", asksPort))
	offers = mustSync(t, dirs, "1 server (0 new, 1 updated, 0 removed)")
	updated, _, err := offers.updated(held)
	if got := CommandLine(updated.Server); got != "npx -y tool@1.10.0 --port 81" || Newer(dirs, []model.Connector{held})["tool"] != "1.10.0" {
		t.Errorf("got %s, %v", got, err)
	}

	server.Publish(registrytest.NPM("com.acme/tool", "2.0.0", `"environmentVariables":[{"name":"TOOL_TOKEN","isRequired":true}]`))
	offers = mustSync(t, dirs, "1 server (0 new, 1 updated, 0 removed)")
	if _, _, err := offers.updated(updated); !model.Is(err, model.Conflict) {
		t.Errorf("a version that needs a new key gives %v", err)
	}

	for i, arguments := range []string{
		`{"type":"named","name":"--listen","isRequired":true}`,
		`{"type":"positional","value":"serve"},{"type":"named","name":"--port","isRequired":true}`,
	} {
		server.Publish(registrytest.NPM("com.acme/tool", fmt.Sprint("3.0.", i), `"packageArguments":[`+arguments+`]`))
		offers = mustSync(t, dirs, "1 server (0 new, 1 updated, 0 removed)")
		if _, _, err := offers.updated(updated); !model.Is(err, model.Conflict) {
			t.Errorf("a version that takes %s gives %v", arguments, err)
		}
	}

	server.Publish(registrytest.Server("com.acme/tool", "4.0.0", "Gone", ""))
	offers = mustSync(t, dirs, "1 server (0 new, 1 updated, 0 removed)")
	if _, _, err := offers.updated(updated); err == nil || !strings.Contains(err.Error(), "neither a package nor a remote") {
		t.Errorf("a version that cannot be used gives %v", err)
	}
}
