package markdown

import (
	"regexp"
	"strings"
	"sync"

	"patchbay/theme"
)

// The groups are: code (two forms), strong (two forms), emphasis (two forms), a link's text and
// its target, and an escaped sign. No span reads past its own sign, so time is linear.
var span = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("``([^`]+)``|`([^`]+)`" +
		`|\*\*([^*\s][^*]*)\*\*|\b__([^_\s][^_]*)__\b` +
		`|\B\*([^*\s](?:[^*]*[^*\s])?)\*\B|\b_([^_\s][^_]*)_\b` +
		`|\[([^\[\]]+)\]\(([^()\s]+)\)` +
		`|\\([\\*_#|\[\]` + "`])")
})

// inline styles the spans of one paragraph.
func inline(text string) string {
	if !strings.ContainsAny(text, "`*_[\\") {
		return text
	}
	var out strings.Builder
	done := 0
	for _, at := range span().FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string {
			if at[2*n] < 0 {
				return ""
			}
			return text[at[2*n]:at[2*n+1]]
		}
		out.WriteString(text[done:at[0]])
		out.WriteString(theme.Info.Render(group(1) + group(2)))
		out.WriteString(theme.Strong.Render(inline(group(3) + group(4))))
		out.WriteString(theme.Emphasis.Render(inline(group(5) + group(6))))
		if label, target := group(7), group(8); label != target {
			out.WriteString(inline(label) + " ")
		}
		out.WriteString(theme.Link.Render(group(8)) + group(9))
		done = at[1]
	}
	return out.String() + text[done:]
}
