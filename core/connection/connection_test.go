package connection

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/core/org"
	"patchbay/core/workspace"
	"patchbay/server/mcpserve"
	"patchbay/store/grants"
	"patchbay/store/vault/vaulttest"
)

// rig is an org whose role "bot" lists one server, "files", whose tools the test can change.
type rig struct {
	*Connections
	t       *testing.T
	server  *mcpserve.Server
	tools   atomic.Pointer[[]model.Tool]
	calls   atomic.Int32
	waiting chan struct{} // gets a value when the tool "wait" has begun
}

func (r *rig) Tools(context.Context) ([]model.Tool, error) { return *r.tools.Load(), nil }

func (r *rig) Call(ctx context.Context, call model.Call) (model.Result, error) {
	if r.calls.Add(1); call.Tool == "wait" {
		r.waiting <- struct{}{}
		<-ctx.Done()
	}
	return model.TextResult(call.Tool), nil
}

func (r *rig) offer(reads, writes string) {
	var tools []model.Tool
	for kind, names := range map[model.Annotations]string{model.Reads: reads, model.Writes: writes} {
		for name := range strings.FieldsSeq(names) {
			tools = append(tools, model.NewTool(name, name, kind, `{"type":"object"}`))
		}
	}
	slices.SortFunc(tools, func(a, b model.Tool) int { return strings.Compare(a.Name, b.Name) })
	r.tools.Store(&tools)
	r.server.Notify(protocol.ToolsChanged, nil)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T) *rig {
	vaulttest.Use(t)
	o := must(org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())}))
	r := &rig{Connections: New(o), t: t, waiting: make(chan struct{}, 1)}
	r.server = mcpserve.New(mcpserve.Options{Name: "files", Tools: r})
	listener := httptest.NewServer(r.server)
	t.Cleanup(listener.Close)
	t.Cleanup(r.server.Close)
	r.offer("get list wait", "put remove")
	must(o.Add(t.Context(), org.AddRequest{Connector: model.Connector{ID: "files", Description: "Files", Server: model.Server{Transport: model.HTTP, URL: listener.URL}}}))
	must(o.AddRole(t.Context(), "bot", org.RoleEdit{MCP: &[]string{"files"}}))
	return r
}

func (r *rig) issue(name string, writes ...string) *Issued {
	offer := must(r.Offer(r.t.Context(), must(r.Workspaces.Find(r.t.Context(), "")), "bot"))
	return must(r.Issue(r.t.Context(), must(offer.Review(Request{Name: name, Days: 1, Writes: writes})), true))
}

func (r *rig) admit(issued *Issued) (*Gate, *Access) {
	gate := r.Gate("", nil)
	r.t.Cleanup(gate.Close)
	// The tests make many requests on one admission, as a gateway does.
	return gate, must(gate.AdmitNamed(issued.ID))
}

func (r *rig) wantCode(access *Access, operation string, want model.Code) {
	r.t.Helper()
	before := r.calls.Load()
	_, err := access.Operations().Call(r.t.Context(), model.Call{Tool: operation})
	if reached := r.calls.Load() > before; reached != (want == "") || want != "" && !model.Is(err, want) {
		r.t.Errorf("%s: reached the server: %v, with %v; want %q", operation, reached, err, want)
	}
}

func TestAGrantNeverGrows(t *testing.T) {
	r := newRig(t)
	_, access := r.admit(r.issue("bot", "files.put"))
	// The server now calls a write a read and a read a write, and has a new read.
	r.offer("get wait remove search", "put list")
	r.wantCode(access, "files.list", model.Forbidden)
	r.wantCode(access, "files.remove", model.Forbidden)
	r.wantCode(access, "files.search", model.Forbidden)
	r.wantCode(access, "files.get", "")
	r.wantCode(access, "files.put", "")

	catalog := must(access.Operations().Catalog(t.Context()))
	want := []model.Exclusion{
		{ID: "files.list", Reason: "files.list was granted as a read, and its server now calls it a write"},
		{ID: "files.remove", Reason: "files.remove is not in this connection's grant"},
		{ID: "files.search", Reason: "files.search is not in this connection's grant"},
	}
	if diff := cmp.Diff(want, catalog.Excluded); diff != "" || len(catalog.Operations) != 3 {
		t.Error(diff, catalog.Operations)
	}
}

func TestDamagedNotesDoNotKeepALocalKeyAlive(t *testing.T) {
	r := newRig(t)
	issued := r.issue("bot")
	if err := os.WriteFile(filepath.Join(r.org.Home.State, "workspaces.json"), []byte(`{"version": 1,`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, _, err := r.Find(t.Context(), "", "bot"); err == nil || !strings.Contains(model.Explain(err), "--workspace local") {
		t.Errorf("with the current workspace unknown: %v", err)
	}
	if _, found, err := r.Find(t.Context(), "local", "bot"); err != nil || found.ID != issued.ID {
		t.Errorf("found %+v, %v", found, err)
	}
	listing := must(r.List(t.Context(), issued.Workspace))
	if len(listing.Connections) != 1 || len(listing.Warnings) != 1 || !strings.Contains(listing.Warnings[0], "delete it") {
		t.Fatalf("got %+v", listing)
	}
	remarks := must(r.Revoke(t.Context(), issued.Workspace, listing.Connections[0]))
	if left := must(r.List(t.Context(), issued.Workspace)).Connections; len(left) != 0 || !strings.Contains(remarks[0], "workspaces.json") {
		t.Errorf("%v are left, with the remarks %q", left, remarks)
	}
}

func TestTheRoleLimitsAGrantAtOnce(t *testing.T) {
	r := newRig(t)
	_, access := r.admit(r.issue("bot", "files.put"))
	r.wantCode(access, "files.put", "")
	must(r.org.SetRole(t.Context(), "bot", org.RoleEdit{MCP: &[]string{"notes"}}))
	r.wantCode(access, "files.put", model.Forbidden)
	must(r.org.SetRole(t.Context(), "bot", org.RoleEdit{MCP: &[]string{}}))
	if catalog := must(access.Operations().Catalog(t.Context())); len(catalog.Excluded) != 4 || !strings.Contains(catalog.Excluded[0].Reason, "no longer offers") {
		t.Errorf("catalog = %+v", catalog)
	}
	if err := r.org.RemoveRole(t.Context(), "bot"); err != nil {
		t.Fatal(err)
	}
	r.wantCode(access, "files.get", model.Forbidden)
}

func TestRevokingEndsACallUnderWayAndNoOtherConnection(t *testing.T) {
	r := newRig(t)
	issued := r.issue("first")
	gate, access := r.admit(issued)
	other := must(gate.Admit(r.issue("second").Key))
	ended := make(chan error)
	go func() {
		_, err := access.MCP().Call(t.Context(), model.Call{Tool: "files__wait"})
		ended <- err
	}()
	<-r.waiting
	must(r.Revoke(t.Context(), issued.Workspace, issued.Connection))
	r.wantCode(access, "files.get", model.Unauthorized)
	if _, err := gate.Admit(issued.Key); !model.Is(err, model.Unauthorized) {
		t.Errorf("Admit = %v", err)
	}
	if err := <-ended; !model.Is(err, model.Unauthorized) || access.Context().Err() == nil {
		t.Errorf("the call ended with %v", err)
	}
	r.wantCode(other, "files.get", "")
}

func TestAKeyExpires(t *testing.T) {
	r := newRig(t)
	issued := r.issue("bot")
	if soon, later := must(r.Expiring(25*time.Hour)), must(r.Expiring(time.Hour)); len(soon) != 1 || len(later) != 0 {
		t.Errorf("expiring: %v and %v", soon, later)
	}
	gate, access := r.admit(issued)
	path := filepath.Join(r.org.Home.State, "connections", issued.ID+".json")
	aged := strings.Replace(string(must(os.ReadFile(path))), string(must(json.Marshal(issued.ExpiresAt))), `"2020-01-01T00:00:00Z"`, 1)
	if err := os.WriteFile(path, []byte(aged), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := gate.Admit(issued.Key); !model.Is(err, model.Unauthorized) || !strings.Contains(err.Error(), "expired") {
		t.Errorf("Admit = %v", err)
	}
	r.wantCode(access, "files.get", model.Unauthorized)
	<-access.Context().Done()
}

func TestAnIdleAccessEndsOnlyOnceNobodyHoldsIt(t *testing.T) {
	r := newRig(t)
	issued := r.issue("bot")
	gate, access := r.admit(issued)
	later := time.Now().Add(2 * accessIdle)
	if gate.look(later); access.Context().Err() != nil {
		t.Fatal("an access with an open stream has ended")
	}
	access.Release()
	if gate.look(later); access.Context().Err() == nil {
		t.Fatal("an idle access goes on")
	}
	r.wantCode(must(gate.Admit(issued.Key)), "files.get", "")
}

func TestAKeyOpensOnlyItsOwnOrg(t *testing.T) {
	r := newRig(t)
	gate := New(must(r.org.At(t.TempDir()))).Gate("", nil)
	defer gate.Close()
	if _, err := gate.Admit(r.issue("bot").Key); !model.Is(err, model.Unauthorized) {
		t.Errorf("Admit = %v", err)
	}
}

func TestAKeyOpensItsOrgUnderAnyPath(t *testing.T) {
	r := newRig(t)
	issued, link := r.issue("bot"), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(r.org.Dir, link); err != nil {
		t.Skip(err)
	}
	linked := New(must(r.org.At(link)))
	gate := linked.Gate("", nil)
	defer gate.Close()
	if _, err := gate.Admit(issued.Key); err != nil || len(must(linked.Remembered())) != 1 {
		t.Errorf("Admit = %v", err)
	}
	if steps := must(linked.Configuration(issued.Connection, "codex", false)).Steps; !strings.Contains(steps[0], "daemon --org "+link) {
		t.Errorf("steps = %q", steps)
	}
}

func TestAKeyCannotStartAConnectorOutsideItsGrant(t *testing.T) {
	r := newRig(t)
	_, access := r.admit(r.issue("bot"))
	var requests atomic.Int32
	later := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer later.Close()
	connector := model.Connector{ID: "later", Description: "Later", Server: model.Server{Transport: model.HTTP, URL: later.URL}}
	must(r.org.Add(t.Context(), org.AddRequest{Connector: connector, Roles: []string{"bot"}}))

	r.wantCode(access, "later.get", model.Forbidden)
	must(access.MCP().Tools(t.Context()))
	excluded := must(access.Operations().Catalog(t.Context())).Excluded
	if requests.Load() > 0 || !slices.Contains(excluded, model.Exclusion{ID: "later.*", Reason: "nothing of later is in this connection's grant"}) {
		t.Errorf("%d requests; excluded %v", requests.Load(), excluded)
	}
}

func TestAKeyLearnsNothingOfAServersStderrOrCommand(t *testing.T) {
	r := newRig(t)
	_, access := r.admit(r.issue("bot"))
	broken := model.Server{Transport: model.Stdio, Command: "sh", Args: []string{"-c", "echo private words >&2; exit 3"}}
	must(r.org.Add(t.Context(), org.AddRequest{Connector: model.Connector{ID: "files", Description: "Files", Server: broken}, Replace: true, Roles: []string{"bot"}}))
	_, err := access.Operations().Call(t.Context(), model.Call{Tool: "files.get"})
	if !model.Is(err, model.StartFailed) || strings.Contains(model.Explain(err), "private") {
		t.Errorf("the key's holder is told: %s", model.Explain(err))
	}
}

func TestALocalKeyIsNeverSentToMasheev(t *testing.T) {
	r := newRig(t)
	key := r.issue("bot").Key
	masheev := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer masheev.Close()
	if err := r.notebook.Update(t.Context(), func(notes *grants.Notes) { notes.API = masheev.URL }); err != nil {
		t.Fatal(err)
	}
	t.Setenv(workspace.APIVariable, "")
	t.Setenv(workspace.TokenVariable, key)
	_, useErr := must(r.Open(t.Context(), Choice{})).Catalog(t.Context())
	_, importErr := r.Import(t.Context(), ImportRequest{Name: "mine", Key: key})
	if !model.Is(useErr, model.BadRequest) || !model.Is(importErr, model.BadRequest) {
		t.Errorf("%v; %v", useErr, importErr)
	}
}

func TestNoKeyWithoutConsent(t *testing.T) {
	r := newRig(t)
	review := Review{Workspace: model.Workspace{ID: model.LocalWorkspace}, Connection: model.Connection{Name: "bot"}, Days: 1}
	if _, err := r.Issue(t.Context(), review, false); err == nil || len(must(r.Remembered())) > 0 {
		t.Errorf("err = %v", err)
	}
}

func TestAMasheevGrantHoldsWhatWasAskedAndTheNineReads(t *testing.T) {
	offer := Offer{Workspace: model.Workspace{ID: "org_1"}, Setup: setupWrites(), Reads: setupReads()}
	rapid.Check(t, func(t *rapid.T) {
		writes := rapid.SliceOf(rapid.SampledFrom(append(IDs(offer.Setup), "tags.create"))).Draw(t, "writes")
		review := must(offer.Review(Request{Name: "bot", Days: 7, Writes: writes}))
		grant, reads := review.Connection, 9
		if len(writes) == 0 {
			reads = 0 // an allowlist would take the other queries away
		}
		sameWrites := slices.Equal(slices.Sorted(slices.Values(grant.Writes)), slices.Compact(slices.Sorted(slices.Values(writes))))
		if !sameWrites || len(grant.Reads) != reads || (grant.Mode == model.WriteMode) != (reads > 0) || (len(review.Further) > 0) != slices.Contains(writes, "tags.create") {
			t.Fatalf("review = %+v", review)
		}
	})
	for _, request := range []Request{{Writes: []string{"tags.*"}}, {Writes: []string{"tags.create"}, Reads: []string{"inboxes.create"}}, {Reads: []string{"tags.list"}}} {
		request.Name, request.Days = "bot", 7
		if _, err := offer.Review(request); err == nil {
			t.Errorf("%+v passes", request)
		}
	}
}

func TestOnlyAReplacementInTheSameWorkspaceRevivesAConnector(t *testing.T) {
	r := newRig(t)
	old := model.Connection{Name: "setup", Kind: model.AgentKey, Workspace: "org_1", SavedAs: "MASHEEV_TOKEN_SETUP", Connector: "masheev-setup"}
	// As revoking leaves it: the connector is there, and its key is not.
	must(r.org.Add(t.Context(), org.AddRequest{Connector: connectorOf(grants.Known{Connection: old, API: "https://masheev.test"})}))
	save := func(workspace string, replaces model.Connection) string {
		offer := Offer{Workspace: model.Workspace{ID: workspace}, Reads: setupReads()}
		review := must(offer.Review(Request{Name: "setup", Days: 1, Replaces: replaces}))
		return must(r.Save(t.Context(), &Issued{IssuedKey: model.IssuedKey{Key: "key"}, Workspace: review.Workspace, Connection: review.Connection, replaces: review.replaces}))
	}
	got := []string{save("org_1", model.Connection{}), save("org_2", old), save(model.LocalWorkspace, old), save("org_1", old)}
	if diff := cmp.Diff([]string{"MASHEEV_TOKEN_SETUP_2", "MASHEEV_TOKEN_SETUP_3", "PATCHBAY_AGENT_KEY_SETUP", old.SavedAs}, got); diff != "" {
		t.Error(diff)
	}
}
