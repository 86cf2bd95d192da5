package schema

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
)

// Assign sets NAME=VALUE pairs in an object, typed by the schema. A dotted name reaches into a
// nested object, and the name of an array is given once for each item, or once with a JSON array.
func (f *Field) Assign(object json.RawMessage, pairs []string) (json.RawMessage, error) {
	var names []string
	texts := map[string][]string{}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return nil, model.Errorf(model.Usage, "an argument is not of the form NAME=VALUE").WithFix("%s", f.usage())
		}
		if texts[name] == nil {
			names = append(names, name)
		}
		texts[name] = append(texts[name], text)
	}
	for _, name := range names {
		path := f.path(name)
		if path == nil {
			return nil, model.Errorf(model.Usage, "the tool has no argument %q", name).WithFix("%s", f.usage())
		}
		value, err := path[len(path)-1].Values(texts[name])
		if err != nil {
			return nil, model.Errorf(model.Usage, "%s %w", name, err)
		}
		object = set(object, path, value)
	}
	return object, nil
}

// AllProperties is Properties, also through the variants of a union.
func (f *Field) AllProperties() []*Field {
	if f.Kind != Union {
		return f.Properties()
	}
	var all []*Field
	for _, variant := range f.Variants {
		for _, property := range variant.Properties() {
			property.Required = false
			at := slices.IndexFunc(all, func(other *Field) bool { return other.Name == property.Name })
			if at < 0 {
				all = append(all, property)
				continue
			}
			either := &Field{Name: property.Name, document: f.document}
			either.addVariant(all[at], false)
			either.addVariant(property, false)
			either.settleVariants()
			all[at] = either
		}
	}
	return all
}

// path finds the fields that a name leads through. A property's own name may hold a dot.
func (f *Field) path(name string) []*Field {
	properties := f.AllProperties()
	if at := slices.IndexFunc(properties, func(p *Field) bool { return p.Name == name }); at >= 0 {
		return properties[at : at+1]
	}
	for _, property := range properties {
		if rest, ok := strings.CutPrefix(name, property.Name+"."); ok && slices.Contains([]Kind{Object, Union, Any}, property.Kind) {
			if inner := property.path(rest); inner != nil {
				return append([]*Field{property}, inner...)
			}
			return nil
		}
	}
	if other := f.Other(name); other != nil {
		return []*Field{other}
	}
	return nil
}

// Values is Value for a field that may be given several times, once for each item of an array.
func (f *Field) Values(texts []string) (json.RawMessage, error) {
	array := f
	if at := slices.IndexFunc(f.Variants, func(v *Field) bool { return v.Kind == Array }); at >= 0 {
		array = f.Variants[at]
	}
	if len(texts) == 1 {
		// What begins like an array is meant as one: a typing slip must not make it a single item.
		value, err := f.Value(texts[0])
		if err == nil || array.Kind != Array || strings.HasPrefix(strings.TrimSpace(texts[0]), "[") {
			return value, err
		}
	} else if array.Kind != Array {
		return nil, errors.New("is given more than once, and is not an array")
	}
	item, list := array.Item(), make([]json.RawMessage, len(texts))
	for i, text := range texts {
		var err error
		if list[i], err = item.Value(text); err != nil {
			return nil, err
		}
	}
	return jsonrpc.Array(list), nil
}

func set(object json.RawMessage, path []*Field, value json.RawMessage) json.RawMessage {
	if !jsonrpc.IsObject(object) {
		object = nil
	}
	if len(path) > 1 {
		value = set(jsonrpc.Get(object, path[0].Name), path[1:], value)
	}
	return jsonrpc.Set(object, path[0].Name, value)
}

// Signature lists the arguments as they are typed, the optional ones in brackets.
func (f *Field) Signature() string {
	var pairs []string
	for _, property := range f.AllProperties() {
		pair := property.Name + "=<" + property.Type() + ">"
		if !property.Required {
			pair = "[" + pair + "]"
		}
		pairs = append(pairs, pair)
	}
	return strings.Join(pairs, " ")
}

func (f *Field) usage() string {
	if signature := f.Signature(); signature != "" {
		return "it takes " + signature
	}
	return "its schema names no arguments"
}

// Mismatches lists the required arguments that an object lacks, and its members that the schema does not name.
func (f *Field) Mismatches(object json.RawMessage) (missing, unknown []string) {
	known, given := map[string]bool{}, map[string]bool{}
	properties := f.AllProperties()
	for _, property := range properties {
		known[property.Name] = true
	}
	for name := range jsonrpc.Members(object) {
		if given[name] = true; !known[name] && len(known) > 0 {
			unknown = append(unknown, name)
		}
	}
	for _, property := range properties {
		if property.Required && !given[property.Name] {
			missing = append(missing, property.Name)
		}
	}
	return missing, unknown
}
