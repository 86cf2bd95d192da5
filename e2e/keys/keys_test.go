//go:build unix

// Package keys_test tries the vault through the built binary.
package keys_test

import (
	"runtime"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

const canary = "canary-41-0123456789"

// valueOf returns what a server that asks for the key is given.
func valueOf(h *harness.Home, name string) (string, harness.Result) {
	h.Write("given", "")
	h.Script("server", `printf %s "$`+name+`" >`+h.Path("given"))
	h.OK("mcp", "add", "s", "--command", "server", "--key", name, "--replace")
	result := h.Run("mcp", "test", "s")
	given := h.Read("given")
	h.Write("given", "")
	return given, result
}

func want(t *testing.T, result harness.Result, code int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if output := result.Stdout + result.Stderr; result.Code != code || !strings.Contains(output, text) || strings.Contains(output, canary) {
			t.Fatalf("want exit %d with %q and no secret, got %+v", code, text, result)
		}
	}
}

func TestSetListImportUnset(t *testing.T) {
	h := harness.New(t)
	want(t, h.RunInput("\uFEFF"+canary+"\r\n", "keys", "set", "DOCS_TOKEN"), 0, "DOCS_TOKEN saved in the encrypted file")
	want(t, h.Run("keys", "list"), 0, "cana…6789 (vault)", "missing")
	if got, _ := valueOf(h, "DOCS_TOKEN"); got != canary {
		t.Errorf("the server got %q", got)
	}
	if files := h.FilesHolding(canary); len(files) > 0 {
		t.Errorf("in clear in %v", files)
	}

	file := h.Write("work/.env", "DOCS_TOKEN=other\nNEW=1\n")
	want(t, h.Run("keys", "import", file), 0, "differs", "added", "--replace")
	want(t, h.Run("keys", "unset", "NEW", "--json"), 0, `{"name":"NEW","removed":true}`)
	want(t, h.Run("keys", "unset", "NEW"), 0, "was not in the vault")
	want(t, h.Run("keys", "set", "NEW"), 1, "no value")
	want(t, h.Run("keys", "set", "NEW="+canary), 1, "GH_TOKEN")
	want(t, h.Run("keys", "set", "NEW", "-"+canary), 2, "put -- before it")
}

func TestWithNoKeyringAPersonChoosesAPassphrase(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the system always has a keyring")
	}
	h := harness.New(t)
	for name := range h.Env {
		if strings.HasPrefix(name, "PATCHBAY_VAULT") {
			delete(h.Env, name)
		}
	}
	want(t, h.Run("keys", "set", "K", canary), 1, "no OS keyring", "PATCHBAY_VAULT_PASSPHRASE_FILE")

	term := h.Terminal(100, 24, "keys", "set", "K")
	for _, step := range [][2]string{{"Value of K", canary}, {"Choose its passphrase", "open sesame"}, {"again", "open sesame"}} {
		term.WaitFor(step[0])
		term.Type(step[1])
		term.Press("enter")
	}
	term.WaitFor("K saved")
	if files := h.FilesHolding(canary); len(files) > 0 {
		t.Errorf("in clear in %v", files)
	}

	var rows []model.Key
	h.JSON(&rows, "keys", "list")
	for _, row := range rows {
		if row.Name == "K" && (!row.Set || !row.Locked) {
			t.Errorf("a closed vault lists %+v", row)
		}
	}
	given, result := valueOf(h, "K")
	if want(t, result, 1, "locked"); given != "" {
		t.Errorf("the server got %q", given)
	}
	h.Env["PATCHBAY_VAULT_PASSPHRASE_FILE"] = h.Write("passphrase", "open sesame\n")
	if given, _ := valueOf(h, "K"); given != canary {
		t.Errorf("the server got %q", given)
	}
}
