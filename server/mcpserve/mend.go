package mcpserve

import (
	"bytes"
	"encoding/json"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
)

// A client refuses a whole list over one malformed item, and so would lose every other connector's too.
// The slips that servers commonly make are mended here. An item without one passes byte for byte.

// definitions writes tools under their public names.
func (r *request) definitions(tools []model.Tool) []byte {
	size := 2
	for _, tool := range tools {
		size += len(tool.Raw) + len(tool.Name) + 1
	}
	out := append(make([]byte, 0, size), '[')
	scratch := jsonrpc.NewObject(2048)
	for i, tool := range tools {
		definition, hasSchema := scratch[:1], false
		for name, value := range jsonrpc.Members(tool.Raw) {
			switch {
			case name == "name":
				definition = definition.String(name, tool.Name)
				continue
			case name == "execution", isNull(value): // tasks are not relayed
				continue
			case name == "inputSchema":
				value, hasSchema = objectSchema(value), true
			case name == "outputSchema" && isObjectType(jsonrpc.Get(value, "type")):
				value = objectSchema(value)
			case name == "outputSchema" && (!r.modern() || !jsonrpc.IsObject(value)):
				continue
			case name == "annotations", name == "_meta":
				if !jsonrpc.IsObject(value) { // PHP writes an empty object as []
					continue
				}
				if name == "annotations" {
					value = withoutNulls(value)
				}
			}
			definition = definition.Raw(name, value)
		}
		if !hasSchema {
			definition = definition.Raw("inputSchema", objectSchema(nil))
		}
		if scratch = definition; i > 0 {
			out = append(out, ',')
		}
		out = append(append(out, definition...), '}')
	}
	return append(out, ']')
}

func isNull(value json.RawMessage) bool { return string(value) == "null" }

func isObjectType(value json.RawMessage) bool { return string(value) == `"object"` }

func withoutNulls(object json.RawMessage) json.RawMessage {
	if !bytes.Contains(object, []byte("null")) {
		return object
	}
	for name, value := range jsonrpc.Members(object) {
		if isNull(value) {
			object = jsonrpc.Without(object, name)
		}
	}
	return object
}

// objectSchema gives a schema of type object, whose properties are objects and whose required is a list.
func objectSchema(schema json.RawMessage) json.RawMessage {
	if !jsonrpc.IsObject(schema) {
		schema = nil
	}
	typed := false
	for name, value := range jsonrpc.Members(schema) {
		switch {
		case name == "type":
			typed = isObjectType(value)
		case name == "required" && value[0] != '[', name == "properties" && value[0] != '{':
			schema = jsonrpc.Without(schema, name)
		case name == "properties":
			if mended := objectProperties(value); mended != nil {
				schema = jsonrpc.Set(schema, name, mended)
			}
		}
	}
	if !typed {
		return jsonrpc.Set(schema, "type", json.RawMessage(`"object"`))
	}
	return schema
}

// objectProperties spells out the schemas true and false. It returns nil if every property is an object already.
func objectProperties(properties json.RawMessage) json.RawMessage {
	sound := true
	for _, schema := range jsonrpc.Members(properties) {
		sound = sound && schema[0] == '{'
	}
	if sound {
		return nil
	}
	mended := jsonrpc.NewObject(len(properties))
	for name, schema := range jsonrpc.Members(properties) {
		if string(schema) == "false" {
			schema = json.RawMessage(`{"not":{}}`)
		} else if schema[0] != '{' {
			schema = emptyObject
		}
		mended = mended.Raw(name, schema)
	}
	return mended.Close()
}
