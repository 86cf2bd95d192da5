package pool

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"patchbay/client/mcp"
)

// subscribe adds or ends a subscription. Ending one starts no server.
func (m *Member) subscribe(ctx context.Context, uri string, on bool) error {
	if !on {
		m.enter()
		defer m.leave(false)
		m.mu.Lock()
		delete(m.subscriptions, uri)
		m.mu.Unlock()
		if session := m.session(); session != nil {
			return m.name(session.Unsubscribe(ctx, uri))
		}
		return nil
	}
	_, err := m.use(ctx, func(session *mcp.Session) (json.RawMessage, error) {
		err := session.Subscribe(ctx, uri)
		if err == nil {
			m.remember(uri)
		}
		return nil, err
	})
	return err
}

func (m *Member) remember(uris ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, uri := range uris {
		m.subscriptions[uri] = true
	}
}

// Succeed takes over the subscriptions of the member that this one replaces, and starts the server if there are any.
func (m *Member) Succeed(old *Member) {
	old.mu.Lock()
	uris := slices.Collect(maps.Keys(old.subscriptions))
	old.mu.Unlock()
	if m.remember(uris...); uris != nil {
		m.Warm()
	}
}
