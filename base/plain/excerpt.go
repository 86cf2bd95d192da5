package plain

import "strings"

// TextWithTabs is Text for output that may be data, where a tab has to stay one.
func TextWithTabs(s string) string {
	cells := strings.Split(s, "\t")
	for i, cell := range cells {
		cells[i] = Text(cell)
	}
	return strings.Join(cells, "\t")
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

// Excerpt is the first limit characters of s as a Line, ending in … if there was more.
func Excerpt(s string, limit int) string {
	head, rest := Head(Line(s), limit)
	if rest != "" {
		return head + "…"
	}
	return head
}
