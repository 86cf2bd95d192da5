package splice

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"patchbay/base/jsonrpc"
)

const whiteSpace = " \t\r\n"

// layout is how a file breaks and indents its lines.
type layout struct{ eol, step string }

// value writes JSON for a line that starts with indent: a line for each member, and a list on one.
func (l layout) value(value json.RawMessage, indent string) string {
	var parts []string
	for name, part := range jsonrpc.Members(value) {
		if jsonrpc.IsObject(value) {
			parts = append(parts, l.member(name, part, indent+l.step))
		} else {
			parts = append(parts, l.value(part, indent))
		}
	}
	switch {
	case len(parts) == 0:
		return string(value)
	case jsonrpc.IsObject(value):
		return "{" + strings.Join(parts, ",") + l.eol + indent + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func (l layout) member(name string, value json.RawMessage, indent string) string {
	return l.eol + indent + string(jsonrpc.Quote(name)) + ": " + l.value(value, indent)
}

// graft sets a value at path within an object that is being made.
func graft(object json.RawMessage, path Path, value json.RawMessage) json.RawMessage {
	if len(path) == 0 {
		return value
	}
	return jsonrpc.Set(object, path[0], graft(jsonrpc.Get(object, path[0]), path[1:], value))
}

func (t *jsonTree) trace(path Path) Trace {
	if t.root == nil {
		return Trace{Made: len(path)}
	}
	parent, depth := t.deepest(path)
	trace := Trace{Made: len(path) - 1 - depth}
	if inside := t.text[parent.open+1 : parent.close]; isBlank(inside) {
		trace.Inside = string(inside)
	}
	return trace
}

// deepest returns the last object on the way to path that exists, and how many keys lead to it.
func (t *jsonTree) deepest(path Path) (*object, int) {
	parent := t.root
	for depth, name := range path[:len(path)-1] {
		next := t.inside(t.find(parent, name))
		if next == nil {
			return parent, depth
		}
		parent = next
	}
	return parent, len(path) - 1
}

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, whiteSpace)) == 0 }

// objectChange is all that happens to the members of one object.
type objectChange struct {
	removed map[string]bool
	added   json.RawMessage // an object
	inside  string          // what is left between the braces when nothing else is
}

func (t *jsonTree) apply(changes []Change) ([]byte, error) {
	var edits []edit
	byObject := map[*object]*objectChange{}
	changeOf := func(o *object) *objectChange {
		if byObject[o] == nil {
			byObject[o] = &objectChange{removed: map[string]bool{}}
		}
		return byObject[o]
	}
	style := t.layout()
	for _, change := range changes {
		parent, depth := t.deepest(change.Path)
		found := t.find(parent, change.Path[depth])
		exists := found != nil && depth == len(change.Path)-1
		switch {
		case change.Value == nil && !exists:
		case change.Value == nil:
			path := t.widen(change)
			if len(path) == 0 {
				return applyEdits(t.text, []edit{removeLines(t.text, t.root.open, t.root.close+1)}), nil
			}
			removal := changeOf(t.object(path[:len(path)-1]))
			removal.removed[path[len(path)-1]], removal.inside = true, change.Trace.Inside
		case exists && t.isInline(parent):
			edits = append(edits, edit{found.value, found.end, string(change.Value)})
		case exists:
			edits = append(edits, edit{found.value, found.end, style.value(change.Value, t.indentAt(found.start))})
		case found != nil:
			return nil, errorAt(t.text, found.value, change.Path[depth]+" must be an object")
		default:
			addition := changeOf(parent)
			addition.added = graft(addition.added, change.Path[depth:], change.Value)
		}
	}
	for o, change := range byObject {
		if o == nil {
			edits = append(edits, appendLines(t.text, style.value(change.added, ""), style.eol))
		} else {
			edits = append(edits, t.editObject(o, change, style)...)
		}
	}
	return applyEdits(t.text, edits), nil
}

// widen returns the path to remove: with it go the objects that were made for it and hold nothing else.
func (t *jsonTree) widen(removal Change) Path {
	path := removal.Path
	for range min(removal.Trace.Made, len(path)) {
		o := t.object(path[:len(path)-1])
		only := o.members[0]
		if len(o.members) > 1 || !isBlank(t.text[o.open+1:only.start]) || !isBlank(t.text[only.end:o.close]) {
			break
		}
		path = path[:len(path)-1]
	}
	return path
}

func (t *jsonTree) editObject(o *object, change *objectChange, style layout) []edit {
	var edits []edit
	var lastKept *member
	for i, m := range o.members {
		if len(change.removed) > 0 && change.removed[t.name(m)] {
			edits = append(edits, t.removeMember(m)...)
		} else {
			lastKept = &o.members[i]
		}
	}
	trailingComma := len(o.members) > 0 && o.members[len(o.members)-1].comma != 0
	switch wantsComma := trailingComma || change.added != nil; {
	case lastKept == nil:
	case wantsComma && lastKept.comma == 0:
		edits = slices.Insert(edits, 0, edit{lastKept.end, lastKept.end, ","})
	case !wantsComma && lastKept.comma != 0:
		edits = append(edits, edit{from: lastKept.comma, to: lastKept.comma + 1})
	}
	if change.added != nil {
		return append(edits, t.addMembers(o, change.added, style, lastKept != nil, trailingComma))
	}
	if lastKept == nil && t.leavesBlank(o, edits) {
		return []edit{{o.open + 1, o.close, change.inside}}
	}
	return edits
}

func (t *jsonTree) leavesBlank(o *object, edits []edit) bool {
	shifted := make([]edit, len(edits))
	for i, e := range edits {
		shifted[i] = edit{from: e.from - o.open - 1, to: e.to - o.open - 1}
	}
	return isBlank(applyEdits(t.text[o.open+1:o.close], shifted))
}

// removeMember takes a member out with its comma and the white space that brought it in. Comments around it stay.
func (t *jsonTree) removeMember(m member) []edit {
	var edits []edit
	end := m.end
	if m.comma != 0 && isBlank(t.text[m.end:m.comma]) {
		end = m.comma + 1
	} else if m.comma != 0 {
		edits = append(edits, edit{from: m.comma, to: m.comma + 1})
	}
	from, after := backOverBlanks(t.text, m.start), skipBlanks(t.text, end)
	if lineStart := from; backOverBreak(t.text, lineStart) < lineStart {
		if skipBreak(t.text, after) > after {
			from, end = backOverBreak(t.text, lineStart), after
		} else {
			// The line above may end in a comment, so the break stays.
			from, end = m.start, after
		}
	}
	return append(edits, edit{from: from, to: end})
}

// addMembers puts new members last, each on its own lines unless the object is written on one.
func (t *jsonTree) addMembers(o *object, added json.RawMessage, style layout, follows, trailingComma bool) edit {
	at := len(bytes.TrimRight(t.text[:o.close], whiteSpace))
	outer := t.indentAt(o.open)
	indent := outer + style.step
	if len(o.members) > 0 && t.startsLine(o.members[0].start) {
		indent = t.indentAt(o.members[0].start)
	}
	inline := t.isInline(o)
	var members []string
	for name, value := range jsonrpc.Members(added) {
		if inline {
			members = append(members, string(jsonrpc.Quote(name))+":"+string(value))
		} else {
			members = append(members, style.member(name, value, indent))
		}
	}
	text := strings.Join(members, ",")
	if trailingComma {
		text += ","
	}
	switch {
	case inline && follows:
		return edit{at, at, " " + text}
	case inline:
		return edit{at, at, text}
	case at == o.open+1:
		return edit{at, o.close, text + style.eol + outer}
	}
	at = backOverBreak(t.text, at+bytes.IndexByte(t.text[at:], '\n')+1)
	return insertLines(t.text, at, text)
}

// isInline reports whether an object's closing brace shares a line with its contents. An empty one follows the file.
func (t *jsonTree) isInline(o *object) bool {
	if isBlank(t.text[o.open+1 : o.close]) {
		return o != t.root && t.isInline(t.root)
	}
	tail := t.text[len(bytes.TrimRight(t.text[:o.close], whiteSpace)):o.close]
	return !bytes.Contains(tail, []byte("\n"))
}

func (t *jsonTree) startsLine(at int) bool {
	at = backOverBlanks(t.text, at)
	return backOverBreak(t.text, at) < at
}

func (t *jsonTree) indentAt(at int) string {
	lineStart := bytes.LastIndexByte(t.text[:at], '\n') + 1
	return string(t.text[lineStart:skipBlanks(t.text, lineStart)])
}

func (t *jsonTree) layout() layout {
	var step string
	if t.root != nil && len(t.root.members) > 0 && t.startsLine(t.root.members[0].start) {
		step = t.indentAt(t.root.members[0].start)
	}
	return layout{eol: lineEnding(t.text), step: cmp.Or(step, "  ")}
}
