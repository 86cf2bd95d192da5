package skilldir

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"patchbay/base/model"
	"patchbay/base/plain"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Document{
		"---\nname: PDF\ndescription: Read it\nlicense: MIT\n---\n\nBody\n":           {"PDF", "Read it", "Body", ""},
		"---\ndescription: Use for: notes\nargument-hint: [file] [mode]\n---\nBody\n": {"id", "Use for: notes", "Body", ""},
		"---\nname: 'a'\ndescription: >-\n  one: 1\n  two\nhint: [a] [b]\n---\nBody":  {"a", "one: 1 two", "Body", ""},
		"---\nName: 12\nDescription: |\n  one\n  two\n---\nBody\n---\nMore":           {"12", "one two", "Body\n---\nMore", ""},
		"\n--- \n# a comment\ndescription: null\n---\t\nBody":                         {"id", "Body", "Body", ""},
		"---\ndescription: \"a\\e[31mb\"\n---":                                        {"id", "ab", "", "no text"},
		"# Title\n\n```\ncode\n```\nFirst\n  line.\n\nSecond":                         {"id", "First line.", "# Title\n\n```\ncode\n```\nFirst\n  line.\n\nSecond", ""},
		"Hello\U000E0068":     {"id", "Hello\U000E0068", "Hello\U000E0068", "invisible"},
		"Title\n=====\nText":  {"id", "Text", "Title\n=====\nText", ""},
		"---\n[[[\n---\nBody": {"id", "Body", "Body", "cannot be read"},
		"---\nname: a\nBody":  {"id", "name: a Body", "---\nname: a\nBody", "no closing"},
		"---\ndescription: " + strings.Repeat("é", 20_000) + "\nname: long\n---\nBody\n": {"long", strings.Repeat("é", 299) + "…", "Body", ""},
	} {
		got := Parse("id", []byte(text))
		if want.Warning != "" && strings.Contains(got.Warning, want.Warning) {
			got.Warning = want.Warning
		}
		if got != want {
			t.Errorf("%.80q\n got %.200q\nwant %.200q", text, got, want)
		}
	}
}

func TestHowItWasSavedMakesNoDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.StringMatching(`[a-zé表:\[\]"#]{1,8}( [a-z:]{1,8}){0,3}`)
		want := Document{Name: words.Draw(t, "name"), Description: words.Draw(t, "description"), Body: words.Draw(t, "body") + "\n\n---\nend"}
		text := "---\nname: " + string(model.JSON(want.Name)) + "\ndescription: " + string(model.JSON(want.Description)) + "\n---\n" + want.Body + "\n"
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		switch rapid.IntRange(0, 3).Draw(t, "encoding") {
		case 1:
			text = "\uFEFF" + text
		case 2:
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		case 3:
			text, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		}
		data, err := plain.DecodeWhole([]byte(text))
		if got := Parse("id", data); got != want || err != nil {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestPlainFieldsReadAsYAMLDoes(t *testing.T) {
	piece := rapid.SampledFrom(strings.Split("a,b c,null,é, ,: , #,',\",>,|,[,],&,*,\\n,\n  ,\n\n  ,\nother: x,\nname: ", ","))
	rapid.Check(t, func(t *rapid.T) {
		value := func(label string) string { return strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(t, label), "") }
		front := "name: a" + value("name") + "\ndescription: " + value("description") + "\n"
		got, _ := readFields(front)
		if want, valid := fieldsOfYAML(front); valid && (plain.Line(got.name) != plain.Line(want.name) || plain.Line(got.description) != plain.Line(want.description)) {
			t.Fatalf("%q gives %q, and as YAML %q", front, got, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("---\nname: &a [*a]\ndescription: x: y\n---\n# T\n\nBody"))
	f.Add([]byte("\xff\xfe-\x00-\x00-\x00\n"))
	f.Add([]byte("---\r\nname: a\r\ndescription: b\r\n  c\r\nother: |\r\n  d\r\n---\r\n```\ncode\n```\nBody"))
	f.Fuzz(func(t *testing.T, data []byte) {
		data, err := plain.DecodeWhole(data)
		if err != nil {
			t.Skip()
		}
		doc := Parse("id", data)
		if doc.Name == "" || utf8.RuneCountInString(doc.Description) > maxDescription ||
			strings.ContainsAny(doc.Name+doc.Description, "\n\x1b") || !utf8.ValidString(doc.Body) {
			t.Errorf("got %q", doc)
		}
	})
}
