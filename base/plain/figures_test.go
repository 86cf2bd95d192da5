package plain

import "testing"

func TestFigures(t *testing.T) {
	for want, got := range map[string]string{
		"1 tool": Count(1, "tool"), "5,200 tools": Count(5200, "tool"),
		"about 999 tokens": Tokens(999), "about 1.9k tokens": Tokens(1900), "about 1.0M tokens": Tokens(999_999),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
