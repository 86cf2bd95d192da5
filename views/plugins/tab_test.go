//go:build unix

package plugins

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"patchbay/base/home"
	"patchbay/core/org"
	"patchbay/e2e/services"
	"patchbay/store/vault/vaulttest"
	"patchbay/views/nav/navtest"
)

// program is Higgsfield's CLI. Its login ends when the file "approved" appears.
const program = `#!/bin/sh
case "$1 $2" in
"version ") echo "higgsfield 1.1.26";;
"auth login") echo "Visit https://login.example/a"; until [ -e "$HOME/approved" ]; do sleep 0.05; done;;
"auth token") echo account-token;;
*) [ -e "$HOME/approved" ] && echo '{"email":"a@b.c","credits":2000000.5}';;
esac`

// open shows the tab while GitHub never answers.
func open(t *testing.T) (*navtest.App, *org.Org) {
	vaulttest.Use(t)
	user, higgsfield, github := t.TempDir(), services.Higgsfield(t), services.GitHub(t)
	github.Script("", services.Times(100, services.Hang)...)
	for name, value := range map[string]string{
		"HOME": user, "PATH": user + ":/usr/bin:/bin",
		"HIGGSFIELD_API_KEY": "", "PATCHBAY_TELEGRAM_TOKEN": "", "GH_TOKEN": services.GitHubToken, "TYPESAFE_API_KEY": services.TypeSafeKey,
		"PATCHBAY_HIGGSFIELD_API_BASE": higgsfield.URL, "PATCHBAY_HIGGSFIELD_MCP_URL": higgsfield.URL + "/mcp",
		"PATCHBAY_GITHUB_API_BASE": github.URL, "PATCHBAY_JEV_BASE_URL": services.TypeSafe(t).URL,
	} {
		t.Setenv(name, value)
	}
	if err := os.WriteFile(filepath.Join(user, "higgsfield"), []byte(program), 0o755); err != nil {
		t.Fatal(err)
	}
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	return navtest.Open(t, New(o)).Resize(140, 40), o
}

func TestSettingUpHiggsfield(t *testing.T) {
	app, o := open(t)
	app.See("mode auto → none", "1.1.26", "✗ Logged in", "checking").CheckSizes()

	app.Press("s").See("Sign in to Higgsfield", "https://login.example/a").CheckSizes()
	if err := os.WriteFile(filepath.Join(os.Getenv("HOME"), "approved"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	app.See("a@b.c · 2,000,000.5 credits", "mode auto → account")

	app.Press("e").Paste("canary").Press("enter").See("paste it as copied").Gone("canary").Press("esc")
	app.Press("e").Paste(services.HiggsfieldKey).Press("enter").See("accepted", "mode auto → api")
	app.Press("m").See("mode account → account").Press("m").See("mode api → api").Press("m").See("mode auto → api")

	app.Press("a").See("to a role?").Type("assist").Press("enter").See("The role assistant has Higgsfield").Gone("a adds it")
	snapshot, _ := o.Load()
	if role, _ := snapshot.Role("assistant"); !slices.Contains(role.MCP, "higgsfield") || len(role.Skills) != 2 {
		t.Errorf("the role is %+v", role)
	}
	app.Press("t").See("higgsfield_api_generate")
}

func TestTypeSafeActions(t *testing.T) {
	app, _ := open(t)
	app.Click("TypeSafe").See("○ Jev decides", "tiers.decision is not set").Press("u").See("jev-latest", "stop routing requests").CheckSizes()
	app.Press("enter").Type("stop").Press("enter").See("routing.jev is false", "route requests with Jev")
}
