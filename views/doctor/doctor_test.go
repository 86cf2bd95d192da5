package doctor_test

import (
	"os"
	"path/filepath"
	"testing"

	"patchbay/e2e/viewtest"
	"patchbay/views/doctor"
	"patchbay/views/nav/navtest"
)

func TestAFindingFitsAnySizeAndGoesOnceMended(t *testing.T) {
	o := viewtest.Org(t)
	user := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"} {
		t.Setenv(name, user)
	}
	role := filepath.Join(o.Dir, "roles", "qa.yaml")
	if err := os.WriteFile(role, []byte("role: qa\nmcp: ['"+navtest.WideText()+"']\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	app := navtest.Push(t, doctor.New(o)).See("1 fault", "qa.yaml:2", "edit the file").CheckSizes()
	if err := os.Remove(role); err != nil {
		t.Fatal(err)
	}
	app.Press("r").See("all is well")
}
