//go:build interop

// Package release installs patchbay as its users do, and runs it away from the checkout.
package release

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"patchbay/e2e/harness"
)

// build runs a build tool in the developer's own environment, where its caches are.
func build(t *testing.T, dir string, env []string, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func clone(t *testing.T, h *harness.Home) string {
	t.Helper()
	build(t, h.Root, nil, "git", "clone", "-q", "--depth=1", "file://"+harness.Root(t), "clone")
	return h.Path("clone")
}

func run(t *testing.T, h *harness.Home, program string, args ...string) string {
	t.Helper()
	result := harness.Start(t, h.Program(program, args...)).Wait()
	if result.Code != 0 {
		t.Fatalf("%s %q: %+v", program, args, result)
	}
	return result.Stdout
}

// mainJob removes the sources, moves a real server in from a client, and calls it as that client would.
func mainJob(t *testing.T, h *harness.Home, patchbay string) {
	t.Helper()
	if err := os.RemoveAll(h.Path("clone")); err != nil {
		t.Fatal(err)
	}
	h.Use("mcp-server-memory")
	const config = "~/.cursor/mcp.json"
	h.Write(config, `{"mcpServers": {"memory": {"command": "mcp-server-memory",
		"env": {"MEMORY_FILE_PATH": "`+h.Path("memory.jsonl")+`", "MEMORY_TOKEN": "canary-41"}}}}`)
	run(t, h, patchbay, "clients", "import", "--move")
	if files := h.FilesHolding("canary-41"); files != nil {
		t.Errorf("the token is still in %q", files)
	}

	var moved struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	if err := json.Unmarshal([]byte(h.Read(config)), &moved); err != nil || moved.MCPServers["patchbay"].Command != patchbay {
		t.Fatalf("%v\n%s", err, h.Read(config))
	}
	transport := &mcp.CommandTransport{Command: h.Program(patchbay, moved.MCPServers["patchbay"].Args...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	entities := json.RawMessage(`{"entities": [{"name": "atlas", "entityType": "server", "observations": []}]}`)
	if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "memory__create_entities", Arguments: entities}); err != nil {
		t.Fatal(err)
	}
	if saved := h.Read("memory.jsonl"); !strings.Contains(saved, "atlas") {
		t.Errorf("the server saved %q", saved)
	}
	harness.StartTerminal(t, h.Program(patchbay), 80, 24).WaitFor("Connectors", "memory")
}

func TestGoInstallFromAClone(t *testing.T) {
	h := harness.New(t)
	build(t, clone(t, h), []string{"GOBIN=" + h.Bin}, "go", "install", ".")
	mainJob(t, h, filepath.Join(h.Bin, "patchbay"))
}

func TestTheDebianPackage(t *testing.T) {
	h := harness.New(t)
	source := clone(t, h)
	// The release's own settings, for this machine's target alone.
	settings := strings.NewReplacer("[linux, darwin, windows]", "[linux]", "[amd64, arm64]", "["+runtime.GOARCH+"]").Replace(h.Read("clone/.goreleaser.yml"))
	build(t, source, nil, harness.Installed(t, "goreleaser"), "release", "--snapshot", "--config", h.Write("one-target.yml", settings))
	packages, _ := filepath.Glob(filepath.Join(source, "dist", "*.deb"))
	if len(packages) != 1 {
		t.Fatalf("packages: %q", packages)
	}
	root := h.Mkdir("system")
	run(t, h, "dpkg", "--root", root, "--log", h.Path("dpkg.log"), "--force-not-root", "--force-bad-path", "--path-include=*", "--install", packages[0])
	patchbay := filepath.Join(root, "usr/bin/patchbay")
	mainJob(t, h, patchbay)

	if version := run(t, h, patchbay, "--version"); !strings.Contains(version, "SNAPSHOT") {
		t.Errorf("the release did not set the version: %s", version)
	}
	if page := run(t, h, "gzip", "-dc", filepath.Join(root, "usr/share/man/man1/patchbay-clients-import.1.gz")); !strings.Contains(page, "dry-run") {
		t.Errorf("the man page:\n%s", page)
	}
	for line, want := range map[string]string{"mcp test mem": "memory", "serve --role cur": "cursor", "mcp call memory read_g": "read_graph", "keys unset MEM": "MEMORY_TOKEN"} {
		// The first function stands in for the bash-completion package, which splits the line.
		script := `_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[-1]}; }
			. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); __start_patchbay; echo "${COMPREPLY[@]}"`
		args := append([]string{"-c", script, filepath.Join(root, "usr/share/bash-completion/completions/patchbay"), patchbay}, strings.Fields(line)...)
		if got := strings.TrimSpace(run(t, h, "bash", args...)); got != want {
			t.Errorf("%s completes to %q", line, got)
		}
	}
}
