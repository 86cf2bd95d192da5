package mcpserve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

const (
	questionKey = "question"
	// parkingTime is how long a modern client may take to come back with an answer.
	parkingTime = 10 * time.Minute
)

// flow is one piece of work from start to end. Usually that is one request. But a modern client
// takes no requests, so when a legacy server asks something, the request is answered with
// input_required and the flow is parked, until the client's next request picks it up again.
type flow struct {
	server *Server
	method string
	ctx    context.Context
	cancel context.CancelFunc
	asking sync.Mutex // one question at a time

	mu      sync.Mutex
	current *request      // nil while parked
	resumed chan struct{} // closed when a parked flow has a request again
}

// parking is a question that waits for the client's return.
type parking struct {
	flow   *flow
	answer chan json.RawMessage
	expiry *time.Timer
}

// abandon ends a flow whose client will not come back.
func (p *parking) abandon() {
	p.flow.cancel()
	close(p.answer)
}

// begin starts a flow for a request, or gives the request to the parked flow that it names.
func (s *Server) begin(r *request) (work func()) {
	if handle := jsonrpc.String(r.round.RequestState); strings.HasPrefix(handle, s.handlePrefix) {
		s.resume(handle, r)
		return nil
	}
	if !s.admit() {
		r.reply(nil, jsonrpc.Errorf(jsonrpc.InternalError, "the server is stopping, or already has %d requests under way", maxRunning))
		return nil
	}
	f := &flow{server: s, method: r.method}
	f.ctx, f.cancel = context.WithCancel(s.life)
	if !f.attach(r) {
		f.cancel()
		s.release()
		return nil
	}
	return func() {
		defer s.release()
		defer f.cancel()
		result, err := s.serve(f.ctx, r, f.caller(r))
		switch last := f.detach(); {
		case last == nil:
		case f.ctx.Err() != nil && s.life.Err() == nil:
			last.out.finish(nil)
		case errors.Is(err, context.Canceled) && s.life.Err() != nil && !model.Is(err, model.Interrupted):
			last.reply(nil, model.Errorf(model.ShuttingDown, "patchbay is stopping; a call that had begun may have run"))
		default:
			last.reply(result, hideEnvelope(err))
		}
	}
}

// hideEnvelope keeps a server's complaint about our request from reading as one about the client's.
func hideEnvelope(err error) error {
	switch jsonrpc.CodeOf(err) {
	case jsonrpc.HeaderMismatch, jsonrpc.UnsupportedVersion:
		return jsonrpc.Errorf(jsonrpc.InternalError, "%v", err)
	}
	return err
}

// attach makes r the request that the flow answers, or refuses it if its id is in use.
func (f *flow) attach(r *request) bool {
	p := r.peer
	p.mu.Lock()
	_, taken := p.running[string(r.id)]
	if !taken {
		p.running[string(r.id)] = f
	}
	p.mu.Unlock()
	if taken {
		r.reply(nil, jsonrpc.Errorf(jsonrpc.InvalidRequest, "a request with the id %.80s is still under way", r.id))
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current = r; f.resumed != nil {
		close(f.resumed)
		f.resumed = nil
	}
	return true
}

// detach takes the request that is to be answered, and waits for one while the flow is parked.
func (f *flow) detach() *request {
	for {
		f.mu.Lock()
		r := f.current
		if r == nil && f.resumed == nil {
			f.resumed = make(chan struct{})
		}
		resumed := f.resumed
		f.current = nil
		f.mu.Unlock()
		if r != nil {
			r.peer.mu.Lock()
			delete(r.peer.running, string(r.id))
			r.peer.mu.Unlock()
			return r
		}
		select {
		case <-resumed:
		case <-f.ctx.Done():
			return nil
		}
	}
}

func (f *flow) request() *request {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current
}

// caller is how the source reaches the client meanwhile.
func (f *flow) caller(r *request) model.Caller {
	caller := model.Caller{Client: r.name, Capabilities: r.capabilities, Meta: r.meta, LogLevel: r.logLevel}
	if r.progressToken != nil {
		caller.OnProgress = f.progress
	}
	if r.modern() {
		caller.Round, caller.Ask = &r.round, f.ask
	} else {
		caller.Ask = r.ask
	}
	if !r.modern() || r.logLevel != "" {
		caller.OnLog = f.log
	}
	return caller
}

func (f *flow) progress(progress model.Progress) {
	if r := f.request(); r != nil && r.progressToken != nil {
		r.notify(f.ctx, protocol.Progress, jsonrpc.Extend(model.JSON(progress), 32).Raw("progressToken", r.progressToken).Close())
	}
}

func (f *flow) log(params json.RawMessage) {
	if r := f.request(); r != nil && r.wantsLog(params) {
		r.notify(f.ctx, protocol.Log, params)
	}
}

func (r *request) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	return r.peer.ask(ctx, r.out, method, params)
}

// ask puts a question to a modern client. It fails with context.Canceled if the flow ends first.
func (f *flow) ask(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	f.asking.Lock()
	defer f.asking.Unlock()
	if r := f.request(); r != nil && !protocol.CanAnswer(r.capabilities, method, params) {
		return nil, cannotAnswer(method)
	}
	r := f.detach()
	if r == nil {
		return nil, context.Cause(f.ctx)
	}
	handle, parked := f.park()
	if jsonrpc.Find(params, "elicitationId") != nil {
		params = jsonrpc.Without(params, "elicitationId")
	}
	question := jsonrpc.NewObject(0).String("method", method).Raw("params", params).Close()
	r.reply(jsonrpc.NewObject(0).String("resultType", protocol.InputRequired).
		Raw("inputRequests", jsonrpc.NewObject(0).Raw(questionKey, question).Close()).String("requestState", handle).Close(), nil)
	select {
	case answer, cameBack := <-parked.answer:
		if !cameBack {
			return nil, context.Canceled
		}
		if !jsonrpc.IsObject(answer) {
			return nil, errors.New("the agent client came back without an answer")
		}
		return answer, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// park makes the handle, good for one use, with which the client comes back.
func (f *flow) park() (string, *parking) {
	s, handle := f.server, f.server.handlePrefix+rand.Text()
	parked := &parking{flow: f, answer: make(chan json.RawMessage, 1)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parked[handle] = parked
	parked.expiry = time.AfterFunc(parkingTime, func() {
		if s.unpark(handle) != nil {
			parked.abandon()
		}
	})
	return handle, parked
}

func (s *Server) unpark(handle string) *parking {
	s.mu.Lock()
	defer s.mu.Unlock()
	parked := s.parked[handle]
	if delete(s.parked, handle); parked != nil {
		parked.expiry.Stop()
	}
	return parked
}

func (s *Server) resume(handle string, r *request) {
	switch parked := s.unpark(handle); {
	case parked == nil || parked.flow.ctx.Err() != nil:
		r.reply(nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "the requestState was used already or has expired; the call that gave it may have run in part"))
	case parked.flow.attach(r):
		parked.answer <- jsonrpc.Get(r.round.InputResponses, questionKey)
	default:
		parked.abandon()
	}
}
