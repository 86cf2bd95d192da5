package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

// listenPatience is how long the next request waits for a notification stream, so that it misses nothing.
const listenPatience = 500 * time.Millisecond

// watch opens the way by which the server sends what belongs to no call.
func (s *Session) watch(ctx context.Context) {
	if web, ok := s.link.(*httpLink); ok && !s.modern() {
		s.listening = web.listen()
		if s.config.Host.Notify != nil {
			await(ctx, s.listening)
		}
		return
	}
	if !s.modern() || s.config.Host.Notify == nil {
		return
	}
	filter := jsonrpc.NewObject(0)
	for _, capability := range []string{"tools", "prompts", "resources"} {
		if s.offers(capability, "listChanged") {
			filter = filter.Raw(capability+"ListChanged", []byte("true"))
		}
	}
	if len(filter) > 1 {
		await(ctx, s.listen(s.life, filter.Close()))
	}
}

func await(ctx context.Context, ready <-chan struct{}) {
	select {
	case <-ready:
		return // without the cost of a timer
	default:
	}
	select {
	case <-ready:
	case <-ctx.Done():
	case <-time.After(listenPatience):
	}
}

// listen keeps a modern subscription open until ctx ends. Its channel closes at the server's first word.
func (s *Session) listen(ctx context.Context, filter json.RawMessage) <-chan struct{} {
	ready := make(chan struct{})
	accepted := sync.OnceFunc(func() { close(ready) })
	params := jsonrpc.NewObject(0).Raw("notifications", filter).Close()
	go keepOpen(ctx, func() bool {
		_, err := s.exchange(ctx, request{method: protocol.Listen, params: params, revision: protocol.Modern, untimed: true, accepted: accepted})
		accepted()
		return jsonrpc.CodeOf(err) == 0 && !isRefusal(err)
	})
	return ready
}

// keepOpen runs a stream again each time it ends, for as long as run says so, waiting longer after quick ends.
func keepOpen(ctx context.Context, run func() (again bool)) {
	const shortest, longest = 250 * time.Millisecond, time.Minute
	for wait := shortest; ; wait = min(2*wait, longest) {
		began := time.Now()
		if !run() {
			return
		}
		if time.Since(began) > longest {
			wait = shortest
		}
		if sleep(ctx, wait) != nil {
			return
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Subscribe asks for a notification whenever a resource changes.
func (s *Session) Subscribe(ctx context.Context, uri string) error {
	listening, stop := context.WithCancel(s.life)
	if previous := s.swapSubscription(uri, stop); previous != nil {
		defer previous()
	}
	if !s.modern() {
		_, err := s.Request(ctx, protocol.Subscribe, member("uri", uri), model.Caller{})
		return err
	}
	uris := jsonrpc.Array([]json.RawMessage{jsonrpc.Quote(uri)})
	await(ctx, s.listen(listening, jsonrpc.NewObject(0).Raw("resourceSubscriptions", uris).Close()))
	return nil
}

// Unsubscribe undoes Subscribe.
func (s *Session) Unsubscribe(ctx context.Context, uri string) (err error) {
	if stop := s.swapSubscription(uri, nil); stop != nil {
		stop()
	}
	if !s.modern() {
		_, err = s.Request(ctx, protocol.Unsubscribe, member("uri", uri), model.Caller{})
	}
	return err
}

// restore tells a server that forgot the session what it had been told.
func (s *Session) restore() {
	s.mu.Lock()
	s.logLevel = ""
	uris := slices.Collect(maps.Keys(s.subscribed))
	s.mu.Unlock()
	for _, uri := range uris {
		_ = s.Subscribe(s.life, uri)
	}
}

func (s *Session) swapSubscription(uri string, stop context.CancelFunc) context.CancelFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous := s.subscribed[uri]
	if delete(s.subscribed, uri); stop != nil {
		s.subscribed[uri] = stop
	}
	return previous
}
