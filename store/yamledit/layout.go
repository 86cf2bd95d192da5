package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// entry is one item of a list or one field of a mapping, with the bytes that belong to it.
type entry struct {
	lead string // white space and comment lines before it
	text string
	gap  string // between it and its comma
	rest string // what follows on its line: a comment, or stray spaces
}

// layout is a list or mapping taken apart, so that entries can come and go while all else stays.
type layout struct {
	start, end  int // the bytes that render replaces
	flow        bool
	open, close string // the brackets, with the space inside them
	lastComma   bool
	newline     string // a line end and the entries' indentation
	lead        string // for a new entry
	entries     []entry
	starts      []int // of each entry's text
}

func (s *source) layout(n *yaml.Node) *layout {
	l := &layout{start: s.body(n), flow: isFlow(n)}
	at, step := l.start, 1
	if l.flow {
		at++
	}
	l.newline = s.lineAt(s.skip(at))
	if n.Kind == yaml.MappingNode {
		step = 2
	}
	for i := step - 1; i < len(n.Content); i += step {
		from := s.skip(at)
		e := entry{lead: s.text[at:from]}
		at = max(from, s.end(n.Content[i]))
		e.text = s.text[from:at]
		comma := s.skip(at)
		if l.lastComma = l.flow && s.has(comma, ','); l.lastComma {
			e.gap, at = s.text[at:comma], comma+1
		}
		after := len(s.text) - len(strings.TrimLeft(s.text[at:], " \t"))
		if s.has(after, '#') || !l.flow {
			after = s.until(after, "\r\n")
			e.rest, at = s.text[at:after], after
		}
		l.entries, l.starts = append(l.entries, e), append(l.starts, from)
	}
	l.end, l.lead = at, " "
	if l.flow {
		l.end = s.end(n)
		l.open, l.close = s.text[l.start:l.start+1], s.text[min(at, l.end):l.end]
	}
	if len(l.entries) > 0 {
		l.open += l.entries[0].lead
		last := l.entries[len(l.entries)-1]
		if !l.flow || strings.ContainsAny(last.lead, "\r\n") {
			l.lead = s.lineAt(l.starts[len(l.starts)-1])
		} else if len(l.entries) > 1 {
			l.lead = last.lead
		}
		l.entries[0].lead = l.lead
	}
	return l
}

// remove takes out the entries that gone reports. The comment lines above one stay, for the next.
func (l *layout) remove(gone func(i int) bool) {
	var comments string
	for i := range l.entries {
		e := &l.entries[i]
		if comments != "" && !strings.ContainsAny(e.lead, "\r\n") {
			e.lead = l.newline
		}
		e.lead, comments = comments+e.lead, ""
		if gone(i) && strings.Contains(e.lead, "#") {
			comments = strings.TrimRight(e.lead, blanks)
		}
	}
	if comments != "" && l.flow && !strings.ContainsAny(l.close, "\r\n") {
		l.close = l.newline + l.close
	}
	l.close = comments + l.close
}

// render puts entries where the old ones were.
func (l *layout) render(entries []entry) string {
	var out strings.Builder
	inComment := false
	onItsOwnLine := func(text string) string {
		if inComment && !strings.ContainsAny(text, "\r\n") {
			return l.newline + strings.TrimLeft(text, blanks)
		}
		return text
	}
	for i, e := range entries {
		if i == 0 {
			e.lead = strings.TrimLeft(e.lead, blanks)
		}
		out.WriteString(onItsOwnLine(e.lead) + e.text)
		if l.flow && (l.lastComma || i < len(entries)-1) {
			out.WriteString(e.gap + ",")
		}
		out.WriteString(e.rest)
		inComment = l.flow && e.rest != ""
	}
	if l.flow && len(entries) == 0 && !strings.Contains(l.open+l.close, "#") {
		return l.open[:1] + l.close[len(l.close)-1:]
	}
	return l.open + out.String() + onItsOwnLine(l.close)
}
