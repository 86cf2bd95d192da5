package splice

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	maxDepth = 500
	// indexDepth reaches the keys of each project in .claude.json. Deeper objects are indexed when asked for.
	indexDepth = 3
)

// object is where an object and its members lie in the text.
type object struct {
	open, close int // the braces
	members     []member
	last        map[string]int // by name, made at the first look-up
}

type member struct {
	start, keyEnd int
	value, end    int
	comma         int // 0 if there is none
	object        *object
}

// scanner checks JSON or JSON5 in one pass. It stops at the first fault by moving to the end.
type scanner struct {
	text  []byte
	at    int
	json5 bool
	err   *SyntaxError
	// sound holds values that were scanned before, by where they may start now. One that is there is not scanned again.
	sound map[int][]byte
	// emit, if set, gets each token but commas, as it is written.
	emit func(token []byte, isKey bool)
}

func (s *scanner) fail(reason string) {
	if s.err == nil {
		if s.at >= len(s.text) {
			reason = "the file ends too early"
		}
		s.err = errorAt(s.text, min(s.at, len(s.text)), reason)
	}
	s.at = len(s.text)
}

// peek skips white space and comments, and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			s.at++
		case c == '/':
			s.comment()
		case s.json5 && (c >= utf8.RuneSelf || c == '\v' || c == '\f'):
			r, size := utf8.DecodeRune(s.text[s.at:])
			if !unicode.IsSpace(r) && r != '\uFEFF' {
				return c
			}
			s.at += size
		default:
			return c
		}
	}
	return 0
}

func (s *scanner) comment() {
	rest := s.text[s.at:]
	switch {
	case bytes.HasPrefix(rest, []byte("//")):
		if end := bytes.IndexAny(rest, "\r\n"); end >= 0 {
			s.at += end
		} else {
			s.at = len(s.text)
		}
	case bytes.HasPrefix(rest, []byte("/*")):
		if inside, _, closed := bytes.Cut(rest[2:], []byte("*/")); closed {
			s.at += len(inside) + 4
		} else {
			s.fail("this comment is never closed")
		}
	default:
		s.fail("a comment starts with // or /*")
	}
}

func (s *scanner) take(end int, isKey bool) {
	if s.emit != nil {
		s.emit(s.text[s.at:end], isKey)
	}
	s.at = end
}

// value scans one value. For an object it returns the index, down to this many levels.
func (s *scanner) value(depth, levels int) *object {
	switch c := s.peek(); {
	case depth > maxDepth:
		s.fail("values are nested too deeply")
	case c == '{':
		return s.object(depth, levels)
	case c == '[':
		s.array(depth)
	case c == '"' || c == '\'' && s.json5:
		s.string(false)
	default:
		if end := s.wordEnd(); s.isLiteral(s.text[s.at:end]) {
			s.take(end, false)
		} else {
			s.fail("a value is expected")
		}
	}
	return nil
}

func (s *scanner) object(depth, levels int) *object {
	var index *object
	if levels > 0 {
		index = &object{open: s.at}
	}
	s.take(s.at+1, false)
	for s.peek() != '}' {
		m := member{start: s.at}
		s.key()
		m.keyEnd = s.at
		if s.peek() != ':' {
			s.fail("a colon is expected")
			return nil
		}
		s.at++
		s.peek()
		m.value = s.at
		if index == nil || !s.skipSound() {
			m.object = s.value(depth+1, levels-1)
		}
		m.end = s.at
		if c := s.peek(); c == ',' {
			m.comma = s.at
			s.at++
		} else if c != '}' {
			s.fail("a comma or } is expected")
			return nil
		}
		if index != nil {
			index.members = append(index.members, m)
		}
	}
	if index != nil {
		index.close = s.at
	}
	s.take(s.at+1, false)
	return index
}

func (s *scanner) skipSound() bool {
	known := s.sound[s.at]
	if known == nil || !bytes.HasPrefix(s.text[s.at:], known) {
		return false
	}
	s.at += len(known)
	return true
}

func (s *scanner) array(depth int) {
	s.take(s.at+1, false)
	for s.peek() != ']' {
		s.value(depth+1, 0)
		if c := s.peek(); c == ',' {
			s.at++
		} else if c != ']' {
			s.fail("a comma or ] is expected")
			return
		}
	}
	s.take(s.at+1, false)
}

func (s *scanner) key() {
	if c := s.peek(); c == '"' || c == '\'' && s.json5 {
		s.string(true)
	} else if end := s.wordEnd(); s.json5 && identifier().Match(s.text[s.at:end]) {
		s.take(end, true)
	} else {
		s.fail("a name in quotes is expected")
	}
}

func (s *scanner) string(isKey bool) {
	text, quote := s.text, s.text[s.at]
	for i := s.at + 1; i < len(text); i++ {
		i = skipOrdinary(text, i, quote)
		if i == len(text) {
			break
		}
		switch c := text[i]; {
		case c == quote:
			s.take(i+1, isKey)
			return
		case c == '\\':
			size := s.escapeSize(text[i+1:])
			if size == 0 {
				s.at = i + 1
				s.fail(`a backslash starts no valid escape; write it as \\`)
				return
			}
			i += size
		case c == '\n' || c == '\r' || c < ' ' && !s.json5:
			s.at = i
			s.fail("a string is not closed, or holds a control character")
			return
		}
	}
	s.fail("this string is never closed")
}

// skipOrdinary returns the next quote, backslash or control character, eight bytes at a step:
// strings are nearly all of a large file.
func skipOrdinary(text []byte, i int, quote byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		quotes, slashes := word^ones*uint64(quote), word^ones*'\\'
		if found := ((quotes-ones)&^quotes | (slashes-ones)&^slashes | (word-ones*' ')&^word) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != quote && text[i] != '\\' && text[i] >= ' ' {
		i++
	}
	return i
}

// escapeSize returns the length of what follows a backslash, or 0 if it is no escape.
func (s *scanner) escapeSize(rest []byte) int {
	hexDigits := func(n int) int {
		if len(rest) <= n || len(bytes.TrimLeft(rest[1:n+1], "0123456789abcdefABCDEF")) > 0 {
			return 0
		}
		return n + 1
	}
	switch {
	case len(rest) == 0:
		return 0
	case rest[0] == 'u':
		return hexDigits(4)
	case !s.json5:
		return min(strings.IndexByte(`"n\/bfrt`, rest[0])+1, 1)
	case rest[0] == 'x':
		return hexDigits(2)
	case rest[0] >= '1' && rest[0] <= '9':
		return 0
	}
	return max(skipBreak(rest, 0), 1)
}

// wordEnd returns the end of a number, a literal or an unquoted key.
func (s *scanner) wordEnd() int {
	end := s.at
	for end < len(s.text) {
		r, size := utf8.DecodeRune(s.text[end:])
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._$+-", r) {
			break
		}
		end += size
	}
	return end
}

var (
	identifier  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`) })
	json5Number = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[+-]?(Infinity|NaN|0[xX][[:xdigit:]]+|((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?)$`)
	})
)

func (s *scanner) isLiteral(word []byte) bool {
	return gjson.ValidBytes(word) || s.json5 && json5Number().Match(word)
}
