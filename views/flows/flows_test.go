package flows_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"patchbay/base/model"
	"patchbay/core/activity"
	"patchbay/core/org"
	"patchbay/e2e/viewtest"
	"patchbay/ui"
	"patchbay/views/flows"
	"patchbay/views/nav"
	"patchbay/views/nav/navtest"
)

type starter struct {
	nav.Page
	start func()
}

func (s *starter) Keys() []ui.Key { return []ui.Key{ui.Bind("a", "start", s.start)} }

func add(t *testing.T, o *org.Org, entry model.Entry) *navtest.App {
	s := &starter{}
	s.start = func() { flows.Add(s, o, entry, nil) }
	return navtest.Open(t, s).Press("a")
}

func shelf(url string) model.Entry {
	return model.Entry{
		ID: "shelf", Name: "Shelf", Verified: true, Description: "Books", Server: model.Server{Transport: model.HTTP, URL: url},
		Keys:  []model.EntryKey{{Name: "SHELF_TOKEN", Description: "A reader's card.", SignupURL: "https://shelf.test/cards"}},
		Slots: []model.Slot{{Place: model.InURL, Value: []model.Piece{{Text: url}}}, {Place: model.InHeader, Name: "Authorization", Value: []model.Piece{{Text: "Bearer "}, {Key: "SHELF_TOKEN"}}}},
	}
}

func wantTools(t *testing.T, o *org.Org, id string, want ...string) {
	t.Helper()
	if got := viewtest.Connector(t, o, id).Server.Tools; !slices.Equal(got, want) {
		t.Errorf("%s allows %v, want %v", id, got, want)
	}
}

func TestAddingTwiceGivesEachCopyItsOwnKey(t *testing.T) {
	o := viewtest.Org(t)
	var sent atomic.Value
	entry := shelf(viewtest.Server(t, func(r *http.Request) { sent.Store(r.Header.Get("Authorization")) }))

	app := add(t, o, entry).See("https://shelf.test/cards", "ctrl+o").Paste("personal-card-0123\n").CheckSizes().Press("enter")
	app.See("[x] find", "[x] list", "[ ] save", "[ ] wipe", "destructive", "2 reads · 0 writes", "tokens").CheckSizes()
	wantTools(t, o, "shelf", model.NoTools)
	app.Press("/").Type("sv").Press("enter", "space").See("1 write").Press("enter")
	app.See("[ ] assistant", "No agent gets it").CheckSizes().Press("space", "enter").See("Added shelf")
	wantTools(t, o, "shelf", "find", "list", "save")
	if roles := viewtest.Load(t, o).RolesOf("shelf"); !slices.Equal(roles, []string{"assistant"}) || sent.Load() != "Bearer personal-card-0123" {
		t.Errorf("roles %v, sent %v", roles, sent.Load())
	}

	app.Press("a").See("shelf-2").Press("backspace").Type("work").Press("enter").See("Reuse SHELF_TOKEN?").Press("enter")
	app.See("SHELF_TOKEN_WORK").Paste("work-card-456789").Press("enter").See("[x] find")
	if sent.Load() != "Bearer work-card-456789" || viewtest.Key(t, o, "SHELF_TOKEN") != "personal-card-0123" {
		t.Errorf("sent %v", sent.Load())
	}
}

func TestASavedKeyIsReusedOnlyOnRequest(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Must(t, o.Keys.Set(t.Context(), "SHELF_TOKEN", "the-old-card-012"))
	app := add(t, o, shelf(viewtest.Server(t, nil))).See("Reuse SHELF_TOKEN?").Press("n").See("SHELF_TOKEN_2")
	app.Paste("another").Press("enter", "backspace", "backspace", "enter").See("is set already").Press("esc", "a")
	app.See("Reuse SHELF_TOKEN?").Press("r").See("[x] find")
	if keys := viewtest.Connector(t, o, "shelf").Server.Keys(); !slices.Equal(keys, []string{"SHELF_TOKEN"}) || viewtest.Key(t, o, keys[0]) != "the-old-card-012" {
		t.Errorf("it has the keys %v", keys)
	}
}

func TestAnUnverifiedEntryIsNeitherSavedNorStartedBeforeAYes(t *testing.T) {
	o := viewtest.Org(t)
	var requests atomic.Int32
	entry := shelf(viewtest.Server(t, func(*http.Request) { requests.Add(1) }))
	entry.Verified = false
	app := add(t, o, entry).See("SHELF_TOKEN").Paste("card").Press("enter").See("Not verified", entry.Server.URL).CheckSizes().Press("enter", "n")
	if len(viewtest.Load(t, o).Connectors) > 0 || o.Keys.Present("SHELF_TOKEN") || requests.Load() > 0 {
		t.Fatal("something was done")
	}
	app.Press("a").See("SHELF_TOKEN").Paste("card").Press("enter").See("Not verified").Press("y").See("[x] find")
}

func TestFoldersAreCheckedAndAFailedStartCanWait(t *testing.T) {
	o := viewtest.Org(t)
	first, second := t.TempDir(), t.TempDir()
	app := add(t, o, model.Entry{
		ID: "files", Verified: true, Description: "Files", Server: model.Server{Transport: model.Stdio, Command: "no-such-program"},
		Fields: []model.EntryField{{Name: "folder", Repeated: true, Folder: true}},
		Slots:  []model.Slot{{Place: model.InArgs, Value: []model.Piece{{Field: "folder"}}}},
	})
	app.See("commas").Paste(filepath.Join(first, "absent")).Press("enter").See("✗").Press("ctrl+u").Paste(first + ", " + second).Press("enter")
	app.See("no-such-program", "try again", "finish later").CheckSizes().Press("l").See("Added files")
	wantTools(t, o, "files", model.NoTools)
	if args := viewtest.Connector(t, o, "files").Server.Args; !slices.Equal(args, []string{first, second}) {
		t.Errorf("args %v", args)
	}
}

func TestTheChecklistsShortcuts(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Add(t, o, "shelf", viewtest.Server(t, nil), "")
	open := func() *navtest.App { return navtest.Push(t, flows.Tools(o, "shelf")).See("wipe") }

	open().See("[x] f every tool").Press("u").See("No agent has used").Press("space").See("[ ] f every tool").Press("enter").See("(closed)")
	wantTools(t, o, "shelf", "list", "save", "wipe")
	open().Press("a", "a", "enter").See("(closed)")
	wantTools(t, o, "shelf", model.NoTools)
	open().Press("f", "enter").See("(closed)")
	wantTools(t, o, "shelf")

	recorder := activity.Open(o.Home).Recorder()
	for range 3 {
		recorder.Record(model.Activity{Time: time.Now(), Connector: "shelf", Tool: "save", Outcome: model.OutcomeOf(model.TextResult(""), nil)})
	}
	viewtest.Must(t, recorder.Close())
	open().See("3× write").Press("u", "enter").See("(closed)")
	wantTools(t, o, "shelf", "save")

	viewtest.Must(t, o.Allow(t.Context(), "shelf", model.Allowlist{"find", "retired"}))
	open().See("[x] retired", "gone").Press("enter").See("(closed)")
	wantTools(t, o, "shelf", "find", "retired")
}

func TestTrustApprovesOnlyWhatWasRead(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Write(t, o, ".git/HEAD", "ref: refs/heads/main\n")
	entry := "id: pulled\ntype: mcp\ndescription: From a pull\nserver:\n  transport: stdio\n  command: first\n  args: [" + strings.Repeat("padding, ", 300) + "end]\n"
	viewtest.Write(t, o, "catalog/pulled.yaml", entry)
	app := navtest.Push(t, flows.Trust(o, nil)).See("pulled", "first").CheckSizes().Press("y").See("Read to the end first")
	viewtest.Write(t, o, "catalog/pulled.yaml", strings.Replace(entry, "first", "second", 1))
	app.Press("end", "y").Gone("Saving")
	if connector, _ := o.Connector("pulled"); connector.Server.Command == "second" {
		t.Fatal("a change that was never shown runs")
	}
	navtest.Push(t, flows.Trust(o, nil)).See("second").Press("end", "y").See("Trusted 1 change")
	if connector, err := o.Connector("pulled"); err != nil || connector.Server.Command != "second" {
		t.Errorf("got %v, %v", connector.Server.Command, err)
	}
}

func TestNothingIsSavedFromAScreenThatHasNotBeenRead(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Add(t, o, "shelf", "https://shelf.test/mcp", "", "assistant")
	navtest.Push(t, flows.Roles(o, "shelf")).Press("enter").See("have not been read", "[x] assistant")

	viewtest.Write(t, o, ".git/HEAD", "ref: refs/heads/main\n")
	viewtest.Write(t, o, "catalog/pulled.yaml", "id: pulled\ntype: mcp\ndescription: P\nserver: {transport: stdio, command: x}\n")
	navtest.Push(t, flows.Trust(o, nil)).Press("y").See("Read to the end first", "pulled")
	if snapshot := viewtest.Load(t, o); !snapshot.Waits("pulled") || len(snapshot.RolesOf("shelf")) != 1 {
		t.Errorf("waiting: %v, roles: %v", snapshot.Waiting, snapshot.RolesOf("shelf"))
	}
}
