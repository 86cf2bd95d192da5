package skills

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"patchbay/base/home"
	"patchbay/client/git/gittest"
	"patchbay/core/org"
	"patchbay/core/skills"
	"patchbay/views/nav/navtest"
)

func openTab(t *testing.T, files map[string]string) (*org.Org, *navtest.App) {
	repo := gittest.Repo(t, filepath.Join(t.TempDir(), "anthropics", "skills"), files)
	t.Setenv("PATCHBAY_GITHUB_URL", strings.TrimSuffix(repo, "/anthropics/skills"))
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	return o, navtest.Open(t, New(o)).See("No skills yet")
}

func TestBrowseAddAssignRemove(t *testing.T) {
	o, app := openTab(t, map[string]string{
		"skills/a b/SKILL.md":  "Bad id",
		"skills/docx/SKILL.md": "---\ndescription: " + navtest.WideText() + "\n---\n# Word\nUse **styles**.",
		"skills/docx/link":     gittest.LinkTo + "elsewhere",
		"skills/pdf/SKILL.md":  "Not ticked",
	})
	app.Press("a").See("anthropics/skills").Press("enter").See("3 skills", "cannot be added")
	app.Press("space", "down", "space").See("2 skills ticked").CheckSizes()
	app.Press("v").See("Use styles.").Press("esc", "enter")
	app.See("Added 1 skill", "omitted link", "a b  skipped").CheckSizes()
	app.Press("enter").See("assistant").Press("space", "enter").See("1 skill", "about 6 tokens", "Roles  assistant").CheckSizes()
	if list, _ := skills.List(o); len(list) != 1 || !slices.Equal(list[0].Roles, []string{"assistant"}) {
		t.Fatalf("got %+v", list)
	}
	app.Press("d").See("Remove docx?", "lose it: assistant").Press("y").See("No skills yet")
}

func TestSourcesThatGiveNothing(t *testing.T) {
	_, app := openTab(t, map[string]string{"skills/README.md": ""})
	app.Press("a", "enter").See("there are no skills in anthropics/skills").Press("esc")
	app.Press("down", "enter").See("cannot clone").Press("esc")
	app.Press("end", "enter").Type("nonsense").Press("enter", "enter").See("not a repository")
}

func TestBuiltinSkills(t *testing.T) {
	_, app := openTab(t, nil)
	app.Press("a", "end", "up", "enter").See("higgsfield-app").Press("a", "enter").See("Added 2 skills")
}
