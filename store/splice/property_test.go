package splice

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"github.com/tidwall/pretty"
	"pgregory.net/rapid"

	"patchbay/base/jsonrpc"
)

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }

func jsonGap(t *rapid.T) string {
	return pick(t, "", "", " ", "\n", "\n  ", "\r\n\t", " \n\n ", " /* , } */ ", " // \" }\n", "\r\n// c \r\n")
}

func jsonObject(t *rapid.T, names []string, value func(name string) string) string {
	var members []string
	for _, name := range rapid.Permutation(names).Draw(t, "")[:rapid.IntRange(0, len(names)).Draw(t, "")] {
		members = append(members, jsonGap(t)+`"`+name+`"`+jsonGap(t)+":"+jsonGap(t)+value(name)+pick(t, "", "", jsonGap(t)))
	}
	text := strings.Join(members, ",")
	if len(members) > 0 {
		text += pick(t, "", ",")
	}
	return "{" + text + jsonGap(t) + "}"
}

func jsonFile(t *rapid.T) string {
	scalar := func(string) string { return pick(t, "1", `"a//b"`, `"}\\"`, "[1, {},]", "null", `{"patchbay": {}}`) }
	root := jsonObject(t, []string{"theme", "servers", "z"}, func(name string) string {
		if name == "servers" {
			return jsonObject(t, []string{"a", "b", "c"}, scalar)
		}
		return scalar(name)
	})
	return pick(t, "", utf8Mark) + jsonGap(t) + pick(t, root, root, root, "") + jsonGap(t) + pick(t, "", "// end")
}

func tomlFile(t *rapid.T) string {
	lines := []string{pick(t, "", "# top", "model = 'x' # mine", "text = '''\n[servers.patchbay]\n'''")}
	switch pick(t, "tables", "dotted", "inline", "parent") {
	case "tables":
		lines = append(lines, "[servers.a] # mine", "x = [\n1,\n]", pick(t, "", "# note"), "[other]", "  [servers.'b']", "[servers.a.env]", "K = 'v'")
	case "dotted":
		lines = append(lines, "servers.a.x = 1", "servers.b = { y = 2 }")
	case "inline":
		lines = append(lines, "servers = "+pick(t, "{}", "{ }", "{a = {x = 1}}", "{ a.x = 1 , b = {}, c = 3 }"))
	case "parent":
		lines = append(lines, "[servers]", "a = { x = 1 }", "[[list]]")
	}
	eol := pick(t, "\n", "\r\n")
	return pick(t, "", utf8Mark) + strings.Join(lines[:rapid.IntRange(0, len(lines)).Draw(t, "")], eol) + pick(t, "", eol, eol+eol, " ")
}

func anyFile(t *rapid.T) (string, Syntax) {
	syntax := rapid.SampledFrom([]Syntax{JSON, JSON5, TOML}).Draw(t, "syntax")
	if syntax == TOML {
		return tomlFile(t), syntax
	}
	return jsonFile(t), syntax
}

// roundTrip sets the entry, replaces it and removes it. It reports whether the file could take it.
func roundTrip(before []byte, syntax Syntax) (taken bool, err error) {
	doc, err := Parse(before, syntax)
	if err != nil || doc.Get(entryPath...) != nil {
		return false, nil
	}
	text := before
	for i, change := range []Change{{Path: entryPath, Value: small}, {Path: entryPath, Value: entry}, {Path: entryPath, Trace: doc.Trace(entryPath)}} {
		if text, err = doc.Apply(change); err != nil && i == 0 {
			return false, nil
		} else if err != nil {
			return true, err
		}
		doc, _ = Parse(text, syntax)
	}
	if !bytes.Equal(text, before) {
		return true, fmt.Errorf("%q came back as %q", before, text)
	}
	return true, nil
}

func TestSetThenRemoveGivesTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, syntax := anyFile(t)
		if taken, err := roundTrip([]byte(text), syntax); !taken || err != nil {
			t.Fatalf("%q: taken %v, %v", text, taken, err)
		}
	})
}

func TestSeveralChangesTouchNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, syntax := anyFile(t)
		doc, _ := Parse([]byte(text), syntax)
		servers := doc.Get("servers")
		var changes []Change
		for _, name := range []string{"a", "b", "c", "new"} {
			if action := pick(t, "keep", "remove", "set"); action != "keep" {
				change := Change{Path: Path{"servers", name}}
				if action == "set" {
					change.Value = entry
				}
				changes, servers = append(changes, change), jsonrpc.Set(servers, name, change.Value)
			}
		}
		edited, err := doc.Apply(changes...)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		after, _ := Parse(edited, syntax)
		if !Equal(jsonrpc.Without(after.Get("servers")), jsonrpc.Without(servers)) ||
			!Equal(jsonrpc.Without(after.Get(), "servers"), jsonrpc.Without(doc.Get(), "servers")) {
			t.Fatalf("%q became %q", text, edited)
		}
	})
}

func fuzzRoundTrip(f *testing.F, syntax Syntax, check func(*testing.T, []byte), seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := roundTrip(data, syntax); err != nil {
			t.Fatal(err)
		}
		if doc, err := Parse(data, syntax); err == nil && !json.Valid(doc.Get()) {
			t.Fatalf("%q reads as %q", data, doc.Get())
		}
		check(t, data)
	})
}

// FuzzJSON also holds the scanner against an independent parser.
func FuzzJSON(f *testing.F) {
	fuzzRoundTrip(f, JSON, func(t *testing.T, data []byte) {
		standard, err := hujson.Standardize(bytes.Clone(data))
		// For hujson, unlike the editors, a lone carriage return does not end a comment.
		loneReturn := bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n"))
		if err != nil || loneReturn || !jsonrpc.IsObject(standard) || !utf8.Valid(data) || len(data) > maxDepth {
			return
		}
		if got := parse(t, string(data), JSON).Get(); !Equal(got, pretty.Ugly(standard)) {
			t.Fatalf("%q reads as %s", data, got)
		}
	}, "", `{/* keep */"theme":"a//b","servers":{},}`, "{\r\n\t\"servers\": {\r\n\t\t\"a\": [1e3, \"\\u00e9\"] // c\r\n\t}\r\n}")
}

func FuzzJSON5(f *testing.F) {
	fuzzRoundTrip(f, JSON5, func(*testing.T, []byte) {}, "{servers: {a: 'b\\\nc', n: [+0x1F, .5, NaN],},} // end")
}

func FuzzTOML(f *testing.F) {
	fuzzRoundTrip(f, TOML, func(*testing.T, []byte) {}, "[servers.a] # mine\ncommand = 'x'\n", "servers = { a = { b = [1] } }", "servers.a.b = 1\r\n[[x]]")
}
