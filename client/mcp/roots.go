package mcp

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"patchbay/base/model"
	"patchbay/base/protocol"
)

// rootsSettleTime lets a server take in new roots, which it does not confirm.
const rootsSettleTime = 50 * time.Millisecond

var noRoots = json.RawMessage(`{"roots":[]}`)

// heldRoots stands in for a modern client, which can be asked only within a call,
// toward a legacy server, which asks for the roots as soon as it opens.
type heldRoots struct {
	mu      sync.Mutex
	answer  json.RawMessage
	owed    bool          // the server asked before there was an answer
	fetched chan struct{} // made by the call that fetches the answer, closed when that is over
	given   func()        // tells that call that the server has asked again
}

// give answers a question that came outside a call.
func (h *heldRoots) give() json.RawMessage {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.answer == nil {
		h.owed = true
		return noRoots
	}
	h.given()
	return h.answer
}

// settleRoots gets the roots that the server went without, through the first call after its question.
func (s *Session) settleRoots(ctx context.Context, caller model.Caller) {
	if caller.Ask == nil {
		return
	}
	h := &s.roots
	h.mu.Lock()
	fetched := h.fetched
	first := h.owed && fetched == nil && protocol.CanAnswer(caller.Capabilities, protocol.ListRoots, nil)
	if first {
		h.fetched = make(chan struct{})
		defer close(h.fetched)
	}
	h.mu.Unlock()
	if !first {
		if fetched != nil {
			await(ctx, fetched)
		}
		return
	}
	answer, err := caller.Ask(ctx, protocol.ListRoots, json.RawMessage("{}"))
	if err != nil {
		return // the server goes on without roots
	}
	given := make(chan struct{})
	h.mu.Lock()
	h.answer, h.given = answer, sync.OnceFunc(func() { close(given) })
	h.mu.Unlock()
	s.Notify(protocol.RootsChanged, nil)
	await(ctx, given)
	_ = sleep(ctx, rootsSettleTime)
}
