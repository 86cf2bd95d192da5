package pool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/protocol"
	"patchbay/client/mcp"
	"patchbay/core/connect"
)

const (
	otherListsPatience = 5 * time.Second
	firstBackOff       = 100 * time.Millisecond
	longestBackOff     = 30 * time.Second
	// A request sits out a back-off this short, and fails at once in a longer one.
	bearableBackOff = time.Second
	// Some servers say that a list has changed each time it is read. Past a burst, they are asked once a second.
	relistBurst = 10
)

// run is one life of a member's server.
type run struct {
	ctx    context.Context
	stop   context.CancelFunc
	ready  chan struct{} // closed once the tools are known, or err is
	listed chan struct{} // closed once the other lists are known too
	ended  chan struct{}
	// outdated holds a token for each kind of list that the server says has changed.
	outdated map[string]chan struct{}

	session *mcp.Session
	err     error
	stamp   string
}

func (r *run) wait(ctx context.Context, stage <-chan struct{}) error {
	select {
	case <-stage:
	default:
		select {
		case <-stage:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return r.err
}

// live returns the session if the run is up and serving.
func (r *run) live() *mcp.Session {
	select {
	case <-r.ready:
		if r.err == nil && r.session.Err() == nil {
			return r.session
		}
	default:
	}
	return nil
}

func (r *run) crashed() bool {
	select {
	case <-r.ready:
		return r.err == nil && r.session.Err() != nil
	default:
		return false
	}
}

func (m *Member) session() *mcp.Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current == nil {
		return nil
	}
	return m.current.live()
}

// await returns a run whose server is up.
func (m *Member) await(ctx context.Context) (*run, error) {
	r, err := m.ensure()
	if err == nil {
		err = r.wait(ctx, r.ready)
	}
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return nil, m.stopped()
	}
	return r, err
}

// stopped is the error of a request that was never sent, because the member was stopped first.
func (m *Member) stopped() error {
	return model.Errorf(model.ShuttingDown, "mcp server %q has been stopped", m.connector.ID)
}

// ensure returns the current run, or launches one.
func (m *Member) ensure() (*run, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, m.stopped()
	}
	if r := m.current; r != nil {
		if !r.crashed() {
			return r, nil
		}
		m.failed(r, connect.Failure(m.connector, r.session.Err()))
	}
	if wait := time.Until(m.retryAt); wait > bearableBackOff {
		failure := model.AsError(m.failure)
		failure.Message += fmt.Sprintf(" (it keeps failing; the next try is in %s)", plain.Duration(wait))
		return nil, failure
	}
	return m.launch(false)
}

// failed ends r's turn, and sets when the next may begin. The caller holds the lock.
func (m *Member) failed(r *run, failure error) {
	if m.current != r {
		return
	}
	m.current, m.failure = nil, failure
	// A key or a sign-in that is missing costs little to check again, and must work once it is there.
	if model.Is(failure, model.MissingKey) || model.Is(failure, model.NeedsSignIn) {
		return
	}
	if m.failures++; m.failures > 1 {
		m.retryAt = time.Now().Add(min(firstBackOff<<min(m.failures-2, 16), longestBackOff))
	}
}

// launch begins a run. The caller holds the lock. With probe, nothing remembered of the server is relied on.
func (m *Member) launch(probe bool) (*run, error) {
	switch {
	case m.closed:
		return nil, m.stopped()
	case m.current != nil:
		return m.current, nil
	}
	r := &run{ready: make(chan struct{}), listed: make(chan struct{}), ended: make(chan struct{}), outdated: map[string]chan struct{}{}}
	for _, list := range protocol.Lists {
		r.outdated[list.Changed] = make(chan struct{}, 1)
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	m.current, m.usedAt = r, time.Now()
	backOff, subscriptions := time.Until(m.retryAt), slices.Collect(maps.Keys(m.subscriptions))
	m.runs.Go(func() {
		defer close(r.ended)
		defer r.stop()
		if backOff > 0 {
			select {
			case <-time.After(backOff):
			case <-r.ctx.Done():
			}
		}
		m.live(r, probe, subscriptions)
	})
	return r, nil
}

// live is the whole life of a run.
func (m *Member) live(r *run, probe bool, subscriptions []string) {
	if r.err = m.start(r, probe); r.err != nil {
		if r.session != nil {
			r.session.Close()
		}
		m.mu.Lock()
		m.failed(r, r.err)
		m.mu.Unlock()
		close(r.ready)
		close(r.listed)
		return
	}
	defer r.session.Close()
	close(r.ready)
	if cutShort := m.fetch(r, protocol.Prompts, protocol.Resources, protocol.Templates); !cutShort {
		m.change(func(next *lists) { next.Unfinished = false })
	}
	m.save(r)
	close(r.listed)
	for _, uri := range subscriptions {
		_ = r.session.Subscribe(r.ctx, uri)
	}
	m.serve(r)
}

func (m *Member) start(r *run, probe bool) (err error) {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	host, before := m.pool.currentHost(), m.lists()
	legacyOnly := !probe && before != nil && before.LegacyOnly
	host.Legacy = host.Legacy || legacyOnly
	if m.observer.Notice != nil || m.observer.Changed != nil {
		host.Notify = func(method string, params json.RawMessage) { m.notice(r, method, params) }
	}
	r.stamp = m.pool.dialer.Stamp(m.connector)
	if r.session, err = m.pool.dialer.Dial(r.ctx, m.connector, m.pool.dir, host, m.observer); err != nil {
		return err
	}

	steps := connect.Steps{Report: m.observer.Step}
	steps.Begin(model.StepTools)
	tools, err := r.session.List(r.ctx, protocol.Tools)
	if err != nil {
		return steps.End("", connect.Failure(m.connector, fmt.Errorf("listing its tools: %w", err)))
	}
	info := r.session.Info()
	now := m.update(func(next *lists) {
		next.Info, next.Lists[protocol.Tools] = info, tools
		next.Unfinished = before == nil || before.Unfinished
		next.LegacyOnly = info.Protocol != protocol.Modern && (legacyOnly || !host.Legacy)
	})
	tokens := 0
	for _, tool := range now.tools {
		tokens += tool.Tokens()
	}
	return steps.End(plain.Count(len(tools), "tool")+", "+plain.Tokens(tokens), nil)
}

func (m *Member) notice(r *run, method string, params json.RawMessage) {
	if outdated, isList := r.outdated[method]; isList {
		select {
		case outdated <- struct{}{}:
		default:
		}
	} else if m.observer.Notice != nil {
		m.observer.Notice(method, params)
	}
}

// serve keeps the lists current until the run is stopped, falls idle or crashes.
func (m *Member) serve(r *run) {
	var idle <-chan time.Time
	if m.pool.IdleAfter > 0 {
		ticker := time.NewTicker(m.pool.IdleAfter / 4)
		defer ticker.Stop()
		idle = ticker.C
	}
	pace := rate.NewLimiter(rate.Every(time.Second), relistBurst)
	relist := func(outdated ...protocol.List) {
		if pace.Wait(r.ctx) == nil {
			m.relist(r, outdated...)
		}
	}
	for {
		select {
		case <-r.outdated[protocol.ToolsChanged]:
			relist(protocol.Tools)
		case <-r.outdated[protocol.PromptsChanged]:
			relist(protocol.Prompts)
		case <-r.outdated[protocol.ResourcesChanged]:
			relist(protocol.Resources, protocol.Templates)
		case <-idle:
			if m.yieldIfIdle(r) {
				return
			}
		case <-r.ctx.Done():
			return
		case <-r.session.Done():
			m.mu.Lock()
			m.failed(r, connect.Failure(m.connector, r.session.Err()))
			m.mu.Unlock()
			if m.observer.Exited != nil && !errors.Is(r.ctx.Err(), context.Canceled) {
				m.observer.Exited(m.name(r.session.Err()))
			}
			return
		}
	}
}

func (m *Member) yieldIfIdle(r *run) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	idle := m.current == r && m.inFlight == 0 && len(m.subscriptions) == 0 && time.Since(m.usedAt) >= m.pool.IdleAfter
	if idle {
		m.current = nil
	}
	return idle
}
