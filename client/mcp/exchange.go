package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

// progressCeiling is the longest that progress alone keeps a call alive, unless its time-out is longer.
const progressCeiling = 6 * time.Hour

// request is one message that awaits an answer.
type request struct {
	method   string
	params   json.RawMessage // an object without _meta, or empty
	revision string
	caller   model.Caller
	untimed  bool   // only the context ends it
	accepted func() // a listen was acknowledged
}

// call is a request in flight.
type call struct {
	request
	id       int64
	ctx      context.Context
	abort    context.CancelCauseFunc
	reply    chan jsonrpc.Message
	finished atomic.Bool

	// The session's lock covers these.
	began, heard time.Time
	timer        *time.Timer
}

func (c *call) finish(reply jsonrpc.Message) {
	if c.finished.CompareAndSwap(false, true) {
		c.reply <- reply
	}
}

// unsent marks the failure of a request that never reached the server.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

// NotSent reports whether the request certainly did not run, so that it is safe to send again.
func NotSent(err error) bool {
	_, ok := errors.AsType[unsent](err)
	return ok
}

func timedOut(limit time.Duration) *model.Error {
	return model.Errorf(model.TimedOut, "did not answer in time (timeout_ms is %d)", limit.Milliseconds()).
		WithFix("raise timeout_ms; the first run of an npx or uvx server also downloads it")
}

// exchange sends one request and waits for its answer.
func (s *Session) exchange(ctx context.Context, r request) (json.RawMessage, error) {
	c := &call{request: r, reply: make(chan jsonrpc.Message, 1)}
	c.ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)
	if err := s.register(c); err != nil {
		return nil, unsent{err}
	}
	defer s.forget(c)

	var id [20]byte
	message := jsonrpc.Message{ID: strconv.AppendInt(id[:0], c.id, 10), Method: r.method, Params: s.withMeta(c)}
	err := s.transmit(c.ctx, outgoing{data: message.Encode(), method: r.method, params: r.params, revision: r.revision, call: c})
	if err == nil {
		select {
		case reply := <-c.reply:
			return outcome(reply)
		case <-c.ctx.Done():
		}
	}
	switch {
	case c.finished.Load():
		return outcome(<-c.reply)
	case c.ctx.Err() == nil || NotSent(err):
		return nil, err
	}
	s.cancelRemote(c)
	return nil, context.Cause(c.ctx)
}

func outcome(reply jsonrpc.Message) (json.RawMessage, error) {
	switch {
	case reply.Error != nil:
		return nil, reply.Error
	case !jsonrpc.IsObject(reply.Result):
		return nil, jsonrpc.Errorf(jsonrpc.InternalError, "the server's result is not a JSON object: %.80s", reply.Result)
	}
	return reply.Result, nil
}

func (s *Session) register(c *call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return s.Err()
	}
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	s.lastID++
	c.id = s.lastID
	s.calls[c.id] = c
	if !c.untimed {
		c.began = time.Now()
		c.timer = time.AfterFunc(s.config.Timeout, func() { s.expire(c) })
	}
	return nil
}

func (s *Session) forget(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.calls, c.id)
	if c.timer != nil {
		c.timer.Stop()
	}
}

// expire ends a call, unless progress or a question gave it more time. Any open question
// counts, because a stdio server does not say which call it asks about.
func (s *Session) expire(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit := s.config.Timeout
	left := limit - min(time.Since(c.heard), time.Since(s.answeredAt))
	switch {
	case s.calls[c.id] == nil:
	case len(s.questions) > 0:
		c.timer.Reset(limit)
	case left > 0 && time.Since(c.began) < progressCeiling:
		c.timer.Reset(left)
	default:
		c.abort(s.link.explain(timedOut(limit).WithFix("raise timeout_ms for a server that needs longer")))
	}
}

// cancelRemote tells the server that nobody waits for a call any more.
func (s *Session) cancelRemote(c *call) {
	closingCancels := c.revision == protocol.Modern && s.config.Command == nil
	if closingCancels || c.method == protocol.Initialize || c.method == protocol.Discover || s.life.Err() != nil {
		return
	}
	params := jsonrpc.NewObject(64).Int("requestId", c.id).String("reason", context.Cause(c.ctx).Error()).Close()
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		s.tell(jsonrpc.Message{Method: protocol.Cancelled, Params: params})
	}()
	// The caller may close the session next, so give the notice a moment to leave.
	select {
	case <-sent:
	case <-time.After(250 * time.Millisecond):
	}
}

// withMeta adds the protocol's own members to a call's params.
func (s *Session) withMeta(c *call) json.RawMessage {
	// A tool call always asks for progress, since progress extends its time-out.
	wantsProgress := c.method == protocol.CallTool || c.caller.OnProgress != nil
	if !wantsProgress && c.revision != protocol.Modern && c.caller.Meta == nil {
		return c.params
	}
	meta := jsonrpc.Extend(c.caller.Meta, 40)
	if wantsProgress {
		meta = meta.Int("progressToken", c.id)
	}
	if c.revision == protocol.Modern {
		meta = jsonrpc.Extend(meta.Close(), 320).String(protocol.MetaVersion, protocol.Modern).
			Raw(protocol.MetaClient, clientInfo()).Raw(protocol.MetaCapabilities, s.capabilities(c.caller))
		if c.caller.LogLevel != "" {
			meta = meta.String(protocol.MetaLogLevel, c.caller.LogLevel)
		}
	}
	return jsonrpc.Extend(c.params, len(meta)+12).Raw("_meta", meta.Close()).Close()
}

func (s *Session) capabilities(caller model.Caller) json.RawMessage {
	capabilities := caller.Capabilities
	if capabilities == nil {
		capabilities = s.config.Host.Capabilities
	}
	if s.config.Host.NoRoots {
		return jsonrpc.Without(capabilities, "roots")
	}
	return capabilities
}
