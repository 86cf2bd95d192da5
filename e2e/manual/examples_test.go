package manual

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"patchbay/client/git/gittest"
	"patchbay/client/registry/registrytest"
	"patchbay/e2e/harness"
	"patchbay/e2e/services"
)

// notRun gives the reason for each example that cannot run offline, by a part of its line. Every other one must exit with 0.
var notRun = map[string]string{
	"--daemon ":             "needs another machine",
	"patchbay mcp login ":   "needs a browser and an account",
	"patchbay workspace ":   "needs a Masheev account",
	"--write knowledge.":    "needs a Masheev account",
	"--runtime claude-code": "needs Claude Code and an account",
}

// untilStopped gives what an example that runs until Ctrl-C prints once it is under way.
var untilStopped = map[string]string{"patchbay daemon ": "listening on http", "patchbay activity --follow": `\S`}

// asking gives the question of an example that needs a terminal. The answer is yes.
var asking = map[string]string{"patchbay connections create triage ": "issue the key?"}

// given sets up what a page takes its reader to have.
var given = map[string]func(*testing.T, *harness.Home){
	"README.md":             withAgentClients,
	"docs/agent-clients.md": withAgentClients,
	"docs/discover.md": func(t *testing.T, h *harness.Home) {
		h.Env["PATCHBAY_REGISTRY_URL"] = registrytest.Start(t, registrytest.Many(3)...).URL
	},
	"docs/doctor.md": func(_ *testing.T, h *harness.Home) { h.OK("init", "--org", ".") },
	"docs/keys.md": func(_ *testing.T, h *harness.Home) {
		h.Script("gh", "echo a-token")
		h.Write("work/.env", "DOCS_TOKEN=a-token\n")
	},
	"docs/daemon.md": func(_ *testing.T, h *harness.Home) { h.Script("openssl", "echo 0123456789abcdef0123456789abcdef") },
	"docs/plugins.md": func(t *testing.T, h *harness.Home) {
		h.Env["PATCHBAY_HIGGSFIELD_API_BASE"], h.Env["HIGGSFIELD_API_KEY"] = services.Higgsfield(t).URL, services.HiggsfieldKey
		h.Env["PATCHBAY_JEV_BASE_URL"], h.Env["TYPESAFE_API_KEY"] = services.TypeSafe(t).URL, services.TypeSafeKey
		h.Script("git", "echo +a change")
	},
	"docs/run.md": func(t *testing.T, h *harness.Home) {
		model := services.Chat(t, services.Times(2, services.Say("Done."))...)
		h.OK("init")
		h.Write(h.Org+"/models.yaml", "tiers: {strong: ollama/qwen3}\nproviders:\n  ollama: {base_url: "+model.URL+"/v1}\n")
		h.Write("work/task.md", "List the notes.\n")
	},
	"docs/sign-in.md": func(_ *testing.T, h *harness.Home) {
		h.OK("mcp", "add", "linear", "--url", "https://linear.example/mcp")
	},
	"docs/skills.md": func(t *testing.T, h *harness.Home) {
		gittest.Repo(t, h.Path("github/anthropics/skills.git"), map[string]string{"skills/pdf/SKILL.md": "Read PDF files.\n"})
		h.Env["PATCHBAY_GITHUB_URL"] = "file://" + h.Path("github")
	},
	"docs/testing-connectors.md": func(_ *testing.T, h *harness.Home) {
		h.OK("registry", "add", "memory")
		h.Write("work/entities.json", `{"entities": []}`)
	},
}

func withAgentClients(_ *testing.T, h *harness.Home) {
	h.Write("~/.claude.json", `{"mcpServers": {"docs": {"command": "npx", "args": ["docs"], "env": {"DOCS_TOKEN": "a-token"}}}}`)
	h.Write("~/.codex/config.toml", "")
	h.OK("roles", "add", "qa", "--mcp", "notes")
}

// newReader is a home with patchbay on its PATH, where the test server stands in for what npx would fetch.
func newReader(t *testing.T) *harness.Home {
	h := harness.New(t)
	if err := os.Symlink(harness.Binary(t), h.Path("bin/patchbay")); err != nil {
		t.Fatal(err)
	}
	const openNodes = `{"name":"open_nodes","inputSchema":{"type":"object","properties":{"names":{"type":"array"}}}}`
	h.Script("npx", "exec '"+harness.Build(t, "patchbay/e2e/testserver")+"' -tool '"+openNodes+"' -names search_nodes,open_nodes,create_entities")
	return h
}

func lookUp(table map[string]string, line string) (value string, found bool) {
	for part, value := range table {
		if strings.Contains(line, part) {
			return value, true
		}
	}
	return "", false
}

func TestEachPagesExamplesRunInOrder(t *testing.T) {
	for _, p := range pages(t) {
		if len(p.examples) == 0 {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			h := newReader(t)
			if setUp := given[p.name]; setUp != nil {
				setUp(t, h)
			}
			for _, line := range p.examples {
				if reason, found := lookUp(notRun, line); found {
					t.Logf("not run, since it %s: %s", reason, line)
				} else if got := run(t, h, line); got.Code != 0 {
					t.Errorf("%s: exit status %d\n%s%s", line, got.Code, got.Stdout, got.Stderr)
				}
			}
		})
	}
}

func run(t *testing.T, h *harness.Home, line string) harness.Result {
	// export would hide the exit status, and the manual's port may be taken.
	line = strings.NewReplacer("export ", "", "127.0.0.1:7433", "127.0.0.1:0").Replace(line)
	if underWay, found := lookUp(untilStopped, line); found {
		running := harness.Start(t, h.Program("sh", "-c", "exec "+line))
		running.WaitFor(underWay)
		running.Signal(syscall.SIGINT)
		return running.Wait()
	}
	cmd := h.Program("sh", "-c", line)
	if question, found := lookUp(asking, line); found {
		term := harness.StartTerminal(t, cmd, 120, 40)
		term.WaitFor(question)
		term.Type("y\r")
		return term.Wait()
	}
	cmd.Stdin = strings.NewReader("what-the-reader-types\n")
	return harness.Start(t, cmd).Wait()
}

func TestEveryExceptionIsStillNeeded(t *testing.T) {
	var examples []string
	for _, p := range pages(t) {
		examples = append(examples, p.examples...)
	}
	for _, table := range []map[string]string{notRun, untilStopped, asking} {
		for part := range table {
			if !slices.ContainsFunc(examples, func(line string) bool { return strings.Contains(line, part) }) {
				t.Errorf("no example has %q", part)
			}
		}
	}
}
