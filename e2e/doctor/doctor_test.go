//go:build unix

// Package doctor_test breaks a home in every way that doctor knows, through the built binary.
package doctor_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"patchbay/core/doctor"
	"patchbay/e2e/harness"
	"patchbay/e2e/oauthtest"
)

const canary = "ghp_canary0123456789012345678901234567890"

// wantFindings compares "level area subject" of each finding, and checks the exit status and the text form too.
func wantFindings(t *testing.T, h *harness.Home, want []string, flags ...string) {
	t.Helper()
	result := h.Run(append([]string{"doctor", "--json"}, flags...)...)
	text := h.Run(append([]string{"doctor"}, flags...)...)
	var report doctor.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v: %+v", err, result)
	}
	var got []string
	for _, check := range report {
		for _, f := range check.Findings {
			got = append(got, fmt.Sprint(f.Level, " ", check.Area, " ", f.Subject))
			if f.Fix == "" || !strings.Contains(text.Stdout, f.Fix) {
				t.Errorf("no fix is shown for %+v", f)
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s\n%s", diff, text.Stdout)
	}
	faulty := slices.ContainsFunc(want, func(line string) bool { return strings.HasPrefix(line, "fault") })
	if faulty != (result.Code == 1) || text.Code != result.Code {
		t.Errorf("exit %d and %d", result.Code, text.Code)
	}
	if strings.Contains(result.Stdout+text.Stdout, canary) || strings.Contains(text.Stdout, "\x1b") {
		t.Errorf("the output holds a secret or an escape:\n%q", text.Stdout)
	}
}

func TestANewHomeIsWell(t *testing.T) {
	t.Parallel()
	wantFindings(t, harness.New(t), nil)
}

func TestEveryKindOfTroubleIsFoundAtOnce(t *testing.T) {
	t.Parallel()
	provider := oauthtest.Start(oauthtest.Config{})
	defer provider.Close()
	h := harness.New(t)
	h.Env["FROM_SHELL"] = canary
	h.OK("connections", "create", "bot", "--expires", "1d", "--consent")
	h.OK("mcp", "add", "tool", "--command", "not-installed", "--key", "DOCS_TOKEN", "--key", "FROM_SHELL")
	h.OK("mcp", "add", "atlas", "--url", provider.URL)
	h.Run("mcp", "test", "atlas")
	h.Write(filepath.Join(h.Org, "catalog/broken.yaml"), "id: broken\nid: twice\n")
	h.Write(filepath.Join(h.Org, "catalog/leaky.yaml"), "id: leaky\ntype: mcp\ndescription: d\nserver:\n  transport: stdio\n  command: sh\n  env: {API_TOKEN: "+canary+"}\n")
	h.Write(filepath.Join(h.Org, "roles/qa.yaml"), "role: qa\nmcp: [gone]\n")
	h.Write("~/.cursor/mcp.json", `{"mcpServers":{"patchbay":{"command":"/nowhere/patchbay","args":["serve"]},"gh":{"command":"sh","env":{"GH_TOKEN":"`+canary+`"}}}}`)

	inOrg := []string{"fault org catalog/broken.yaml:2", "fault org roles/qa.yaml:2", "fault org catalog/leaky.yaml"}
	wantFindings(t, h, inOrg, "--org-only")
	wantFindings(t, h, append(inOrg,
		"fault keys DOCS_TOKEN", "warning keys FROM_SHELL", "fault programs tool", "fault sign-ins atlas",
		"fault clients Cursor", "fault clients Cursor", "warning connections bot"))
}

func TestASharedOrgIsCheckedWithNoKeysAndNoTrust(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Env["PATCHBAY_ORG"] = h.Mkdir("team")
	h.Mkdir("team/.git")
	h.Write("team/.git/HEAD", "ref: refs/heads/main\n")
	h.Write("team/catalog/docs.yaml", "id: docs\ntype: mcp\ndescription: d\nserver: {transport: stdio, command: sh, env_keys: [DOCS_TOKEN]}\n")
	wantFindings(t, h, nil, "--org-only")
	wantFindings(t, h, []string{"fault trust docs", "fault keys DOCS_TOKEN"})
}

func TestWhatLoadsButCannotWorkIsFound(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("init")
	entry := func(id, url, token string) {
		h.Write(filepath.Join(h.Org, "catalog", id+".yaml"),
			fmt.Sprintf("id: %s\ntype: mcp\ndescription: d\nserver: {transport: http, url: %q, headers: {Authorization: %q}}\n", id, url, "Bearer "+token))
	}
	entry("braces", "https://docs.example/mcp", "$DOCS_TOKEN")
	entry("plain", "http://docs.example/mcp", "${DOCS_TOKEN}")
	entry("sound", "https://docs.example/mcp", "${DOCS_TOKEN}")
	h.Write(filepath.Join(h.Org, "roles/qa.yaml"), "role: qa\nsystem_prompt: prompts/gone.md\n")
	wantFindings(t, h, []string{"warning org catalog/braces.yaml", "fault org catalog/plain.yaml", "fault org roles/qa.yaml"}, "--org-only")

	h.Write(filepath.Join(h.Org, "roles/qa.yaml"), "role: qa\nmcp: ['a; b']\n")
	if out := h.Run("doctor", "--org-only").Stdout; !strings.Contains(out, "take it off the list\n") {
		t.Errorf("a command is offered for what is no id:\n%s", out)
	}
}

func TestTheCommandsOfTheFixesWork(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("connections", "create", "bot", "--expires", "1d", "--consent")
	h.Write(filepath.Join(h.Org, "roles/qa.yaml"), "role: qa\nmcp: [gone, notes, lost]\nskills: [nowhere]\n")
	commands := regexp.MustCompile(`: patchbay (.+)`).FindAllStringSubmatch(h.Run("doctor").Stdout, -1)
	if len(commands) != 4 {
		t.Fatalf("got %q", commands)
	}
	for _, command := range commands[:3] {
		h.OK(strings.Fields(command[1])...)
	}
	h.OK(append(strings.Fields(commands[3][1]), "--consent", "--expires", "7d")...)
	wantFindings(t, h, nil)
}

func TestTheWrongFolderDoesNotPass(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	wantFindings(t, h, []string{"fault org " + h.Work}, "--org-only", "--org", ".")
}

func TestAMissingProgramIsNamedWithoutThePath(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.Env["PATH"] += strings.Repeat(string(os.PathListSeparator)+h.Bin, 50)
	h.OK("mcp", "add", "tool", "--command", "not-installed")
	if out := h.Run("doctor").Stdout; !strings.Contains(out, "not-installed is not on the PATH\n") {
		t.Error(out)
	}
}

func TestTheVaultsTroubles(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	delete(h.Env, "PATCHBAY_VAULT_IDENTITY_FILE")
	h.Env["PATCHBAY_VAULT_PASSPHRASE"] = "right"
	h.OK("keys", "set", "K", canary)
	delete(h.Env, "PATCHBAY_VAULT_PASSPHRASE")
	wantFindings(t, h, []string{"warning vault vault"})
	h.Env["PATCHBAY_VAULT_PASSPHRASE_FILE"] = h.Path("gone")
	wantFindings(t, h, []string{"fault vault vault"})

	// With the index lost and the vault closed, no key is called missing.
	delete(h.Env, "PATCHBAY_VAULT_PASSPHRASE_FILE")
	h.OK("mcp", "add", "tool", "--command", "sh", "--key", "K")
	h.Write(filepath.Join(h.State, "vault", "index.json"), "{")
	wantFindings(t, h, []string{"fault vault vault"})
	h.Env["PATCHBAY_VAULT_PASSPHRASE"] = "right"
	wantFindings(t, h, nil)

	h = harness.New(t)
	h.OK("keys", "set", "K", canary)
	if err := os.Remove(filepath.Join(h.State, "vault", "secrets.age")); err != nil {
		t.Fatal(err)
	}
	wantFindings(t, h, []string{"fault vault K"})
}

func TestThePaletteOpensDoctorAndEnterMends(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("mcp", "add", "tool", "--command", "sh", "--key", "DOCS_TOKEN")
	term := h.Terminal(80, 24)
	term.WaitFor("Connectors", "tool")
	// The action joins the palette just after the first frame, which a test can beat.
	harness.Eventually(t, "the palette has doctor", func() bool {
		term.Press("ctrl+p")
		term.Type("doctor")
		found := strings.Contains(term.WaitFor("/ doctor"), "check the setup")
		if !found {
			term.Press("esc")
			term.WaitGone("Find an action")
		}
		return found
	})
	term.Press("enter")
	term.WaitFor("1 fault", "patchbay keys set DOCS_TOKEN")
	term.Press("enter")
	term.WaitFor("Set DOCS_TOKEN")
	term.Paste(canary)
	term.Press("enter")
	term.WaitFor("all is well")
}

func TestASkillThatCannotBeReadIsAFaultOnceARoleListsIt(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("init")
	h.Write(filepath.Join(h.Org, "skills/menu/SKILL.md"), "Order a caf\xe9.\n")
	if got := h.OK("doctor", "--org-only"); !strings.Contains(got, "save it as UTF-8") || strings.Contains(got, "frontmatter") {
		t.Errorf("in no role:\n%s", got)
	}
	h.Write(filepath.Join(h.Org, "roles/qa.yaml"), "role: qa\nskills: [menu]\n")
	if got := h.Run("doctor", "--org-only"); got.Code != 1 || strings.Contains(got.Stdout, "qa.yaml") || !strings.Contains(got.Stdout, "take the skill off qa") {
		t.Errorf("in a role: %+v", got)
	}
}
