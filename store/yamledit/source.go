package yamledit

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const (
	blanks     = " \t\r\n"
	lineBreaks = "\r\n\u0085\u2028\u2029" // all that the parser counts
)

// source finds the bytes of nodes, which know only the line and character at which they start.
type source struct {
	text    string
	newline string // the file's line end
	lines   []int  // the offset of each line
	// The last place found. Nodes are visited mostly in order, so a long line is walked once.
	line, column, offset int
}

func newSource(text string) *source {
	s := &source{text: text, newline: "\n", lines: []int{0}}
	for i, r := range text {
		if strings.ContainsRune(lineBreaks, r) && !strings.HasPrefix(text[i:], "\r\n") {
			s.lines = append(s.lines, i+utf8.RuneLen(r))
		}
	}
	if i := strings.IndexAny(text, "\r\n"); i >= 0 && text[i] == '\r' {
		s.newline = "\r"
		if strings.HasPrefix(text[i:], "\r\n") {
			s.newline = "\r\n"
		}
	}
	return s
}

// start is where a node begins, with its anchor and tag.
func (s *source) start(n *yaml.Node) int {
	if n.Line > len(s.lines) {
		return len(s.text)
	}
	if n.Line != s.line {
		s.line, s.column, s.offset = n.Line, 1, s.lines[n.Line-1]
	}
	for ; s.column < n.Column; s.column++ {
		_, size := utf8.DecodeRuneInString(s.text[s.offset:])
		s.offset += size
	}
	for ; s.column > n.Column; s.column-- {
		_, size := utf8.DecodeLastRuneInString(s.text[:s.offset])
		s.offset -= size
	}
	return s.offset
}

// body is where a node begins, after its anchor and tag.
func (s *source) body(n *yaml.Node) int {
	at := s.start(n)
	if n.Kind == yaml.AliasNode {
		return at
	}
	for _, has := range []bool{n.Anchor != "", n.Style&yaml.TaggedStyle != 0} {
		if has {
			at = s.until(s.skip(at), blanks+",]}")
		}
	}
	if isEmpty(n) {
		return at
	}
	return s.skip(at)
}

// end is the offset after a node's last character.
func (s *source) end(n *yaml.Node) int {
	at := s.body(n)
	switch {
	case n.Kind == yaml.AliasNode:
		return at + 1 + len(n.Value)
	case n.Kind == yaml.ScalarNode:
		return s.scalarEnd(n, at)
	case !isFlow(n):
		return s.end(n.Content[len(n.Content)-1])
	case n.Kind == yaml.MappingNode && !s.has(at, '{'): // the pair in [a: b]
		return s.end(n.Content[1])
	}
	if at++; len(n.Content) > 0 {
		at = s.end(n.Content[len(n.Content)-1])
	}
	if at = s.skip(at); s.has(at, ',') {
		at = s.skip(at + 1)
	}
	return min(at+1, len(s.text))
}

func (s *source) scalarEnd(n *yaml.Node, at int) int {
	switch {
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		for mark, i := s.text[at], at+1; i < len(s.text); i++ {
			if mark == '"' && s.has(i, '\\') || mark == '\'' && s.has(i, mark) && s.has(i+1, mark) {
				i++
			} else if s.has(i, mark) {
				return i + 1
			}
		}
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = s.until(at, "\r\n")
	}
	// Without quotes there are no escapes, so the file differs from the value in white space only.
	for i := range len(n.Value) {
		if c := n.Value[i]; strings.IndexByte(blanks, c) < 0 {
			at += strings.IndexByte(s.text[at:], c) + 1
		}
	}
	return at
}

// endsInOpenText reports whether a node ends in a block of text that a line put right after it would change.
func (s *source) endsInOpenText(n *yaml.Node) bool {
	for isBlock(n) {
		n = n.Content[len(n.Content)-1]
	}
	return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && (strings.HasSuffix(n.Value, "\n\n") || s.until(s.end(n), "\r\n") == len(s.text))
}

// skip passes white space and comments.
func (s *source) skip(at int) int {
	for {
		at = len(s.text) - len(strings.TrimLeft(s.text[at:], blanks))
		if !s.has(at, '#') {
			return at
		}
		at = s.until(at, "\r\n")
	}
}

// until finds the next of chars, or the end of the file.
func (s *source) until(at int, chars string) int {
	if i := strings.IndexAny(s.text[at:], chars); i >= 0 {
		return at + i
	}
	return len(s.text)
}

func (s *source) has(at int, c byte) bool { return at < len(s.text) && s.text[at] == c }

// lineAt is a line end followed by as many spaces as there are characters before at on its line.
func (s *source) lineAt(at int) string {
	before := s.text[strings.LastIndexAny(s.text[:at], "\r\n")+1 : at]
	return s.newline + strings.Repeat(" ", utf8.RuneCountInString(before))
}

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

func isBlock(n *yaml.Node) bool { return len(n.Content) > 0 && !isFlow(n) }

// isEmpty reports whether nothing at all was written for a value.
func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&^yaml.TaggedStyle == 0
}
