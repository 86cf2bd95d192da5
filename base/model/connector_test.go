package model

import (
	"slices"
	"testing"
)

func TestKeysAreThoseThatExpandOnceEach(t *testing.T) {
	server := Server{
		EnvKeys: []string{"B", "A"}, Headers: map[string]string{"X": "${A} ${C} $D ${E"}, Env: map[string]string{"Y": "${F}"},
		URL: "https://example.test/${G}", Args: []string{"${H}"},
	}
	want := []string{"B", "A", "C", "F", "G"}
	if got := server.Keys(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if server.KeysInArgs = true; !slices.Equal(server.Keys(), append(want, "H")) {
		t.Errorf("with keys_in_args: got %v", server.Keys())
	}
	if got := Expand("${A}", func(string) string { return "${B}$1" }); got != "${B}$1" {
		t.Errorf("a value was expanded again: %s", got)
	}
}

func TestAnEmptyListAllowsAllAndAnEmptyChoiceNothing(t *testing.T) {
	if nothing := Only(nil).Matcher(); nothing("a") || nothing(NoTools) || !Allowlist(nil).Matcher()("a") {
		t.Error("the two are confused")
	}
}

func TestOnlyAToolThatSaysSoIsARead(t *testing.T) {
	for definition, want := range map[string][2]bool{
		`{"name":"a"}`: {false, true},
		`{"annotations":{"readOnlyHint":"true"}}`:   {false, true},
		`{"annotations":{"destructiveHint":false}}`: {false, false},
		`{"annotations":{"readOnlyHint":true}}`:     {true, false},
	} {
		if tool := ParseTool([]byte(definition)); [2]bool{tool.Read, tool.Destructive} != want {
			t.Errorf("%s: read %t, destructive %t", definition, tool.Read, tool.Destructive)
		}
	}
}
