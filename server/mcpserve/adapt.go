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
			if dropped = append(dropped, "structuredContent"); jsonrpc.Get(result, "content", "") == nil {
				result = jsonrpc.Set(result, "content", jsonrpc.Get(model.TextResult(string(value)), "content"))
			}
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
