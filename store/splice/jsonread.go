package splice

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"patchbay/base/jsonrpc"
)

type jsonTree struct {
	text  []byte
	json5 bool
	root  *object // nil in a file of nothing but white space and comments
}

// parseJSON reads a file. Given the one that it is an edit of, it is quick where the two are the same.
func parseJSON(text []byte, json5 bool, before *jsonTree) (*jsonTree, error) {
	t := &jsonTree{text: text, json5: json5}
	s := scanner{text: text, json5: json5, sound: map[int][]byte{}}
	if before != nil {
		before.listSound(before.root, len(text)-len(before.text), s.sound)
	}
	if s.peek() == '{' {
		t.root = s.object(0, indexDepth)
		if s.peek(); s.at < len(text) {
			s.fail("there is more after the closing }")
		}
	} else if s.at < len(text) {
		s.fail("the file must hold an object, starting with {")
	}
	if s.err != nil {
		return nil, s.err
	}
	return t, nil
}

// listSound enters each object and array where it starts if it lies before all edits, and where if after them.
func (t *jsonTree) listSound(o *object, growth int, sound map[int][]byte) {
	if o == nil {
		return
	}
	for _, m := range o.members {
		if value := t.text[m.value:m.end]; value[0] == '{' || value[0] == '[' {
			sound[m.value], sound[m.value+growth] = value, value
			t.listSound(m.object, growth, sound)
		}
	}
}

func (t *jsonTree) name(m member) string {
	return jsonrpc.String(t.standard(t.text[m.start:m.keyEnd], true))
}

// find returns the member of this name, or nil.
func (t *jsonTree) find(o *object, name string) *member {
	if o == nil {
		return nil
	}
	if o.last == nil {
		o.last = make(map[string]int, len(o.members))
		for i, m := range o.members {
			o.last[t.name(m)] = i
		}
	}
	if i, ok := o.last[name]; ok {
		return &o.members[i]
	}
	return nil
}

// inside returns the object that is a member's value, or nil.
func (t *jsonTree) inside(m *member) *object {
	if m == nil || t.text[m.value] != '{' {
		return nil
	}
	if m.object == nil {
		s := scanner{text: t.text, at: m.value, json5: t.json5}
		m.object = s.object(0, indexDepth)
	}
	return m.object
}

func (t *jsonTree) object(path Path) *object {
	o := t.root
	for _, name := range path {
		o = t.inside(t.find(o, name))
	}
	return o
}

func (t *jsonTree) keys(path Path) []string {
	var names []string
	if o := t.object(path); o != nil {
		for i, m := range o.members {
			if name := t.name(m); t.find(o, name) == &o.members[i] {
				names = append(names, name)
			}
		}
	}
	return names
}

func (t *jsonTree) get(path Path) json.RawMessage {
	s := scanner{text: t.text, json5: t.json5}
	if len(path) > 0 {
		m := t.find(t.object(path[:len(path)-1]), path[len(path)-1])
		if m == nil {
			return nil
		}
		s.at = m.value
	} else if t.root == nil {
		return json.RawMessage("{}")
	}
	var out []byte
	s.emit = func(token []byte, isKey bool) {
		if len(out) > 0 && !strings.ContainsRune("{[:", rune(out[len(out)-1])) && token[0] != '}' && token[0] != ']' {
			out = append(out, ',')
		}
		if out = append(out, t.standard(token, isKey)...); isKey {
			out = append(out, ':')
		}
	}
	s.value(0, 0)
	return out
}

// standard writes one token as standard JSON.
func (t *jsonTree) standard(token []byte, isKey bool) []byte {
	switch {
	case !t.json5:
		return token
	case token[0] == '"' || token[0] == '\'':
		return standardString(token[1 : len(token)-1])
	case isKey:
		return jsonrpc.Quote(string(token))
	case json.Valid(token) || bytes.ContainsAny(token, "{}[]"):
		return token
	}
	if whole, err := strconv.ParseInt(string(token), 0, 64); err == nil {
		return strconv.AppendInt(nil, whole, 10)
	}
	if number, err := strconv.ParseFloat(string(token), 64); err == nil {
		if written, err := json.Marshal(number); err == nil {
			return written
		}
	}
	return []byte("null") // as JSON.stringify writes Infinity and NaN
}

func standardString(inside []byte) []byte {
	out := []byte{'"'}
	for i := 0; i < len(inside); i++ {
		c := inside[i]
		if c == '\\' {
			i++
			switch c = inside[i]; c {
			case 'b', 'f', 'n', 'r', 't', 'u', '\\':
				out = append(out, '\\', c)
				continue
			case 'x':
				out = append(out, `\u00`...)
				continue
			case '\r', '\n':
				i = max(skipBreak(inside, i)-1, i)
				continue
			case 'v':
				c = '\v'
			case '0':
				c = 0
			}
		}
		if c < ' ' || c == '"' {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = append(out, c)
		}
	}
	return append(out, '"')
}
