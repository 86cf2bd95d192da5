package jsonrpc

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Members walks the outermost members of a JSON object, or the items of an array (with empty
// names), without copying. It does not validate, and data must not change afterwards.
func Members(data []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		container := view(data)
		if container.Type != gjson.JSON {
			return
		}
		container.ForEach(func(name, value gjson.Result) bool {
			end := value.Index + len(value.Raw)
			return end <= len(data) && yield(name.Str, data[value.Index:end:end])
		})
	}
}

func view(data []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data)))
}

// Get returns the value at a path of member names, or nil.
func Get(object []byte, path ...string) json.RawMessage {
	for _, step := range path {
		var found []byte
		for name, value := range Members(object) {
			if name == step {
				found = value
				break
			}
		}
		object = found
	}
	return object
}

// Find is Get for a member that a large object usually lacks: one quick search then spares the walk.
func Find(object []byte, name string) json.RawMessage {
	// A search stops at each first letter, and capitals are the rarest.
	capital := max(strings.IndexFunc(name, unicode.IsUpper), 0)
	head, tail := []byte(name[:capital]), []byte(name[capital:])
	for from := 0; from < len(object); from++ {
		i := bytes.Index(object[from:], tail)
		if i < 0 {
			break
		}
		if from += i; bytes.HasSuffix(object[:from], head) {
			return Get(object, name)
		}
	}
	return nil
}

// String decodes a JSON string. Anything else gives "".
func String(value json.RawMessage) string {
	return view(value).Str
}

// IsTrue reports whether a value is the JSON true.
func IsTrue(value json.RawMessage) bool { return string(value) == "true" }

// IsObject reports whether a value is a JSON object.
func IsObject(value json.RawMessage) bool { return jsontext.Value(value).Kind() == '{' }

// Quote encodes a JSON string.
func Quote(text string) json.RawMessage {
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(text)+2), text) // invalid UTF-8 is replaced
	return quoted
}

// Set returns object with one member replaced in its place, or added at the end.
func Set(object []byte, name string, value json.RawMessage) json.RawMessage {
	out := NewObject(len(object) + len(name) + len(value) + 4)
	for other, old := range Members(object) {
		if other == name {
			old, value = value, nil
		}
		out = out.Raw(other, old)
	}
	return out.Raw(name, value).Close()
}

// Without returns object less the named members.
func Without(object []byte, names ...string) json.RawMessage {
	out := NewObject(len(object))
	for name, value := range Members(object) {
		if !slices.Contains(names, name) {
			out = out.Raw(name, value)
		}
	}
	return out.Close()
}

// Array joins JSON values.
func Array(items []json.RawMessage) json.RawMessage {
	size := len(items) + 2
	for _, item := range items {
		size += len(item)
	}
	out := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, item...)
	}
	return append(out, ']')
}

// Object is a JSON object that is being built from values that are already encoded.
type Object []byte

// NewObject starts an object with room for size bytes.
func NewObject(size int) Object { return append(make([]byte, 0, size+2), '{') }

// Extend starts an object with the members of another, byte for byte, and room for size more bytes.
func Extend(object []byte, size int) Object {
	object = bytes.TrimSpace(object)
	if len(object) < 2 {
		return NewObject(size)
	}
	return append(NewObject(len(object)+size), bytes.TrimSpace(object[1:len(object)-1])...)
}

func (o Object) name(name string) Object {
	if len(o) > 1 {
		o = append(o, ',')
	}
	o, _ = jsontext.AppendQuote(o, name)
	return append(o, ':')
}

// Raw adds a member, unless value is empty.
func (o Object) Raw(name string, value []byte) Object {
	if len(value) == 0 {
		return o
	}
	return append(o.name(name), value...)
}

// String adds a string member.
func (o Object) String(name, value string) Object {
	o, _ = jsontext.AppendQuote(o.name(name), value)
	return o
}

// Int adds an integer member.
func (o Object) Int(name string, value int64) Object {
	return strconv.AppendInt(o.name(name), value, 10)
}

// Close finishes the object.
func (o Object) Close() json.RawMessage { return json.RawMessage(append(o, '}')) }
