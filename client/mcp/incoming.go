package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

const maxQuestions = 64

var errWithdrawn = errors.New("the server withdrew its question")

// notice handles a notification. It runs on the reading goroutine, so notices keep their order.
func (s *Session) notice(message jsonrpc.Message, parent *call) {
	switch message.Method {
	case protocol.Progress:
		s.progress(message.Params)
		return
	case protocol.Cancelled:
		s.cancelled(jsonrpc.Get(message.Params, "requestId"))
		return
	case protocol.Acknowledged:
		if c := s.callOf(jsonrpc.Get(message.Params, "_meta", protocol.MetaSubscription)); c != nil && c.accepted != nil {
			c.accepted()
		}
		return
	case protocol.Log:
		if calls := s.suspects(parent, func(c *call) bool { return c.caller.OnLog != nil }); calls != nil {
			calls[0].caller.OnLog(message.Params)
			return
		}
	}
	if notify := s.config.Host.Notify; notify != nil {
		notify(message.Method, message.Params)
	}
}

func (s *Session) progress(params json.RawMessage) {
	c := s.callOf(jsonrpc.Get(params, "progressToken"))
	var progress model.Progress
	if c == nil || c.finished.Load() || json.Unmarshal(params, &progress) != nil {
		return
	}
	s.mu.Lock()
	c.heard = time.Now()
	s.mu.Unlock()
	if c.caller.OnProgress != nil {
		c.caller.OnProgress(progress)
	}
}

// cancelled withdraws one of the server's questions, or ends one of our listens.
func (s *Session) cancelled(id json.RawMessage) {
	s.mu.Lock()
	withdraw := s.questions[string(id)]
	s.mu.Unlock()
	if withdraw != nil {
		withdraw(errWithdrawn)
	} else if c := s.callOf(id); c != nil && c.method == protocol.Listen {
		c.finish(jsonrpc.Message{Result: json.RawMessage("{}")})
	}
}

// question answers a request from a legacy server, without holding up its other messages.
func (s *Session) question(message jsonrpc.Message, parent *call) {
	if message.Method == protocol.Ping {
		go s.tell(jsonrpc.Message{ID: message.ID, Result: json.RawMessage("{}")})
		return
	}
	var calls []*call
	// Roots belong to the client as a whole, so a call that ends must not take the question with it.
	if message.Method != protocol.ListRoots || s.config.Host.Ask == nil {
		calls = s.suspects(parent, func(c *call) bool { return c.caller.Ask != nil })
	}
	ctx, withdraw := context.WithCancelCause(s.life)
	id := string(message.ID)
	s.mu.Lock()
	admitted := len(s.questions) < maxQuestions && s.questions[id] == nil
	if admitted {
		s.questions[id] = withdraw
	}
	s.mu.Unlock()
	go func() {
		defer withdraw(nil)
		reply := jsonrpc.Message{ID: message.ID, Error: jsonrpc.Errorf(jsonrpc.InvalidRequest, "too many open requests")}
		if admitted {
			result, err := s.askThrough(ctx, calls, message)
			reply.Result, reply.Error = result, wireError(err)
			s.mu.Lock()
			delete(s.questions, id)
			s.answeredAt = time.Now()
			s.mu.Unlock()
		}
		if !errors.Is(context.Cause(ctx), errWithdrawn) {
			s.tell(reply)
		}
	}()
}

// askThrough puts a question to the first of calls that is still there. Any of them
// may be the one that waits for the answer, so the question lasts until all have ended.
func (s *Session) askThrough(ctx context.Context, calls []*call, question jsonrpc.Message) (answer json.RawMessage, err error) {
	if calls == nil {
		return s.ask(ctx, nil, question.Method, question.Params)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for _, c := range calls {
			select {
			case <-c.ctx.Done():
			case <-ctx.Done():
			}
		}
	}()
	for _, c := range calls {
		if answer, err = s.ask(ctx, c.caller.Ask, question.Method, question.Params); !errors.Is(err, context.Canceled) || ctx.Err() != nil {
			break
		}
	}
	if errors.Is(err, context.Canceled) && question.Method == protocol.ListRoots {
		return s.roots.give(), nil
	}
	return answer, err
}

// ask puts a question to asker, else to the host. With nobody there it gives the answer that grants nothing.
func (s *Session) ask(ctx context.Context, asker model.Asker, method string, params json.RawMessage) (json.RawMessage, error) {
	if asker == nil {
		asker = s.config.Host.Ask
	}
	isRoots := method == protocol.ListRoots
	switch {
	case isRoots && s.config.Host.NoRoots:
		return noRoots, nil
	case isRoots && asker == nil:
		return s.roots.give(), nil
	case asker != nil && (isRoots || method == protocol.Elicit || method == protocol.Sample):
		return asker(ctx, method, params)
	case method == protocol.Elicit:
		return json.RawMessage(`{"action":"cancel"}`), nil
	}
	return nil, jsonrpc.Errorf(jsonrpc.MethodNotFound, "the client does not answer %s", method)
}

func wireError(err error) *jsonrpc.Error {
	if known, ok := errors.AsType[*jsonrpc.Error](err); ok || err == nil {
		return known
	}
	return jsonrpc.Errorf(jsonrpc.InternalError, "%v", err)
}

// Notify sends a notification of the client's, which only a legacy server takes.
func (s *Session) Notify(method string, params json.RawMessage) {
	if !s.modern() {
		s.tell(jsonrpc.Message{Method: method, Params: params})
	}
}
