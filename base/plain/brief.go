package plain

import "unicode/utf8"

// Brief is Line in at most limit characters, ending in … if it had to be cut.
func Brief(s string, limit int) string {
	if s = Line(s); utf8.RuneCountInString(s) > limit {
		return string([]rune(s)[:limit-1]) + "…"
	}
	return s
}

// Head splits s after its first limit characters.
func Head(s string, limit int) (head, rest string) {
	for i := range s {
		if limit == 0 {
			return s[:i], s[i:]
		}
		limit--
	}
	return s, ""
}
