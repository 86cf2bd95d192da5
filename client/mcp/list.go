package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

// Offers reports whether the server has a list.
func (s *Session) Offers(list protocol.List) bool { return s.offers(list.Capability) }

// List returns every page of a list, each item once, within the time-out.
func (s *Session) List(ctx context.Context, list protocol.List) ([]json.RawMessage, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.config.Timeout, timedOut(s.config.Timeout))
	defer cancel()
	items, err := s.pages(ctx, list)
	switch {
	case model.Is(err, model.TimedOut):
		return nil, s.link.explain(model.AsError(err))
	case err == nil && list == protocol.Tools && s.modern() && s.config.Command == nil:
		return s.learnHeaders(items), nil
	}
	return items, err
}

func (s *Session) pages(ctx context.Context, list protocol.List) ([]json.RawMessage, error) {
	var items []json.RawMessage
	var params json.RawMessage
	keys, cursors, size := map[string]bool{}, map[string]bool{}, 0
	for {
		page, err := s.Request(ctx, list.Method, params, model.Caller{})
		// A refusal says that there is no such list only on its first page.
		if code := jsonrpc.CodeOf(err); params == nil && (code == jsonrpc.MethodNotFound || code != 0 && !s.Offers(list)) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		var cursor json.RawMessage
		for name, value := range jsonrpc.Members(page) {
			switch name {
			case "nextCursor":
				cursor = value
			case list.Member:
				for _, item := range jsonrpc.Members(value) {
					if key := jsonrpc.String(jsonrpc.Get(item, list.Key)); key != "" && !keys[key] {
						keys[key], items = true, append(items, item)
					}
				}
			}
		}
		if size += len(page); len(items) > model.MaxTools || len(cursors) > model.MaxTools || size > 4*model.MaxMessageBytes {
			return nil, model.Errorf(model.TooLarge, "its list of %s is past the limit of %d items or 256 MiB", list.Member, model.MaxTools).
				WithFix("use the server's own options to offer fewer")
		}
		// Only the modern revision counts an empty cursor as one.
		if next := string(cursor); next == "" || next == "null" || next == `""` && !s.modern() || cursors[next] {
			return items, nil
		}
		cursors[string(cursor)] = true
		params = jsonrpc.NewObject(0).Raw("cursor", cursor).Close()
	}
}

// learnHeaders notes which arguments travel in headers too, and drops the tools that mark them wrongly.
func (s *Session) learnHeaders(tools []json.RawMessage) []json.RawMessage {
	byTool := map[string][]protocol.ParamHeader{}
	defer s.paramHeaders.Store(&byTool)
	return slices.DeleteFunc(tools, func(tool json.RawMessage) bool {
		name := jsonrpc.String(jsonrpc.Get(tool, "name"))
		headers, err := protocol.ParamHeaders(jsonrpc.Get(tool, "inputSchema"))
		if err != nil {
			s.warn(fmt.Sprintf("the tool %s is left out: %v", name, err))
		} else if headers != nil {
			byTool[name] = headers
		}
		return err != nil
	})
}
