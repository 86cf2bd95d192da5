package splice

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"patchbay/base/jsonrpc"
)

type tomlTree struct {
	text   []byte
	values map[string]any // only passes through, as JSON
}

func parseTOML(text []byte) (*tomlTree, error) {
	t := &tomlTree{text: text, values: map[string]any{}}
	err := toml.Unmarshal(text, &t.values)
	if err == nil {
		return t, nil
	}
	fault := &SyntaxError{Line: 1, Reason: strings.TrimPrefix(err.Error(), "toml: ")}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		fault.Line, _ = located.Position()
	}
	return nil, fault
}

func (t *tomlTree) value(path Path) any {
	var value any = t.values
	for _, name := range path {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

func (t *tomlTree) get(path Path) json.RawMessage {
	value := t.value(path)
	if value == nil {
		return nil
	}
	written, err := json.Marshal(value)
	if err != nil {
		return json.RawMessage("null") // it holds inf or nan
	}
	return written
}

func (t *tomlTree) keys(path Path) []string {
	table, _ := t.value(path).(map[string]any)
	return slices.Sorted(maps.Keys(table))
}

// A table needs no parents, so there is nothing to take back.
func (t *tomlTree) trace(Path) Trace { return Trace{} }

// apply removes each old value, then adds the new ones.
func (t *tomlTree) apply(changes []Change) ([]byte, error) {
	text := t.text
	for _, change := range changes {
		for edits := tomlRemoval(text, change.Path); len(edits) > 0; edits = tomlRemoval(text, change.Path) {
			text = applyEdits(text, edits)
		}
	}
	for _, change := range changes {
		if change.Value != nil {
			text = applyEdits(text, []edit{tomlAddition(text, change.Path, change.Value)})
		}
	}
	return text, nil
}

// statement is a table's header or a key with its value.
type statement struct {
	path     Path // from the top of the file
	from, to int
	isHeader bool
	brace    int         // where the value is an inline table: the place after its {
	inline   []statement // its pairs
}

func statements(text []byte) []statement {
	var all []statement
	var table Path
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			all = append(all, pair(node, table))
			continue
		}
		table = tomlPath(node, nil)
		start := int(node.Child().Raw.Offset)
		all = append(all, statement{path: table, from: start, to: start, isHeader: true})
	}
	for i, s := range all {
		rest, _, _ := bytes.Cut(text[s.to:], []byte("\n"))
		all[i].from = bytes.LastIndexByte(text[:s.from], '\n') + 1
		all[i].to += len(bytes.TrimSuffix(rest, []byte("\r")))
	}
	return all
}

func tomlPath(node *unstable.Node, under Path) Path {
	path := under.With()
	for key := node.Key(); key.Next(); {
		path = append(path, string(key.Node().Data))
	}
	return path
}

func pair(node *unstable.Node, table Path) statement {
	s := statement{path: tomlPath(node, table), from: int(node.Raw.Offset), to: int(node.Raw.Offset + node.Raw.Length)}
	if value := node.Value(); value.Kind == unstable.InlineTable {
		s.brace = int(value.Raw.Offset) + 1
		for child := value.Children(); child.Next(); {
			s.inline = append(s.inline, pair(child.Node(), s.path))
		}
	}
	return s
}

// tomlRemoval takes out the first piece of a value: a table can be spread over a file.
func tomlRemoval(text []byte, path Path) []edit {
	all := statements(text)
	for i, s := range all {
		if !s.path.startsWith(path) {
			if edits := inlineRemoval(text, s.inline, path); edits != nil {
				return edits
			}
			continue
		}
		if !s.isHeader {
			return []edit{removeLines(text, s.from, s.to)}
		}
		for _, next := range all[i+1:] {
			if next.isHeader {
				break
			}
			s.to = next.to
		}
		// The blank line that sets a table apart goes with it.
		if above := backOverBreak(text, s.from); above < s.from && backOverBreak(text, above) < above {
			s.from = above
		}
		return []edit{removeLines(text, s.from, s.to)}
	}
	return nil
}

func inlineRemoval(text []byte, pairs []statement, path Path) []edit {
	for i, s := range pairs {
		after := skipBlanks(text, s.to)
		switch {
		case !s.path.startsWith(path):
			if edits := inlineRemoval(text, s.inline, path); edits != nil {
				return edits
			}
		case bytes.HasPrefix(text[after:], []byte(", ")):
			return []edit{{from: s.from, to: after + 2}}
		case text[after] == ',':
			return []edit{{from: s.from, to: after + 1}}
		case i > 0:
			return []edit{{from: pairs[i-1].to, to: s.to}}
		default:
			return []edit{{from: s.from, to: s.to}}
		}
	}
	return nil
}

// tomlAddition appends a table, unless its parent is an inline one, which nothing outside may extend.
func tomlAddition(text []byte, path Path, value json.RawMessage) edit {
	for _, s := range statements(text) {
		if s.brace > 0 && path.startsWith(s.path) {
			written := tomlKeys(path[len(s.path):]) + " = " + tomlValue(value)
			if len(s.inline) > 0 {
				written += ", "
			}
			return edit{s.brace, s.brace, written}
		}
	}
	eol := lineEnding(text)
	table := tomlTable(path, value, eol)
	if len(text) > 0 {
		table = eol + table
	}
	return appendLines(text, table, eol)
}

func tomlTable(path Path, object json.RawMessage, eol string) string {
	return strings.Join(append([]string{"[" + tomlKeys(path) + "]"}, tomlPairs(object)...), eol)
}

func tomlPairs(object json.RawMessage) []string {
	var pairs []string
	for name, value := range jsonrpc.Members(object) {
		pairs = append(pairs, tomlKeys(Path{name})+" = "+tomlValue(value))
	}
	return pairs
}

func tomlValue(value json.RawMessage) string {
	switch value[0] {
	case '"':
		return tomlString(jsonrpc.String(value))
	case '{':
		return "{ " + strings.Join(tomlPairs(value), ", ") + " }"
	case '[':
		var items []string
		for _, item := range jsonrpc.Members(value) {
			items = append(items, tomlValue(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return string(value)
}

func tomlKeys(path Path) string {
	keys := make([]string, len(path))
	for i, name := range path {
		keys[i] = name
		if name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
			keys[i] = tomlString(name)
		}
	}
	return strings.Join(keys, ".")
}

// tomlString is a JSON string, but for the one control character that only TOML forbids.
func tomlString(text string) string {
	return strings.ReplaceAll(string(jsonrpc.Quote(text)), "\x7f", `\u007f`)
}
