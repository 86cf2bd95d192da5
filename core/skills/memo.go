package skills

import (
	"context"
	"maps"
	"sync"
	"time"

	"patchbay/base/model"
)

const (
	keepFound   = 10 * time.Minute
	keepFailure = 30 * time.Second
	maxKept     = 50
)

var discoveries memo

// memo shares the discoveries in flight and keeps their outcomes.
type memo struct {
	mu      sync.Mutex
	entries map[location]*discovery
}

type discovery struct {
	done    chan struct{}
	cancel  context.CancelFunc
	waiters int
	expires time.Time // zero while in flight
	found   []model.FoundSkill
	err     error
}

func (m *memo) get(ctx context.Context, at location, run func(context.Context) ([]model.FoundSkill, error)) ([]model.FoundSkill, error) {
	d := m.join(ctx, at, run)
	select {
	case <-d.done:
		return d.found, d.err
	case <-ctx.Done():
	}
	m.mu.Lock()
	d.waiters--
	abandoned := d.waiters == 0 && d.expires.IsZero()
	if abandoned {
		delete(m.entries, at)
	}
	m.mu.Unlock()
	// The last to leave waits for the clone to be removed, since the process may be about to end.
	if abandoned {
		d.cancel()
		<-d.done
	}
	return nil, ctx.Err()
}

func (m *memo) join(ctx context.Context, at location, run func(context.Context) ([]model.FoundSkill, error)) *discovery {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[location]*discovery{}
	}
	maps.DeleteFunc(m.entries, func(_ location, d *discovery) bool { return !d.expires.IsZero() && time.Now().After(d.expires) })
	if d := m.entries[at]; d != nil {
		d.waiters++
		return d
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	d := &discovery{done: make(chan struct{}), cancel: cancel, waiters: 1}
	m.entries[at] = d
	go func() {
		defer close(d.done)
		defer cancel()
		found, err := run(ctx)
		m.mu.Lock()
		defer m.mu.Unlock()
		d.found, d.err, d.expires = found, err, time.Now().Add(keepFound)
		if err != nil {
			d.expires = time.Now().Add(keepFailure)
		}
		m.trim()
	}()
	return d
}

// forget drops a finished discovery, whose repository is known to have changed.
func (m *memo) forget(at location) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if d := m.entries[at]; d != nil && !d.expires.IsZero() {
		delete(m.entries, at)
	}
}

// trim drops the outcome that would expire first, once there are too many.
func (m *memo) trim() {
	var first location
	kept := 0
	for at, d := range m.entries {
		if !d.expires.IsZero() {
			if kept++; kept == 1 || d.expires.Before(m.entries[first].expires) {
				first = at
			}
		}
	}
	if kept > maxKept {
		delete(m.entries, first)
	}
}
