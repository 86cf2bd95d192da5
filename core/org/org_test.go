package org

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/store/vault/vaulttest"
)

// fixture is an org in a home of its own.
type fixture struct {
	testing.TB
	*Org
}

func newFixture(t testing.TB) fixture {
	t.Helper()
	vaulttest.Use(t)
	t.Setenv("PATCHBAY_ORG", "")
	o, err := Open(t.Context(), Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	return fixture{t, o}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(name, text string) {
	f.Helper()
	path := filepath.Join(f.Dir, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	f.must(os.WriteFile(path, []byte(text), 0o644))
}

func (f fixture) files() map[string]string {
	texts := map[string]string{}
	f.must(fs.WalkDir(os.DirFS(f.Dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if data, err := os.ReadFile(filepath.Join(f.Dir, name)); err == nil {
			texts[name] = string(data)
		}
		return err
	}))
	return texts
}

func (f fixture) load() *Snapshot {
	f.Helper()
	s, err := f.Load()
	f.must(err)
	return s
}

func (f fixture) add(request AddRequest) model.ConnectorRow {
	f.Helper()
	row, err := f.Add(f.Context(), request)
	f.must(err)
	return row
}

func (f fixture) equal(got, want any) {
	f.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		f.Fatal(difference)
	}
}

func stdio(id, command string, args ...string) model.Connector {
	return model.Connector{ID: id, Server: model.Server{Transport: model.Stdio, Command: command, Args: args}}
}

func remote(id, url string, headers map[string]string) model.Connector {
	return model.Connector{ID: id, Server: model.Server{Transport: model.HTTP, URL: url, Headers: headers}}
}

func entry(id, server string) string {
	return "id: " + id + "\ntype: mcp\ndescription: d\nserver:\n  transport: stdio\n  " + server + "\n"
}

func TestTheDefaultOrgIsCreatedOnFirstUse(t *testing.T) {
	f := newFixture(t)
	s := f.load()
	f.equal(s.Connectors, []model.Connector{Higgsfield(), Notes(), Playwright()})
	f.equal(s.RolesOf("notes"), []string{"assistant"})
	f.equal(len(s.Roles[0].MCP)+len(s.Problems), 1)

	_, err := f.Remove(t.Context(), "playwright")
	f.must(err)
	_, created, err := Init(t.Context(), Options{Home: f.Home}, false)
	if err != nil || created || len(f.load().Connectors) != 2 {
		t.Fatalf("init brought back what was removed: %v", err)
	}
}

func TestWhichOrgOpens(t *testing.T) {
	f := newFixture(t)
	team, other := filepath.Join(t.TempDir(), "team"), t.TempDir()
	if _, err := Open(t.Context(), Options{Home: f.Home, Dir: team}); !model.Is(err, model.NotFound) {
		t.Fatalf("a mistyped folder gave %v", err)
	}
	opens := func(dir string) string {
		o, err := Open(t.Context(), Options{Home: f.Home, Dir: dir})
		f.must(err)
		return o.Dir
	}
	_, _, err := Init(t.Context(), Options{Home: f.Home, Dir: team}, true)
	f.must(err)
	f.equal(opens(""), team)
	t.Setenv("PATCHBAY_ORG", other)
	f.equal(opens(""), other)
	f.equal(opens(team), team)
}

func TestAShibaoxOrgOpensUnchanged(t *testing.T) {
	f := newFixture(t)
	o, err := f.At("testdata/shibaox")
	f.must(err)
	s, err := o.Load()
	f.must(err)
	f.equal(len(s.Problems), 0)
	f.equal(string(model.JSON(o.Rows(s))), `[{"id":"docs","description":"Search the manual","transport":"http","target":"https://docs.example/mcp",`+
		`"tools":["search.pages"],"server":{"transport":"http","args":[],"url":"https://docs.example/mcp","env":{},"env_keys":["DOCS_TOKEN"],`+
		`"headers":{"Authorization":"Bearer ${DOCS_TOKEN}"},"tools":["search.pages"],"timeout_ms":30000},"roles":["qa"],"keys":[{"name":"DOCS_TOKEN","present":false}]}]`)
	f.equal(string(model.JSON(s.Roles)), `[{"id":"qa","name":"qa","model":"openai/gpt-5","tools":["read","node"],"mcp":["docs"],"skills":["checklist"]}]`)
	info, err := o.Info()
	f.must(err)
	f.equal(info, model.OrgInfo{Organization: "sample", Adapter: "direct", PerRunUSD: 5})
	if err := o.RemoveRole(t.Context(), "qa"); !model.Is(err, model.InUse) || !strings.Contains(err.Error(), "web.yaml") {
		t.Fatalf("removing a role that a team names gave %v", err)
	}
}

func TestABrokenFileHidesNoOther(t *testing.T) {
	f := newFixture(t)
	f.write("catalog/syntax.yaml", "id: syntax\ntype: mcp\nserver: {transport: stdio\n")
	f.write("catalog/schema.yaml", entry("schema", "command: x\n  timeout_ms: soon"))
	f.write("catalog/stray.yaml", entry("stray", "command: x\ntools: [a]"))
	f.write("catalog/huge.yaml", strings.Repeat("#", model.MaxOrgFileBytes+1))
	f.write("catalog/copy of notes.yml", entry("notes", "command: other"))
	f.write("catalog/.#notes.yaml", "an editor's own")
	f.write("roles/qa.yaml", "role: qa\nmcp: [notes, gone, syntax]\nskills: [none]\n")
	s := f.load()
	var got []string
	for _, problem := range s.Problems {
		got = append(got, fmt.Sprintf("%s:%d", filepath.Base(problem.Path), problem.Line))
	}
	slices.Sort(got)
	f.equal(got, []string{"copy of notes.yml:1", "huge.yaml:0", "qa.yaml:2", "qa.yaml:3", "schema.yaml:7", "stray.yaml:7", "syntax.yaml:3"})
	f.equal(s.Connectors, []model.Connector{Higgsfield(), Notes(), Playwright()})
	if _, err := f.Connector("syntax"); !model.Is(err, model.Conflict) || !strings.Contains(err.Error(), "syntax.yaml:3") {
		t.Fatalf("got %v", err)
	}
	if _, err := f.Connector("Notes"); !model.Is(err, model.NotFound) || !strings.Contains(err.Error(), `holds "notes"`) {
		t.Fatalf("got %v", err)
	}
	f.add(AddRequest{Connector: stdio("fresh", "x"), Roles: []string{"qa"}})
	f.add(AddRequest{Connector: stdio("schema", "x"), Replace: true})
}

func TestAddRefusesAndWritesNothing(t *testing.T) {
	f := newFixture(t)
	f.write("catalog/team.yaml", "id: crew\ntype: team\ndescription: d\n")
	f.write("catalog/marker.yaml", "id: marker\ntype: mcp\ndescription: d\n")
	f.write("catalog/broken.yaml", "id: [")
	f.write("roles/shared.yaml", "role: shared\nmcp: &x [notes]\nother: *x\n")
	before := f.files()
	with := func(change func(*model.Connector)) model.Connector {
		c := stdio("ok", "x")
		change(&c)
		return c
	}
	for _, c := range []struct {
		request AddRequest
		code    model.Code
		says    string
	}{
		{AddRequest{Connector: stdio("notes", "x")}, model.Exists, "notes exists (use --replace)"},
		{AddRequest{Connector: stdio("crew", "x"), Replace: true}, model.NotMCP, "pick another id"},
		{AddRequest{Connector: stdio("marker", "x"), Replace: true}, model.NotMCP, "pick another id"},
		{AddRequest{Connector: stdio("team", "x"), Replace: true}, model.FileCollision, "pick another id"},
		{AddRequest{Connector: stdio("Notes", "x"), Replace: true}, model.FileCollision, "letter case"},
		{AddRequest{Connector: stdio("broken", "x"), Replace: true}, model.Conflict, "broken.yaml:"},
		{AddRequest{Connector: stdio("a:b", "x")}, model.BadRequest, "may not contain"},
		{AddRequest{Connector: stdio("a__b", "x")}, model.BadRequest, "may not contain"},
		{AddRequest{Connector: stdio("graphify", "x")}, model.BadRequest, "reserved"},
		{AddRequest{Connector: stdio("../up", "x")}, model.BadRequest, "not a valid id"},
		{AddRequest{Connector: stdio("nul", "x")}, model.BadRequest, "Windows"},
		{AddRequest{Connector: stdio(strings.Repeat("a", 300), "x")}, model.BadRequest, "file's name"},
		{AddRequest{Connector: stdio("ok", " ")}, model.BadRequest, "needs a command"},
		{AddRequest{Connector: stdio("ok", "x", "caf\xe9")}, model.BadRequest, "not text"},
		{AddRequest{Connector: stdio("ok", "x", "[patchbay:GH_TOKEN]")}, model.BadRequest, "mask"},
		{AddRequest{Connector: stdio("ok", "x"), Roles: []string{"assistant", "nobody"}}, model.BadRequest, "nobody"},
		{AddRequest{Connector: stdio("ok", "x"), Roles: []string{"shared"}}, model.Conflict, "anchor"},
		{AddRequest{Connector: remote("ok", "ftp://x", nil)}, model.BadRequest, "http"},
		{AddRequest{Connector: remote("ok", "https://x", map[string]string{"A": "b\r\nC: d"})}, model.BadRequest, "line break"},
		{AddRequest{Connector: remote("ok", "https://x", map[string]string{"X-Api-Key": "${ short"})}, model.SecretInHeader, "patchbay keys set OK_API_KEY"},
		{AddRequest{Connector: with(func(c *model.Connector) { c.Description = strings.Repeat("é", 201) })}, model.BadRequest, "200"},
		{AddRequest{Connector: with(func(c *model.Connector) { c.Server.BearerCommand = []string{"x"} })}, model.BadRequest, "http servers only"},
		{AddRequest{Connector: with(func(c *model.Connector) { c.Server.EnvKeys = []string{"A=b"} })}, model.BadRequest, "name"},
	} {
		if _, err := f.Add(t.Context(), c.request); !model.Is(err, c.code) || !strings.Contains(model.Explain(err), c.says) {
			t.Errorf("%+v gave %v, want %s with %q", c.request, err, c.code, c.says)
		}
	}
	f.equal(f.files(), before)
}

func TestReplaceEditsTheFileThatHoldsTheID(t *testing.T) {
	f := newFixture(t)
	const before = "# ours\r\nid: docs\r\ntype: mcp\r\ndescription: \"Old\"\r\ntags: [a]\r\nowner: sam\r\nserver:\r\n  transport: stdio # or http\r\n" +
		"  command: old\r\n  env_keys: []   # none\r\n  future: 1\r\n  tools: [x]\r\n  timeout_ms: 30000\r\n"
	f.write("catalog/anything.yml", before)
	f.write("roles/qa.yaml", "role: qa\nmcp:\n  - docs\n")
	next := stdio("docs", "new", "-v")
	next.Description = "New"

	row := f.add(AddRequest{Connector: next, Replace: true, KeepTools: true})
	f.equal(row.Roles, []string{"qa"})
	f.equal(f.files()["catalog/anything.yml"], strings.NewReplacer(`"Old"`, `"New"`, "old\r\n", "new\r\n  args: ['-v']\r\n").Replace(before))

	row = f.add(AddRequest{Connector: next, Replace: true, Roles: []string{"assistant"}})
	f.equal(row, f.Rows(f.load())[0])
	f.equal(row.Roles, []string{"assistant"})
	f.equal(row.Tools.All(), true)
	f.equal(f.files()["roles/qa.yaml"], "role: qa\nmcp: []\n")
}

func TestAddThenRemoveRestoresEveryByte(t *testing.T) {
	f := newFixture(t)
	f.write("roles/qa.yaml", "role: qa\r\n# why\r\nmcp: [notes]\r\n\r\nskills: []\r\n")
	before := f.files()
	row := f.add(AddRequest{Connector: remote("b", "https://b.example", map[string]string{"Authorization": "Bearer ${B_TOKEN}"}), Roles: []string{"qa"}})
	f.equal(row.Server.EnvKeys, []string{"B_TOKEN"})
	f.equal(row.Description, "b (MCP server)")
	f.equal(f.files()["roles/qa.yaml"], "role: qa\r\n# why\r\nmcp: [notes, b]\r\n\r\nskills: []\r\n")
	_, err := f.Remove(t.Context(), "b")
	f.must(err)
	f.equal(f.files(), before)
}

func TestAnEditFollowsALinkAndKeepsTheMode(t *testing.T) {
	f := newFixture(t)
	target := filepath.Join(t.TempDir(), "qa.yaml")
	f.must(os.WriteFile(target, []byte("role: qa\n"), 0o600))
	if err := os.Symlink(target, filepath.Join(f.Dir, "roles", "qa.yaml")); err != nil {
		t.Skip(err)
	}
	f.must(f.SetConnectorRoles(t.Context(), "notes", []string{"qa"}))
	data, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	f.equal([]any{string(data), info.Mode().Perm()}, []any{"role: qa\nmcp: [notes]\n", fs.FileMode(0o600)})
}

func TestAllow(t *testing.T) {
	f := newFixture(t)
	before := f.files()["catalog/notes.yaml"]
	f.must(f.Allow(t.Context(), "notes", model.Only(nil)))
	f.equal(f.files()["catalog/notes.yaml"], before+"  tools: [(none)]\n")
	f.must(f.Allow(t.Context(), "notes", model.Allowlist{model.NoTools, "a", "a"}))
	f.equal(f.files()["catalog/notes.yaml"], before+"  tools: [a]\n")
	f.must(f.Allow(t.Context(), "notes", nil))
	f.equal(f.files()["catalog/notes.yaml"], before)
}

func TestRoleEdits(t *testing.T) {
	f := newFixture(t)
	f.write("skills/pdf/SKILL.md", "Read PDFs.")
	f.write("catalog/marker.yaml", "id: marker\ntype: mcp\ndescription: d\n")
	f.write("catalog/shibaox.yaml", entry("shibaox", "command: x"))
	_, err := f.AddRole(t.Context(), "qa", RoleEdit{MCP: &[]string{"notes", "notes"}, Skills: &[]string{"pdf"}})
	f.must(err)
	const written = "role: qa\nmcp: [notes]\nskills: [pdf]\n"
	for _, bad := range []string{"unknown", "marker", "shibaox"} {
		for _, change := range []RoleEdit{{AddMCP: []string{"playwright", bad}}, {MCP: &[]string{}, Skills: &[]string{bad}}} {
			if _, err := f.SetRole(t.Context(), "qa", change); !model.Is(err, model.BadRequest) || !strings.Contains(err.Error(), bad) {
				t.Errorf("%s gave %v", bad, err)
			}
		}
	}
	f.equal(f.files()["roles/qa.yaml"], written)
	if _, err := f.AddRole(t.Context(), "qa", RoleEdit{}); !model.Is(err, model.Exists) {
		t.Errorf("a second qa gave %v", err)
	}
	remove := func() error { return os.RemoveAll(filepath.Join(f.Dir, "skills", "pdf")) }
	f.equal(model.AsError(f.RemoveSkill(t.Context(), "pdf", false, remove)).Roles, []string{"qa"})
	f.must(f.RemoveSkill(t.Context(), "pdf", true, remove))
	f.equal(f.files()["roles/qa.yaml"], "role: qa\nmcp: [notes]\nskills: []\n")
	f.must(f.RemoveRole(t.Context(), "qa"))
	f.equal(len(f.load().Roles), 1)
}

func TestModelsAndSettingsAreEditedInPlace(t *testing.T) {
	f := newFixture(t)
	f.write("models.yaml", "tiers:\n  decision: a/b  # who decides\nfuture: 1\n")
	f.must(f.SetTier(t.Context(), "decision", "jev-latest"))
	f.must(f.SetJevRouting(t.Context(), false))
	f.equal(f.files()["models.yaml"], "tiers:\n  decision: jev-latest  # who decides\nfuture: 1\nrouting:\n  jev: false\n")
	models, err := f.Models()
	f.must(err)
	f.equal(models.Routing, model.Routing{Jev: new(false)})

	f.must(f.SetHiggsfieldMode(t.Context(), "api"))
	settings, err := f.Settings()
	f.must(err)
	f.equal(settings.HiggsfieldMode, "api")
	f.equal(model.Is(f.SetHiggsfieldMode(t.Context(), "both"), model.BadRequest), true)
}

func TestNoEditIsLostAmongManyWriters(t *testing.T) {
	f := newFixture(t)
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if _, err := f.Add(t.Context(), AddRequest{Connector: stdio(fmt.Sprint("c", i), "x"), Roles: []string{"assistant"}}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	f.equal(len(f.load().Roles[0].MCP), 21)
}

// BenchmarkLoad200 is what a new process pays for the rows of 200 connectors.
func BenchmarkLoad200(b *testing.B) {
	f := newFixture(b)
	for i := range 200 {
		id := fmt.Sprint("server-", i)
		f.write("catalog/"+id+".yaml", entry(id, "command: npx\n  args: ['-y', '@scope/server-name@1.2.3']\n  env_keys: [SOME_TOKEN]\n  tools: [list, read, search]"))
	}
	for b.Loop() {
		o, err := Open(b.Context(), Options{Home: f.Home})
		f.must(err)
		s, err := o.Load()
		f.must(err)
		o.Rows(s)
	}
}
