package connectors_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/client/registry/registrytest"
	"patchbay/core/discover"
	"patchbay/core/org"
	"patchbay/core/toolset"
	"patchbay/e2e/oauthtest"
	"patchbay/e2e/viewtest"
	"patchbay/server/mcpserve"
	"patchbay/views/connectors"
	"patchbay/views/nav/navtest"
)

func TestAllAreTestedAtOnceAndEachRowSaysHowItWent(t *testing.T) {
	o := viewtest.Org(t)
	release := make(chan struct{})
	provider := oauthtest.Start(oauthtest.Config{})
	defer provider.Close()
	viewtest.Add(t, o, "a-slow", viewtest.Server(t, func(*http.Request) { <-release }), "")
	viewtest.Add(t, o, "b-quick", viewtest.Server(t, nil), "")
	viewtest.Add(t, o, "c-keyed", viewtest.Server(t, nil), "SHELF_TOKEN")
	viewtest.Add(t, o, "d-oauth", provider.URL, "")
	viewtest.Write(t, o, "catalog/e-gone.yaml", "id: e-gone\ntype: mcp\ndescription: "+navtest.WideText()+"\nserver: {transport: stdio, command: no-such-program}\n")
	viewtest.Write(t, o, "catalog/f-broken.yaml", "id: f\nserver: [\n")

	app := navtest.Open(t, connectors.New(o)).See("1 broken file", "needs a key").Press("T")
	app.See("4 tools", "needs sign-in", "failed", "4 of 5 tested", "x cancel tests")
	close(release)
	app.See("2 of 5 work").Press("end").See("f-broken.yaml", "opens it in your editor").Press("up").See("no-such-program", "e edit").CheckSizes()
	app.Press("up").See("s sign in").Press("up").See("s set its keys").Press("s").Paste("a-card-0123456789").Press("enter").See("3 of 5 work")
}

func TestAPastedSecretGoesToTheVault(t *testing.T) {
	o := viewtest.Org(t)
	const secret = "sk-live-0123456789abcdef"
	url := viewtest.Server(t, nil)
	app := navtest.Open(t, connectors.New(o)).See("No connectors yet").Press("a").Type("npx 'x").Press("enter").See("left open").Press("ctrl+u")
	app.Paste(`{"mcpServers": {"shelf": {"url": "` + url + `", "headers": {"Authorization": "Bearer ` + secret + `"}}, "other": {"url": "` + url + `"}}}`).CheckSizes().Press("enter")
	if app.See("● Name"); strings.Contains(app.Text(), "┃ other") {
		app.Press("ctrl+n").See("┃ shelf")
	}
	app.Gone(secret).Press("ctrl+s").See("Move 1 secret").Press("y").See("[x] find").Press("enter").See("[ ] assistant").Press("enter").See("Added shelf, in no role yet")
	keys := viewtest.Connector(t, o, "shelf").Server.Keys()
	if len(keys) != 1 || viewtest.Key(t, o, keys[0]) != secret {
		t.Errorf("it has the keys %v", keys)
	}
}

func TestASecretInAFileIsNeverShownAndCanBeMoved(t *testing.T) {
	o := viewtest.Org(t)
	const secret = "ghp_0123456789abcdefghij"
	viewtest.Write(t, o, "catalog/x.yaml", "# mine\nid: x\ntype: mcp\ndescription: X\nserver:\n  transport: stdio\n  command: x\n  env:\n    X_TOKEN: "+secret+"\n")
	app := navtest.Open(t, connectors.New(o)).Resize(140, 40).See("secret in file").Gone(secret)
	app.Press("m").See("Move 1 secret").Gone(secret).Press("y").See("Moved to the vault").Gone("secret in file")
	if text, _ := os.ReadFile(filepath.Join(o.Dir, "catalog/x.yaml")); strings.Contains(string(text), secret) || !strings.HasPrefix(string(text), "# mine") {
		t.Errorf("the file is:\n%s", text)
	}
}

func TestEditAndRemove(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Add(t, o, "shelf", viewtest.Server(t, nil), "", "assistant")
	viewtest.Must(t, o.Allow(t.Context(), "shelf", []string{"find"}))
	app := navtest.Open(t, connectors.New(o)).See("About shelf").Press("e").See("Address and headers").Press("ctrl+j").Type("X-Team: a")
	app.CheckSizes().Press("enter").Type("s").Press("enter", "ctrl+u").Type("x").Press("enter").See("whole number").Press("backspace").Type("9000").Press("enter")
	app.See("About shelfs", "4 tools")
	if server := viewtest.Connector(t, o, "shelf").Server; server.Headers["X-Team"] != "a" || server.TimeoutMS != 9000 || len(server.Tools) != 1 {
		t.Errorf("got %+v", server)
	}
	app.Press("d").See("Roles that lose it: assistant").Press("y").See("No connectors yet")
}

func TestAnOutsideChangeWaitsForTrust(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Write(t, o, ".git/HEAD", "ref: refs/heads/main\n")
	viewtest.Write(t, o, "catalog/pulled.yaml", "id: pulled\ntype: mcp\ndescription: P\nserver: {transport: http, url: '"+viewtest.Server(t, nil)+"'}\n")
	app := navtest.Open(t, connectors.New(o)).See("waits for trust").Press("w").See("v shows the change").Press("v")
	app.See("y trust 1 change").Press("y").See("4 tools").Gone("for trust")
}

func TestANewerVersionShows(t *testing.T) {
	o := viewtest.Org(t)
	t.Setenv("PATCHBAY_REGISTRY_URL", registrytest.Start(t, registrytest.NPM("com.acme/tool", "1.10.0", "")).URL)
	_, err := discover.Sync(t.Context(), o.Home, func(int) {})
	viewtest.Must(t, err)
	_, err = o.Add(t.Context(), org.AddRequest{Connector: model.Connector{
		ID: "tool", Description: "A tool", Source: "com.acme/tool@1.9.0", Server: model.Server{Transport: model.Stdio, Command: "x"},
	}})
	viewtest.Must(t, err)
	navtest.Open(t, connectors.New(o)).See("↑ 1.10.0 untested", "is in the registry")
}

// endlessLists is a library that never answers, so that its server never finishes starting.
type endlessLists struct{ mcpserve.Library }

func (endlessLists) List(ctx context.Context, _ protocol.List) ([]json.RawMessage, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func (endlessLists) Notify(string, json.RawMessage) {}

func withEndlessLists(t *testing.T) *org.Org {
	o := viewtest.Org(t)
	tools := toolset.Funcs{{
		Tool: model.NewTool("find", "Finds", model.Reads, `{"type":"object"}`),
		Run:  func(context.Context, model.Call) (model.Result, error) { return model.TextResult("found it"), nil },
	}}
	mcp := mcpserve.New(mcpserve.Options{Name: "slow", Tools: tools, Library: endlessLists{}})
	server := httptest.NewServer(mcp)
	t.Cleanup(server.Close)
	t.Cleanup(mcp.Close)
	viewtest.Add(t, o, "slow", server.URL, "")
	return o
}

func TestAToolCanBeCalledOnceItIsCountedThoughPromptsAreSlow(t *testing.T) {
	navtest.Open(t, connectors.New(withEndlessLists(t))).See("untested").Press("enter").See("1 tool").Press("enter").See("found it")
}

func TestTheRowLearnsFromAViewerThatWasLeftDuringItsStart(t *testing.T) {
	o := withEndlessLists(t)
	// The list's reading races the server's stop, so one round proves little.
	for range 40 {
		navtest.Open(t, connectors.New(o)).See("untested").Press("enter").See("1 tool").Press("esc").See("1 allowed")
		viewtest.Must(t, o.Cache.Drop("slow"))
	}
}

func TestTheViewerLeadsThroughTrustAndAMissingKey(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Write(t, o, ".git/HEAD", "ref: refs/heads/main\n")
	viewtest.Write(t, o, "catalog/pulled.yaml", "id: pulled\ntype: mcp\ndescription: P\nserver: {transport: http, url: '"+viewtest.Server(t, nil)+"', headers: {X-Card: '${CARD}'}}\n")
	app := navtest.Open(t, connectors.New(o)).See("waits for trust").Press("enter").See("enter review changes").Press("enter")
	app.See("y trust 1 change").Press("y").See("enter set its keys").Press("enter").Paste("card").Press("enter").See("4 tools")
	app.Press("esc").Resize(140, 40).See("Allowed reads", "find, list", "save, wipe", "catalog"+string(filepath.Separator)+"pulled.yaml")
}
