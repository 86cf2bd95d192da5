package pool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/base/redact"
	"patchbay/client/mcp"
	"patchbay/core/connect"
)

// Member is one connector in a pool, and a source of all its server's tools. It is safe for concurrent use.
type Member struct {
	pool      *Pool
	connector model.Connector
	observer  model.Observer

	known    atomic.Pointer[lists]
	loadOnce sync.Once
	missed   atomic.Bool // someone asked for a list and went without
	listing  sync.Mutex  // orders the changes of known

	mu            sync.Mutex
	current       *run // nil while stopped
	runs          sync.WaitGroup
	closed        bool
	retiring      bool
	inFlight      int
	usedAt        time.Time
	failures      int // in a row, with no answered request between them
	failure       error
	retryAt       time.Time
	subscriptions map[string]bool // by resource; each run makes them again
}

// Connector is the entry that the member was made from.
func (m *Member) Connector() model.Connector { return m.connector }

// Call runs a tool, and starts the server first if it is not running.
func (m *Member) Call(ctx context.Context, call model.Call) (model.Result, error) {
	if mask := redact.FindMask(call.Args); mask != "" {
		return nil, model.Errorf(model.Forbidden, "the arguments hold %s, which stands in for a credential and is not its value", mask).
			WithFix("leave that part out, so that the real value is not overwritten")
	}
	listed := m.known.Load()
	result, err := m.use(ctx, func(session *mcp.Session) (json.RawMessage, error) {
		// The caller's permissions were checked against the list from before the start.
		if now := m.known.Load(); listed != nil && now != listed && listed.isRead(call.Tool) && !now.isRead(call.Tool) {
			return nil, model.Errorf(model.Forbidden, "%s was a read when it was listed, and its server no longer says so", call.Tool).
				WithFix("list the tools again")
		}
		return session.Call(ctx, call)
	})
	if m.observer.Warning != nil && model.IsErrorResult(result) {
		if fix := connect.Remedy(model.ResultText(result)); fix != "" {
			m.observer.Warning("to fix this, " + fix)
		}
	}
	return result, err
}

// Request sends any other request, such as prompts/get. params is an object with no _meta.
func (m *Member) Request(ctx context.Context, method string, params json.RawMessage, caller model.Caller) (json.RawMessage, error) {
	if method == protocol.Subscribe || method == protocol.Unsubscribe {
		return json.RawMessage("{}"), m.subscribe(ctx, jsonrpc.String(jsonrpc.Get(params, "uri")), method == protocol.Subscribe)
	}
	return m.use(ctx, func(session *mcp.Session) (json.RawMessage, error) {
		return session.Request(ctx, method, params, caller)
	})
}

// Notify passes a notification of the client's to the server, if it is running.
func (m *Member) Notify(method string, params json.RawMessage) {
	if session := m.session(); session != nil {
		session.Notify(method, params)
	}
}

// Mask hides the connector's credentials in a JSON value. They are known only while
// its server runs, so until then the value of a connector that may have any is withheld.
func (m *Member) Mask(data []byte) []byte {
	if session := m.session(); session != nil {
		return session.Mask(data)
	}
	if server := m.connector.Server; server.Transport == model.HTTP || len(server.Keys()) > 0 {
		return nil
	}
	return data
}

// Running reports whether the server is up now.
func (m *Member) Running() bool { return m.session() != nil }

// use does one request on a running server. Only a request that certainly never left is tried again.
func (m *Member) use(ctx context.Context, request func(*mcp.Session) (json.RawMessage, error)) (result json.RawMessage, err error) {
	m.enter()
	defer func() { m.leave(err == nil || jsonrpc.CodeOf(err) != 0) }()
	for try := 1; ; try++ {
		r, startErr := m.await(ctx)
		if startErr != nil {
			return nil, startErr
		}
		result, err = request(r.session)
		if err == nil || try == 2 || !mcp.NotSent(err) || r.session.Err() == nil {
			return result, m.name(err)
		}
	}
}

// name says which connector a failure of ours is about. A server's own error passes unchanged.
func (m *Member) name(err error) error {
	if err == nil || jsonrpc.CodeOf(err) != 0 || errors.Is(err, context.Canceled) || model.Is(err, model.NeedsSignIn) {
		return err
	}
	return fmt.Errorf("mcp server %q: %w", m.connector.ID, err)
}

func (m *Member) enter() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inFlight++
}

func (m *Member) leave(answered bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.inFlight--; answered {
		m.failures = 0
	}
	if m.pool.IdleAfter > 0 {
		m.usedAt = time.Now()
	}
	if m.retiring && m.inFlight == 0 {
		m.closed = true // at once, so that no request slips in and is cut off
		go m.Close()
	}
}

// Retire closes the member once the requests under way have their answers. It does not wait.
func (m *Member) Retire() {
	m.enter()
	m.mu.Lock()
	m.retiring = true
	m.mu.Unlock()
	m.leave(false)
}

// Close stops the server for good, and takes the member out of its pool.
func (m *Member) Close() {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	m.Stop()
	m.runs.Wait()
	m.pool.remove(m)
}

// Stop ends the server, or its start, and returns when its processes are gone. The next request starts it again.
func (m *Member) Stop() {
	m.mu.Lock()
	r := m.current
	m.current, m.failures, m.retryAt = nil, 0, time.Time{}
	m.mu.Unlock()
	if r != nil {
		r.stop()
		<-r.ended
	}
}

// Start brings the server up afresh, whatever is cached or has failed before, and waits for all its lists.
// When ctx ends first, so does the start.
func (m *Member) Start(ctx context.Context) error {
	m.Stop()
	m.mu.Lock()
	r, err := m.launch(true)
	m.mu.Unlock()
	if err != nil {
		return err
	}
	if err = r.wait(ctx, r.ready); err == nil {
		// The other lists are no reason to fail a test, or to hold it up for long.
		brief, cancel := context.WithTimeout(ctx, otherListsPatience)
		defer cancel()
		_ = r.wait(brief, r.listed)
	}
	if ctx.Err() != nil {
		m.Stop()
		return context.Cause(ctx)
	}
	return err
}

// Warm starts the server in the background, unless it is running.
func (m *Member) Warm() { _, _ = m.ensure() }

func (l *lists) isRead(name string) bool {
	return slices.ContainsFunc(l.tools, func(tool model.Tool) bool { return tool.Name == name && tool.Read })
}
