package pool

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/store/cache"
)

// lists is what a server offers. It never changes once it is shared.
type lists struct {
	cache.Entry
	tools []model.Tool
}

func newLists(entry cache.Entry) *lists {
	return &lists{Entry: entry, tools: parseTools(entry.Lists[protocol.Tools])}
}

func parseTools(items []json.RawMessage) []model.Tool {
	tools := make([]model.Tool, len(items))
	for i, item := range items {
		tools[i] = model.ParseTool(item)
	}
	return tools
}

// lists returns what is known from a run or from the cache, or nil.
func (m *Member) lists() *lists {
	m.loadOnce.Do(func() { m.known.Store(m.pool.load(m.connector)) })
	return m.known.Load()
}

// Info is what the server said about itself when it last ran. It is empty if it never has.
func (m *Member) Info() model.ServerInfo {
	if known := m.lists(); known != nil {
		return known.Info
	}
	return model.ServerInfo{}
}

// Tools returns the known tools, even when ctx has ended, and the same slice until they change.
// With none known it starts the server, and the start goes on if ctx ends first.
func (m *Member) Tools(ctx context.Context) ([]model.Tool, error) {
	if known := m.lists(); known != nil {
		return known.tools, nil
	}
	if _, err := m.await(ctx); err != nil {
		// Marked before the last look, so that a list which arrives just now is either seen or announced.
		if m.missed.Store(true); m.known.Load() == nil {
			return nil, err
		}
	}
	return m.known.Load().tools, nil
}

// List returns the prompts, resources or templates, under the same rules as Tools.
// A running server is asked for its resources anew, since they often change without notice.
func (m *Member) List(ctx context.Context, list protocol.List) ([]json.RawMessage, error) {
	if _, err := m.Tools(ctx); err != nil {
		return nil, err
	}
	if m.known.Load().Unfinished {
		_, _ = m.await(ctx) // if it does not start, what is known has to do
	}
	m.mu.Lock()
	r := m.current
	m.mu.Unlock()
	if r != nil && r.live() != nil {
		if r.wait(ctx, r.listed) != nil {
			m.missed.Store(true)
		} else if list == protocol.Resources && r.session.Offers(list) {
			if items, err := r.session.List(ctx, list); err == nil {
				// Announcing it would have the client ask again, for ever if the list never reads the same twice.
				m.change(func(next *lists) { next.Lists[list] = items })
			}
		}
	}
	return m.Known(list), nil
}

// Known returns a list as it was last seen, the same slice until it is fetched again. It never asks the server.
func (m *Member) Known(list protocol.List) []json.RawMessage {
	return m.lists().items(list)
}

func (l *lists) items(list protocol.List) []json.RawMessage {
	if l == nil {
		return nil
	}
	return l.Lists[list]
}

// relist answers a server's notice that lists have changed, and passes the notice on even if they have not.
func (m *Member) relist(r *run, outdated ...protocol.List) {
	before := m.known.Load()
	m.fetch(r, outdated...)
	m.save(r)
	if now := m.known.Load(); m.observer.Notice != nil && !slices.ContainsFunc(outdated, func(list protocol.List) bool { return differ(before, now, list) }) {
		m.observer.Notice(outdated[0].Changed, nil)
	}
}

func differ(a, b *lists, list protocol.List) bool {
	return !slices.EqualFunc(a.items(list), b.items(list), func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
}

// fetch gets lists side by side, and reports whether a stop cut any short. A list that fails stays as it was.
func (m *Member) fetch(r *run, wanted ...protocol.List) (cutShort bool) {
	var fetching sync.WaitGroup
	var stopped atomic.Bool
	for _, list := range wanted {
		if list != protocol.Tools && !r.session.Offers(list) {
			m.update(func(next *lists) { delete(next.Lists, list) })
			continue
		}
		fetching.Go(func() {
			if items, err := r.session.List(r.ctx, list); err == nil {
				m.update(func(next *lists) { next.Lists[list] = items })
			} else if r.ctx.Err() != nil {
				stopped.Store(true)
			} else if m.observer.Warning != nil {
				m.observer.Warning("its " + list.Member + " could not be listed: " + err.Error())
			}
		})
	}
	fetching.Wait()
	return stopped.Load()
}

func (m *Member) save(r *run) {
	if err := m.pool.cache.Save(m.connector.ID, r.stamp, m.known.Load().Entry); err != nil && m.observer.Warning != nil {
		m.observer.Warning("its tool list could not be cached: " + err.Error())
	}
}

// change edits a copy of what is known, and puts it in force. before is nil if nothing was known.
func (m *Member) change(edit func(*lists)) (before, after *lists) {
	m.listing.Lock()
	defer m.listing.Unlock()
	before, after = m.lists(), &lists{Entry: cache.Entry{Lists: map[protocol.List][]json.RawMessage{}}}
	if before != nil {
		*after = *before
		after.Lists = maps.Clone(before.Lists)
	}
	if edit(after); differ(before, after, protocol.Tools) {
		after.tools = parseTools(after.Lists[protocol.Tools])
	}
	m.known.Store(after)
	return before, after
}

// update changes what is known, and announces each list that differs from what someone may have seen.
func (m *Member) update(edit func(*lists)) *lists {
	before, after := m.change(edit)
	var changed []string
	for _, list := range protocol.Lists {
		if differ(before, after, list) {
			changed = append(changed, list.Changed)
		}
	}
	if before == nil && !m.missed.Load() || changed == nil {
		return after
	}
	if m.observer.Changed != nil {
		m.observer.Changed()
	}
	for _, method := range slices.Compact(changed) {
		if m.observer.Notice != nil {
			m.observer.Notice(method, nil)
		}
	}
	return after
}
