//go:build interop

package discover

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"patchbay/base/model"
	"patchbay/client/registry/registrytest"
	"patchbay/e2e/harness"
)

const registryModule = "github.com/modelcontextprotocol/registry@v1.8.41"

// published reads a file of the registry's own source, from the Go module proxy.
func published(t *testing.T, name string) []byte {
	download := exec.Command("go", "mod", "download", "-json", registryModule)
	download.Dir = t.TempDir()
	// The command fails if the module asks for a newer Go, and still gives the archive.
	out, _ := download.Output()
	var module struct{ Zip string }
	_ = json.Unmarshal(out, &module)
	archive, err := zip.OpenReader(module.Zip)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	defer archive.Close()
	data, err := fs.ReadFile(archive, registryModule+"/"+name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func apiSchema(t *testing.T, name string) *jsonschema.Schema {
	var api any
	if err := yaml.Unmarshal(published(t, "docs/reference/api/openapi.yaml"), &api); err != nil {
		t.Fatal(err)
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(model.JSON(api)))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	_ = compiler.AddResource("urn:api", document)
	schema, err := compiler.Compile("urn:api#/components/schemas/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestTheRegistrysOwnExamplesAndSchema(t *testing.T) {
	var examples []string
	for _, block := range regexp.MustCompile("(?s)```json\n(.*?)```").FindAllSubmatch(published(t, "docs/reference/server-json/generic-server-json.md"), -1) {
		if json.Valid(block[1]) && bytes.Contains(block[1], []byte(`"$schema"`)) {
			examples = append(examples, string(block[1]))
		}
	}
	h, server := withRegistry(t, append(registrytest.Many(120), examples...)...)
	h.OK("registry", "sync")
	server.Publish(registrytest.NPM("com.acme/gone", "1.0.0", ""))
	server.SetStatus("com.acme/gone", "1.0.0", "deleted")
	h.OK("registry", "sync")

	pages := map[string]*jsonschema.Schema{"/io.snyk%2Fcli-mcp/versions/latest": apiSchema(t, "ServerResponse")}
	list := apiSchema(t, "ServerList")
	for _, query := range server.Queries() {
		pages["?"+query.Encode()] = list
	}
	for path, schema := range pages {
		response, err := http.Get(server.URL + "/v0.1/servers" + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		page, _ := jsonschema.UnmarshalJSON(bytes.NewReader(body))
		if err := schema.Validate(page); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}

	for name, want := range map[string]string{
		"io.snyk/cli-mcp":                                       "npx -y snyk@1.1298.0 mcp -t stdio",
		"io.github.example/weather-mcp":                         "uvx weather-mcp-server@0.5.0",
		"io.github.example/database-manager":                    "docker run -i --rm --network host -e 'DB_TYPE={db_type}' -e DB_USERNAME",
		"io.modelcontextprotocol.anonymous/hybrid-mcp":          "X-API-Key: ${HYBRID_MCP_X_API_KEY}",
		"io.modelcontextprotocol.anonymous/multi-tenant-server": "--set    tenant_id",
		"io.modelcontextprotocol/text-editor":                   "must be installed by hand",
	} {
		expect(t, h.Run("registry", "show", name), 0, want)
	}
}

// useInstalledServers makes npx start the installed copy of the server that it is asked for.
func useInstalledServers(h *harness.Home) {
	h.Script("npx", fmt.Sprintf(`package=$2; shift 2
case $package in
@modelcontextprotocol/server-memory@2026.8.31) exec %q "$@";;
@modelcontextprotocol/server-filesystem@2026.8.31) exec %q "$@";;
esac`, h.Use("mcp-server-memory"), h.Use("mcp-server-filesystem")))
}

func TestMemoryAndFilesystemFromTheCommandLine(t *testing.T) {
	h := harness.New(t)
	useInstalledServers(h)
	expect(t, h.Run("registry", "add", "memory"), 0, "allows the 3 reads of its 9 tools")
	h.OK("registry", "add", "memory", "--as", "memory-work")
	h.OK("mcp", "call", "memory", "create_entities", "--args", `{"entities":[{"name":"atlas","entityType":"server","observations":[]}]}`)
	if !strings.Contains(h.Read(filepath.Join(h.State, "memory.memory.jsonl")), "atlas") || strings.Contains(h.OK("mcp", "call", "memory-work", "read_graph"), "atlas") {
		t.Error("the graph is not in the state folder, or two copies share it")
	}

	note := h.Write("~/my notes/a.txt", "a note")
	var row model.ConnectorRow
	h.JSON(&row, "registry", "add", "filesystem", "--set", "folder=~/my notes")
	if allowed := row.Tools.Matcher(); !allowed("read_text_file") || allowed("write_file") {
		t.Errorf("it allows %v", row.Tools)
	}
	expect(t, h.Run("mcp", "call", "filesystem", "read_text_file", "path="+note), 0, "a note")
}
