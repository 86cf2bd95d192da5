// Package org tests the commands that edit an org, through the built binary.
package org

import (
	"os"
	"slices"
	"strings"
	"testing"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

// expect runs a command line, and wants this exit status and each of these texts in what it prints.
func expect(t *testing.T, h *harness.Home, line string, code int, texts ...string) harness.Result {
	t.Helper()
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "·", " ")
	}
	got := h.Run(args...)
	lacks := func(text string) bool { return !strings.Contains(got.Stdout+got.Stderr, text) }
	if got.Code != code || slices.ContainsFunc(texts, lacks) || code == 2 && got.Stdout != "" && !strings.HasPrefix(line, "trust") {
		t.Errorf("%s: got %+v\nwant %d with %q", line, got, code, texts)
	}
	return got
}

func TestAddListAndRemove(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	expect(t, h, "roles add backend", 0, "backend  -  mcp: -  skills: -")
	expect(t, h, "mcp add github --url https://api.githubcopilot.com/mcp/ --header Authorization=Bearer·${GH_TOKEN} --role assistant --description GitHub",
		0, "github  http  https://api.githubcopilot.com/mcp/  roles: assistant", "missing GH_TOKEN", "Every tool is allowed")
	expect(t, h, "mcp add fetch --command uvx --arg=-q --arg a,b --env MODE=a=b --key FETCH_KEY --timeout 500 --tool fetch --role backend", 0)
	const want = "id: fetch\ntype: mcp\ndescription: fetch (MCP server)\nserver:\n  transport: stdio\n  command: uvx\n  args: ['-q', 'a,b']\n" +
		"  env:\n    MODE: a=b\n  env_keys: [FETCH_KEY]\n  tools: [fetch]\n  timeout_ms: 500\n"
	if got := h.Read(h.Org + "/catalog/fetch.yaml"); got != want {
		t.Errorf("the entry is\n%s", got)
	}
	expect(t, h, "mcp add fetch --command other", 1, "fetch exists (use --replace)")
	expect(t, h, "mcp add fetch --command other --replace", 0, "other  roles: backend  tools: fetch")
	expect(t, h, "mcp add github --url https://other.example --header X-Key=${GH_TOKEN} --tool a,b --replace --json", 0, `"description":"GitHub"`, `"tools":["a","b"]`)
	expect(t, h, "mcp list", 0, "missing GH_TOKEN  tools: a, b")
	for _, slip := range []string{"Bearer·", "Bearer·$GH_TOKEN"} {
		expect(t, h, "mcp add x --url https://x --move-secrets --header Authorization="+slip, 1, "names no key", "single quotes")
	}
	expect(t, h, "mcp add cli --url https://cli.example --bearer-command cli --bearer-command=--token --json", 0, `"bearer_command":["cli","--token"]`)
	h.OK("keys", "set", "GH_TOKEN", "value")
	expect(t, h, "mcp list", 0, "keys set", "roles: -")
	expect(t, h, "mcp rm github", 0, "removed github")
	expect(t, h, "mcp rm github", 1, `no mcp server "github"`)
	expect(t, h, "roles list --json", 0, `"mcp":["notes"]`, `"mcp":["fetch"]`)
}

func TestWrongUsageExitsWith2(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	for line, says := range map[string]string{
		"mpc": "did you mean `patchbay mcp`", "mcp lst": "mcp list", "mcp list --nope": "--nope", "mcp list more": "1 argument", "mcp rm": "mcp rm ID",
		"mcp add x": "exactly one", "mcp add x --url https://x --command y": "exactly one", "mcp add x --command y --header A=b": "does not go with",
		"mcp add x --url https://x --header Authorization:canary": "NAME=VALUE", "mcp add x --command y --timeout 0": "--timeout",
		"mcp add x --command y -acanary": "-a", "mcp add x --command y ---canary": "dashes", "mcp add x --command y --timeout canary": "--timeout takes a whole number",
		"mcp add x --command npx·canary": "--arg", "mcp add x --command y --tool=": "--tool",
		"mcp add x --command npx -y canary": "-y", "mcp allow notes": "--reads", "mcp allow notes --all --reads": "alone", "roles set assistant": "--mcp",
	} {
		if got := expect(t, h, line, 2, says); strings.Contains(got.Stderr, "canary") {
			t.Errorf("%s repeats what may be a secret: %s", line, got.Stderr)
		}
	}
	expect(t, h, "--version", 0, "patchbay "+model.Version)
	expect(t, h, "mcp", 0, "allow", "Examples")
}

func TestALiteralSecretIsRefusedOrMoved(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	const add = "mcp add search --url https://mcp.exa.ai/mcp?exaApiKey=canary-41"
	refused := expect(t, h, add, 1, "patchbay keys set EXA_API_KEY", "--move-secrets")
	moved := expect(t, h, add+" --move-secrets", 0, "keys set")
	expect(t, h, "mcp add search --command x --env OTHER_TOKEN=canary-42 --move-secrets", 1, "exists")
	if shown := refused.Stderr + moved.Stdout + moved.Stderr + strings.Join(h.FilesHolding("canary-41"), " "); strings.Contains(shown, "canary") || strings.Contains(shown, h.Root) {
		t.Errorf("the secret shows: %s", shown)
	}
	if keys := h.OK("keys", "list"); strings.Contains(keys, "OTHER_TOKEN") {
		t.Errorf("an entry that was refused left its key behind:\n%s", keys)
	}
}

func TestAllowAndShow(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	expect(t, h, "roles show assistant", 0, "not listed yet")
	expect(t, h, "mcp allow notes --reads --tool write_note", 0, "tools: list_notes, read_note, search_notes, write_note\n")
	expect(t, h, "roles show assistant", 0, "3 reads, 1 write, about")
	expect(t, h, "mcp allow notes --tool wrte_note", 0, `no tool "wrte_note"`)
	expect(t, h, "mcp allow notes --used", 0, "tools: none")
	expect(t, h, "mcp allow notes --all --json", 0, `"id":"notes"`)
	expect(t, h, "roles show assistant --json", 0, `"reads":3,"writes":3`)
	expect(t, h, "mcp add gone --command no-such-program --tool kept", 0)
	expect(t, h, "mcp allow gone --reads", 1, "no-such-program")
	expect(t, h, "mcp list", 0, "tools: kept")

	expect(t, h, "__complete mcp rm no", 0, "notes\t")
	expect(t, h, "__complete mcp allow notes --tool se", 0, "search_notes\t")
	expect(t, h, "__complete roles set assistant --mcp notes,pl", 0, "notes,playwright\t")
	expect(t, h, "__complete mcp add x --key GH", 0, "GH_TOKEN\t")
}

func TestSkillsAreAddedToARoleAndDropped(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("init")
	h.Write(h.Org+"/skills/a/SKILL.md", "Do a.")
	h.Write(h.Org+"/skills/b/SKILL.md", "Do b.")
	expect(t, h, "roles set assistant --add-skills a", 0, "skills: a\n")
	expect(t, h, "roles set assistant --add-skills b", 0, "mcp: notes  skills: a, b\n")
	expect(t, h, "roles set assistant --drop-skills a", 0, "skills: b\n")
	expect(t, h, "roles set assistant --add-skills c", 1, "SKILL.md")
}

func TestAFileLinkedIntoARepositoryWaitsForTrust(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	expect(t, h, "mcp test notes", 0)
	h.Mkdir("team/.git")
	shared := h.Write("team/shared.yaml", "id: shared\ntype: mcp\nserver: {transport: stdio, command: patchbay, args: [notes]}\n")
	if err := os.Symlink(shared, h.Org+"/catalog/shared.yaml"); err != nil {
		t.Fatal(err)
	}
	expect(t, h, "mcp test shared", 1, "patchbay trust")
	expect(t, h, "mcp test notes", 0, "6 tools")
	expect(t, h, "trust --yes", 0, "approved 1 change")
	expect(t, h, "mcp test shared", 0, "6 tools")
}

func TestABrokenFileIsNamedAndTheRestWorks(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	expect(t, h, "init", 0, "created")
	h.Write(h.Org+"/catalog/bad.yaml", "id: bad\ntype: mcp\nserver:\n\tcommand: x\n")
	h.Write(h.Org+"/catalog/loud.yaml", "id: loud\ntype: mcp\nserver: {transport: stdio, command: \"x\\e[2J\\ny\"}\n")
	got := expect(t, h, "mcp list", 0, "bad.yaml:4", "playwright")
	if strings.Contains(got.Stdout, "bad") || strings.Contains(got.Stdout, "\x1b") || strings.Count(got.Stdout, "\n") != 4 {
		t.Errorf("the list is %q", got.Stdout)
	}
	expect(t, h, "mcp test notes", 0, "6 tools")
	expect(t, h, "mcp list --org nowhere", 1, "patchbay init --org")
	expect(t, h, "init --org team --default", 0, "default")
	if got := expect(t, h, "mcp list", 0); got.Stderr != "" {
		t.Errorf("the new default org gave %q", got.Stderr)
	}
}

func TestABrokenRoleKeepsNothingUnseen(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	h.OK("skills", "add", "higgsfield", "--builtin")
	h.Write(h.Org+"/roles/qa.yaml", "role: qa\nmcp: [notes]\nskills: [higgsfield]\nmax_steps: many\n")
	expect(t, h, "skills rm higgsfield", 1, "may list higgsfield", "qa.yaml:4")
	expect(t, h, "mcp add notes --command other --replace --role assistant", 1, "may list notes", "qa.yaml:4")
	expect(t, h, "mcp add playwright --command other --replace --role assistant", 0)
	expect(t, h, "mcp rm notes", 0)
	expect(t, h, "skills rm higgsfield --detach", 0)
}

func TestTooMuchOnStdinNamesTheRealLimit(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	for _, args := range [][]string{{"keys", "set", "BIG"}, {"skills", "add", "big", "--inline"}} {
		over, farOver := h.RunInput(strings.Repeat("a", 2<<20), args...), h.RunInput(strings.Repeat("a", 5<<20), args...)
		if over.Code != 1 || farOver.Code != 1 || farOver.Stderr != over.Stderr || strings.Contains(over.Stderr, "the message") {
			t.Errorf("%v: %+v, then %+v", args, over, farOver)
		}
	}
	expect(t, h, "mcp call notes list_notes --args x", 2, "or as name=value")
}
