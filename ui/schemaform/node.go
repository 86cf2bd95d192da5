package schemaform

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"patchbay/base/jsonrpc"
	"patchbay/base/schema"
	"patchbay/ui"
)

// shape is how a field is filled in.
type shape int

const (
	typed    shape = iota // text, read by the field's type
	picked                // one of the field's choices
	group                 // an object's properties
	list                  // an array's items
	ticks                 // an array of choices
	tick                  // one of those
	variants              // one of a union's shapes, which is the only child
	adder                 // the row that adds an item to its parent
)

const (
	// A schema can contain itself. Past these limits a value is typed as JSON.
	maxDepth = 10
	maxNodes = 2000
	// More choices than this are not worth a row each.
	maxTicks = 24
	none     = -1
)

// node is a field with what has been entered for it.
type node struct {
	field    *schema.Field
	shape    shape
	parent   *node
	children []*node
	adder    *node // of a list
	depth    int
	budget   *int // nodes that the form may still make

	input  ui.Input
	chosen int // among choices or variants; of a tick, 0 when it is ticked
	open   bool
	choice schema.Choice // of a tick
}

func (n *node) child(field *schema.Field) *node {
	*n.budget--
	c := &node{field: field, parent: n, depth: n.depth + 1, budget: n.budget, chosen: none}
	c.shape = c.shapeOf(field)
	switch c.shape {
	case picked:
		if len(field.Choices) == 1 && field.Required {
			c.chosen = 0
		}
	case group:
		if field.Required || c.depth <= 1 || n.shape != group {
			c.expand()
		}
	case list:
		// Items of one row each need no adder: a blank one always ends the list.
		if item := field.Item(); item.Kind == schema.Array || c.shapeOf(item) > picked {
			c.adder = &node{field: field, shape: adder, parent: c, depth: c.depth + 1}
		}
		if field.Required && c.depth <= 1 || c.adder == nil {
			c.addItem()
		}
	case ticks:
		for _, choice := range field.Item().Choices {
			c.children = append(c.children, &node{field: field, shape: tick, parent: c, depth: c.depth + 1, chosen: none, choice: choice})
		}
	case variants:
		if field.Required {
			c.choose(0)
		}
	}
	return c
}

func (n *node) shapeOf(field *schema.Field) shape {
	hasFields := func(f *schema.Field) bool { return f.Kind == schema.Object && len(f.Properties()) > 0 }
	switch {
	case len(field.Choices) > 0:
		return picked
	case n.depth > maxDepth || *n.budget < 0:
		return typed
	case hasFields(field):
		return group
	case field.Kind == schema.Union && slices.ContainsFunc(field.Variants, hasFields):
		return variants
	case field.Kind != schema.Array:
		return typed
	}
	if item := field.Item(); item.Kind == schema.Enum && len(item.Choices) <= maxTicks {
		return ticks
	}
	return list
}

// expand opens a group.
func (n *node) expand() {
	if n.open = true; n.children == nil {
		for _, property := range n.field.Properties() {
			n.children = append(n.children, n.child(property))
		}
	}
}

func (n *node) addItem() *node {
	item := n.child(n.field.Item())
	n.children = append(n.children, item)
	return item
}

// choices counts what left and right go through.
func (n *node) choices() int {
	if n.shape == variants {
		return len(n.field.Variants)
	}
	return len(n.field.Choices)
}

func (n *node) choose(at int) {
	if n.chosen = at; n.shape == variants {
		if n.children = nil; at != none {
			variant := *n.field.Variants[at]
			variant.Required = true
			n.children = []*node{n.child(&variant)}
		}
	}
}

// options names the choices or the variants.
func (n *node) options() []string {
	var names []string
	for _, choice := range n.field.Choices {
		names = append(names, choice.Label)
	}
	for i, variant := range n.field.Variants {
		name := variant.Title
		for _, property := range variant.Properties() {
			if len(property.Choices) == 1 {
				name = cmp.Or(name, property.Choices[0].Label)
			}
		}
		if name = cmp.Or(name, variant.Type()); slices.Contains(names, name) {
			name += " " + strconv.Itoa(i+1)
		}
		names = append(names, name)
	}
	return names
}

// filled reports whether the person has entered anything here.
func (n *node) filled() bool {
	switch n.shape {
	case typed:
		return n.input.Value() != ""
	case picked:
		return n.chosen != none && (n.choices() > 1 || !n.field.Required)
	case tick, variants:
		return n.chosen != none
	}
	return slices.ContainsFunc(n.children, (*node).filled)
}

// problem is what is wrong with one node's value.
type problem struct {
	at  *node
	err error
}

var errRequired = errors.New("is required")

// value is the node as JSON, or nil if it is to be left out. Unless strict, what is missing is no problem.
func (n *node) value(needed, strict bool) (json.RawMessage, *problem) {
	if !n.filled() {
		switch {
		case !needed:
			return nil, nil
		case n.field.Default != nil:
			return n.field.Default, nil
		case n.field.Nullable:
			return json.RawMessage("null"), nil
		case n.chosen == none && (n.shape <= picked || n.shape == variants):
			if strict {
				return nil, &problem{n, errRequired}
			}
			return nil, nil
		}
	}
	switch n.shape {
	case typed:
		value, err := n.field.Value(n.input.Value())
		if err != nil {
			return nil, &problem{n, err}
		}
		return value, nil
	case picked:
		return n.field.Choices[n.chosen].Value, nil
	case tick:
		return n.choice.Value, nil
	case variants:
		return n.children[0].value(true, strict)
	}
	object := jsonrpc.NewObject(0)
	var items []json.RawMessage
	for _, c := range n.children {
		value, wrong := c.value(n.shape == group && c.field.Required, strict)
		switch {
		case wrong != nil:
			return nil, wrong
		case n.shape == group:
			object = object.Raw(c.field.Name, value)
		case value != nil:
			items = append(items, value)
		}
	}
	if n.shape == group {
		return object.Close(), nil
	}
	return jsonrpc.Array(items), nil
}

// set enters a value as far as the node can hold it.
func (n *node) set(value json.RawMessage) {
	is := func(choice schema.Choice) bool { return bytes.Equal(choice.Value, value) }
	switch n.shape {
	case typed:
		n.input.SetValue(schema.Text(value))
		// Where text could be read as another type, a string needs its quotes.
		if again, _ := n.field.Value(n.input.Value()); n.field.Kind != schema.String && !sameJSON(again, value) {
			n.input.SetValue(string(value))
		}
	case picked:
		n.chosen = slices.IndexFunc(n.field.Choices, is)
	case variants:
		for at := range n.field.Variants {
			n.choose(at)
			n.children[0].set(value)
			if again, _ := n.value(true, false); sameJSON(again, value) {
				return
			}
		}
	case group:
		n.expand()
		for _, c := range n.children {
			if member := jsonrpc.Get(value, c.field.Name); member != nil {
				c.set(member)
			}
		}
	case list:
		n.children = nil
		for _, item := range jsonrpc.Members(value) {
			if *n.budget >= 0 {
				n.addItem().set(item)
			}
		}
		n.keepBlankItem()
	case ticks:
		for _, item := range jsonrpc.Members(value) {
			if at := slices.IndexFunc(n.children, func(c *node) bool { return bytes.Equal(c.choice.Value, item) }); at >= 0 {
				n.children[at].chosen = 0
			}
		}
	}
}

func (n *node) keepBlankItem() {
	if last := len(n.children) - 1; n.shape == list && n.adder == nil && (last < 0 || n.children[last].filled()) {
		n.addItem()
	}
}

// rows lists the nodes under n that show, from top to bottom.
func (n *node) rows(into []*node) []*node {
	if n.shape == group && !n.open {
		return into
	}
	for _, c := range n.children {
		// A variant's fields stand right under the choice of it.
		if n.shape != variants || c.shape != group {
			into = append(into, c)
		}
		into = c.rows(into)
	}
	if n.adder != nil {
		into = append(into, n.adder)
	}
	return into
}

// awaited reports whether a row is blank although the call needs it. A required list awaits its first item.
func (n *node) awaited() bool {
	if n.shape > picked || n.filled() || n.chosen != none || n.field.Default != nil || n.field.Nullable {
		return false
	}
	needed := func(c *node) bool {
		return c.field.Required && c.field.Default == nil || c.parent.shape == list && c.parent.children[0] == c && c.parent.field.Required
	}
	for c := n; c.parent != nil; c = c.parent {
		if !needed(c) && !c.filled() {
			return false
		}
	}
	return true
}
