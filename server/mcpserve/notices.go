package mcpserve

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

// listener is a stream of notifications: a legacy client's connection, or a modern client's listen request.
type listener struct {
	peer  *peer
	id    json.RawMessage // of the listen request; nil for a legacy client
	lists map[string]bool // the list changes that a listen asked for

	mu        sync.Mutex
	out       outlet // nil while a legacy HTTP client has no stream open
	resources map[string]bool
}

func (l *listener) outlet() outlet {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out
}

func (l *listener) wants(method string, params json.RawMessage) bool {
	switch {
	case method == protocol.ResourceUpdated:
		l.mu.Lock()
		defer l.mu.Unlock()
		// An update may name something inside the resource that was subscribed to.
		return l.resources[jsonrpc.String(jsonrpc.Get(params, "uri"))] || l.id == nil && len(l.resources) > 0 && !l.peer.shared
	case l.id != nil:
		return l.lists[method]
	case method == protocol.Log:
		return l.peer.legacy.Load().wantsLog(params)
	}
	return true
}

// stamp puts this listen's id in place of the one that a notification came with.
func (l *listener) stamp(params json.RawMessage) json.RawMessage {
	meta := jsonrpc.Get(params, "_meta")
	if l.id == nil && jsonrpc.Get(meta, protocol.MetaSubscription) == nil {
		return params
	}
	if meta = jsonrpc.Set(meta, protocol.MetaSubscription, l.id); len(meta) == len("{}") {
		meta = nil
	}
	return jsonrpc.Set(params, "_meta", meta)
}

// Notify sends a notification to the clients that asked for its kind.
func (s *Server) Notify(method string, params json.RawMessage) {
	if method == protocol.ToolsChanged {
		s.paramHeaders.Store(nil)
	}
	s.mu.Lock()
	listeners := slices.Collect(maps.Keys(s.listeners))
	s.mu.Unlock()
	for _, l := range listeners {
		if out := l.outlet(); out != nil && l.wants(method, params) {
			_ = out.send(s.life, jsonrpc.Message{Method: method, Params: l.stamp(params)}.Encode()) // a client that is gone needs no news
		}
	}
}

// tune makes out the way to a listener. A nil out turns it off, and keeps its subscriptions.
func (s *Server) tune(l *listener, out outlet) {
	l.mu.Lock()
	l.out = out
	l.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.listeners, l); out != nil {
		s.listeners[l] = true
	}
}

// forget ends a listener and its subscriptions.
func (s *Server) forget(l *listener) {
	s.tune(l, nil)
	l.mu.Lock()
	uris := slices.Collect(maps.Keys(l.resources))
	l.mu.Unlock()
	for _, uri := range uris {
		_ = s.subscribe(s.life, l, uri, false) // at worst the server sends updates that nobody wants
	}
}

// subscribe adds or removes one of a listener's resources. The library hears only of the first and the last.
func (s *Server) subscribe(ctx context.Context, l *listener, uri string, on bool) error {
	method, others := protocol.Unsubscribe, s.count(l, uri, on)
	if on {
		method = protocol.Subscribe
	}
	if others {
		return nil
	}
	_, err := s.options.Library.Request(ctx, method, jsonrpc.NewObject(0).String("uri", uri).Close(), model.Caller{})
	if err != nil {
		s.count(l, uri, false)
	}
	return err
}

// count notes whether l is subscribed to uri, and reports whether any other listener is.
func (s *Server) count(l *listener, uri string, on bool) (others bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.resources[uri] {
		delete(l.resources, uri)
		s.subscribers[uri]--
	}
	if others = s.subscribers[uri] > 0; on {
		if l.resources == nil {
			l.resources = map[string]bool{}
		}
		l.resources[uri] = true
		s.subscribers[uri]++
	} else if !others {
		delete(s.subscribers, uri)
	}
	return others
}

// listen serves a modern client's subscription until it is cancelled.
func (s *Server) listen(ctx context.Context, r *request) (json.RawMessage, error) {
	l := &listener{peer: r.peer, id: r.id, lists: map[string]bool{}}
	defer s.forget(l)
	wanted, accepted := jsonrpc.Get(r.params, "notifications"), jsonrpc.NewObject(0)
	for _, list := range []protocol.List{protocol.Tools, protocol.Prompts, protocol.Resources} {
		name := list.Capability + "ListChanged"
		if jsonrpc.IsTrue(jsonrpc.Get(wanted, name)) && (list == protocol.Tools || s.options.Library != nil) {
			l.lists[list.Changed], accepted = true, accepted.Raw(name, []byte("true"))
		}
	}
	var uris []json.RawMessage
	for _, uri := range jsonrpc.Members(jsonrpc.Get(wanted, "resourceSubscriptions")) {
		if s.options.Library != nil && s.subscribe(ctx, l, jsonrpc.String(uri), true) == nil {
			uris = append(uris, uri)
		}
	}
	if uris != nil {
		accepted = accepted.Raw("resourceSubscriptions", jsonrpc.Array(uris))
	}
	// The gate keeps the acknowledgement first, without a gap in which a change would be missed.
	gate := &gatedOutlet{outlet: r.out}
	gate.Lock()
	s.tune(l, gate)
	r.notify(ctx, protocol.Acknowledged, l.stamp(jsonrpc.NewObject(0).Raw("notifications", accepted.Close()).Close()))
	gate.Unlock()
	<-ctx.Done()
	return l.stamp(emptyObject), nil
}

type gatedOutlet struct {
	outlet
	sync.Mutex
}

func (g *gatedOutlet) send(ctx context.Context, message []byte) error {
	g.Lock()
	defer g.Unlock()
	return g.outlet.send(ctx, message)
}
