package yamledit

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"patchbay/base/model"
)

// Value is one field of a file. An absent one reads as zero. A field of the wrong
// kind reads as zero too, and leaves a problem, which never repeats the value.
type Value struct {
	file *file
	node *yaml.Node // nil if absent or null
	name string     // such as server.args
	line int
}

// Problem returns the first thing found wrong with the file so far.
func (v Value) Problem() *model.Problem { return v.file.problem }

// Present reports whether the field is there and not null.
func (v Value) Present() bool { return v.node != nil }

// Line is where the field is, or where its parent is if it is absent.
func (v Value) Line() int { return v.line }

// Fail records that the field is wrong. The message follows the field's name.
func (v Value) Fail(format string, args ...any) {
	v.file.fail(v.line, v.name+" "+fmt.Sprintf(format, args...), mendLine)
}

func (v Value) is(kind yaml.Kind, wanted string) bool {
	if v.node != nil && v.node.Kind != kind {
		v.Fail("must be %s", wanted)
	}
	return v.node != nil && v.node.Kind == kind
}

func (v Value) child(key string, line int, n *yaml.Node) Value {
	if v.name != "" {
		key = v.name + "." + key
	}
	if n != nil && isNull(resolve(n)) {
		n = nil
	}
	if n != nil {
		n = resolve(n)
	}
	return Value{file: v.file, node: n, name: key, line: line}
}

// Field returns the field of this name. One that differs in letter case or by a hyphen
// is a problem: read as absent, `Tools:` would allow every tool.
func (v Value) Field(name string) Value {
	var near *yaml.Node
	if v.is(yaml.MappingNode, "a block of `name: value` fields") {
		for key, value := range pairs(v.node) {
			if key.Value == name {
				return v.child(name, key.Line, value)
			}
			if len(key.Value) >= len(name) && strings.EqualFold(strings.ReplaceAll(strings.TrimSpace(key.Value), "-", "_"), name) {
				near = key
			}
		}
	}
	if near != nil {
		v.child(near.Value, near.Line, nil).Fail("must be spelled %s", name)
	}
	return v.child(name, v.line, nil)
}

// Fields yields every field.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.is(yaml.MappingNode, "a block of `name: value` fields") {
			return
		}
		seen := map[string]bool{}
		for key, value := range pairs(v.node) {
			if !seen[key.Value] && !yield(key.Value, v.child(key.Value, key.Line, value)) {
				return
			}
			seen[key.Value] = true
		}
	}
}

// pairs yields a mapping's own fields and then those that it merges with <<. The first of a name counts.
func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) { walkPairs(n, yield) }
}

func walkPairs(n *yaml.Node, yield func(key, value *yaml.Node) bool) bool {
	var merged []*yaml.Node
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), n.Content[i+1]
		switch {
		case !isMerge(key):
			if !yield(key, value) {
				return false
			}
		case resolve(value).Kind == yaml.SequenceNode:
			merged = resolve(value).Content
		default:
			merged = []*yaml.Node{value}
		}
	}
	return !slices.ContainsFunc(merged, func(m *yaml.Node) bool { return !walkPairs(resolve(m), yield) })
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.Style == 0 }

// Text returns a single value as it was typed, so that 0, true and 1.10 are text too.
func (v Value) Text() string {
	if !v.is(yaml.ScalarNode, "a single value (put it in quotes if it starts with [ or {)") {
		return ""
	}
	return v.node.Value
}

// Word returns one of choices, whatever its letter case, or "" if the field is absent.
func (v Value) Word(choices ...string) string {
	word := strings.ToLower(strings.TrimSpace(v.Text()))
	if v.Present() && !slices.Contains(choices, word) {
		v.Fail("must be one of %s", strings.Join(choices, ", "))
		return ""
	}
	return word
}

// List returns a list of single values. It is never nil.
func (v Value) List() []string {
	items := []string{}
	if v.is(yaml.SequenceNode, "a list, such as [a, b]") {
		for _, item := range v.node.Content {
			if item = resolve(item); item.Kind != yaml.ScalarNode {
				v.line = item.Line
				v.Fail("must list single values (put an item in quotes if it holds a colon or a bracket)")
			}
			items = append(items, item.Value)
		}
	}
	return items
}

// Map returns a block of single values. It is never nil.
func (v Value) Map() map[string]string {
	values := map[string]string{}
	for name, field := range v.Fields() {
		values[name] = field.Text()
	}
	return values
}

// Int returns a whole number from least to most.
func (v Value) Int(least, most int) int {
	n, err := strconv.Atoi(strings.ReplaceAll(v.Text(), "_", ""))
	if v.Present() && (err != nil || n < least || n > most) {
		v.Fail("must be a whole number from %d to %d", least, most)
		return 0
	}
	return n
}

// Float returns a number from least to most.
func (v Value) Float(least, most float64) float64 {
	n, err := strconv.ParseFloat(v.Text(), 64)
	if within := n >= least && n <= most; v.Present() && (err != nil || !within) {
		v.Fail("must be a number from %g to %g", least, most)
		return 0
	}
	return n
}

// Bool returns true for true, yes or on.
func (v Value) Bool() bool {
	word := v.Word("true", "false", "yes", "no", "on", "off")
	return word == "true" || word == "yes" || word == "on"
}
