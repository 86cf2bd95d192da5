// Package names makes ids and key names, and handles lists of them.
package names

import (
	"slices"
	"strconv"
	"strings"
)

// Words returns the runs of ASCII letters and digits in text.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}

// Join makes one name out of the words of the parts.
func Join(separator string, parts ...string) string {
	return strings.Join(Words(strings.Join(parts, " ")), separator)
}

// Free returns name or, if that is taken, the same with the first free number.
func Free(name, separator string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = name + separator + strconv.Itoa(n)
	}
	return candidate
}

// Distinct joins lists and drops the repeats, keeping each name where it first appears.
func Distinct(lists ...[]string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(name string) bool {
		repeat := seen[name]
		seen[name] = true
		return repeat
	})
}
