package jsonrpc

import (
	"context"
	"io"
	"runtime"
	"sync"
)

const (
	// backlogLimit is how many bytes may wait for a slow reader before senders do.
	backlogLimit = 16 << 20
	// joinLimit is the size up to which waiting messages are copied together, to leave in one write.
	joinLimit = 32 << 10
)

// LineWriter writes messages one to a line, in order, from many goroutines. What the other
// side does not take at once waits in a bounded backlog, so that a sender can always give up.
type LineWriter struct {
	out io.Writer
	// attempt writes what fits without blocking. It is nil where that cannot be done.
	attempt func([]byte) (int, error)

	mu      sync.Mutex
	backlog [][]byte
	size    int
	writing bool          // a goroutine has taken on the backlog
	drained chan struct{} // made by whoever first waits for it to finish
	err     error
}

// NewLineWriter writes to out.
func NewLineWriter(out io.Writer) *LineWriter {
	return &LineWriter{out: out, attempt: quickWrite(out)}
}

// Send takes over message and writes it. After an error, none of it has been written.
func (w *LineWriter) Send(ctx context.Context, message []byte) error {
	if err := w.lockBelow(ctx, backlogLimit); err != nil {
		return err
	}
	defer w.mu.Unlock()
	line, last := append(message, '\n'), len(w.backlog)-1
	if w.size += len(line); last >= 0 && len(w.backlog[last])+len(line) <= joinLimit {
		w.backlog[last] = append(w.backlog[last], line...)
	} else {
		w.backlog = append(w.backlog, line)
	}
	if w.writing {
		return nil
	}
	if w.writing = true; w.attempt != nil {
		// Under load, other senders are ready to run, and their messages can share this write.
		w.mu.Unlock()
		runtime.Gosched()
		w.mu.Lock()
		var n int
		n, w.err = w.attempt(w.backlog[0])
		if w.size, w.backlog[0] = w.size-n, w.backlog[0][n:]; w.err != nil || w.size == 0 {
			w.finish()
			return w.err
		}
	}
	go w.drain()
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
		if w.drained == nil {
			w.drained = make(chan struct{})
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
	w.finish()
}

// finish ends a turn of writing, after which nothing is left to write. The caller holds the lock.
func (w *LineWriter) finish() {
	if w.drained != nil {
		close(w.drained)
	}
	clear(w.backlog)
	w.backlog, w.writing, w.drained = w.backlog[:0], false, nil
}
