package mcpserve

import (
	"bytes"
	"encoding/json"
	"strings"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

// adapt makes a result of either era right for the client's revision, and changes nothing else.
func (r *request) adapt(result json.RawMessage) json.RawMessage {
	fromModern := jsonrpc.Find(result, "resultType") != nil
	switch {
	case r.modern() && fromModern:
		return result
	case r.modern():
		return r.modernize(result)
	case fromModern:
		dropped := []string{"resultType", "ttlMs", "cacheScope"}
		if value := jsonrpc.Find(result, "structuredContent"); value != nil && !jsonrpc.IsObject(value) {
			dropped = append(dropped, "structuredContent")
		}
		result = jsonrpc.Without(result, dropped...)
	}
	if r.revision >= protocol.WithLinks {
		return result
	}
	switch r.method {
	case protocol.CallTool:
		return mapItems(result, "content", r.oldContent)
	case protocol.GetPrompt:
		return mapItems(result, "messages", func(message json.RawMessage) json.RawMessage {
			return jsonrpc.Set(message, "content", r.oldContent(jsonrpc.Get(message, "content")))
		})
	}
	return result
}

func (r *request) modernize(result json.RawMessage) json.RawMessage {
	out := jsonrpc.Extend(result, 160).String("resultType", "complete")
	isOurs := r.method == protocol.Discover || strings.HasSuffix(r.method, "/list")
	if isOurs || r.method == protocol.ReadResource && jsonrpc.Find(result, "ttlMs") == nil {
		out = out.Int("ttlMs", 0).String("cacheScope", "private")
	}
	if isOurs {
		out = out.Raw("_meta", jsonrpc.NewObject(0).Raw(protocol.MetaServer, r.peer.server.identity()).Close())
	}
	return out.Close()
}

func mapItems(object json.RawMessage, name string, change func(json.RawMessage) json.RawMessage) json.RawMessage {
	if !bytes.Contains(object, []byte("resource_link")) && !bytes.Contains(object, []byte("audio")) {
		return object
	}
	var items []json.RawMessage
	for _, item := range jsonrpc.Members(jsonrpc.Get(object, name)) {
		items = append(items, change(item))
	}
	return jsonrpc.Set(object, name, jsonrpc.Array(items))
}

// oldContent turns a kind of content that the client's revision lacks into text.
func (r *request) oldContent(content json.RawMessage) json.RawMessage {
	field := func(name string) string { return jsonrpc.String(jsonrpc.Get(content, name)) }
	var text string
	switch kind := field("type"); {
	case kind == "resource_link":
		text = "[resource " + field("name") + ": " + field("uri") + "]"
	case kind == "audio" && r.revision < protocol.WithAudio:
		text = "[audio, " + field("mimeType") + ", which this client's protocol version cannot carry]"
	default:
		return content
	}
	return jsonrpc.NewObject(0).String("type", "text").String("text", text).Close()
}

// adaptError swaps a code that the client's revision does not have.
func (r *request) adaptError(err *jsonrpc.Error) *jsonrpc.Error {
	adapted := *err
	switch code := err.Code; {
	case r.modern() && code == jsonrpc.ResourceNotFound:
		adapted.Code = jsonrpc.InvalidParams
	case !r.modern() && code == jsonrpc.InvalidParams && r.method == protocol.ReadResource && jsonrpc.Get(err.Data, "uri") != nil:
		adapted.Code = jsonrpc.ResourceNotFound
	case r.modern() && code == jsonrpc.URLElicitationRequired:
		adapted.Code = jsonrpc.InternalError
		for _, step := range jsonrpc.Members(jsonrpc.Get(err.Data, "elicitations")) {
			adapted.Message += "; the person must first open " + jsonrpc.String(jsonrpc.Get(step, "url"))
		}
	}
	return &adapted
}

// definitions writes tools under their public names. A client refuses the whole list over one
// malformed tool, so the slips that servers commonly make are mended here.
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
			case name == "execution", value[0] == 'n': // tasks are not relayed; null is never valid
				continue
			case name == "inputSchema":
				if hasSchema = true; !isObjectSchema(value) {
					value = objectSchema(value)
				}
			case name == "outputSchema" && !r.modern() && !isObjectSchema(value):
				continue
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

func isObjectSchema(schema json.RawMessage) bool {
	return string(jsonrpc.Get(schema, "type")) == `"object"`
}

func objectSchema(schema json.RawMessage) json.RawMessage {
	if !jsonrpc.IsObject(schema) {
		schema = nil
	}
	return jsonrpc.Set(schema, "type", json.RawMessage(`"object"`))
}
