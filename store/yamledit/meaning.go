package yamledit

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"
)

// tree is what a node means, whatever its style. An edit is checked against it.
// The zero tree is an absent field, and equally a null or empty one.
type tree struct {
	isText bool
	text   string
	items  []tree
	fields map[string]tree
}

func meaning(n *yaml.Node) (t tree) {
	if n == nil {
		return t
	}
	switch n = resolve(n); n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			t.items = append(t.items, meaning(item))
		}
	case yaml.MappingNode:
		t.fields = map[string]tree{}
		for key, value := range pairs(n) {
			if _, seen := t.fields[key.Value]; !seen {
				t.fields[key.Value] = meaning(value)
			}
		}
	default:
		if !isNull(n) {
			t.isText, t.text = true, n.Value
		}
	}
	return t
}

// patched is what old means once it has been given a Field's value.
func patched(old tree, value any) (t tree) {
	switch value := value.(type) {
	case nil:
	case Lines:
		return patched(old, []string(value))
	case map[string]string:
		return patched(tree{}, sortedPatch(value))
	case []string:
		for _, item := range value {
			t.items = append(t.items, patched(tree{}, item))
		}
	case Patch:
		t.fields = map[string]tree{}
		maps.Copy(t.fields, old.fields)
		for _, field := range value {
			t.fields[field.Name] = patched(t.fields[field.Name], field.Value)
		}
	default:
		t.isText, t.text = true, fmt.Sprint(value)
	}
	return t
}

func same(a, b tree) bool {
	for name, field := range a.fields {
		if !same(field, b.fields[name]) {
			return false
		}
	}
	for name, field := range b.fields {
		if _, compared := a.fields[name]; !compared && !same(tree{}, field) {
			return false
		}
	}
	return a.isText == b.isText && a.text == b.text && slices.EqualFunc(a.items, b.items, same)
}

// holds reports whether giving a node this value would change nothing.
func holds(n *yaml.Node, value any) bool {
	old := meaning(n)
	return same(old, patched(old, value))
}
