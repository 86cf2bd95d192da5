package yamledit

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"patchbay/base/model"
)

func list(items ...string) Patch { return Set(append([]string{}, items...), "mcp") }

func TestApplyChangesOnlyWhatItMeansTo(t *testing.T) {
	for _, c := range []struct {
		name, before string
		patch        Patch
		after        string
	}{
		{"CRLF, a comment and a blank line", "role: qa\r\n# why\r\nmcp: [a]\r\n\r\nskills: []\r\n", list("a", "b"), "role: qa\r\n# why\r\nmcp: [a, b]\r\n\r\nskills: []\r\n"},
		{"a flow list keeps its spacing and quotes", `mcp: [ "a","b" ]  # c`, list("a", "b", "c"), `mcp: [ "a","b","c" ]  # c`},
		{"the first item goes", "mcp: [a, b]\n", list("b"), "mcp: [b]\n"},
		{"a flow list becomes empty", "mcp: [ a ] # c\n", list(), "mcp: [] # c\n"},
		{"an item on each line", "mcp: [\n  a, # one\n  b, # two\n]\n", list("b", "c"), "mcp: [\n  b, # two\n  c,\n]\n"},
		{"a comma goes before a comment", "mcp: [\n  a # one\n]\n", list("a", "b"), "mcp: [\n  a, # one\n  b\n]\n"},
		{"a block list", "mcp:\n    - a # one\n\n# next\nx: 1\n", list("a", "b"), "mcp:\n    - a # one\n    - b\n\n# next\nx: 1\n"},
		{"a block list with no indent", "mcp:\n- a\n- b\nx: 1\n", list("b", "c"), "mcp:\n- b\n- c\nx: 1\n"},
		{"a comment above a removed item stays", "mcp:\n  - a\n  # - old\n  - b\n  - c\n", list("a", "c"), "mcp:\n  - a\n  # - old\n  - c\n"},
		{"a block list becomes empty", "mcp: # why\n  - a\nx: 1\n", list(), "mcp: [] # why\nx: 1\n"},
		{"a null", "mcp:   # none yet\nx: 1\n", list("a"), "mcp: [a]   # none yet\nx: 1\n"},
		{"a written null", "mcp: ~\n", list("a"), "mcp: [a]\n"},
		{"a new field", "role: qa # me\n# the end\n", list("a"), "role: qa # me\nmcp: [a]\n# the end\n"},
		{"no last line end", "role: qa", list("a"), "role: qa\nmcp: [a]"},
		{"after a block of text", "about: |\n  # one\n  two\n", list("a"), "about: |\n  # one\n  two\nmcp: [a]\n"},
		{"after a block of text with no last line end", "role: qa\nabout: |\n  two", list("a"), "role: qa\nmcp: [a]\nabout: |\n  two"},
		{"after text that keeps its blank lines", "about: |+\n  two\n\n", list("a"), "mcp: [a]\nabout: |+\n  two\n\n"},
		{"only comments", "# soon", list("a"), "# soon\nmcp: [a]\n"},
		{"only a document mark", "---\n", list("a"), "---\nmcp: [a]\n"},
		{"a BOM", "\ufeffmcp: [é]\n", list("é", "b"), "\ufeffmcp: [é, b]\n"},
		{"wide characters before it", "{名前: '🔍', mcp: [a]}", list("b"), "{名前: '🔍', mcp: [b]}"},
		{"JSON", "{\n  \"role\": \"qa\"\n}\n", list("a"), "{\n  \"role\": \"qa\",\n  mcp: [a]\n}\n"},
		{"an alias becomes a list of its own", "all: &all [a]\nmcp: *all\n", list("a", "b"), "all: &all [a]\nmcp: [a, b]\n"},
		{"a merged field is overridden", "base: &b {mcp: [a]}\n<<: *b\n", list("b"), "base: &b {mcp: [a]}\n<<: *b\nmcp: [b]\n"},
		{"the same value in another style", "mcp:\n  - 'a'\n", list("a"), "mcp:\n  - 'a'\n"},
		{"a value keeps its quotes", "a: \"x\" # c\n", Set("y", "a"), "a: \"y\" # c\n"},
		{"text that reads as something else", "", Set([]string{"0", "no", "-y", "a: b", "it's", "a\nb", "", "(none)"}, "a"), "a: ['0', 'no', '-y', 'a: b', 'it''s', \"a\\nb\", '', (none)]\n"},
		{"a new path", "x: 1\n", Set("api", "p", "h", "mode"), "x: 1\np:\n  h:\n    mode: api\n"},
		{"a path through a null", "p: # soon\nx: 1\n", Set(true, "p", "on"), "p: # soon\n  'on': true\nx: 1\n"},
		{"a field goes, and unknown ones stay", "s:\n  a: 1\n  # about b\n  b: 2 # two\n  z: 3\n", Set(nil, "s", "b"), "s:\n  a: 1\n  # about b\n  z: 3\n"},
		{"a new field follows its neighbour", "s:\n  a: 1\n  z: 3\n", Set(Patch{{"a", 1}, {"b", 2}}, "s"), "s:\n  a: 1\n  b: 2\n  z: 3\n"},
		{"a map is replaced", "env: { A: '0', B: x }\n", Set(map[string]string{"A": "0", "C": "y z"}, "env"), "env: { A: '0', C: y z }\n"},
		{"lines", "s:\n  t: [] # all\n", Set(Lines{"a", "b"}, "s", "t"), "s:\n  t: # all\n    - a\n    - b\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := Apply("f.yaml", []byte(c.before), c.patch)
			if err != nil || string(got) != c.after {
				t.Fatalf("got %q, %v\nwant %q", got, err, c.after)
			}
		})
	}
}

func TestApplyKeepsUTF16(t *testing.T) {
	encode := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String
	before, _ := encode("mcp: [a]\r\n")
	want, _ := encode("mcp: [a, b]\r\n")
	if got, err := Apply("f.yaml", []byte(before), list("a", "b")); err != nil || string(got) != want {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestApplyRefusesToChangeMore(t *testing.T) {
	for before, patch := range map[string]Patch{
		"mcp: &shared [a]\nskills: *shared\n": list("a", "b"),
		"base: &b {mcp: [a]}\n<<: *b\n":       Set(nil, "mcp"),
		"mcp: [a\n":                           list("b"),
	} {
		if got, err := Apply("f.yaml", []byte(before), patch); !model.Is(err, model.Conflict) {
			t.Errorf("%q gave %q, %v", before, got, err)
		}
	}
}

func TestProblemsNameTheirLine(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += strings.NewReplacer("N", string(rune('1'+i)), "P", string(rune('0'+i))).Replace("aN: &aN [*aP, *aP, *aP, *aP, *aP, *aP, *aP, *aP, *aP]\n")
	}
	for _, c := range []struct {
		text string
		line int
		says string
	}{
		{"a: 1\nb: [x\nc: 2\nd: 3\n", 2, "not valid YAML"},
		{"a: 1\nb: 'x\nc: 2\n", 2, "not valid YAML"},
		{"a:\n  b: 1\n c: 2\n", 3, "not valid YAML"},
		{"a:\n\tb: 1\n", 2, "spaces"},
		{"a: 1\nb: x: y\n", 2, "not valid YAML"},
		{"a: 1\nb: caf\xe9 au lait\n", 2, "UTF-8"},
		{"a: 1\nb: 2\na: 3\n", 3, "twice"},
		{"a: 1\n---\na: 2\n", 2, "second"},
		{"- a\n", 1, "fields"},
		{"a: 1\nb: &x [*x]\n", 2, "itself"},
		{"a: 1\nb: *nobody\n", 2, "nobody"},
		{"a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", 2, "merge conflict"},
		{"```yaml\na: 1\n```\n", 1, "fence"},
		{"a:\u00a01\nb: 2\n", 1, "no-break"},
		{bomb, 7, "4.0 MiB"},
		{"a: " + strings.Repeat("[", 100000), 1, "depth"},
		{"a: 1\nTools: [x]\n", 2, "spelled tools"},
		{"a: 1\ntools: x\n", 2, "must be a list"},
		{"tools:\n  - x\n  - y: z\n", 3, "single values"},
	} {
		root := Parse("f.yaml", []byte(c.text))
		root.Field("tools").List()
		if p := root.Problem(); p == nil || p.Line != c.line || !strings.Contains(p.Message+p.Fix, c.says) {
			t.Errorf("%.40q: got %+v, want line %d and %q", c.text, p, c.line, c.says)
		}
	}
}

func TestValuesReadAsTyped(t *testing.T) {
	root := Parse("f.yaml", []byte("base: &b {A: 0, B: x}\nenv: {<<: *b, B: 1.10, C: true, D: }\n---\n"))
	env := root.Field("env").Map()
	if root.Problem() != nil || len(env) != 4 || env["A"] != "0" || env["B"] != "1.10" || env["C"] != "true" || env["D"] != "" {
		t.Fatalf("got %v, %v", env, root.Problem())
	}
}
