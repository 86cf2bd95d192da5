// Package schema reads a tool's JSON Schema as the fields that a person fills in, and turns what
// they type into JSON of the right type. It does not validate: the server has the last word.
package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"patchbay/base/jsonrpc"
)

// Kind is what a field holds.
type Kind string

// The kinds. The first six are JSON Schema's types.
const (
	String  Kind = "string"
	Integer Kind = "integer"
	Number  Kind = "number"
	Boolean Kind = "boolean"
	Object  Kind = "object"
	Array   Kind = "array"
	Enum    Kind = "enum"  // one of Choices
	Union   Kind = "union" // one of Variants
	Any     Kind = "any"
)

// Field is one value that a schema describes.
type Field struct {
	Name        string
	Title       string
	Description string
	Kind        Kind
	Required    bool
	Nullable    bool
	Default     json.RawMessage
	Choices     []Choice // of an Enum or a Boolean
	Variants    []*Field

	keywords keywords
	document *document
}

// Choice is one of the values that a field can have.
type Choice struct {
	Value json.RawMessage
	Label string
}

// keywords holds every value of each keyword in a schema and in those it includes, its own first.
type keywords map[string][]json.RawMessage

func (k keywords) first(name string) json.RawMessage {
	if values := k[name]; len(values) > 0 {
		return values[0]
	}
	return nil
}

// maxIncludes bounds the schemas that one field is made of, since references can go in circles.
const maxIncludes = 512

type document struct {
	root    json.RawMessage
	members map[*byte]map[string]json.RawMessage // of the objects that references pass through
}

// Parse reads a schema. What it cannot make out, such as a reference to another document, is Any.
func Parse(schema json.RawMessage) *Field {
	root := (&document{root: schema, members: map[*byte]map[string]json.RawMessage{}}).field("", schema)
	root.Required = true
	return root
}

func (d *document) field(name string, schemas ...json.RawMessage) *Field {
	budget := maxIncludes
	return d.resolve(name, schemas, &budget)
}

func (d *document) resolve(name string, schemas []json.RawMessage, budget *int) *Field {
	k := keywords{}
	for _, schema := range schemas {
		d.include(k, schema, budget)
	}
	f := &Field{Name: name, keywords: k, document: d, Nullable: jsonrpc.IsTrue(k.first("nullable"))}
	types := items(k.first("type"))
	options := append(items(k.first("anyOf")), items(k.first("oneOf"))...)
	switch {
	case k["const"] != nil || k["enum"] != nil:
		f.readChoices()
	case len(options) > 0 && k["properties"] == nil && k["items"] == nil:
		f.readVariants(options, budget)
	case len(types) > 0:
		for _, kind := range types {
			f.addVariant(&Field{Name: name, keywords: k, document: d, Kind: kindOf(kind, k)}, string(kind) == `"null"`)
		}
		f.settleVariants()
	default:
		f.Kind = kindOf(k.first("type"), k)
	}
	if f.Kind == Boolean {
		f.Choices = booleans()
	}
	f.Title = cmp.Or(jsonrpc.String(k.first("title")), f.Title)
	f.Description = cmp.Or(jsonrpc.String(k.first("description")), f.Description)
	if value := k.first("default"); value != nil && string(value) != "null" {
		f.Default = value
	}
	return f
}

func booleans() []Choice {
	return []Choice{{json.RawMessage("true"), "true"}, {json.RawMessage("false"), "false"}}
}

func (d *document) include(k keywords, schema json.RawMessage, budget *int) {
	if *budget--; *budget < 0 || !jsonrpc.IsObject(schema) {
		return
	}
	var included []json.RawMessage
	for name, value := range jsonrpc.Members(schema) {
		switch name {
		case "$ref":
			included = append(included, d.lookUp(jsonrpc.String(value)))
		case "allOf":
			included = append(included, items(value)...)
		default:
			k[name] = append(k[name], value)
		}
	}
	for _, other := range included {
		d.include(k, other, budget)
	}
}

// lookUp follows a reference within the document. Nothing is ever fetched.
func (d *document) lookUp(ref string) json.RawMessage {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	value := d.root
	for _, step := range steps[1:] {
		if len(value) == 0 {
			break
		}
		members := d.members[&value[0]]
		if members == nil {
			members = map[string]json.RawMessage{}
			for name, member := range jsonrpc.Members(value) {
				members[cmp.Or(name, strconv.Itoa(len(members)))] = member
			}
			d.members[&value[0]] = members
		}
		value = members[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
	}
	return value
}

// items lists an array's items. Anything else has none.
func items(array json.RawMessage) []json.RawMessage {
	var list []json.RawMessage
	if bytes.HasPrefix(array, []byte("[")) {
		for _, item := range jsonrpc.Members(array) {
			list = append(list, item)
		}
	}
	return list
}

func kindOf(name json.RawMessage, k keywords) Kind {
	switch kind := Kind(strings.ToLower(jsonrpc.String(name))); {
	case slices.Contains([]Kind{String, Integer, Number, Boolean, Object, Array}, kind):
		return kind
	case k["properties"] != nil:
		return Object
	case k["items"] != nil:
		return Array
	}
	return Any
}

func (f *Field) readChoices() {
	values, labels := items(f.keywords.first("enum")), items(f.keywords.first("enumNames"))
	if only := f.keywords.first("const"); only != nil {
		values, labels = []json.RawMessage{only}, nil
	}
	for i, value := range values {
		label := Text(value)
		if i < len(labels) {
			label = cmp.Or(jsonrpc.String(labels[i]), label)
		}
		f.Choices = append(f.Choices, Choice{value, cmp.Or(label, `""`)})
	}
	if f.Kind = Enum; len(f.Choices) == 0 {
		f.Kind = Any
	}
}

func (f *Field) readVariants(options []json.RawMessage, budget *int) {
	for _, option := range options {
		// A plain list of titled constants can be long, and costs no more than its size.
		if jsonrpc.Get(option, "const") != nil && *budget >= 0 {
			*budget++
		}
		variant := f.document.resolve(f.Name, []json.RawMessage{option}, budget)
		if variant.Kind == Any {
			variant.Kind = kindOf(f.keywords.first("type"), nil)
		}
		if variant.keywords["const"] != nil && variant.Title != "" {
			variant.Choices[0].Label, variant.Title = variant.Title, ""
		}
		// Zod writes an optional value as anyOf [{not: {}}, value].
		if string(variant.keywords.first("not")) != "{}" {
			f.addVariant(variant, jsonrpc.String(variant.keywords.first("type")) == "null")
		}
	}
	f.settleVariants()
}

func (f *Field) addVariant(variant *Field, null bool) {
	f.Nullable = f.Nullable || null || variant.Nullable
	last := len(f.Variants) - 1
	switch {
	case null:
	case variant.Kind == Union:
		f.Variants = append(f.Variants, variant.Variants...)
	case variant.Kind == Enum && last >= 0 && f.Variants[last].Kind == Enum:
		f.Variants[last].Choices = append(f.Variants[last].Choices, variant.Choices...)
	case variant.Kind == Boolean:
		variant.Choices = booleans()
		fallthrough
	default:
		f.Variants = append(f.Variants, variant)
	}
}

// settleVariants makes a field with a single variant that variant, as for Optional[int].
func (f *Field) settleVariants() {
	switch len(f.Variants) {
	case 0:
		f.Kind = Any
	case 1:
		only := *f.Variants[0]
		only.Nullable = f.Nullable
		*f = only
	default:
		f.Kind = Union
	}
}

// Properties lists an object's fields: the required ones first, and otherwise in the schema's order.
// They are read on demand, because a schema can contain itself.
func (f *Field) Properties() []*Field {
	required := map[string]bool{}
	for _, list := range f.keywords["required"] {
		for _, name := range items(list) {
			required[jsonrpc.String(name)] = true
		}
	}
	lists := slices.Clone(f.keywords["properties"])
	// Beside properties, alternatives only add a few or say which go together.
	for _, option := range append(items(f.keywords.first("anyOf")), items(f.keywords.first("oneOf"))...) {
		lists = append(lists, jsonrpc.Get(option, "properties"))
	}
	var needed, optional []*Field
	seen := map[string]bool{}
	for _, list := range lists {
		for name, schema := range jsonrpc.Members(list) {
			if seen[name] || string(schema) == "false" {
				continue
			}
			seen[name] = true
			property := f.document.field(name, schema)
			if property.Required = required[name]; property.Required {
				needed = append(needed, property)
			} else {
				optional = append(optional, property)
			}
		}
	}
	return append(needed, optional...)
}

// Item describes the items of an array. Those of a tuple are Any.
func (f *Field) Item() *Field { return f.document.field(f.Name, f.keywords["items"]...) }

// Other describes the members that an object has beside its properties. It is nil if it can have none.
func (f *Field) Other(name string) *Field {
	schema := f.keywords.first("additionalProperties")
	if string(schema) == "false" && f.keywords["patternProperties"] == nil {
		return nil
	}
	return f.document.field(name, schema)
}

// Type says in a word or three what the field holds.
func (f *Field) Type() string {
	switch f.Kind {
	case Array:
		if item := f.Item(); item.Kind != Any && item.Kind != Union {
			return "array of " + string(item.Kind)
		}
	case Union:
		var kinds []string
		for _, variant := range f.Variants {
			if !slices.Contains(kinds, string(variant.Kind)) {
				kinds = append(kinds, string(variant.Kind))
			}
		}
		return strings.Join(kinds, " or ")
	}
	return string(f.Kind)
}

// Limits lists what else the schema asks of a value, such as "at least 1".
func (f *Field) Limits() []string {
	var limits []string
	for _, limit := range []struct{ keyword, words string }{
		{"format", ""}, {"minimum", "at least "}, {"exclusiveMinimum", "over "}, {"maximum", "at most "},
		{"exclusiveMaximum", "under "}, {"minLength", "length at least "}, {"maxLength", "length at most "},
		{"minItems", "items at least "}, {"maxItems", "items at most "}, {"pattern", "matching "},
	} {
		// Zod gives every integer JavaScript's own range, which says nothing.
		if value := f.keywords.first(limit.keyword); value != nil && !bytes.HasSuffix(value, []byte("9007199254740991")) {
			limits = append(limits, limit.words+Text(value))
		}
	}
	return limits
}

// Text is a value as a person would type it: a string without its quotes, and anything else as JSON.
func Text(value json.RawMessage) string {
	if bytes.HasPrefix(value, []byte(`"`)) {
		return jsonrpc.String(value)
	}
	return string(value)
}
