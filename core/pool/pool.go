// Package pool runs connectors: lazy start, restart after a crash, and lists that are known without starting anything.
package pool

import (
	"maps"
	"slices"
	"sync"
	"time"

	"patchbay/base/model"
	"patchbay/core/connect"
	"patchbay/store/cache"
)

// Pool is a set of connectors whose servers run in one folder, for one client.
type Pool struct {
	// IdleAfter stops a server that has had no request for this long. Zero never does. Set it before Add.
	IdleAfter time.Duration

	dialer *connect.Dialer
	cache  *cache.Tools
	dir    string

	mu      sync.Mutex
	host    model.Host
	members map[*Member]bool
	closed  bool
}

// New makes an empty pool. Its stdio servers run in dir, or in our own folder if that is "".
func New(dialer *connect.Dialer, cache *cache.Tools, dir string) *Pool {
	return &Pool{dialer: dialer, cache: cache, dir: dir, members: map[*Member]bool{}}
}

// SetHost says which client the servers that start from now on will see.
func (p *Pool) SetHost(host model.Host) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.host = host
}

func (p *Pool) currentHost() model.Host {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.host
}

// Add makes a connector a member. It starts nothing and reads nothing.
func (p *Pool) Add(c model.Connector, observer model.Observer) *Member {
	m := &Member{pool: p, connector: c, observer: observer, subscriptions: map[string]bool{}}
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.closed = p.closed; !m.closed {
		p.members[m] = true
	}
	return m
}

// Cached returns the tools that a connector had when it last ran with its present entry, keys and login.
func (p *Pool) Cached(c model.Connector) ([]model.Tool, bool) {
	if known := p.load(c); known != nil {
		return known.tools, true
	}
	return nil, false
}

func (p *Pool) load(c model.Connector) *lists {
	if entry, ok := p.cache.Load(c.ID, func() string { return p.dialer.Stamp(c) }); ok {
		return newLists(entry)
	}
	return nil
}

// Close stops every server, and returns when their processes are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	members := slices.Collect(maps.Keys(p.members))
	p.mu.Unlock()
	var stopping sync.WaitGroup
	for _, m := range members {
		stopping.Go(m.Close)
	}
	stopping.Wait()
}

func (p *Pool) remove(m *Member) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.members, m)
}
