// Package mcp is the one MCP client: stdio, Streamable HTTP and legacy SSE, in every protocol revision.
// It reads the envelope of a message and passes the rest on as bytes.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/proc"
	"patchbay/base/protocol"
	"patchbay/base/redact"
)

// Config says how to reach one server: by Command, or else at URL.
type Config struct {
	Command    *proc.Spec
	ExitFix    string // what to do when Command exits
	URL        string
	Header     http.Header
	Authorizer model.Authorizer // nil where Header is all there is

	Timeout  time.Duration
	Host     model.Host
	Observer model.Observer
	Masker   *redact.Masker
	// Started is called when the server first answers, before the protocol is settled.
	Started func()
}

// link carries messages to a server, and hands what comes back to Session.receive.
type link interface {
	send(ctx context.Context, out outgoing) error
	// explain adds what the transport knows, such as stderr, to a failure.
	explain(err *model.Error) *model.Error
	close()
}

// outgoing is one encoded message, with what HTTP needs to put it in an envelope.
type outgoing struct {
	data     []byte
	method   string
	params   json.RawMessage
	revision string // empty for initialize
	call     *call  // nil unless an answer is awaited
}

// Session is an open connection to a server. It is safe for concurrent use.
type Session struct {
	config Config
	link   link
	info   model.ServerInfo // fixed once Open returns
	opened atomic.Bool
	// listening is closed once a legacy HTTP server has answered the request for its notifications.
	listening <-chan struct{}
	firstCall sync.Once
	roots     heldRoots
	// life ends with the session, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc

	mu         sync.Mutex
	lastID     int64
	calls      map[int64]*call
	questions  map[string]context.CancelCauseFunc // the server's open requests, by id
	answeredAt time.Time
	logLevel   string
	subscribed map[string]context.CancelFunc

	paramHeaders atomic.Pointer[map[string][]protocol.ParamHeader] // by tool
}

var errStopped = errors.New("the server was stopped")

func newSession(config Config) *Session {
	s := &Session{
		config:     config,
		calls:      map[int64]*call{},
		questions:  map[string]context.CancelCauseFunc{},
		subscribed: map[string]context.CancelFunc{},
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// Info is what the server said about itself.
func (s *Session) Info() model.ServerInfo { return s.info }

// Mask hides the connector's credentials in a JSON value.
func (s *Session) Mask(data []byte) []byte { return s.config.Masker.JSON(data) }

// Done is closed when the session has ended, by Close or because the server went away.
func (s *Session) Done() <-chan struct{} { return s.life.Done() }

// Err says why the session ended, or is nil while it lasts.
func (s *Session) Err() error { return context.Cause(s.life) }

// Close ends the session, and returns when a stdio server's processes are gone.
func (s *Session) Close() {
	s.fail(model.Errorf(model.Unreachable, "%w", errStopped))
	s.link.close()
}

// fail ends the session and every call that waits on it.
func (s *Session) fail(cause error) {
	s.end(cause)
	s.failCalls(s.Err())
}

func (s *Session) failCalls(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		c.abort(cause)
	}
}

func (s *Session) modern() bool { return s.info.Protocol == protocol.Modern }

// revision is the settled one, or "" while the session opens.
func (s *Session) revision() string {
	if !s.opened.Load() {
		return ""
	}
	return s.info.Protocol
}

func (s *Session) offers(path ...string) bool {
	value := jsonrpc.Get(s.info.Capabilities, path...)
	return value != nil && string(value) != "false" && string(value) != "null"
}

func (s *Session) transmit(ctx context.Context, out outgoing) error {
	if wire := s.config.Observer.Wire; wire != nil {
		wire(true, s.config.Masker.JSON(out.data))
	}
	return s.link.send(ctx, out)
}

// post sends a message that gets no answer.
func (s *Session) post(ctx context.Context, revision string, message jsonrpc.Message) error {
	return s.transmit(ctx, outgoing{data: message.Encode(), method: message.Method, params: message.Params, revision: revision})
}

// tell is post for a message whose loss nobody could mend.
func (s *Session) tell(message jsonrpc.Message) {
	ctx, cancel := context.WithTimeout(s.life, s.config.Timeout)
	defer cancel()
	_ = s.post(ctx, s.revision(), message)
}

func (s *Session) warn(text string) {
	if warning := s.config.Observer.Warning; warning != nil {
		warning(s.config.Masker.String(text))
	}
}

// receive handles one message or batch from the server. parent is the call whose
// response stream it came on; stdio has no such thing.
func (s *Session) receive(data []byte, parent *call) {
	if batch, ok := jsonrpc.Batch(data); ok {
		for _, message := range batch {
			s.receiveOne(message, parent)
		}
		return
	}
	s.receiveOne(data, parent)
}

func (s *Session) receiveOne(data []byte, parent *call) {
	data = s.config.Masker.JSON(data)
	message, problem := jsonrpc.Parse(data)
	if wire := s.config.Observer.Wire; wire != nil {
		wire(false, data)
	}
	switch {
	case problem != nil:
		s.reject(message, parent, problem)
	case message.Method == "":
		s.deliver(message, parent)
	case message.ID == nil:
		s.notice(message, parent)
	default:
		s.question(message, parent)
	}
}

func (s *Session) deliver(reply jsonrpc.Message, parent *call) {
	c := s.callOf(reply.ID)
	if c == nil && reply.Error != nil {
		c = parent // an error about a request that the server could not read has no id
	}
	if c != nil {
		c.finish(reply)
	}
}

// reject deals with a message that is malformed or oversized: whoever waits for it is told at once.
func (s *Session) reject(message jsonrpc.Message, parent *call, problem error) {
	_, oversize := errors.AsType[*jsonrpc.OversizeError](problem)
	failure := jsonrpc.Errorf(jsonrpc.InternalError, "the server's answer was refused: %v", problem)
	switch {
	case message.Method != "":
		s.warn("a " + message.Method + " message was refused: " + problem.Error())
		if message.ID != nil {
			go s.tell(jsonrpc.Message{ID: message.ID, Error: jsonrpc.Errorf(jsonrpc.InvalidRequest, "%v", problem)})
		}
	case message.ID != nil || parent != nil:
		s.deliver(jsonrpc.Message{ID: message.ID, Error: failure}, parent)
	case oversize:
		s.failCalls(failure)
	default:
		// With one call open there is no doubt whose answer this was.
		if open := s.waiting(func(c *call) bool { return c.method != protocol.Listen }); len(open) == 1 {
			open[0].finish(jsonrpc.Message{Error: failure})
		}
		s.warn(failure.Message)
	}
}

// callOf finds a waiting call by its id, which is also its progress token.
func (s *Session) callOf(id json.RawMessage) *call {
	if len(id) > 2 && id[0] == '"' {
		id = id[1 : len(id)-1] // some servers echo a number as a string
	}
	number, err := strconv.ParseInt(string(id), 10, 64)
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[number]
}

// waiting lists the unanswered calls that fit, newest first. They are what a stdio
// server's message may be about, since it names no call.
func (s *Session) waiting(fits func(*call) bool) (found []*call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		if !c.finished.Load() && fits(c) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *call) int { return cmp.Compare(b.id, a.id) })
	return found
}

// suspects lists the calls that a message may be about: the one on whose stream it came, else all that fit.
func (s *Session) suspects(parent *call, fits func(*call) bool) []*call {
	switch {
	case parent == nil:
		return s.waiting(fits)
	case fits(parent):
		return []*call{parent}
	}
	return nil
}
