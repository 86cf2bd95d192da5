package splice

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

var (
	entryPath = Path{"servers", "patchbay"}
	entry     = json.RawMessage(`{"command":"C:\\my tools\\patchbay","args":["serve"],"env":{"A.B":"\"\u007f"}}`)
	small     = json.RawMessage(`{"a":1}`)
)

func parse(t testing.TB, text string, syntax Syntax) *Doc {
	t.Helper()
	doc, err := Parse([]byte(text), syntax)
	if err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return doc
}

func apply(t testing.TB, text string, syntax Syntax, changes ...Change) string {
	t.Helper()
	after, err := parse(t, text, syntax).Apply(changes...)
	if err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return string(after)
}

func TestSetFollowsTheFilesLayout(t *testing.T) {
	for _, c := range []struct {
		name          string
		syntax        Syntax
		before, after string
	}{
		{"empty", JSON, "", "{\n  \"s\": {\n    \"p\": {\n      \"a\": 1\n    }\n  }\n}\n"},
		{"tabs and CRLF", JSON, "{\r\n\t\"s\": {}\r\n}", "{\r\n\t\"s\": {\r\n\t\t\"p\": {\r\n\t\t\t\"a\": 1\r\n\t\t}\r\n\t}\r\n}"},
		{"comment after the last", JSON, "{\"s\": {\n  \"x\": 1 // mine\n}}", "{\"s\": {\n  \"x\": 1, // mine\n  \"p\": {\n    \"a\": 1\n  }\n}}"},
		{"one line", JSON, `{/* keep */"theme":"a//b","s":{},}`, `{/* keep */"theme":"a//b","s":{"p":{"a":1}},}`},
		{"byte order mark", JSON, utf8Mark + `{"s":{"x":1}}`, utf8Mark + `{"s":{"x":1, "p":{"a":1}}}`},
		{"trailing comma", JSON5, "{s: {\n  x: 'y',\n}}", "{s: {\n  x: 'y',\n  \"p\": {\n    \"a\": 1\n  },\n}}"},
		{"table", TOML, "[s.x] # mine\nfuture = 30\n", "[s.x] # mine\nfuture = 30\n\n[s.p]\na = 1\n"},
		{"no last line break", TOML, "x = 1\r\ny = 2", "x = 1\r\ny = 2\r\n\r\n[s.p]\r\na = 1"},
		{"inline table", TOML, "s = {x = {b = 2}}\n", "s = {p = { a = 1 }, x = {b = 2}}\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := Path{"s", "p"}
			if got := apply(t, c.before, c.syntax, Change{Path: path, Value: small}); got != c.after {
				t.Errorf("got %q\nwant %q", got, c.after)
			}
			if got := apply(t, c.after, c.syntax, Change{Path: path, Trace: parse(t, c.before, c.syntax).Trace(path)}); got != c.before {
				t.Errorf("taken back: %q", got)
			}
		})
	}
}

func TestRemoveLeavesNeighboursAndComments(t *testing.T) {
	for _, c := range []struct {
		name          string
		syntax        Syntax
		before, after string
	}{
		{"middle", JSON, "{\"s\": {\n  \"x\": 1,\n  \"p\": 2,\n  \"y\": 3\n}}", "{\"s\": {\n  \"x\": 1,\n  \"y\": 3\n}}"},
		{"under a comment", JSON, "{\"s\": {\"x\": 1, // mine\n  \"p\": 2}}", "{\"s\": {\"x\": 1 // mine\n  }}"},
		{"duplicates", JSON, `{"s":{"p":1,"x":2,"p":3}}`, `{"s":{"x":2}}`},
		{"only one", JSON, "{\"s\": {\n  \"p\": 2\n}}", `{"s": {}}`},
		{"spread table", TOML, "[s.p]\na = '''\n[s.x]\n'''\n\n# about x\n[s.x]\nb = 1\n\n[ s . \"p\" . env ]\nc = 1\n", "\n# about x\n[s.x]\nb = 1\n"},
		{"dotted keys", TOML, "[s]\np.a = 1\nx.a = 1\np.b = [\n 2,\n] # two\n", "[s]\nx.a = 1\n"},
		{"last of an inline table", TOML, "s = { x = 1, p = { a = 1 } }", "s = { x = 1 }"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := apply(t, c.before, c.syntax, Change{Path: Path{"s", "p"}}); got != c.after {
				t.Errorf("got %q\nwant %q", got, c.after)
			}
		})
	}
}

func TestJSON5ReadsAsStandardJSON(t *testing.T) {
	text := "{é$: 'it\\'s \"\\x41\\\r\nb\\q', n: [0x1F, +1, .5, 5., -Infinity, null,], /* c */ 'k\\u0041': {},}"
	want := `{"é$":"it's \"Abq","n":[31,1,0.5,5,null,null],"kA":{}}`
	if got := parse(t, text, JSON5).Get(); !Equal(got, json.RawMessage(want)) {
		t.Errorf("got %s", got)
	}
}

func TestFaultsNameTheLineAndQuoteNothing(t *testing.T) {
	for _, c := range []struct {
		syntax Syntax
		text   string
		line   int
	}{
		{JSON, `{"theme":`, 1},
		{JSON, "{\n\"a\": canary\n}", 2},
		{JSON, "{\n\"a\": \"canary\"\n\"b\": 1}", 3},
		{JSON, "{\n\n\"a\": \"C:\\canary\"}", 3},
		{JSON, "{\n'a': 1}", 2},
		{JSON, "{}\n/* canary", 2},
		{JSON, "[]", 1},
		{JSON, `{"a":` + strings.Repeat("[", 100_000), 1},
		{JSON5, "{\na: 'canary\n'}", 2},
		{TOML, "a = 1\nb = \"canary", 2},
		{TOML, "[a]\nb = 1\n[a]\n", 3},
	} {
		_, err := Parse([]byte(c.text), c.syntax)
		if fault, ok := errors.AsType[*SyntaxError](err); !ok || fault.Line != c.line || strings.Contains(err.Error(), "canary") {
			t.Errorf("%.40q: %v", c.text, err)
		}
	}
}

func TestWhatCannotBeEditedIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"servers\": []}":  "line 2: servers must be an object",
		"{\"a\": 1 // mine\r}": "carriage return",
		"\xFF\xFE{\x00}\x00":   "UTF-16",
	} {
		if _, err := parse(t, text, JSON).Apply(Change{Path: entryPath, Value: entry}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
