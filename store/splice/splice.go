// Package splice reads and edits other programs' JSON and TOML files, and changes only the bytes that it means to.
package splice

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"patchbay/base/plain"
)

// Syntax is the language of a file.
type Syntax int

// The syntaxes. JSON allows comments and trailing commas, since people save both. Backups hold these numbers.
const (
	JSON Syntax = iota
	JSON5
	TOML
)

// Path names a value by the keys that lead to it.
type Path []string

// With returns the path of a value further down.
func (p Path) With(keys ...string) Path { return slices.Concat(p, keys) }

func (p Path) String() string { return strings.Join(p, ".") }

func (p Path) startsWith(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// Change sets one value, or removes it.
type Change struct {
	Path  Path
	Value json.RawMessage // nil removes
	Trace Trace           // for a removal: what else to take back
}

// Trace is what setting a new value does to a file besides adding it.
type Trace struct {
	Made   int    `json:"made,omitempty"`   // how many of the objects around it had to be made
	Inside string `json:"inside,omitempty"` // the white space in the empty object that took it
}

// SyntaxError says where a file stops making sense. It never quotes the file, which may hold secrets.
type SyntaxError struct {
	Line   int
	Reason string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

func errorAt(text []byte, offset int, reason string) *SyntaxError {
	return &SyntaxError{Line: bytes.Count(text[:offset], []byte("\n")) + 1, Reason: reason}
}

// tree is a parsed file in one of the syntaxes.
type tree interface {
	get(Path) json.RawMessage
	keys(Path) []string
	trace(Path) Trace
	apply([]Change) ([]byte, error)
}

// Doc is a parsed file. It is not safe for concurrent use.
type Doc struct {
	tree
	syntax Syntax
	mark   []byte // the byte order mark
	utf16  bool
}

const utf8Mark = "\xEF\xBB\xBF"

// Parse reads a file, whose bytes must not change afterwards. An empty one holds an empty object.
func Parse(data []byte, syntax Syntax) (*Doc, error) { return parseEdit(data, syntax, nil) }

func parseEdit(data []byte, syntax Syntax, before *jsonTree) (*Doc, error) {
	doc := &Doc{syntax: syntax}
	text, marked := bytes.CutPrefix(data, []byte(utf8Mark))
	if marked {
		doc.mark = []byte(utf8Mark)
	} else if bytes.HasPrefix(data, []byte("\xFF\xFE")) || bytes.HasPrefix(data, []byte("\xFE\xFF")) {
		doc.utf16, text = true, plain.Decode(data)
	}
	var err error
	if syntax == TOML {
		doc.tree, err = parseTOML(text)
	} else {
		doc.tree, err = parseJSON(text, syntax == JSON5, before)
	}
	if err != nil {
		return nil, err
	}
	return doc, nil
}

// Get returns a value as standard JSON, or nil. Of duplicate keys the last one counts.
func (d *Doc) Get(path ...string) json.RawMessage { return d.get(path) }

// Keys lists the keys of an object.
func (d *Doc) Keys(path ...string) []string { return d.keys(path) }

// Trace returns what a removal must be given to take back a first setting of path, byte for byte.
func (d *Doc) Trace(path Path) Trace { return d.trace(path) }

// Apply returns the file with the changes made. No path may lie within another.
func (d *Doc) Apply(changes ...Change) ([]byte, error) {
	if d.utf16 {
		return nil, errors.New("it is saved as UTF-16; save it as UTF-8")
	}
	text, err := d.apply(changes)
	if err != nil {
		return nil, err
	}
	if d.mark != nil {
		text = slices.Concat(d.mark, text)
	}
	before, _ := d.tree.(*jsonTree)
	after, err := parseEdit(text, d.syntax, before)
	if err != nil || slices.ContainsFunc(changes, func(c Change) bool { return !Equal(after.get(c.Path), c.Value) }) {
		if bytes.Count(text, []byte("\r")) > bytes.Count(text, []byte("\r\n")) {
			return nil, errors.New("some of its lines end in a lone carriage return; save it with LF or CRLF")
		}
		return nil, errors.New("its layout cannot be edited safely")
	}
	return text, nil
}

// Equal reports whether two JSON values mean the same. Nil equals only nil.
func Equal(a, b json.RawMessage) bool {
	var left, right any
	return bytes.Equal(a, b) || json.Unmarshal(a, &left) == nil && json.Unmarshal(b, &right) == nil && reflect.DeepEqual(left, right)
}

// Render writes a file that holds nothing but one value.
func Render(syntax Syntax, path Path, value json.RawMessage) string {
	if syntax == TOML {
		return tomlTable(path, value, "\n") + "\n"
	}
	return layout{eol: "\n", step: "  "}.value(graft(nil, path, value), "") + "\n"
}

// RenderMember writes one value with its key, as it stands within a file.
func RenderMember(syntax Syntax, path Path, value json.RawMessage) string {
	if syntax == TOML {
		return tomlTable(path, value, "\n")
	}
	return layout{eol: "\n", step: "  "}.member(path[len(path)-1], value, "")[1:]
}

// edit replaces text[from:to].
type edit struct {
	from, to int
	text     string
}

func applyEdits(text []byte, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return a.from - b.from })
	size := len(text)
	for _, e := range edits {
		size += len(e.text)
	}
	out, copied := make([]byte, 0, size), 0
	for _, e := range edits {
		out = append(append(out, text[copied:max(copied, e.from)]...), e.text...)
		copied = max(copied, e.to)
	}
	return append(out, text[copied:]...)
}

// lineEnding returns the one that the file starts with.
func lineEnding(text []byte) string {
	if i := bytes.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// skipBlanks moves forward over spaces and tabs, and backOverBlanks backward.
func skipBlanks(text []byte, at int) int { return len(text) - len(bytes.TrimLeft(text[at:], " \t")) }

func backOverBlanks(text []byte, at int) int { return len(bytes.TrimRight(text[:at], " \t")) }

// skipBreak moves forward over one line break, if there is one, and backOverBreak backward.
func skipBreak(text []byte, at int) int {
	for _, eol := range []string{"\r\n", "\n"} {
		if bytes.HasPrefix(text[at:], []byte(eol)) {
			return at + len(eol)
		}
	}
	return at
}

func backOverBreak(text []byte, at int) int {
	for _, eol := range []string{"\r\n", "\n"} {
		if bytes.HasSuffix(text[:at], []byte(eol)) {
			return at - len(eol)
		}
	}
	return at
}

// appendLines adds lines to a file, which ends in a line break afterwards only if it did before.
func appendLines(text []byte, lines, eol string) edit {
	if len(text) == 0 || text[len(text)-1] == '\n' {
		return edit{len(text), len(text), lines + eol}
	}
	return insertLines(text, len(text), eol+lines)
}

// insertLines inserts lines that start with a break, which must not pair up with a stray carriage return.
func insertLines(text []byte, at int, lines string) edit {
	if text[at-1] == '\r' && lines[0] == '\n' {
		lines = "\r" + lines
	}
	return edit{at, at, lines}
}

// removeLines is the reverse of appendLines, for the whole lines text[from:to].
func removeLines(text []byte, from, to int) edit {
	if to == len(text) {
		return edit{from: backOverBreak(text, from), to: to}
	}
	return edit{from: from, to: skipBreak(text, to)}
}
