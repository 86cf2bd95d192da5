package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/base/web"
)

const (
	defaultRetry = time.Second
	maxResumes   = 3 // in a row that bring nothing new
)

var errNoAnswer = errors.New("the server closed the response without an answer")

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
}

// release lets a response run to its end, which frees its connection for the next call.
func release(response *http.Response, abort func()) {
	finish := func() {
		_ = response.Body.Close()
		abort()
	}
	if !isEventStream(response) {
		finish()
		return
	}
	go func() {
		defer time.AfterFunc(farewellWait, abort).Stop()
		_, _ = io.Copy(io.Discard, response.Body)
		finish()
	}()
}

// readAnswer reads a response, as JSON or as events, until the call has its answer.
func (l *httpLink) readAnswer(response *http.Response, c *call) error {
	l.session.config.Host.AwaitRoom(c.ctx)
	if isEventStream(response) {
		return l.readEvents(response, c)
	}
	body, err := web.ReadSized(response.Body, response.ContentLength, model.MaxMessageBytes)
	switch body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))); {
	case model.Is(err, model.TooLarge):
		l.session.reject(jsonrpc.Message{}, c, err)
	case err != nil:
		return noAnswer(err)
	case len(body) == 0 && response.StatusCode == http.StatusAccepted:
		return nil // the answer comes on the stream of notifications
	case len(body) > 0 && body[0] != '{' && body[0] != '[':
		return model.Errorf(model.Unreachable, "%w: it sent %s, which is not MCP", errNoAnswer, cmp.Or(response.Header.Get("Content-Type"), "text")).
			WithFix("check the URL: an MCP address usually ends in /mcp or /sse")
	case len(body) > 0:
		l.session.receive(body, c)
	}
	if !c.finished.Load() {
		return noAnswer(nil)
	}
	return nil
}

func noAnswer(cause error) error {
	if cause == nil || errors.Is(cause, io.EOF) {
		return model.Errorf(model.Unreachable, "%w", errNoAnswer)
	}
	return model.Errorf(model.Unreachable, "%w (%s)", errNoAnswer, cause.Error())
}

// readEvents follows a response stream. A legacy server may hang up on purpose, and is then asked for the rest.
func (l *httpLink) readEvents(response *http.Response, c *call) error {
	events := jsonrpc.NewEventReader(response.Body, model.MaxMessageBytes)
	err := l.pump(events, c)
	for idle := 0; err != nil; idle++ {
		lastID := events.LastID
		if lastID == "" || c.revision == protocol.Modern || idle == maxResumes || sleep(c.ctx, cmp.Or(events.Retry, defaultRetry)) != nil {
			return noAnswer(err)
		}
		if err = l.follow(c.ctx, events, c, nil); events.LastID != lastID {
			idle = -1
		}
	}
	return nil
}

// pump hands events to the session until the stream ends or, if there is a parent, it has its answer.
func (l *httpLink) pump(events *jsonrpc.EventReader, parent *call) error {
	for parent == nil || !parent.finished.Load() {
		event, err := events.Next()
		if oversize, ok := errors.AsType[*jsonrpc.OversizeError](err); ok {
			l.session.reject(oversize.Message, parent, oversize)
		} else if err != nil {
			return err
		} else if event.Name == "" || event.Name == "message" {
			l.session.receive(event.Data, parent)
		}
	}
	return nil
}

// follow opens a GET stream where events left off, and pumps it.
func (l *httpLink) follow(ctx context.Context, events *jsonrpc.EventReader, parent *call, opened func()) error {
	header := http.Header{}
	if l.addSession(header); events.LastID != "" {
		header.Set("Last-Event-ID", events.LastID)
	}
	response, err := l.get(ctx, header)
	if opened != nil {
		opened()
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	events.Resume(response.Body)
	return l.pump(events, parent)
}

func (l *httpLink) get(ctx context.Context, header http.Header) (*http.Response, error) {
	header.Set("Accept", "text/event-stream")
	response, err := l.do(ctx, http.MethodGet, l.session.config.URL, header, nil)
	if err != nil || response.StatusCode == http.StatusOK && isEventStream(response) {
		return response, err
	}
	defer response.Body.Close()
	return nil, l.refusal(response)
}

// listen opens the optional stream of notifications. A server without one is no worse for it.
func (l *httpLink) listen() <-chan struct{} {
	ready := make(chan struct{})
	opened := sync.OnceFunc(func() { close(ready) })
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endpoint != "" {
		opened()
		return ready
	}
	l.hangUp()
	var ctx context.Context
	ctx, l.hangUp = context.WithCancel(l.session.life)
	events := jsonrpc.NewEventReader(http.NoBody, model.MaxMessageBytes)
	go keepOpen(ctx, func() bool {
		return !isRefusal(l.follow(ctx, events, nil, opened)) && sleep(ctx, events.Retry) == nil
	})
	return ready
}

// openEventStream tries legacy SSE, where one GET carries all that the server says. It reports whether that worked.
func (l *httpLink) openEventStream(ctx context.Context) bool {
	stream, hangUp := context.WithCancel(l.session.life)
	defer context.AfterFunc(ctx, hangUp)()
	response, err := l.get(stream, http.Header{}) //nolint:bodyclose // the end of stream closes it
	if err != nil {
		hangUp()
		return false
	}
	events := jsonrpc.NewEventReader(response.Body, model.MaxMessageBytes)
	first, _ := events.Next()
	endpoint, err := response.Request.URL.Parse(strings.TrimSpace(string(first.Data)))
	if first.Name != "endpoint" || err != nil {
		hangUp()
		return false
	}
	if !web.SameOrigin(endpoint, response.Request.URL) {
		hangUp()
		l.session.fail(model.Errorf(model.StartFailed, "the legacy SSE server wants its messages sent to %s, another origin, where credentials must not follow", endpoint.Host).
			WithFix("use the server's own address as the URL"))
		return true
	}
	l.mu.Lock()
	l.endpoint = endpoint.String()
	l.mu.Unlock()
	go func() {
		defer hangUp()
		err := l.pump(events, nil)
		l.session.fail(model.Errorf(model.Unreachable, "the server's event stream ended: %w", err))
	}()
	return true
}
