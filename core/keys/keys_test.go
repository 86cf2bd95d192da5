package keys

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/store/vault"
	"patchbay/store/vault/vaulttest"
)

func open(t *testing.T) (*Keys, home.Dirs) {
	t.Helper()
	vaulttest.Use(t)
	dirs := home.At(t.TempDir())
	return Open(dirs, nil), dirs
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheVaultIsOnTopOfTheEnvironment(t *testing.T) {
	k, _ := open(t)
	t.Setenv("BOTH", "env")
	t.Setenv("lower", "only env")
	must(t, k.Set(t.Context(), "BOTH", "  vault\r\n"))
	got, err := k.Resolve(t.Context(), []string{"lower", "BOTH"})
	must(t, err)
	if diff := cmp.Diff([]model.Secret{{Name: "lower", Value: "only env"}, {Name: "BOTH", Value: "vault", FromVault: true}}, got); diff != "" {
		t.Error(diff)
	}
	for _, want := range []bool{true, false} {
		if removed, err := k.Unset(t.Context(), "BOTH"); err != nil || removed != want {
			t.Errorf("Unset = %v, %v", removed, err)
		}
	}
	if got, _ := k.Lookup(t.Context(), []string{"BOTH", "NONE"}); len(got) != 1 || got[0].Value != "env" {
		t.Errorf("got %v", got)
	}
}

func TestWhatIsNoKeyIsNeverHandedOut(t *testing.T) {
	k, _ := open(t)
	t.Setenv("EMPTY", " ")
	t.Setenv("FORWARDED", "${FORWARDED}")
	t.Setenv(vault.PassphraseVariable, "the passphrase")
	must(t, k.Put(t.Context(), map[string]string{"login/docs": "a token"}))
	names := []string{"EMPTY", "FORWARDED", vault.PassphraseVariable, "login/docs"}
	_, err := k.Resolve(t.Context(), names)
	if !model.Is(err, model.MissingKey) || !slices.Equal(model.AsError(err).Keys, names) || slices.ContainsFunc(names, k.Present) {
		t.Errorf("got %v", err)
	}
	if rows, _ := k.Rows(nil); slices.ContainsFunc(rows, func(row model.Key) bool { return row.Name == "login/docs" }) {
		t.Error("an internal item is listed")
	}
}

func TestStampFollowsTheValue(t *testing.T) {
	k, dirs := open(t)
	seen := map[string]bool{}
	for _, change := range []func(){
		func() {},
		func() { t.Setenv("K", "env") },
		func() { must(t, Open(dirs, nil).Set(t.Context(), "K", "one")) },
		func() { must(t, Open(dirs, nil).Set(t.Context(), "K", "two")) },
	} {
		change()
		seen[k.Stamp([]string{"K"})] = true
	}
	must(t, k.Set(t.Context(), "OTHER", "v"))
	if len(seen) != 4 || !seen[k.Stamp([]string{"K"})] {
		t.Errorf("stamps %v", seen)
	}
}

func TestRefusalsDoNotRepeatTheSecret(t *testing.T) {
	k, _ := open(t)
	for name, value := range map[string]string{
		"sk-canary": "x", "K=canary": "x", "": "canary", "1K": "canary", "BLANK": " \n", vault.PassphraseVariable: "canary",
		"HIGGSFIELD_API_KEY": "canary", "NUL": "canary\x00", "BYTES": "canary\xff", "LONG": strings.Repeat("canary", 11000),
	} {
		if err := k.Set(t.Context(), name, value); err == nil || strings.Contains(model.Explain(err), "canary") {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestListMasksAndSaysLocked(t *testing.T) {
	k, dirs := open(t)
	must(t, k.SetAll(t.Context(), map[string]string{"LONG": "abcd-middle-wxyz", "SHORT": "elevenchars"}))
	t.Setenv("GH_TOKEN", "abc")
	list := func(k *Keys) ([]model.Key, error) {
		rows, err := k.List(t.Context(), []model.Connector{{ID: "docs", Server: model.Server{EnvKeys: []string{"DOCS", "SHORT"}}}})
		return slices.DeleteFunc(rows, func(row model.Key) bool {
			return !slices.Contains([]string{"DOCS", "GH_TOKEN", "LONG", "SHORT"}, row.Name)
		}), err
	}
	got, err := list(k)
	must(t, err)
	if diff := cmp.Diff([]model.Key{
		{Name: "DOCS", Description: "for docs"},
		{Name: "GH_TOKEN", Description: "GitHub", Set: true, Source: model.FromEnv, Masked: "•••"},
		{Name: "LONG", Description: "custom", Set: true, Source: model.FromVault, Masked: "abcd…wxyz"},
		{Name: "SHORT", Description: "for docs", Set: true, Source: model.FromVault, Masked: "••••••••"},
	}, got); diff != "" {
		t.Error(diff)
	}

	t.Setenv(vault.IdentityFileVariable, "")
	closed := Open(dirs, nil)
	if got, err = list(closed); err == nil || !got[2].Set || !got[2].Locked {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := closed.Resolve(t.Context(), []string{"LONG"}); !model.Is(err, model.VaultFailed) {
		t.Errorf("a closed vault gave %v", err)
	}
}

func importText(t *testing.T, k *Keys, text string, replace bool) (map[string]Outcome, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "keys")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	report, err := k.Import(t.Context(), path, replace)
	outcomes := map[string]Outcome{}
	for _, row := range report {
		outcomes[row.Name] = row.Outcome
	}
	return outcomes, err
}

func TestImportsShibaoxSecrets(t *testing.T) {
	k, _ := open(t)
	_, err := k.Import(t.Context(), "testdata/secrets.json", false)
	must(t, err)
	got, err := k.Resolve(t.Context(), []string{"DOCS_TOKEN", "PATCHBAY_TELEGRAM_TOKEN"})
	if err != nil || got[0].Value != "docs-0123456789" || got[1].Value != "12345:telegram" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestImportReplacesOnlyWhenAsked(t *testing.T) {
	k, _ := open(t)
	must(t, k.SetAll(t.Context(), map[string]string{"SAME": "1", "OTHER": "old"}))
	const text = "\uFEFFSAME=1\r\nOTHER=new\r\nNEW=3\r\nEMPTY=\r\nlower=x\r\nREF=${NEW}\r\n"
	got, err := importText(t, k, text, false)
	must(t, err)
	if diff := cmp.Diff(map[string]Outcome{"SAME": Unchanged, "OTHER": Differs, "NEW": Added, "EMPTY": Skipped, "lower": Skipped, "REF": Skipped}, got); diff != "" {
		t.Error(diff)
	}
	for _, want := range []string{"old", "new"} {
		if values, _ := k.Get(t.Context(), "OTHER"); values["OTHER"] != want {
			t.Errorf("OTHER = %q, want %q", values["OTHER"], want)
		}
		_, err = importText(t, k, text, true)
		must(t, err)
	}
}

func TestABrokenFileImportsNothingAndQuotesNothing(t *testing.T) {
	k, _ := open(t)
	for text, want := range map[string]string{
		"A=1\ncanary\n":                       "line 2",
		"A=1\n\nB=\"canary\nC=3":              "line 3",
		"A=1\nB='x' canary":                   "line 2",
		"{\"keys\":\n{\"A\": canary}}":        "line 2",
		`{"A":"canary"}`:                      `"keys"`,
		`{"version":2,"keys":{"A":"canary"}}`: "version is 2",
		"# canary\n":                          "no keys",
	} {
		_, err := importText(t, k, text, false)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") || k.InVault("A") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
