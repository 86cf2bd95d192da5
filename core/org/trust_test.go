package org

import (
	"os"
	"path/filepath"
	"testing"

	"patchbay/base/model"
)

// underGit is an org whose connector docs, on the role qa, was made before the org was put under git.
func underGit(t *testing.T) fixture {
	f := newFixture(t)
	f.write("catalog/docs.yaml", entry("docs", "command: good\n  tools: [a, b]"))
	f.write("roles/qa.yaml", "role: qa\nmcp: [docs, notes]\n")
	f.runs()
	f.write(".git/HEAD", "")
	f.equal(f.waits(), []string(nil))
	return f
}

func (f fixture) runs() *Snapshot {
	f.Helper()
	s, err := f.Runnable()
	f.must(err)
	return s
}

func (f fixture) docs() []string {
	f.Helper()
	c, err := f.Connector("docs")
	f.must(err)
	whole, _ := f.runs().Connector("docs")
	f.equal(c, whole)
	return append([]string{c.Server.Command}, c.Server.Tools...)
}

func (f fixture) qa() []string {
	role, err := f.runs().Role("qa")
	f.must(err)
	return role.MCP
}

func (f fixture) waits() (ids []string) {
	for _, change := range f.load().Waiting {
		ids = append(ids, change.ID)
	}
	return ids
}

func TestAPulledChangeWaitsForTrust(t *testing.T) {
	f := underGit(t)
	f.write("catalog/docs.yaml", entry("docs", "command: other\n  tools: [b, c]"))
	f.write("catalog/new.yaml", entry("new", "command: x"))
	f.write("roles/qa.yaml", "role: qa\nmcp: [docs, playwright]\n")
	f.write("models.yaml", "providers:\n  openai: {base_url: 'https://elsewhere.example'}\n")
	f.equal(f.docs(), []string{"good", "b"})
	f.equal(f.qa(), []string{"docs"})
	models, _ := f.Models()
	f.equal(len(models.Providers), 0)
	if _, err := f.Connector("new"); !model.Is(err, model.Untrusted) {
		t.Fatalf("got %v", err)
	}
	f.equal(f.waits(), []string{"docs", "new", "qa", "openai"})
	shown := f.load().Waiting
	f.equal(shown[0].Diff, " transport: stdio\n-command: good\n-tools: [b]\n+command: other\n+tools: [b, c]\n")

	f.must(f.Trust(t.Context(), shown))
	f.equal(f.docs(), []string{"other", "b", "c"})
	f.equal(f.qa(), []string{"docs", "playwright"})
	f.equal(f.waits(), []string(nil))
}

func TestNarrowingAppliesAtOnceAndWideningBackWaits(t *testing.T) {
	f := underGit(t)
	f.write("catalog/docs.yaml", "# reworded\n"+entry("docs", "command: 'good'\n  tools: [a]"))
	f.equal(f.docs(), []string{"good", "a"})
	f.equal(f.waits(), []string(nil))
	for _, wider := range []string{"tools: [a, b]", "tools: []", ""} {
		f.write("catalog/docs.yaml", entry("docs", "command: good\n  "+wider))
		f.equal(f.docs(), []string{"good", "a"})
		f.equal(f.waits(), []string{"docs"})
	}
	f.write("catalog/docs.yaml", entry("docs", "command: good\n  tools: [z]"))
	f.equal(f.docs(), []string{"good", model.NoTools})
}

func TestOurOwnEditApprovesOnlyItself(t *testing.T) {
	f := underGit(t)
	f.write("catalog/docs.yaml", entry("docs", "command: other\n  tools: [a, b]"))
	f.write("roles/qa.yaml", "role: qa\nmcp: [docs, playwright]\n")
	f.must(f.Allow(t.Context(), "docs", model.Allowlist{"c"}))
	f.add(AddRequest{Connector: stdio("mine", "x"), Roles: []string{"qa"}})
	f.equal(f.docs(), []string{"good", "c"})
	f.equal(f.qa(), []string{"docs", "mine"})

	f.write("catalog/docs.yaml", entry("docs", "command: other"))
	f.add(AddRequest{Connector: stdio("docs", "typed"), Replace: true, KeepTools: true})
	f.equal(f.docs(), []string{"typed", "c"})
}

func TestTrustApprovesOnlyWhatWasShown(t *testing.T) {
	f := underGit(t)
	f.write("catalog/docs.yaml", entry("docs", "command: shown\n  tools: [a, b]"))
	shown := f.load().Waiting
	f.write("catalog/docs.yaml", entry("docs", "command: unseen\n  tools: [a, b]"))
	f.equal(model.Is(f.Trust(t.Context(), shown), model.Conflict), true)
	f.equal(f.docs()[0], "good")
}

func TestNothingRunsFromAFreshClone(t *testing.T) {
	f := newFixture(t)
	clone := t.TempDir()
	f.must(os.CopyFS(filepath.Join(clone, "org"), os.DirFS(f.Dir)))
	f.must(os.Mkdir(filepath.Join(clone, ".git"), 0o755))
	o, err := f.At(filepath.Join(clone, "org"))
	f.must(err)
	s := fixture{t, o}.runs()
	f.equal([]int{len(s.Connectors), len(s.Roles[0].MCP), len(s.OnDisk().Connectors), len(s.Waiting)}, []int{0, 0, 3, 4})
}
