package names

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	taken := func(name string) bool { return name == "a" || name == "a-2" }
	for want, got := range map[string]string{
		"my_key_2": Join("_", " my · key", "#2"),
		"a-3":      Free("a", "-", taken),
		"b":        Free("b", "-", taken),
		"b a c":    strings.Join(Distinct([]string{"b", "a", "b"}, []string{"c", "a"}), " "),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
