package search

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestFilter(t *testing.T) {
	rows := []string{"research|", "search_nodes|Find nodes", "search|", "contacts.delete|Remove a person", "send|Write an Email", "Ölçü|", "créer|"}
	for query, want := range map[string]string{
		"":          "research search_nodes search contacts.delete send Ölçü créer",
		"search":    "search search_nodes research",
		"SN":        "search_nodes send",
		"del cont":  "contacts.delete",
		"email":     "send",
		"rmv":       "contacts.delete",
		"rap":       "",
		"nodes xyz": "",
		"öl":        "Ölçü",
	} {
		var names []string
		for _, row := range Filter(rows, query, func(row string) (string, string) {
			name, text, _ := strings.Cut(row, "|")
			return name, text
		}) {
			names = append(names, row[:strings.Index(row, "|")])
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}

func TestOffsetsAreBytes(t *testing.T) {
	if got := InName("sn", "表search_nodes"); !slices.Equal(got, []int{3, 10}) {
		t.Errorf("got %v", got)
	}
	if got := InText("rmv", "Or Remove"); !slices.Equal(got, []int{3, 5, 7}) {
		t.Errorf("got %v", got)
	}
	if got := InText("sn", "search nodes"); got != nil {
		t.Errorf("scattered letters of a text are lit: %v", got)
	}
}

func TestANameFindsItselfAndIsLitOnWholeCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, query := rapid.String().Draw(t, "name"), rapid.String().Draw(t, "query")
		if len(New(1, func(int) (string, string) { return name, "" }).Find(name)) != 1 {
			t.Fatal("not found")
		}
		for _, at := range slices.Concat(InName(query, name), InName(name, name), InText(query, name)) {
			if at >= len(name) || !utf8.RuneStart(name[at]) {
				t.Fatalf("offset %d", at)
			}
		}
	})
}

func TestAShortNameIsRankedAmongManyScatteredOnes(t *testing.T) {
	names := append(slices.Repeat([]string{"a_rather_distant_name"}, 3*mostScored), "search_nodes")
	if found := Filter(names, "sn", func(name string) (string, string) { return name, "" }); len(found) != len(names) || found[0] != "search_nodes" {
		t.Errorf("found %d, with %s first", len(found), found[0])
	}
}
