package mcpserve

import (
	"context"
	"encoding/json"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

// outlet is the way back to a client for one request.
type outlet interface {
	// send passes on a notification or a question.
	send(ctx context.Context, message []byte) error
	// finish gives the answer. A cancelled request has none.
	finish(reply *jsonrpc.Message)
	// finishBatch gives the answers to a batch.
	finishBatch(replies []byte)
}

// client is what is known of a client: from its initialize, or from a modern request's _meta.
type client struct {
	revision     string
	name         string
	capabilities json.RawMessage
	logLevel     string
}

func (c client) modern() bool { return c.revision == protocol.Modern }

// peer is one connection to a client: stdio, a legacy HTTP session, or a single stateless POST.
type peer struct {
	server      *Server
	shared      bool // other clients may use the same servers, as over HTTP
	legacy      atomic.Pointer[client]
	initialized atomic.Bool
	awaitRoom   func(context.Context) // stdio only
	// notices is how a legacy client hears of what belongs to no request.
	notices listener

	mu        sync.Mutex
	running   map[string]*flow                // by request id
	asked     map[string]chan jsonrpc.Message // our open questions, by id
	lastAsked int

	usedAt time.Time // under the server's lock
}

func (s *Server) newPeer(shared bool) *peer {
	p := &peer{server: s, shared: shared, running: map[string]*flow{}}
	p.notices.peer = p
	p.legacy.Store(&client{revision: protocol.LatestLegacy, capabilities: json.RawMessage("{}")})
	return p
}

// receive handles one message or batch. The work that it returns, if any, may take as long as a call does.
func (p *peer) receive(data []byte, out outlet) (work func()) {
	batch, isBatch := jsonrpc.Batch(data)
	if !isBatch {
		return p.receiveOne(data, out)
	}
	gathered := &batchOutlet{outlet: out, waiting: len(batch)}
	for _, message := range batch {
		if work := p.receiveOne(message, gathered); work != nil {
			p.server.do(work)
		}
	}
	return nil
}

func (p *peer) receiveOne(data []byte, out outlet) (work func()) {
	message, problem := jsonrpc.Parse(data)
	return p.handle(message, problem, out)
}

func (p *peer) handle(message jsonrpc.Message, problem *jsonrpc.Error, out outlet) (work func()) {
	switch {
	case problem != nil && message.Method == "" && p.answered(jsonrpc.Message{ID: message.ID, Error: problem}):
		out.finish(&jsonrpc.Message{Error: problem})
	case problem != nil:
		out.finish(&jsonrpc.Message{ID: message.ID, Error: problem})
	case message.Method == "":
		p.answered(message)
		out.finish(nil)
	case message.ID == nil:
		p.notified(message)
		out.finish(nil)
	default:
		return p.accept(message, out)
	}
	return nil
}

func (p *peer) notified(message jsonrpc.Message) {
	switch library := p.server.options.Library; {
	case message.Method == protocol.Cancelled:
		p.mu.Lock()
		f := p.running[string(jsonrpc.Get(message.Params, "requestId"))]
		p.mu.Unlock()
		if f != nil {
			f.cancel()
		}
	case message.Method == protocol.RootsChanged && library != nil:
		library.Notify(message.Method, message.Params)
	}
}

// cancel ends the running requests that fit.
func (p *peer) cancel(fits func(*flow) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.running {
		if fits(f) {
			f.cancel()
		}
	}
}

func everyFlow(*flow) bool { return true }

// leave forgets a client that is gone.
func (p *peer) leave() {
	p.cancel(everyFlow)
	p.server.forget(&p.notices)
}

// ask puts a question to a legacy client and waits for the answer.
func (p *peer) ask(ctx context.Context, out outlet, method string, params json.RawMessage) (json.RawMessage, error) {
	if out == nil || !protocol.CanAnswer(p.legacy.Load().capabilities, method, params) {
		return nil, cannotAnswer(method)
	}
	answer := make(chan jsonrpc.Message, 1)
	p.mu.Lock()
	p.lastAsked++
	id := jsonrpc.Quote("patchbay-" + strconv.Itoa(p.lastAsked))
	if p.asked == nil {
		p.asked = map[string]chan jsonrpc.Message{}
	}
	p.asked[string(id)] = answer
	p.mu.Unlock()
	defer p.answered(jsonrpc.Message{ID: id})

	if err := out.send(ctx, jsonrpc.Message{ID: id, Method: method, Params: params}.Encode()); err != nil {
		return nil, err
	}
	select {
	case reply := <-answer:
		if reply.Error != nil {
			return nil, reply.Error
		}
		return reply.Result, nil
	case <-ctx.Done():
		withdrawn := jsonrpc.Message{Method: protocol.Cancelled, Params: jsonrpc.NewObject(0).Raw("requestId", id).Close()}
		_ = out.send(p.server.life, withdrawn.Encode())
		return nil, context.Cause(ctx)
	}
}

func cannotAnswer(method string) error {
	return jsonrpc.Errorf(jsonrpc.MethodNotFound, "the agent client does not answer this kind of %s", method)
}

// answered hands a reply to the question that waits for it, and reports whether there was one.
func (p *peer) answered(reply jsonrpc.Message) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	answer, open := p.asked[string(reply.ID)]
	if open {
		delete(p.asked, string(reply.ID))
		answer <- reply
	}
	return open
}

// host is how servers should see the first client.
func (p *peer) host(first client) model.Host {
	if p.shared {
		return sharedHost(first)
	}
	host := model.Host{Capabilities: first.capabilities, Legacy: !first.modern(), AwaitRoom: p.awaitRoom}
	if host.Legacy {
		host.Ask = func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			return p.ask(ctx, p.notices.outlet(), method, params)
		}
	}
	return host
}

// sharedHost stands for several clients. Later ones may answer more than the first, and none speaks for all about roots.
func sharedHost(first client) model.Host {
	return model.Host{Capabilities: json.RawMessage(`{"elicitation":{"form":{},"url":{}},"sampling":{}}`), Legacy: !first.modern()}
}

// batchOutlet gathers the answers to a batch into one array.
type batchOutlet struct {
	outlet
	mu      sync.Mutex
	waiting int
	replies []json.RawMessage
}

func (b *batchOutlet) finish(reply *jsonrpc.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if reply != nil {
		b.replies = append(b.replies, reply.Encode())
	}
	if b.waiting--; b.waiting > 0 {
		return
	}
	if b.replies == nil {
		b.outlet.finish(nil)
		return
	}
	b.finishBatch(jsonrpc.Array(b.replies))
}
