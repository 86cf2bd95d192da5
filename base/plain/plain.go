// Package plain keeps text from files and servers as nothing but text.
package plain

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns a text file's bytes into UTF-8, going by its byte order mark, which it drops.
func Decode(data []byte) []byte {
	// The decoders replace what they cannot read, and so never fail.
	text, _, _ := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	return text
}

// DecodeWhole is Decode for text of which nothing may be lost. It guesses no other encoding, since
// their bytes all look alike. A NUL means UTF-32, UTF-16 with no mark, or no text at all.
func DecodeWhole(data []byte) ([]byte, error) {
	text := Decode(data)
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text, and may have been saved as Windows-1252 (ANSI)")
	}
	return text, nil
}

// Text makes s safe for a terminal: no escape sequence, control character or
// direction override is left. Line feeds stay, and a tab becomes spaces.
func Text(s string) string {
	if isPrintableASCII(s) {
		return s
	}
	s = ansi.Strip(strings.ToValidUTF8(s, "\uFFFD"))
	return strings.Map(func(r rune) rune {
		if r != '\n' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)) {
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\t", "    "))
}

// Line is Text on one line, with each run of white space as one space.
func Line(s string) string {
	return strings.Join(strings.Fields(Text(s)), " ")
}

// Cut shortens s to at most width terminal cells, ending in … if it had to.
func Cut(s string, width int) string {
	return ansi.Truncate(s, width, "…")
}

func isPrintableASCII(s string) bool {
	for i := range len(s) {
		if c := s[i]; (c < ' ' && c != '\n') || c > '~' {
			return false
		}
	}
	return true
}

// TextWithTabs is Text for output that may be data, where a tab has to stay one.
func TextWithTabs(s string) string {
	cells := strings.Split(s, "\t")
	for i, cell := range cells {
		cells[i] = Text(cell)
	}
	return strings.Join(cells, "\t")
}
