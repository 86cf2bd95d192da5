package plain

import (
	"fmt"
	"strings"
	"unicode"
)

const tagBlock = 0xE0000 // its characters stand for ASCII, and have no shape

// isHidden reports whether a character can carry text that a model reads and a terminal does not show.
func isHidden(r rune) bool {
	return r < ' ' && !unicode.IsSpace(r) || r >= 0x7F && r <= 0x9F || r >= tagBlock && r <= tagBlock+0x1EF
}

// Hides reports whether Reveal would show more of s than Text does.
func Hides(s string) bool {
	return !isPrintableASCII(s) && strings.ContainsFunc(s, isHidden)
}

// Reveal is Text for what a person reads before a model does: an escape sequence
// or an invisible letter is spelled out, and not dropped.
func Reveal(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case r >= tagBlock+' ' && r <= tagBlock+'~':
			out.WriteRune(r - tagBlock)
		case isHidden(r):
			fmt.Fprintf(&out, "<%U>", r)
		default:
			out.WriteRune(r)
		}
	}
	return Text(out.String())
}
