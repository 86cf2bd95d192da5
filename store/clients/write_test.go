package clients

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchbay/base/model"
	"patchbay/store/splice"
)

// savedConfig draws a client's config with up to two servers, in one of the forms that editors save.
func savedConfig(t *rapid.T, c *Client) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }
	servers := pick(`{}`, `{"a":{"command":"x"}}`, `{"a":{"command":"x","env":{"K":"é"}},"b c":{"url":"https://a.test"}}`)
	text := splice.Render(c.syntax, c.key, json.RawMessage(servers))
	if c.syntax == splice.TOML {
		text = pick("", "# mine\n", "model = 'x'\n") + pick(text, text, "")
	} else {
		text = pick("", "// mine\n") + pick(text, text, "", "{}", "{\n}\n", "{\n  \"theme\": \"a//b\", // mine\n}\n")
		text = strings.ReplaceAll(text, "  ", pick("  ", "    ", "\t", ""))
	}
	text = strings.TrimSuffix(text, pick("", "\n"))
	return pick("", "\uFEFF") + strings.ReplaceAll(text, "\n", pick("\n", "\r\n"))
}

func TestConnectThenDisconnectGivesTheSameBytes(t *testing.T) {
	home := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		c := rapid.SampledFrom(All()).Draw(r, "client")
		scanner := Scanner{Machine: machine("linux", home, nil)}
		place := &Place{Client: c, File: filepath.Join(home, "config"), Key: c.key}
		before := savedConfig(r, c)
		write(t, place.File, before)
		argument := rapid.StringMatching(`[ -#&-z\\é\n]*`).Draw(r, "argument")
		entry, err := c.Render(Entry{Command: `C:\my "tools"\patchbay.exe`, Args: []string{"serve", argument}, Needs: []string{"A_TOKEN"}}, nil)
		if err != nil {
			r.Fatal(err)
		}
		ledger, _ := ReadLedger(home)
		if changed, err := scanner.Connect(ledger, place, entry); err != nil || !changed {
			r.Fatalf("%q: %v", before, err)
		}
		if gateway, ok := scanner.place(c, place.File, c.key, "").Gateway(); !ok || gateway.Launch.Args[1] != argument {
			r.Fatalf("read back as %+v", gateway)
		}
		ledger, _ = ReadLedger(home)
		if err := scanner.Disconnect(ledger, place); err != nil {
			r.Fatal(err)
		}
		if after, _ := os.ReadFile(place.File); string(after) != before {
			r.Fatalf("%q came back as %q", before, after)
		}
	})
}

func TestAWriteByTheClientIsNeverLost(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "config.json"), `{"tips":1}`)
	tries := 0
	err := new(Scanner).rewrite(path, splice.JSON, func(before *config) ([]byte, error) {
		if tries++; tries == 1 {
			write(t, path, `{"tips":2}`)
		}
		return before.apply(splice.Change{Path: splice.Path{"ours"}, Value: json.RawMessage("true")})
	})
	if after, _ := os.ReadFile(path); err != nil || string(after) != `{"tips":2, "ours":true}` {
		t.Errorf("%s, %v", after, err)
	}
}

func TestAReadOnlyConfigIsRefused(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "config.json"), `{}`)
	if err := os.Chmod(path, 0o400); err != nil {
		t.Fatal(err)
	}
	if err := new(Scanner).rewrite(path, splice.JSON, func(*config) ([]byte, error) { return []byte("{ }"), nil }); !model.Is(err, model.Forbidden) {
		t.Error(err)
	}
}

func TestAPathThatTheClientWouldExpandIsRefused(t *testing.T) {
	entry := Entry{Command: "/home/$money/patchbay"}
	if _, err := client(t, "gemini").Render(entry, nil); err == nil {
		t.Error("Gemini CLI would expand it")
	}
	if _, err := client(t, "codex").Render(entry, nil); err != nil {
		t.Error(err)
	}
}

func TestHTTPSnippetsNameTheVariable(t *testing.T) {
	for id, want := range map[string]string{"claude-code": `"Bearer ${T}"`, "codex": `bearer_token_env_var = "T"`, "openclaw": `"streamable-http"`} {
		if text, err := client(t, id).Snippet("a", Entry{URL: "https://a.test", BearerVar: "T"}); err != nil || !strings.Contains(text, want) {
			t.Errorf("%s, %v", text, err)
		}
	}
}

func TestStoredSamplesOpen(t *testing.T) {
	ledger, err := ReadLedger("testdata")
	if err != nil || !ledger.Offered || ledger.take("/project/.mcp.json", splice.Path{"mcpServers", "patchbay"}).Trace.Made != 2 {
		t.Errorf("%+v, %v", ledger, err)
	}
	key, _ := os.ReadFile("testdata/sample-key.txt")
	move, err := LastMove("testdata", strings.TrimSpace(string(key)))
	if err != nil {
		t.Fatal(err)
	}
	if b, err := move.load(1); err != nil || string(b.Before) != "[mcp_servers.a]\ncommand = 'x'\n" || b.Syntax != splice.TOML || len(b.Swaps) != 1 {
		t.Errorf("%+v, %v", b, err)
	}
	if _, err := ReadLedger(filepath.Dir(write(t, filepath.Join(t.TempDir(), "clients.json"), `{"version":2}`))); err == nil {
		t.Error("a newer ledger was read")
	}
}
