package mcpserve

import (
	"context"
	"encoding/json"
	"slices"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

var emptyObject = json.RawMessage("{}")

func unknownMethod(method string) error {
	return jsonrpc.Errorf(jsonrpc.MethodNotFound, "unknown method %.100q", method)
}

// answerNow serves the methods that need no source.
func (r *request) answerNow() (json.RawMessage, error) {
	p, s := r.peer, r.peer.server
	switch {
	case r.method == protocol.Discover:
		return s.describe(jsonrpc.NewObject(512).Raw("supportedVersions", model.JSON(protocol.Revisions))), nil
	case r.modern():
		return nil, unknownMethod(r.method)
	case r.method == protocol.Initialize:
		opened := client{
			revision:     jsonrpc.String(jsonrpc.Get(r.params, "protocolVersion")),
			name:         jsonrpc.String(jsonrpc.Get(r.params, "clientInfo", "name")),
			capabilities: relayable(jsonrpc.Get(r.params, "capabilities")),
		}
		if !protocol.IsLegacy(opened.revision) {
			opened.revision = protocol.LatestLegacy
		}
		p.legacy.Store(&opened)
		p.initialized.Store(true)
		s.open(func() model.Host { return p.host(opened) })
		return s.describe(jsonrpc.NewObject(512).String("protocolVersion", opened.revision).Raw("serverInfo", s.identity())), nil
	case r.method == protocol.SetLevel:
		changed := r.client
		if changed.logLevel = jsonrpc.String(jsonrpc.Get(r.params, "level")); protocol.LevelRank(changed.logLevel) < 0 {
			return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "%.40q is not a log level", changed.logLevel)
		}
		p.legacy.Store(&changed)
	}
	return emptyObject, nil
}

func (s *Server) identity() json.RawMessage {
	return jsonrpc.NewObject(64).String("name", s.options.Name).String("version", model.Version).Close()
}

// describe finishes the answer to initialize or discover.
func (s *Server) describe(answer jsonrpc.Object) json.RawMessage {
	capabilities := `{"tools":{"listChanged":true}}`
	if s.options.Library != nil {
		capabilities = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
			`"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`
	}
	answer = answer.Raw("capabilities", []byte(capabilities))
	if s.options.Instructions != nil {
		if text := s.options.Instructions(); text != "" {
			answer = answer.String("instructions", text)
		}
	}
	return answer.Close()
}

// serve does the requests that take time.
func (s *Server) serve(ctx context.Context, r *request, caller model.Caller) (json.RawMessage, error) {
	switch library := s.options.Library; r.method {
	case protocol.CallTool:
		call := model.Call{Tool: jsonrpc.String(r.tool), Args: r.arguments, Caller: caller}
		if string(call.Args) == "null" {
			call.Args = nil
		}
		if call.Tool == "" || call.Args != nil && !jsonrpc.IsObject(call.Args) {
			return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "a call needs the tool's name, and its arguments as an object")
		}
		return s.options.Tools.Call(ctx, call)
	case protocol.Listen:
		return s.listen(ctx, r)
	case protocol.GetPrompt, protocol.ReadResource, protocol.Complete:
		if library != nil {
			return library.Request(ctx, r.method, jsonrpc.Without(r.params, "_meta", "inputResponses", "requestState"), caller)
		}
	case protocol.Subscribe, protocol.Unsubscribe:
		if library != nil && !r.modern() {
			return emptyObject, s.subscribe(ctx, &r.peer.notices, jsonrpc.String(jsonrpc.Get(r.params, "uri")), r.method == protocol.Subscribe)
		}
	}
	if i := slices.IndexFunc(protocol.Lists, func(list protocol.List) bool { return list.Method == r.method }); i >= 0 {
		return s.list(ctx, r, protocol.Lists[i])
	}
	return nil, unknownMethod(r.method)
}

// list answers with one page, since some clients never ask for a second.
func (s *Server) list(ctx context.Context, r *request, list protocol.List) (json.RawMessage, error) {
	if jsonrpc.String(jsonrpc.Get(r.params, "cursor")) != "" {
		return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "the cursor is not one that this server gave")
	}
	var items []byte
	if list == protocol.Tools {
		tools, err := s.options.Tools.Tools(ctx)
		if err != nil {
			return nil, err
		}
		items = r.definitions(tools)
	} else if items = []byte("[]"); s.options.Library != nil {
		found, err := s.options.Library.List(ctx, list)
		if err != nil {
			return nil, err
		}
		for i, item := range found {
			found[i] = withoutNulls(item)
		}
		items = jsonrpc.Array(found)
	}
	return jsonrpc.NewObject(len(items)+32).Raw(list.Member, items).Close(), nil
}
