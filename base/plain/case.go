package plain

import "strings"

// UpperFirst makes a phrase fit to begin a sentence.
func UpperFirst(s string) string {
	first, rest := Head(s, 1)
	return strings.ToUpper(first) + rest
}

// LowerFirst makes a label fit to stand inside one.
func LowerFirst(s string) string {
	first, rest := Head(s, 1)
	return strings.ToLower(first) + rest
}
