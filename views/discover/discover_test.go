package discover

import (
	"net/http"
	"runtime"
	"slices"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/client/registry/registrytest"
	"patchbay/core/discover"
	"patchbay/core/org"
	"patchbay/store/vault/vaulttest"
	"patchbay/ui"
	"patchbay/views/nav/navtest"
)

func setUp(t testing.TB, servers ...string) (*org.Org, *registrytest.Registry) {
	vaulttest.Use(t)
	server := registrytest.Start(t, servers...)
	t.Setenv("PATCHBAY_REGISTRY_URL", server.URL)
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	return o, server
}

func syncCopy(t testing.TB, o *org.Org) {
	if _, err := discover.Sync(t.Context(), o.Home, func(int) {}); err != nil {
		t.Fatal(err)
	}
}

func TestSyncSearchAndReview(t *testing.T) {
	o, server := setUp(t,
		registrytest.Server("com.acme/bare", "1.0.0", navtest.WideText(), ""),
		registrytest.Server("com.acme/tides", "1.0.0", "Tide tables", `"remotes":[{"type":"sse","url":"https://tides.example/sse"}],
			"packages":[{"registryType":"npm","identifier":"tides","version":"1.0.0","transport":{"type":"stdio"}}]`))
	app := navtest.Open(t, New(o)).See("19 connectors", "adds the servers of the official registry")
	if asked := server.Queries(); len(asked) > 0 {
		t.Errorf("opening the tab asked for %v", asked)
	}
	app.Press("s").See("21 connectors")
	app.Press("/").Type("bare").Press("enter").See("unusable", "neither a").CheckSizes()
	app.Press("esc", "/").Type("tides").Press("enter").See("not reviewed", "https://tides.example/sse")
	app.Press("v").See("npx -y tides@1.0.0").Press("enter").See("Nobody has reviewed", "npx -y tides@1.0.0")
	if snapshot, _ := o.Load(); snapshot.Taken("tides") {
		t.Error("it was saved before the review")
	}
}

func TestCategory(t *testing.T) {
	o, _ := setUp(t)
	app := navtest.Open(t, New(o)).See("github").Press("f").Type("infra").Press("enter")
	app.Gone("github").See("sentry", "vercel")
}

func TestAFailedOrStoppedSync(t *testing.T) {
	o, server := setUp(t, registrytest.NPM("com.acme/tides", "1.0.0", ""))
	syncCopy(t, o)
	server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusForbidden); return true })
	app := navtest.Open(t, New(o)).See("20 connectors").Press("s").See("answered 403", "20 connectors")
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
	app.Press("s").See("Syncing").Press("x").See("Stopped", "20 connectors")
}

func TestUpdate(t *testing.T) {
	o, server := setUp(t, registrytest.NPM("com.acme/tides", "1.0.0", ""))
	syncCopy(t, o)
	offers, _ := discover.Open(o.Home)
	ways, _ := offers.Lookup("tides")
	connector, _ := discover.Build(ways[0], model.Answers{})
	if _, err := discover.Add(t.Context(), o, connector, discover.Choice{Tools: []string{"high"}}, model.Observer{}); err != nil {
		t.Fatal(err)
	}
	server.Publish(registrytest.NPM("com.acme/tides", "1.1.0", ""))
	app := navtest.Open(t, New(o)).See("20 connectors").Press("/").Type("tides").Press("enter").See("added")
	app.Press("enter").See("You have tides already").Press("esc")
	app.Press("s").See("1.1.0 is newer").Press("u").See("Update tides?").Press("y").See("Updated tides").Gone("is newer")
	if got, _ := o.Connector("tides"); got.Server.Target() != "npx -y tides@1.1.0" || got.Server.Tools[0] != "high" {
		t.Errorf("got %+v", got)
	}
}

// open is the work between choosing the tab and the frame that shows the whole copy.
func open(b *testing.B, o *org.Org) *Tab {
	tab := New(o)
	offers, err := discover.Open(o.Home)
	if err != nil {
		b.Fatal(err)
	}
	tab.show(offers)
	tab.list.Detail = nil // it asks the app for work in the background
	tab.list.View(138, 36)
	return tab
}

func BenchmarkOpen30000(b *testing.B) {
	o, _ := setUp(b, registrytest.Many(30_000)...)
	syncCopy(b, o)
	for b.Loop() {
		b.StopTimer()
		runtime.GC() // or the last turn's index would be shared
		b.StartTimer()
		open(b, o)
	}
}

func BenchmarkKey30000(b *testing.B) {
	o, _ := setUp(b, registrytest.Many(30_000)...)
	syncCopy(b, o)
	tab := open(b, o)
	tab.offers.Prepare()
	for _, query := range []string{"e", "po", "pgrs", "emc", "postgres weather"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				tab.list.SetQuery(query)
				tab.list.View(138, 36)
			}
		})
	}
	b.Run("clearing the filter", func(b *testing.B) {
		for b.Loop() {
			tab.list.SetQuery("publisher999/")
			keys := tab.list.Keys()
			keys[slices.IndexFunc(keys, func(key ui.Key) bool { return key.Help == "clear filter" })].Do()
		}
	})
}
