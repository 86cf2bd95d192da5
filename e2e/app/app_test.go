//go:build unix

// Package app_test drives the built binary by keys, in a pseudo-terminal.
package app_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"patchbay/base/model"
	"patchbay/e2e/harness"
	"patchbay/e2e/oauthtest"
	"patchbay/views/nav/navtest"
)

func open(h *harness.Home) *harness.Terminal {
	term := h.Terminal(80, 24)
	term.WaitFor("▸", "notes")
	return term
}

func quit(t *testing.T, term *harness.Terminal) {
	t.Helper()
	term.Press("ctrl+c")
	if result := term.Wait(); result.Code != 0 {
		t.Errorf("exit status %d:\n%s", result.Code, result.Stdout)
	}
}

func act(term *harness.Terminal, action string) {
	term.Press("ctrl+p")
	term.Type(action)
	term.Press("enter")
}

func connector(t *testing.T, h *harness.Home, id string) model.ConnectorRow {
	t.Helper()
	var rows []model.ConnectorRow
	h.JSON(&rows, "mcp", "list")
	at := slices.IndexFunc(rows, func(row model.ConnectorRow) bool { return row.ID == id })
	if at < 0 {
		t.Fatalf("no %s in %v", id, rows)
	}
	return rows[at]
}

func TestEnterOnNotesCallsAToolInACard(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Env["PATH"] = h.Bin
	term := open(h)
	term.Press("enter")
	term.WaitFor("✓ started", "✓ list_notes", "Welcome")
	term.Press("esc")
	term.WaitFor("3 reads · 3 writes")
	term.Press("q")
	if code := term.Wait().Code; code != 0 {
		t.Errorf("exit status %d", code)
	}
}

func TestAPastedCommandEndsInARole(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	const secret = "sk-0123456789abcdefghij"
	server := harness.Build(t, "patchbay/e2e/testserver")
	term := open(h)
	term.Press("a")
	term.Paste("SHELF_TOKEN=" + secret + " " + server + " \\\r\n  -tools 4\r\n")
	term.Press("enter")
	term.WaitFor("● Name")
	term.Press("ctrl+u")
	term.Type("shelf")
	term.Press("ctrl+s")
	term.WaitFor("Move 1 secret")
	term.Press("y")
	term.WaitFor("[x] echo", "[ ] tool_3")
	term.Press("enter")
	term.WaitFor("[ ] assistant")
	term.Press("space", "enter")
	term.WaitFor("Added shelf", "▸ ● shelf")
	quit(t, term)
	row := connector(t, h, "shelf")
	if !slices.Equal(row.Tools, []string{"echo", "big", "tool_2"}) || !slices.Equal(row.Roles, []string{"assistant"}) || len(row.MissingKeys()) > 0 || len(row.Keys) != 1 {
		t.Errorf("got %+v", row)
	}
	if files := h.FilesHolding(secret); len(files) > 0 {
		t.Errorf("the secret is in %v", files)
	}
}

func TestAPastedAddressLeadsThroughSignIn(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	provider := oauthtest.Start(oauthtest.Config{})
	defer provider.Close()
	term := open(h)
	term.Press("a")
	term.Paste(provider.URL)
	term.Press("enter")
	term.WaitFor("● Name")
	term.Press("ctrl+s")
	harness.Eventually(t, "the browser", func() bool { return len(h.Opened()) > 0 })
	if _, err := provider.Browse(h.Opened()[0]); err != nil {
		t.Fatal(err)
	}
	term.WaitFor("● Tools", "echo")
}

func TestAKeyStepOpensThePageThatGivesIt(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	term := open(h)
	term.Press("2")
	term.WaitFor("github")
	term.Type("/github\r\r")
	term.WaitFor("GH_TOKEN", "● Keys")
	term.Press("ctrl+o")
	harness.Eventually(t, "the browser", func() bool { return len(h.Opened()) > 0 })
	if page := h.Opened()[0]; !strings.HasPrefix(page, "https://github.com/settings/") {
		t.Errorf("opened %s", page)
	}
}

func TestTheFileVaultAsksForItsPassphrase(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	delete(h.Env, "PATCHBAY_VAULT_IDENTITY_FILE")
	key := "q" + strings.Repeat("k", 2999)
	paste := key + "\r\n"
	term := open(h)
	term.Paste(paste)
	act(term, "add a key")
	term.Type("LONG\r")
	term.Paste(paste)
	if screen := term.WaitFor("••••"); strings.Contains(screen, "kk") {
		t.Errorf("the key shows:\n%s", screen)
	}
	term.Press("enter")
	term.WaitFor("Choose the vault's passphrase")
	term.Type("one\rtwo\r")
	term.WaitFor("differ")
	term.Type("sesame\rsesame\r")
	term.WaitFor("Saved LONG")
	quit(t, term)

	term = open(h)
	act(term, "go to keys")
	term.WaitFor("locked", "u unlock")
	term.Press("u")
	term.WaitFor("Unlock the vault")
	term.Type("barley\r")
	term.WaitFor("not the vault's passphrase")
	term.Type("sesame\r")
	term.WaitFor("qkkk…kkkk")

	h.Env["PATCHBAY_VAULT_PASSPHRASE"] = "sesame"
	var report []struct{ Outcome string }
	if h.JSON(&report, "keys", "import", h.Write("same.env", "LONG="+key)); len(report) != 1 || report[0].Outcome != "unchanged" {
		t.Errorf("the vault holds another value: %v", report)
	}
}

func TestTheEditorMendsABrokenFile(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("init")
	h.Write(h.Org+"/catalog/mine.yaml", "id: [\n")
	h.Script("my editor", `printf 'fix? '; read answer; printf 'id: %s\ntype: mcp\ndescription: Mended\nserver: {transport: stdio, command: x}\n' "$answer" >"$2"`)
	h.Env["EDITOR"] = "'my editor' --wait"
	term := open(h)
	term.WaitFor("1 broken file")
	term.Press("end", "e")
	term.WaitFor("fix?")
	term.Type("mine\r")
	term.WaitFor("4 connectors")
	term.WaitGone("broken")
	quit(t, term)
}

func TestAChangeFromOutsideShows(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	term := open(h)
	h.OK("mcp", "add", "fresh", "--command", "x", "--key", "FRESH_TOKEN")
	term.WaitFor("fresh", "needs a key")
	h.OK("keys", "set", "FRESH_TOKEN", "value")
	term.WaitGone("needs a key")
}

func TestEveryTabOutlastsATinyWindow(t *testing.T) {
	t.Parallel()
	term := open(harness.New(t))
	for _, digit := range "12345678" {
		term.Type(string(digit))
		term.Resize(20, 5)
		term.WaitFor("too")
		term.Resize(1, 1)
		term.Resize(0, 0)
		term.Resize(80, 24)
		term.WaitFor("? help")
	}
	term.Type("1/hi")
	term.Resize(1, 1)
	term.Resize(80, 24)
	term.WaitFor("/ hi", "▸ ○ higgsfield")
	term.Resize(0, 0)
	quit(t, term)
}

func TestMouseAndClipboard(t *testing.T) {
	t.Parallel()
	term := open(harness.New(t))
	click := func(text string) {
		before, _, _ := strings.Cut(term.WaitFor(text), text)
		term.Click(len([]rune(before[strings.LastIndex(before, "\n")+1:])), strings.Count(before, "\n"))
	}
	click("Roles")
	term.WaitFor("1 role")
	term.Press("c")
	copied := "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte("patchbay serve --role assistant"))
	harness.Eventually(t, "the copy", func() bool { return strings.Contains(term.Raw.String(), copied) })
	click("● assistant")
	term.WaitFor("Connectors of assistant")
	click("esc back")
	term.WaitFor("1 role")
}

func TestNoColor(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Env["NO_COLOR"] = "1"
	term := open(h)
	term.Press("d")
	term.WaitFor("[ n Cancel ]")
	if color := regexp.MustCompile(`\x1b\[([0-9]+;)*([349][0-8]|10[0-7])[;m]`).FindString(term.Raw.String()); color != "" {
		t.Errorf("it wrote %q", color)
	}
}

func TestNoServerOutlivesAHangUp(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	pids := h.Path("pids")
	h.OK("mcp", "add", "a-slow", "--role", "assistant", "--command", harness.Build(t, "patchbay/e2e/testserver"), "--arg=-pids="+pids, "--arg=-delay=1h")
	term := open(h)
	term.Press("t")
	var process *os.Process
	harness.Eventually(t, "the server", func() bool {
		var pid int
		text, _ := os.ReadFile(pids)
		_, err := fmt.Sscan(string(text), &pid)
		process, _ = os.FindProcess(pid)
		return err == nil
	})
	term.Signal(syscall.SIGHUP)
	term.Wait()
	harness.Eventually(t, "its end", func() bool { return process.Signal(syscall.Signal(0)) != nil })
}

func TestWithNoTerminalItPrintsTheHelp(t *testing.T) {
	t.Parallel()
	if out := harness.New(t).OK(); !strings.Contains(out, "mcp") || strings.Contains(out, "\x1b") {
		t.Errorf("got %q", out)
	}
}

func TestBordersStayInLineHoweverTheTerminalMeasuresEmoji(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("mcp", "add", "a-wide", "--role", "assistant", "--command", "x", "--description", navtest.WideText()[:len(navtest.WideText())/2]+" 👩‍👩‍👧 👍🏽 end")
	for line := range strings.Lines(open(h).WaitFor("end", "Server", "? help")) {
		end := strings.LastIndex(line, "│")
		if end >= 0 && (ansi.StringWidth(line[:end]) != 78 || ansi.StringWidthWc(line[:end]) != 78) {
			t.Errorf("a border is out of line: %s", line)
		}
	}
}
