package mcp

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/base/web"
)

const (
	maxSignInTries = 3
	maxRateRetries = 2
	farewellWait   = time.Second
)

// httpLink speaks Streamable HTTP, or legacy SSE once openEventStream has found that.
type httpLink struct {
	session *Session
	client  *http.Client

	mu        sync.Mutex
	sessionID string
	revision  string             // the one that initialize settled
	endpoint  string             // legacy SSE: where messages go
	hangUp    context.CancelFunc // ends the stream of notifications
	renewing  sync.Mutex
}

func newHTTPLink(s *Session) *httpLink {
	return &httpLink{session: s, client: web.Client(), hangUp: func() {}}
}

func (*httpLink) explain(err *model.Error) *model.Error { return err }

func (l *httpLink) send(ctx context.Context, out outgoing) error {
	sessionID, err := l.post(ctx, out)
	// Opening alone can use up a strict rate limit. A call's refusal is left to its caller.
	for retry := 0; retry < maxRateRetries && out.method != protocol.CallTool; retry++ {
		if wait, limited := retryAfter(err, retry); !limited || wait > l.session.config.Timeout/3 || sleep(ctx, wait) != nil {
			break
		}
		sessionID, err = l.post(ctx, out)
	}
	if out.call == nil || !forgotSession(err, sessionID) {
		return err
	}
	// The server refused the request unread, so it can be sent again.
	if err := l.renew(ctx, sessionID); err != nil {
		return unsent{err}
	}
	_, err = l.post(ctx, out)
	return err
}

// renew opens a new session in place of one that the server has forgotten, once for all calls that met that.
func (l *httpLink) renew(ctx context.Context, stale string) error {
	l.renewing.Lock()
	defer l.renewing.Unlock()
	l.mu.Lock()
	renewed := l.sessionID != stale
	l.mu.Unlock()
	if renewed {
		return nil
	}
	if _, err := l.session.initialize(ctx); err != nil {
		return err
	}
	l.listen()
	go l.session.restore()
	return nil
}

// post sends one message and, for a request, reads until its answer. It returns the session id that it used.
func (l *httpLink) post(ctx context.Context, out outgoing) (string, error) {
	header, address, legacySSE := l.envelope(out)
	sessionID := header.Get(protocol.HeaderSession)

	// The request outlives a call that got its answer, so that its connection can be used again.
	flight, land := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, land)
	response, err := l.do(flight, http.MethodPost, address, header, out.data)
	if err != nil {
		land()
		return sessionID, err
	}
	defer func() {
		detach()
		release(response, land)
	}()
	if response.StatusCode/100 != 2 {
		return sessionID, l.refusal(response)
	}
	if out.method == protocol.Initialize {
		l.mu.Lock()
		l.sessionID = response.Header.Get(protocol.HeaderSession)
		l.mu.Unlock()
	}
	if out.call == nil || legacySSE {
		return sessionID, nil
	}
	return sessionID, l.readAnswer(response, out.call)
}

// envelope gives the headers and the address of a message.
func (l *httpLink) envelope(out outgoing) (header http.Header, address string, legacySSE bool) {
	header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	l.mu.Lock()
	if out.method == protocol.Initialized {
		l.revision = out.revision
	}
	endpoint := l.endpoint
	l.mu.Unlock()
	if endpoint != "" {
		return header, endpoint, true
	}
	if out.revision == protocol.Modern {
		l.addRouting(header, out)
	} else if out.method != protocol.Initialize {
		l.addSession(header)
	}
	return header, l.session.config.URL, false
}

func (l *httpLink) addSession(header http.Header) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.revision != "" {
		header.Set(protocol.HeaderVersion, l.revision)
	}
	if l.sessionID != "" {
		header.Set(protocol.HeaderSession, l.sessionID)
	}
}

// addRouting repeats in headers what a modern server's load balancer may route by.
func (l *httpLink) addRouting(header http.Header, out outgoing) {
	header.Set(protocol.HeaderVersion, protocol.Modern)
	header.Set(protocol.HeaderMethod, out.method)
	name, named := protocol.RoutingName(out.method, out.params)
	if named {
		header.Set(protocol.HeaderName, protocol.EncodeHeader(name))
	}
	if byTool := l.session.paramHeaders.Load(); byTool != nil && out.method == protocol.CallTool {
		for _, param := range (*byTool)[name] {
			if value, ok := param.Value(jsonrpc.Get(out.params, "arguments")); ok {
				header.Set(param.Header, protocol.EncodeHeader(value))
			}
		}
	}
}

// do sends a request with the connector's credentials, and again when the authorizer has better ones.
func (l *httpLink) do(ctx context.Context, method, address string, header http.Header, body []byte) (*http.Response, error) {
	config := &l.session.config
	header.Set("User-Agent", "patchbay/"+model.Version)
	for name, values := range config.Header {
		header[name] = values
	}
	for try := 1; ; try++ {
		request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return nil, unsent{web.Cause(err)}
		}
		request.Header = header
		token, err := l.authorize(request)
		if err != nil {
			return nil, unsent{err}
		}
		response, err := l.client.Do(request)
		if err != nil {
			return nil, unreachable(request, err)
		}
		config.Started()
		challenges := response.Header.Values("WWW-Authenticate")
		challenged := response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden && challenges != nil
		if !challenged || config.Authorizer == nil || try > maxSignInTries {
			return response, nil
		}
		_ = response.Body.Close()
		if err := config.Authorizer.Refused(ctx, token, response.StatusCode, challenges, try > 1); err != nil {
			return nil, unsent{err}
		}
		header = header.Clone()
	}
}

func (l *httpLink) authorize(request *http.Request) (token string, err error) {
	config := &l.session.config
	if config.Authorizer == nil {
		return "", nil
	}
	if token, err = config.Authorizer.Token(request.Context()); token != "" {
		config.Masker.Add("TOKEN", token)
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return token, err
}

// close ends a legacy session on the server too, if it takes only a moment.
func (l *httpLink) close() {
	header := http.Header{}
	if l.addSession(header); header.Get(protocol.HeaderSession) == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewellWait)
	defer cancel()
	if response, err := l.do(ctx, http.MethodDelete, l.session.config.URL, header, nil); err == nil {
		_ = response.Body.Close()
	}
}

// forgotSession reports whether the server no longer knows the session. The specification says 404; servers
// made from the SDK's example say 400. A tool that ran and failed may speak of a session of its own.
func forgotSession(err error, sessionID string) bool {
	refused, ok := errors.AsType[*statusError](err)
	if !ok || sessionID == "" {
		return false
	}
	code, _ := strconv.Atoi(string(jsonrpc.Get(refused.Body, "error", "code")))
	return refused.Status == http.StatusNotFound || refused.Status == http.StatusBadRequest &&
		code != jsonrpc.InvalidParams && code != jsonrpc.InternalError && bytes.Contains(bytes.ToLower(refused.Body), []byte("session"))
}
