package roles_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/viewtest"
	"patchbay/views/nav/navtest"
	"patchbay/views/roles"
)

func TestARoleIsMadeFilledAndRemoved(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Add(t, o, "keyed", "https://shelf.test/mcp", "SHELF_TOKEN")
	viewtest.Must(t, o.Test(t.Context(), viewtest.Add(t, o, "shelf", viewtest.Server(t, nil), ""), model.Observer{}).Err)
	viewtest.Write(t, o, "skills/tidy/SKILL.md", "Keep the shelf tidy.\n")

	app := navtest.Open(t, roles.New(o, nil)).See("1 role").Press("a").Type("no good").Press("enter").See("✗").Press("ctrl+u").Type("qa").Press("enter")
	app.Paste(navtest.WideText()).Press("enter").See("▸ ○ qa").Press("enter").See("[ ] shelf").Press("a").See("2 connectors ticked").CheckSizes().Press("enter")
	app.See("Saved qa").Resize(140, 40).See("2 reads · 2 writes", "tokens, without 1 untested", "SHELF_TOKEN", "needs a key").CheckSizes()
	app.Press("i").See("[ ] tidy").Press("space", "enter").Gone("Skills of").See("tidy")
	role, err := viewtest.Load(t, o).Role("qa")
	if err != nil || !slices.Equal(role.MCP, []string{"keyed", "shelf"}) || !slices.Equal(role.Skills, []string{"tidy"}) {
		t.Errorf("got %+v, %v", role, err)
	}
	app.Press("r").See("qa").Until("the task dialog", func() bool { return strings.Contains(app.Text(), "┃") }).Press("esc")
	app.Press("s").Paste("card").Press("enter").Gone("needs a key").Press("d", "y").See("1 role")
}

func TestSavingARoleKeepsWhatOthersChangedMeanwhile(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Add(t, o, "kept", "https://shelf.test/mcp", "", "assistant")
	viewtest.Add(t, o, "mine", "https://shelf.test/mcp", "")
	viewtest.Add(t, o, "taken", "https://shelf.test/mcp", "", "assistant")
	// Enter comes before the checklist has been read, when no row is ticked.
	app := navtest.Open(t, roles.New(o, nil)).See("2 connectors").Press("enter", "enter").See("has not been read", "[ ] mine")
	viewtest.Add(t, o, "theirs", "https://shelf.test/mcp", "", "assistant")
	viewtest.Must(t, o.SetConnectorRoles(t.Context(), "taken", []string{}))
	app.Press("down", "space", "enter").See("Saved assistant")
	if role, err := viewtest.Load(t, o).Role("assistant"); err != nil || !slices.Equal(role.MCP, []string{"kept", "theirs", "mine"}) {
		t.Errorf("got %v, %v", role.MCP, err)
	}
}

func TestFaultsShowOnTheirRoles(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Write(t, o, "roles/cut.yaml", "role: cut\nmcp: [a\n")
	viewtest.Write(t, o, "roles/lost.yaml", "role: lost\nmcp: [nowhere]\n")
	navtest.Open(t, roles.New(o, nil)).See("2 roles", "bad connector", "cut.yaml").Type("/cut.y").Press("enter").See("not valid", "e opens it").CheckSizes()
}

func TestARoleSaysThatAConnectorNeedsSignIn(t *testing.T) {
	o := viewtest.Org(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	if err := o.Test(t.Context(), viewtest.Add(t, o, "shelf", server.URL, "", "assistant"), model.Observer{}).Err; !model.Is(err, model.NeedsSignIn) {
		t.Fatalf("got %v", err)
	}
	navtest.Open(t, roles.New(o, nil)).See("needs sign-in", "s sign in").Gone("○ shelf")
}

func TestRolesThatShareAConnectorReadItsListOnce(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Must(t, o.Test(t.Context(), viewtest.Add(t, o, "shelf", viewtest.Server(t, nil), ""), model.Observer{}).Err)
	snapshot, role := viewtest.Load(t, o), model.Role{MCP: []string{"shelf"}}
	summaries := o.Summaries(snapshot)
	summaries.Role(role)
	viewtest.Must(t, os.RemoveAll(o.Home.Cache))
	if again, afresh := summaries.Role(role), o.Summary(snapshot, role); again.Reads != 2 || again.Writes != 2 || afresh.Unlisted != 1 {
		t.Errorf("got %+v, and afresh %+v", again, afresh)
	}
}
