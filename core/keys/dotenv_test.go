package keys

import (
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
