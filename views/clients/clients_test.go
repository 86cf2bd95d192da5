package clients

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/org"
	"patchbay/store/vault/vaulttest"
	"patchbay/views/nav/navtest"
)

// withCursor opens an org for a user whose only client has this config.
func withCursor(t *testing.T, config string) *org.Org {
	t.Helper()
	vaulttest.Use(t)
	user := t.TempDir()
	t.Chdir(user)
	for _, name := range []string{"PATH", "XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME",
		"OPENCODE_CONFIG", "OPENCLAW_CONFIG_PATH", "OPENCLAW_STATE_DIR", "PATCHBAY_ORG"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	if err := errors.Join(os.Mkdir(".cursor", 0o700), os.WriteFile(filepath.Join(".cursor", "mcp.json"), []byte(config), 0o600)); err != nil {
		t.Fatal(err)
	}
	o, err := org.Open(t.Context(), org.Options{Home: home.At(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestScreensFitAnySizeAndText(t *testing.T) {
	name := string(model.JSON("\x1b[2J" + navtest.WideText()))
	o := withCursor(t, `{"mcpServers": {`+name+`: {"command": "x", "disabled": true, "env": {"A_TOKEN": "canary-41"}}}}`)
	app := navtest.Open(t, New(o)).See("1 secret in clear").CheckSizes()
	app.Press("m").See("Staying in Cursor").See("turned off").CheckSizes()
}

func TestABrokenConfigShowsItsLine(t *testing.T) {
	navtest.Open(t, New(withCursor(t, "{\n\"mcpServers\": oops}"))).See("needs repair").Resize(400, 24).See("mcp.json:2: a value is expected")
}

func TestImportWithoutMoving(t *testing.T) {
	o := withCursor(t, `{"mcpServers": {"a": {"command": "x", "disabled": true}}}`)
	navtest.Push(t, Move(o, "")).See("Move 0 servers").Press("i").See("Import 1 server").Press("enter").See("Imported 1 server")
	if _, err := o.Connector("a"); err != nil {
		t.Error(err)
	}
}
