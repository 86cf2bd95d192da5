package keys

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDotenvValues(t *testing.T) {
	for text, want := range map[string]string{
		"K=pa$WORD":                   "pa$WORD",
		"  export\tK = a b  # note":   "a b",
		"K=a#b==":                     "a#b==",
		"K= # nothing":                "",
		`K="a \"b\"\n\\n c:\dir" # x`: "a \"b\"\n\\n c:\\dir",
		`K='${KEPT}\n'`:               `${KEPT}\n`,
		"K=\"one\r\n# two\"\r\nL=1":   "one\n# two",
		"K=$2b$10$N9qo8uLOickgx2ZM":   "$2b$10$N9qo8uLOickgx2ZM",
		"K=$Ecret":                    "$Ecret",
		"K=first\rK=last":             "last",
	} {
		if got, err := parseDotenv([]byte(text)); err != nil || got["K"] != (entry{value: want}) {
			t.Errorf("%q gave %+v, %v; want %q", text, got["K"], err, want)
		}
	}
}

func TestDotenvReadsBackWhatWasQuoted(t *testing.T) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`)
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a\"'\\n\n\r#=$ é"))).Draw(t, "value")
		got, err := parseDotenv([]byte(`K="` + escape.Replace(value) + "\" # note\nL=1"))
		if err != nil || got["K"].value != value || got["L"].value != "1" {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestDotenvTakesNoReferenceForAValue(t *testing.T) {
	for _, value := range []string{"$GH_TOKEN", `"Bearer $TOKEN"`, "db://me:$PASS@host", "${A}", "${A:-b}", "$(gh auth token)", "`gh auth token`"} {
		if got, err := parseDotenv([]byte("K=" + value)); err != nil || got["K"].value != "" || got["K"].problem == "" {
			t.Errorf("%s gave %+v, %v", value, got["K"], err)
		}
	}
}

func TestDotenvReadsAFileHoweverItIsWritten(t *testing.T) {
	type file struct {
		text string
		want map[string]entry
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	files := rapid.Custom(func(t *rapid.T) file {
		oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		textOf := func(letters string) string { return rapid.StringOf(rapid.RuneFrom([]rune(letters))).Draw(t, "text") }
		f := file{want: map[string]entry{}}
		for range rapid.IntRange(1, 6).Draw(t, "lines") {
			name, quote := oneOf("A", "B_2", "export"), oneOf("", `'`, `"`)
			var value, written string
			switch quote {
			case "":
				value = "v" + textOf(`n=#$\"'é`)
				written = value
			case `'`:
				value = textOf("nA=#${}\\\" \né")
				written = value
			default:
				value = textOf("n=#$\\\"' \né")
				written = escape.Replace(value)
			}
			f.want[name] = entry{value: value}
			f.text += oneOf("", "\n", " # A=\"1\n") + oneOf("", "\t", "export ") + name + oneOf("=", " = ") +
				quote + written + quote + oneOf("", "  ", " # it's a note") + "\n"
		}
		f.text = strings.ReplaceAll(strings.TrimSuffix(f.text, oneOf("", "\n")), "\n", oneOf("\n", "\r\n", "\r"))
		return f
	})
	for seed := range 1000 {
		f := files.Example(seed)
		if got, err := parseDotenv([]byte(f.text)); err != nil || !maps.Equal(got, f.want) {
			t.Fatalf("seed %d: %q gave %q, %v; want %q", seed, f.text, got, err, f.want)
		}
	}
}

func FuzzDotenv(f *testing.F) {
	f.Add("export A='x'\nB=\"y\\\"\nz\" # c\r\nC=`w`")
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseDotenv([]byte(text))
		for name, e := range entries {
			if name == "" || !strings.Contains(text, name) || len(e.value) > len(text) {
				t.Fatalf("%q = %q is not in the file", name, e.value)
			}
		}
	})
}
