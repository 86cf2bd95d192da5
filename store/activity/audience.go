package activity

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"patchbay/base/model"
	"patchbay/base/socket"
)

const (
	// lookEvery spaces the looks for new watchers. They ride on calls, so an idle gateway
	// does nothing, and yet the first call after a watcher opens is seen.
	lookEvery = 20 * time.Millisecond
	// maxQueuedBytes is how far a watcher may fall behind before it misses reports.
	maxQueuedBytes = 4 << 20
	// leaveWait is how long the watchers get to take the last reports.
	leaveWait = 250 * time.Millisecond
)

// audience is the watchers that one process sends to.
type audience struct {
	dir      string
	opened   time.Time
	nextLook atomic.Int64 // since opened
	present  atomic.Bool

	watching sync.Mutex
	watchers map[string]*outbox
	left     bool
}

// outbox holds the frames that wait for one watcher.
type outbox struct {
	frames net.Buffers
	queued int // with those that are being written
	wake   chan struct{}
	stop   chan struct{}
	done   chan struct{}
}

// Watched reports whether anyone wants Send. It usually costs a look at the clock.
func (a *audience) Watched() bool {
	if now := int64(time.Since(a.opened)); now >= a.nextLook.Load() {
		a.look(now)
	}
	return a.present.Load()
}

func (a *audience) look(now int64) {
	a.watching.Lock()
	defer a.watching.Unlock()
	if now < a.nextLook.Load() || a.left {
		return
	}
	files, _ := os.ReadDir(a.dir) // no folder, no watchers
	for _, file := range files {
		if name := file.Name(); strings.HasSuffix(name, socketSuffix) && a.watchers[name] == nil {
			if a.watchers == nil {
				a.watchers = map[string]*outbox{}
			}
			box := &outbox{wake: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{})}
			a.watchers[name] = box
			go a.serve(name, box)
		}
	}
	a.present.Store(len(a.watchers) > 0)
	a.nextLook.Store(now + int64(lookEvery))
}

// Send queues a report for every watcher that has room. It copies what it needs of call.
func (a *audience) Send(call model.LiveCall) {
	frame := encodeFrame(call)
	a.watching.Lock()
	defer a.watching.Unlock()
	for _, box := range a.watchers {
		if box.queued+len(frame) > maxQueuedBytes {
			continue
		}
		box.frames, box.queued = append(box.frames, frame), box.queued+len(frame)
		select {
		case box.wake <- struct{}{}:
		default:
		}
	}
}

func (a *audience) serve(name string, box *outbox) {
	defer func() {
		a.watching.Lock()
		defer a.watching.Unlock()
		delete(a.watchers, name)
		a.present.Store(len(a.watchers) > 0)
		close(box.done)
	}()
	conn, err := socket.Dial(a.dir, name)
	if err != nil {
		if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(filepath.Join(a.dir, name)) // its watcher was killed
		}
		return
	}
	defer conn.Close()
	go func() {
		select {
		case <-box.stop:
			_ = conn.SetWriteDeadline(time.Now().Add(leaveWait))
		case <-box.done:
		}
	}()
	for last := false; !last; {
		select {
		case <-box.wake:
		case <-box.stop:
			last = true
		}
		a.watching.Lock()
		frames := box.frames
		box.frames = nil
		a.watching.Unlock()
		written, err := frames.WriteTo(conn)
		if err != nil {
			return
		}
		a.watching.Lock()
		box.queued -= int(written)
		a.watching.Unlock()
	}
}

func (a *audience) leave() {
	a.watching.Lock()
	var leaving []*outbox
	if !a.left {
		for _, box := range a.watchers {
			close(box.stop)
			leaving = append(leaving, box)
		}
	}
	a.left = true
	a.watching.Unlock()
	for _, box := range leaving {
		<-box.done
	}
}
