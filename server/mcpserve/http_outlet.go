package mcpserve

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"patchbay/base/jsonrpc"
)

// writePatience is how long a client may leave a message unread before its stream is given up.
const writePatience = 30 * time.Second

var errStreamEnded = fmt.Errorf("the client's stream has ended: %w", context.Canceled)

// httpOutlet is one response: plain JSON, unless something must be sent before the answer.
type httpOutlet struct {
	w      http.ResponseWriter
	modern bool
	done   chan struct{}

	mu        sync.Mutex
	streaming bool
	closed    bool
	answer    []byte // left for the handler to write, so that a slow client holds up nobody else
	status    int
}

func newHTTPOutlet(w http.ResponseWriter) *httpOutlet {
	return &httpOutlet{w: w, done: make(chan struct{})}
}

// wait returns when the answer is there, or when the request or the server ends.
func (o *httpOutlet) wait(request, server context.Context) {
	select {
	case <-o.done:
	case <-request.Done():
	case <-server.Done():
	}
}

// open makes the response an event stream.
func (o *httpOutlet) open() {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.event(nil) // a failure shows as the request's end
}

func (o *httpOutlet) send(_ context.Context, message []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return errStreamEnded
	}
	return o.event(message)
}

func (o *httpOutlet) event(message []byte) error {
	control := http.NewResponseController(o.w)
	_ = control.SetWriteDeadline(time.Now().Add(writePatience)) // not every writer has deadlines
	if !o.streaming {
		o.streaming = true
		o.w.Header().Set("Content-Type", "text/event-stream")
		o.w.Header().Set("Cache-Control", "no-cache")
		o.w.Header().Set("X-Accel-Buffering", "no")
	}
	if message != nil {
		for _, part := range [][]byte{[]byte("event: message\ndata: "), message, []byte("\n\n")} {
			if _, err := o.w.Write(part); err != nil {
				return err
			}
		}
	}
	defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // as above
	return control.Flush()
}

func (o *httpOutlet) finish(reply *jsonrpc.Message) {
	if reply == nil {
		o.settle(http.StatusAccepted, nil)
		return
	}
	status := http.StatusOK
	if reply.Error != nil && o.modern {
		switch reply.Error.Code {
		case jsonrpc.MethodNotFound:
			status = http.StatusNotFound
		case jsonrpc.InvalidParams, jsonrpc.HeaderMismatch, jsonrpc.MissingCapability, jsonrpc.UnsupportedVersion:
			status = http.StatusBadRequest
		}
	}
	o.settle(status, reply.Encode())
}

func (o *httpOutlet) finishBatch(replies []byte) { o.settle(http.StatusOK, replies) }

func (o *httpOutlet) refuse(status int, id json.RawMessage, problem *jsonrpc.Error) {
	o.settle(status, jsonrpc.Message{ID: id, Error: problem}.Encode())
}

func (o *httpOutlet) settle(status int, answer []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closed, o.status, o.answer = true, status, answer
		close(o.done)
	}
}

// close writes the answer, if there is one. Nothing touches the response afterwards.
func (o *httpOutlet) close() {
	select {
	case <-o.done:
	default:
		o.refuse(http.StatusServiceUnavailable, nil, jsonrpc.Errorf(jsonrpc.InternalError, "the request was ended; a call that had begun may have run"))
	}
	switch {
	case o.streaming && o.answer != nil && o.status != http.StatusServiceUnavailable:
		_ = o.event(o.answer)
	case o.streaming:
	case o.answer == nil:
		o.w.WriteHeader(o.status)
	default:
		_ = http.NewResponseController(o.w).SetWriteDeadline(time.Now().Add(writePatience))
		o.w.Header().Set("Content-Type", "application/json")
		o.w.Header().Set("Content-Length", strconv.Itoa(len(o.answer)))
		o.w.WriteHeader(o.status)
		_, _ = o.w.Write(o.answer)
	}
}
