package yamledit

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

var neighbours = []string{
	"", "\n", "# note: [x]\n", "K: plain text # c\n", "K: 'it''s # not' \n", "K: \"a \\\" ]\"\n", "K: |\n  # text\n\n  more\n", "K: >-\n  folded\n",
	"K: one\n  two\n", "K: {a: [1, {b: c}], 'd': }\n", "K:\n- a: 1\n  b:\n- - x\n-\n", "K: &K !!str 表🔍\n", "K:\n", "\"K\" : [a: b, ]\n",
}

// roleFile draws a file in one of the ways that people write one, as the text before, of and after its mcp field.
func roleFile(t *rapid.T, items []string) (before, field, after string) {
	around := func(label string) (text string) {
		for i, line := range rapid.SliceOfN(rapid.SampledFrom(neighbours), 0, 3).Draw(t, label) {
			text += strings.ReplaceAll(line, "K", fmt.Sprint(label, i))
		}
		return text
	}
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "style") }
	mark, written := pick("", "'", `"`), make([]string, len(items))
	for i, item := range items {
		written[i] = mark + item + mark
	}
	switch indent, comment := pick("", "  ", "    "), pick("", " # c", "  "); pick("flow", "lines", "block") {
	case "flow":
		space := pick("", " ")
		field = "mcp: [" + space + strings.Join(written, pick(",", ", ", " , ")) + space + "]" + comment + "\n"
	case "lines":
		field = "mcp: [\n " + indent + strings.Join(written, ","+comment+"\n "+indent) + pick("", ",") + comment + "\n ]\n"
	default:
		field = "mcp:" + comment + "\n" + indent + "- " + strings.Join(written, comment+pick("\n", "\n\n", "\n # between\n")+indent+"- ") + comment + "\n"
	}
	end := strings.NewReplacer("\n", pick("\n", "\r\n")).Replace
	return end(pick("", "\ufeff") + pick("", "---\n") + around("a")), end(field), end(around("z"))
}

func ids(least int) *rapid.Generator[[]string] {
	return rapid.SliceOfNDistinct(rapid.StringMatching(`[a-f]{1,2}`), least, 5, rapid.ID)
}

func mustApply(t *rapid.T, text string, patch Patch) string {
	edited, err := Apply("f.yaml", []byte(text), patch)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return string(edited)
}

func TestEditingAListTouchesNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, field, after := roleFile(t, ids(1).Draw(t, "old"))
		want := ids(0).Draw(t, "new")
		edited := mustApply(t, before+field+after, list(want...))
		if !strings.HasPrefix(edited, before) || !strings.HasSuffix(edited, after) {
			t.Fatalf("bytes outside the list changed: %q", edited)
		}
		if strings.Contains(field, "\r") && strings.Count(edited, "\n") != strings.Count(edited, "\r\n") {
			t.Fatalf("a line lost its CRLF: %q", edited)
		}
		if strings.Count(edited, "# between") != strings.Count(field, "# between") {
			t.Fatalf("a comment line was lost: %q", edited)
		}
		var got struct{ MCP []string }
		if err := yaml.Unmarshal([]byte(edited), &got); err != nil || !slices.Equal(got.MCP, want) {
			t.Fatalf("%q reads as %v, %v", edited, got.MCP, err)
		}
	})
}

func TestRemovingWhatWasAddedRestoresTheBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := ids(1).Draw(t, "items")
		before, field, after := roleFile(t, items)
		original := before + field + after
		for _, edit := range [][2]Patch{{list(append(items, "new")...), list(items...)}, {Set(Lines{"x"}, "extra", "tools"), Set(nil, "extra")}} {
			if restored := mustApply(t, mustApply(t, original, edit[0]), edit[1]); restored != original {
				t.Fatalf("got %q\nwant %q", restored, original)
			}
		}
	})
}

func TestAnyTextStaysText(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-a-c0-2 :#,'"\\\[\]{}&*!|>%@?~.<=/()\n]{0,6}`),
		rapid.SampledFrom([]string{"null", "No", "1e3", "0x1F", "<<", "---", "2020-01-01", "a\u2028b"}))
	rapid.Check(t, func(t *rapid.T) {
		type fields struct {
			Text string
			List []string
			Map  map[string]string
		}
		want := fields{text.Draw(t, "text"), rapid.SliceOfN(text, 1, 3).Draw(t, "list"), rapid.MapOfN(text, text, 1, 3).Draw(t, "map")}
		original := rapid.SampledFrom([]string{"", "{}", "text: 'x'\nlist:\n- x\nmap:\n  x: y\n", `{text: "x", list: [x], map: {x: y}}`, "text: |\n  x\nlist:\nmap: 1\n"}).Draw(t, "file")
		edited := mustApply(t, original, Patch{{"text", want.Text}, {"list", want.List}, {"map", want.Map}})
		var got fields
		if err := yaml.Unmarshal([]byte(edited), &got); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%q reads as %q, %v", edited, got, err)
		}
	})
}

// FuzzApply checks that no file makes an edit panic, and that an edit which is made says what was asked.
func FuzzApply(f *testing.F) {
	for _, line := range neighbours {
		f.Add(line+"mcp:\n  - a # c\nserver: {env: {A: b}}\n"+strings.ReplaceAll(line, "K", "L"), "b")
	}
	f.Fuzz(func(t *testing.T, text, item string) {
		edited, err := Apply("f.yaml", []byte(text), Patch{{"mcp", []string{"a", item}}, {"server", Set(map[string]string{"B": item}, "env")}, {"K", nil}})
		if err != nil {
			return
		}
		root := Parse("f.yaml", edited)
		if !slices.Equal(root.Field("mcp").List(), []string{"a", item}) || root.Field("server").Field("env").Map()["B"] != item {
			t.Fatalf("%q became %q", text, edited)
		}
	})
}
