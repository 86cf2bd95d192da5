package plain

import "unicode/utf8"

// Brief is Line in at most limit characters, ending in … if it had to be cut.
func Brief(s string, limit int) string {
	if s = Line(s); utf8.RuneCountInString(s) > limit {
		return string([]rune(s)[:limit-1]) + "…"
	}
	return s
}
