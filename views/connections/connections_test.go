package connections

import (
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/connection"
	"patchbay/core/org"
	"patchbay/core/toolset"
	"patchbay/server/mcpserve"
	"patchbay/store/vault/vaulttest"
	"patchbay/views/nav"
	"patchbay/views/nav/navtest"
)

// open shows the tab beside a second one, for an org whose role lists one read and three writes.
func open(t *testing.T) (*navtest.App, *Tab) {
	vaulttest.Use(t)
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	var tools toolset.Funcs
	for name, kind := range map[string]model.Annotations{"list": model.Reads, "create": model.Writes, "delete": model.Destroys, "merge": model.Writes} {
		tools = append(tools, toolset.Func{
			Tool: model.NewTool(name, "\x1b[2JThe "+name+" action "+navtest.WideText(), kind, `{"type":"object"}`),
			Run:  func(context.Context, model.Call) (model.Result, error) { return model.TextResult("ran " + name), nil },
		})
	}
	server := mcpserve.New(mcpserve.Options{Name: "contacts", Tools: tools})
	listener := httptest.NewServer(server)
	t.Cleanup(listener.Close)
	t.Cleanup(server.Close)
	connector := model.Connector{ID: "contacts", Description: "Contacts", Server: model.Server{Transport: model.HTTP, URL: listener.URL}}
	if _, err := o.Add(t.Context(), org.AddRequest{Connector: connector}); err != nil {
		t.Fatal(err)
	}
	if _, err := o.SetRole(t.Context(), model.DefaultRole, org.RoleEdit{MCP: &[]string{"contacts"}}); err != nil {
		t.Fatal(err)
	}
	text := func(text string) nav.Screen { return nav.Reader(text, func(int) string { return text }) }
	tab, host := New(o, func() nav.Screen { return text("the clients") }), nav.NewHost(t.Context())
	host.Add(nav.Tab{Title: "Connections", Root: tab})
	host.Add(nav.Tab{Title: "Other", Root: text("elsewhere")})
	return navtest.Run(t, host).See("No connections in local").CheckSizes(), tab
}

func toPermissions(app *navtest.App) *navtest.App {
	return app.Press("a").See("1 connector").CheckSizes().Press("enter").See("Expires after").CheckSizes().Type("bot").Press("enter", "enter").See("(•) Read only")
}

func remembered(t *testing.T, tab *Tab) []model.Connection {
	list, err := tab.connections.Remembered()
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestTicksOutlastTheSearchAndAStepBack(t *testing.T) {
	app, tab := open(t)
	toPermissions(app).CheckSizes().Press("space").See("0 of 3 ticked").Press("enter").See("Tick a write")
	app.Press("/").Type("cont del").See("1 of 3").Press("tab", "esc", "/").Type("mrg").Gone("contacts.delete").Press("enter", "space")
	app.See("2 of 3 ticked", "2 writes, plus 1 read").CheckSizes().Press("esc", "esc").See("Expires after").Press("ctrl+s").See("2 of 3 ticked")
	app.Press("enter").See("[ ] I consent").CheckSizes().Press("space", "esc", "enter").See("[ ] I consent").Click("I consent").Press("enter").See("Issued bot").CheckSizes()
	if list := remembered(t, tab); len(list) != 1 || !slices.Equal(slices.Sorted(slices.Values(list[0].Writes)), []string{"contacts.delete", "contacts.merge"}) {
		t.Errorf("list = %+v", list)
	}
}

func TestReadOnlyGrantsNoTickedWrite(t *testing.T) {
	app, tab := open(t)
	toPermissions(app).Click("Selected operations").Click("contacts.merge").See("1 write, plus").Click("Read only")
	app.Press("enter").See("None: read only").Press("space", "enter").See("Issued bot")
	if list := remembered(t, tab); len(list[0].Writes) > 0 || list[0].Mode != model.ReadMode {
		t.Errorf("list = %+v", list)
	}
}

func TestLeavingDropsTheKey(t *testing.T) {
	app, _ := open(t)
	toPermissions(app).Press("enter", "space", "enter").See("Issued bot").Press("enter").See("Leave without the key?").Press("n", "v").See("pb_agent_")
	app.Press("tab").See("elsewhere").Press("tab").See("PATCHBAY_AGENT_KEY").CheckSizes().Click("Codex").See("bearer_token_env_var").Press("c")
	app.Until("the copy", func() bool { return strings.Contains(app.Copied, "[mcp_servers.patchbay]") })
	if app.Press("esc").See("1 connection").CheckSizes(); strings.Contains(app.Text(), "pb_agent_") {
		t.Error("the key is still there")
	}
}

func TestReplacingRevokesAndStartsUnticked(t *testing.T) {
	app, tab := open(t)
	toPermissions(app).Press("/").Type("merge").Press("tab", "enter", "enter", "space", "enter").See("Issued bot").Press("c", "esc").See("1 connection")
	app.Press("a").See("1 connector").Press("enter").See("Expires after").Type("BOT").Press("enter").See("exists").Press("esc", "esc").See("1 connection")
	app.Press("e").See("Replace bot?").Press("y").See("1 connector")
	if list := remembered(t, tab); len(list) > 0 {
		t.Errorf("the old key is still there: %+v", list)
	}
	app.Press("enter").See("Expires after").Press("ctrl+s", "space").See("0 of 3 ticked", "on the old key")
}

func TestOperationsShowTheirExclusions(t *testing.T) {
	app, _ := open(t)
	toPermissions(app).Press("enter", "space", "enter").See("Issued bot").Press("c", "esc").See("1 connection")
	app.Press("enter").See("excluded").Press("enter").See("ran list").Press("end", "enter").See("refused").Press("esc").See("1 connection")
	app.Click("Agent clients").See("the clients")
}

func TestASmallScreenTellsOfHiddenReadsAndOffersCopy(t *testing.T) {
	offer := connection.Offer{Workspace: model.Workspace{ID: model.LocalWorkspace}}
	for i := range 40 {
		offer.Reads = append(offer.Reads, model.Operation{ID: fmt.Sprint("contacts.read_", i), Type: model.Query})
	}
	step := newPermissionsStep(&wizard{draft: draft{workspace: offer.Workspace}, offer: offer})
	navtest.Push(t, step).Resize(60, 20).See("more lines").Press("end").See("contacts.read_39").Press("home", "space").Gone("more lines")

	app, _ := open(t)
	toPermissions(app).Press("enter", "space", "enter").See("Issued bot").Press("v", "enter").Resize(60, 20).See("(•) HTTP", "c copy")
}

// searching is the permissions step on its own, with the cursor in the search.
func searching(t testing.TB, offer connection.Offer) *navtest.App {
	step := newPermissionsStep(&wizard{draft: draft{workspace: offer.Workspace, name: "bot", days: 7}, offer: offer})
	step.looked = true
	return navtest.Push(t, step).Press("/")
}

func TestATypedIDJoinsMasheevsActions(t *testing.T) {
	app := searching(t, connection.Offer{
		Workspace: model.Workspace{ID: "org_1", Slug: "acme"},
		Setup:     []model.Operation{{ID: "knowledge.create"}}, Reads: []model.Operation{{ID: "knowledge.list", Type: model.Query}},
	})
	app.Press("esc").See("may be partial", "links by OAuth").CheckSizes().Press("+").Type("tags.*").Press("enter").See("no wildcard")
	app.Press("backspace").Type("create").Press("ctrl+s").See("[x] tags.create")
	app.Press("+").Type("tags.list").Press("enter", "right", "enter").See("1 write, plus 2 reads").CheckSizes()
	app.Press("enter").See("may refuse to put tags.create", "Reads 2")
}

// BenchmarkMoreActions times one key in the search of 5,000 operations, with the frame that it draws.
func BenchmarkMoreActions(b *testing.B) {
	offer := connection.Offer{Workspace: model.Workspace{ID: model.LocalWorkspace, Slug: model.LocalWorkspace}}
	areas, verbs := strings.Fields("contacts conversations inboxes knowledge automations"), strings.Fields("create update delete archive merge assign export")
	for i := range 5000 {
		area, verb := areas[i%len(areas)], verbs[i%len(verbs)]
		offer.More = append(offer.More, model.Operation{
			ID:          fmt.Sprintf("%s%d.%sMany", area, i, verb),
			Description: fmt.Sprintf("Lets an agent %s several of the workspace's %s at once, and returns the ids of the records that it changed.", verb, area),
		})
	}
	const query = "cont del"
	keys := append(strings.Fields("c o n t space d e l"), slices.Repeat([]string{"backspace"}, len(query))...)
	app := searching(b, offer).Resize(140, 40)
	for i := 0; b.Loop(); i++ {
		app.Press(keys[i%len(keys)])
	}
}
