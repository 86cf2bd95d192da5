package plain

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-shellwords"
	"pgregory.net/rapid"
)

func TestNothingThatATerminalActsOnIsLeft(t *testing.T) {
	pieces := []string{"a", "表", "\n", "\r", "\x1b", "\x1b[31m", "\x1b]52;c;AA==\a", "\x9b", "\u009b", "\u202e", "\x00", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		got := Text(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestDecodeGoesByTheMark(t *testing.T) {
	for _, saved := range []string{"é", "\xef\xbb\xbfé", "\xff\xfe\xe9\x00", "\xfe\xff\x00\xe9"} {
		if got := string(Decode([]byte(saved))); got != "é" {
			t.Errorf("%q: got %q", saved, got)
		}
	}
}

func TestAShellReadsBackTheSameWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a '"$;&|\\*é]{1,6}`), 1, 4).Draw(t, "words")
		if got, err := shellwords.Parse(ShellWords(words...)); err != nil || !slices.Equal(got, words) {
			t.Fatalf("%s gave %q, %v", ShellWords(words...), got, err)
		}
	})
}
