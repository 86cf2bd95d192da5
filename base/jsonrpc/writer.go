package jsonrpc

import (
	"context"
	"io"
	"sync"
)

// backlogLimit is how many bytes may wait for a slow reader before senders do.
const backlogLimit = 16 << 20

// LineWriter writes messages one to a line, in order, from many goroutines. What the other
// side does not take at once waits in a bounded backlog, so that a sender can always give up.
type LineWriter struct {
	out io.Writer
	// attempt writes what fits without blocking. It is nil where that cannot be done.
	attempt func([]byte) (int, error)

	mu      sync.Mutex
	backlog [][]byte
	size    int
	drained chan struct{} // non-nil while a goroutine is writing the backlog
	err     error
}

// NewLineWriter writes to out.
func NewLineWriter(out io.Writer) *LineWriter {
	return &LineWriter{out: out, attempt: nonBlocking(out)}
}

// Send takes over message and writes it. After an error, none of it has been written.
func (w *LineWriter) Send(ctx context.Context, message []byte) error {
	if err := w.lockBelow(ctx, backlogLimit); err != nil {
		return err
	}
	defer w.mu.Unlock()
	line := append(message, '\n')
	if w.drained == nil && w.attempt != nil {
		n, err := w.attempt(line)
		if w.err = err; err != nil || n == len(line) {
			return err
		}
		line = line[n:]
	}
	w.backlog, w.size = append(w.backlog, line), w.size+len(line)
	if w.drained == nil {
		w.drained = make(chan struct{})
		go w.drain()
	}
	return nil
}

// AwaitRoom returns once the backlog is below its limit.
func (w *LineWriter) AwaitRoom(ctx context.Context) error { return w.await(ctx, backlogLimit) }

// Flush returns once everything is written.
func (w *LineWriter) Flush(ctx context.Context) error { return w.await(ctx, 1) }

func (w *LineWriter) await(ctx context.Context, limit int) error {
	err := w.lockBelow(ctx, limit)
	if err == nil {
		w.mu.Unlock()
	}
	return err
}

// lockBelow holds the lock when it returns nil, with fewer than limit bytes waiting.
func (w *LineWriter) lockBelow(ctx context.Context, limit int) error {
	for {
		w.mu.Lock()
		if w.err == nil && w.size < limit {
			return nil
		}
		drained, err := w.drained, w.err
		w.mu.Unlock()
		if err != nil {
			return err
		}
		select {
		case <-drained:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (w *LineWriter) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.backlog) > 0 && w.err == nil {
		line := w.backlog[0]
		w.backlog[0], w.backlog = nil, w.backlog[1:]
		w.mu.Unlock()
		_, err := w.out.Write(line)
		w.mu.Lock()
		w.size, w.err = w.size-len(line), err
	}
	close(w.drained)
	w.backlog, w.drained = nil, nil
}
