package discover

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchbay/base/model"
	"patchbay/client/registry"
	"patchbay/core/org"
)

func waysOf(t rapid.TB, members string) []model.Entry {
	var release registry.Release
	if err := json.Unmarshal([]byte(`{"name":"com.acme/tool","version":"1.0.0",`+members+`}`), &release.Server); err != nil {
		t.Fatal(err)
	}
	return entriesOf(release)
}

func npm(members string) string {
	return `"packages":[{"registryType":"npm","identifier":"@acme/tool","version":"1.2.3"` + members + `}]`
}

func pkg(kind, identifier, version string) string {
	return fmt.Sprintf(`"packages":[{"registryType":%q,"identifier":%s,"version":%q}]`, kind, model.JSON(identifier), version)
}

func hosted(members string) string { return `"remotes":[{"type":"streamable-http",` + members + `}]` }

func TestConversion(t *testing.T) {
	type values = map[string][]string
	for _, test := range []struct {
		members string
		answers model.Answers
		want    string
	}{
		{members: npm(""), want: "npx -y @acme/tool@1.2.3"},
		{members: pkg("pypi", "acme_tool", "0.4.0rc1"), want: "uvx acme_tool@0.4.0rc1"},
		{members: pkg("nuget", "Acme.Tool", "1.0.0"), want: "dnx --yes Acme.Tool@1.0.0 --"},
		{members: pkg("oci", "r.example:5000/acme/tool", "2.0"), want: "docker run -i --rm r.example:5000/acme/tool:2.0"},
		{members: pkg("oci", "acme/tool@sha256:"+strings.Repeat("a", 64), ""), want: "docker run -i --rm acme/tool@sha256:" + strings.Repeat("a", 64)},
		{
			members: npm(`,"registryBaseUrl":"https://packages.acme.example","runtimeArguments":[{"type":"positional","value":"-y"},
				{"type":"named","name":"--quiet"},{"type":"positional","value":"@acme/tool@latest"}]`),
			want: "npx -y --registry=https://packages.acme.example --quiet @acme/tool@1.2.3",
		},
		{
			members: npm(`,"packageArguments":[{"type":"positional","value":"serve {kept}"},{"type":"named","name":"--port","default":"80"},
				{"type":"named","name":"--unset","description":"Optional"},{"type":"positional","valueHint":"dir","isRequired":true,"isRepeated":true}]`),
			answers: model.Answers{Fields: values{"dir": {"a b", "it's"}}},
			want:    `npx -y @acme/tool@1.2.3 'serve {kept}' --port 80 'a b' 'it'\''s'`,
		},
		{
			members: npm(`,"environmentVariables":[{"name":"ACME_TOKEN","isRequired":true},{"name":"API_KEY","isSecret":true,"isRequired":true},
				{"name":"EXTRA_SECRET","isSecret":true},{"name":"MAX_TOKENS","default":"5"},{"name":"PATCHBAY_VAULT_PASSPHRASE","isSecret":true,"isRequired":true}]`),
			want: "ACME_TOKEN=${ACME_TOKEN} API_KEY=${TOOL_API_KEY} MAX_TOKENS=5 PATCHBAY_VAULT_PASSPHRASE=${MCP_PATCHBAY_VAULT_PASSPHRASE} npx -y @acme/tool@1.2.3",
		},
		{
			members: npm(`,"packageArguments":[{"type":"named","name":"--key","isSecret":true,"isRequired":true}]`),
			answers: model.Answers{ID: "tool-work"},
			want:    "npx -y @acme/tool@1.2.3 --key ${TOOL_KEY_WORK}",
		},
		{
			members: `"packages":[{"registryType":"oci","identifier":"acme/tool:1","environmentVariables":[{"name":"DB_PASSWORD","isSecret":true,"isRequired":true}],
				"runtimeArguments":[{"type":"named","name":"--mount","value":"src={from},dst={to}","variables":{"from":{"isRequired":true},"to":{"default":"/in"}}}]}]`,
			answers: model.Answers{Fields: values{"from": {"/out"}}},
			want:    "DB_PASSWORD=${DB_PASSWORD} docker run -i --rm --mount src=/out,dst=/in -e DB_PASSWORD acme/tool:1",
		},
		{
			members: hosted(`"url":"https://mcp.acme.example/{team}/mcp?r={region}","variables":{"team":{},"region":{}},
				"headers":[{"name":"Authorization","value":"Bearer {token}","variables":{"token":{"isSecret":true,"isRequired":true}}},{"name":"X-Trace"}]`),
			answers: model.Answers{Fields: values{"team": {"a/b"}, "region": {"x&y"}}},
			want:    "https://mcp.acme.example/a%2Fb/mcp?r=x%26y\nAuthorization: Bearer ${TOOL_TOKEN}",
		},
		{
			members: hosted(`"url":"https://mcp.acme.example/?k={key}","variables":{"key":{"isSecret":true}}`),
			want:    "https://mcp.acme.example/?k=${TOOL_KEY}",
		},
		{
			members: hosted(`"url":"https://mcp.acme.example","headers":[{"name":"X-Data","value":"${GH_TOKEN}","isRequired":true},
				{"name":"Authorization","value":"Bearer YOUR_TOKEN","isRequired":true}]`),
			want: "https://mcp.acme.example\nAuthorization: Bearer ${TOOL_TOKEN}\nX-Data: ${TOOL_GH_TOKEN}",
		},
		{members: npm("") + `,"remotes":[{"type":"sse","url":"https://a.example/sse"},{"type":"streamable-http","url":"https://a.example/mcp"}]`, want: "https://a.example/mcp"},
	} {
		connector, err := Build(waysOf(t, test.members)[0], test.answers)
		if got := CommandLine(connector.Server); got != test.want || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", test.members, got, err, test.want)
		} else if err := org.Check(connector); err != nil || !connector.Server.Tools.None() || connector.Source != "com.acme/tool@1.0.0" {
			t.Errorf("%s gives %+v, %v", test.members, connector, err)
		}
	}
}

func TestUnusableEntriesSayWhy(t *testing.T) {
	for members, want := range map[string]string{
		`"title":"Bare"`:                          "neither a package nor",
		pkg("npm", "--call=id", "1.0.0"):          "not the name of a package",
		pkg("npm", "acme/tool", "1.0.0"):          "not the name of a package",
		pkg("pypi", "-q", "1.0"):                  "not the name of a package",
		pkg("oci", "--privileged", "1"):           "not the name of a package",
		pkg("npm", "tool", "^1.0.0"):              "no exact version",
		pkg("npm", "tool", "1.x"):                 "no exact version",
		pkg("pypi", "tool", ""):                   "no exact version",
		pkg("oci", "acme/tool:latest", "1.0"):     "no exact version",
		pkg("mcpb", "https://a.example/t", "1.0"): "installed by hand",

		npm(`,"transport":{"type":"sse"}`):                                            "serves HTTP",
		npm(`,"runtimeArguments":[{"type":"named","name":"-p","value":"other"}]`):     "something other than its package",
		npm(`,"runtimeArguments":[{"type":"positional","value":"other"}]`):            "something other than its package",
		npm(`,"environmentVariables":[{"name":"A=B"}]`):                               "not the name of a variable",
		npm(`,"packageArguments":[{"type":"positional","value":"a\r\u001b[2Kb"}]`):    "control characters",
		hosted(`"url":"file:///etc/hosts"`):                                           "not an http",
		hosted(`"url":"https://{key}.example","variables":{"key":{"isSecret":true}}`): "host name",
		hosted(`"url":"http://a.example","headers":[{"name":"K","isSecret":true}]`):   "not encrypted",
	} {
		entry := waysOf(t, members)[0]
		if _, err := Build(entry, model.Answers{}); err == nil || !strings.Contains(entry.Unusable, want) {
			t.Errorf("%s is unusable as %q, want %q", members, entry.Unusable, want)
		}
	}
}

// Whatever an entry says, its connector can be shown, names its package in a place of its own, and gets no key that it did not ask for.
func checkUntrusted(t rapid.TB, release registry.Release) {
	for _, entry := range entriesOf(release) {
		if shown := CommandLine(entry.Server) + entry.Name + entry.Description + entry.Unusable; strings.ContainsAny(shown, "\x1b\r\u202e") {
			t.Fatalf("it shows %q", shown)
		}
		answers := model.Answers{Fields: map[string][]string{}}
		for _, field := range entry.Fields {
			answers.Fields[field.Name] = append(slices.Clone(field.Choices), "x")[:1]
		}
		connector, err := Build(entry, answers)
		if err != nil {
			continue
		}
		if err := model.CheckConnectorID(connector.ID); err != nil || strings.HasPrefix(entry.Package, "-") || entry.Package != "" && !slices.Contains(connector.Server.Args, entry.Package) {
			t.Fatalf("got %+v, %v", connector, err)
		}
		for _, name := range connector.Server.Keys() {
			if !slices.ContainsFunc(entry.Keys, func(key model.EntryKey) bool { return key.Name == name }) {
				t.Fatalf("it gets %s unasked: %+v", name, connector.Server)
			}
		}
	}
}

func TestUntrustedText(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		pieces := []string{"a", "-", "$", "{", "}", "{a}", "${GH_TOKEN}", "GH_TOKEN", "@", ":", "/", " ", "\x1b[2J", "\u202e", "1.0.0"}
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3).Draw(t, "text"), "")
	})
	inputs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) registry.Input {
		return registry.Input{
			Type: rapid.SampledFrom([]string{"named", "positional"}).Draw(t, "type"), Name: text.Draw(t, "name"),
			Value: text.Draw(t, "value"), Default: text.Draw(t, "default"), IsSecret: rapid.Bool().Draw(t, "secret"), IsRequired: true,
			Variables: map[string]registry.Input{"a": {Default: text.Draw(t, "nested")}},
		}
	}), 0, 2)
	rapid.Check(t, func(t *rapid.T) {
		checkUntrusted(t, registry.Release{Server: registry.Server{
			Name: rapid.StringMatching(`[a-z][a-z.]{0,3}/[a-z_.-]{1,5}`).Draw(t, "name"), Title: text.Draw(t, "title"), Description: text.Draw(t, "description"),
			Remotes: []registry.Transport{{Type: "sse", URL: "https://a.example/" + text.Draw(t, "url"), Headers: inputs.Draw(t, "headers")}},
			Packages: []registry.Package{{
				RegistryType: rapid.SampledFrom([]string{"npm", "pypi", "oci"}).Draw(t, "kind"), Identifier: text.Draw(t, "identifier") + "a", Version: "1.0.0",
				PackageArguments: inputs.Draw(t, "arguments"), Environment: inputs.Draw(t, "variables"),
			}},
		}})
	})
}

func FuzzConversion(f *testing.F) {
	f.Add(npm(`,"packageArguments":[{"type":"named","name":"--k","value":"{a}","isSecret":true}]`))
	f.Add(hosted(`"url":"{base}/mcp","headers":[{"name":"A","value":"{a}{GH_TOKEN}","variables":{"a":{"default":"$"}}}]`))
	f.Fuzz(func(t *testing.T, members string) {
		var release registry.Release
		if json.Unmarshal([]byte("{"+members+"}"), &release.Server) == nil {
			release.Server.Name = "com.acme/tool"
			checkUntrusted(t, release)
		}
	})
}

func TestIDsNeverPassForVerifiedOnes(t *testing.T) {
	for name, want := range map[string]string{
		"io.github.someone/GitHub": "someone-github", "com.acme/mcp": "acme-mcp", "com.acme/My__Tool.v2": "my-tool-v2",
		"com.cloudflare/docs": "docs", "com.acme/___": "acme-mcp", "com.acme/shibaox": "acme-shibaox",
	} {
		namespace, short, _ := strings.Cut(name, "/")
		if got := connectorID(namespace, short); got != want {
			t.Errorf("%s gets %q, want %q", name, got, want)
		}
	}
}

func TestBuiltins(t *testing.T) {
	folder := t.TempDir()
	if len(Builtins()) != 19 {
		t.Errorf("there are %d", len(Builtins()))
	}
	for _, entry := range Builtins() {
		connector, err := Build(entry, model.Answers{Fields: map[string][]string{"folder": {folder}}})
		if err != nil || org.Check(connector) != nil || Origin(connector) != entry.ID || !slices.Contains(Categories(), entry.Category) {
			t.Errorf("%s gives %+v, %v, %v", entry.ID, connector, err, org.Check(connector))
		}
		if server := entry.Server; server.Transport == model.Stdio && !slices.ContainsFunc(server.Args, func(arg string) bool { return unpinned(arg) != arg }) {
			t.Errorf("%s is not pinned", entry.ID)
		}
	}
	for _, test := range []struct {
		id      string
		answers model.Answers
		want    string
	}{
		{"github", model.Answers{ID: "github-work"}, "Authorization: Bearer ${GH_TOKEN_WORK}"},
		{"firecrawl", model.Answers{ID: "second"}, "FIRECRAWL_API_KEY=${FIRECRAWL_API_KEY_SECOND} npx"},
		{"exa", model.Answers{Keys: map[string]string{"EXA_API_KEY": "MINE"}}, "x-api-key: ${MINE}"},
		{"memory", model.Answers{ID: "work"}, "{state}/memory.work.jsonl"},
		{"filesystem", model.Answers{}, "folder needs a value"},
		{"filesystem", model.Answers{Fields: map[string][]string{"folder": {folder, "/path/to/allow"}}}, "/path/to/allow is not a folder"},
	} {
		entry, _ := Builtin(test.id)
		connector, err := Build(entry, test.answers)
		if got := fmt.Sprint(CommandLine(connector.Server), err); !strings.Contains(got, test.want) {
			t.Errorf("%s gives %q, want %q", test.id, got, test.want)
		}
	}
	if exa, _ := Builtin("exa"); len(exa.Server.Keys()) > 0 {
		t.Errorf("an optional key is needed: %+v", exa.Server)
	}
}
