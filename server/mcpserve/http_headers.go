package mcpserve

import (
	"context"
	"net/http"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

// checkHeaders holds a message's headers against its body, so that nothing routed by the one runs by the other.
func (s *Server) checkHeaders(r *http.Request, message jsonrpc.Message) (modern bool, problem *jsonrpc.Error) {
	announced := r.Header.Get(protocol.HeaderVersion)
	stated := jsonrpc.String(jsonrpc.Get(message.Params, "_meta", protocol.MetaVersion))
	switch {
	case stated == "" && (announced == "" || protocol.IsLegacy(announced)):
		return false, nil
	case stated == "" && announced != protocol.Modern:
		return false, unsupported(announced)
	case stated == "" && message.ID != nil:
		return true, missingMeta()
	case stated != "" && stated != announced:
		return true, mismatch(protocol.HeaderVersion)
	case announced != protocol.Modern:
		return !protocol.IsLegacy(announced), nil
	case r.Header.Get(protocol.HeaderMethod) != message.Method:
		return true, mismatch(protocol.HeaderMethod)
	}
	name, named := protocol.RoutingName(message.Method, message.Params)
	if named && !says(r, protocol.HeaderName, name, true) {
		return true, mismatch(protocol.HeaderName)
	}
	if message.Method != protocol.CallTool {
		return true, nil
	}
	s.open(func() model.Host { return sharedHost(client{revision: protocol.Modern}) })
	for _, param := range s.headersOf(r.Context(), name) {
		if value, given := param.Value(jsonrpc.Get(message.Params, "arguments")); !says(r, param.Header, value, given) {
			return true, mismatch(param.Header)
		}
	}
	return true, nil
}

// says reports whether a header has this value, or is absent where it should be.
func says(r *http.Request, header, value string, present bool) bool {
	sent := r.Header.Values(header)
	if len(sent) != 1 || !present {
		return len(sent) == 0 && !present
	}
	decoded, ok := protocol.DecodeHeader(sent[0])
	return ok && decoded == value
}

func mismatch(header string) *jsonrpc.Error {
	return jsonrpc.Errorf(jsonrpc.HeaderMismatch, "the %s header is missing or does not match the body", header)
}

func (s *Server) headersOf(ctx context.Context, tool string) []protocol.ParamHeader {
	if known := s.paramHeaders.Load(); known != nil {
		return (*known)[tool]
	}
	tools, err := s.options.Tools.Tools(ctx)
	if err != nil {
		return nil
	}
	byTool := map[string][]protocol.ParamHeader{}
	for _, each := range tools {
		if headers, err := protocol.ParamHeaders(each.InputSchema()); err == nil && headers != nil {
			byTool[each.Name] = headers
		}
	}
	s.paramHeaders.Store(&byTool)
	return byTool[tool]
}
