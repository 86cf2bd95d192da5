package activity

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"patchbay/base/model"
)

const (
	flushDelay = 100 * time.Millisecond
	// A busy gateway writes as soon as it has flushBytes, which keeps its buffers small.
	flushBytes = 128 << 10
	// maxPendingBytes is how much may wait for a stalled disk before entries are dropped.
	maxPendingBytes = maxSegmentBytes - 64<<10
)

// Recorder writes one process's calls to the log and to whoever watches. No method but
// Close waits for the disk or a watcher. While idle it has no goroutine and no open file.
type Recorder struct {
	audience
	log Log

	mu      sync.Mutex
	pending *[]byte // nil when there is nothing to write
	counted tally
	timer   *time.Timer
	dropped int

	flushing sync.Mutex
	buffers  sync.Pool
	failure  error // of the last write that failed
}

// Recorder starts recording. It touches no file until the first call.
func (l Log) Recorder() *Recorder {
	return &Recorder{
		audience: audience{dir: l.watchDir(), opened: time.Now()},
		log:      l,
		counted:  tally{},
		buffers:  sync.Pool{New: func() any { return new([]byte) }},
	}
}

// Record queues an entry for the log. It keeps nothing that the caller may change.
func (r *Recorder) Record(entry model.Activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry.Outcome.Ran() && entry.Tool != "" {
		r.counted.add(model.ToolUsage{Connector: entry.Connector, Tool: entry.Tool, Calls: 1, Last: entry.Time})
	}
	if r.pending == nil {
		r.pending = r.buffers.Get().(*[]byte)
		r.timer = time.AfterFunc(flushDelay, func() { r.flush(false) })
	}
	before := len(*r.pending)
	if before > maxPendingBytes {
		r.dropped++
		return
	}
	*r.pending = appendEntry(*r.pending, &entry)
	if before < flushBytes && len(*r.pending) >= flushBytes {
		r.timer.Reset(0)
	}
}

// flush writes what is pending. Without the lock it keeps the entries, and tries again unless this is the end.
func (r *Recorder) flush(last bool) {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	idle, timer := r.pending == nil, r.timer
	r.mu.Unlock()
	if idle {
		return
	}
	unlock, err := r.log.lock()
	if err != nil && !last {
		timer.Reset(lockWait)
		return
	}
	lines, counted := r.take()
	if err == nil {
		err = r.log.append(*lines, false)
		if len(counted) > 0 {
			err = errors.Join(err, r.log.addUsage(counted))
		}
		unlock()
	}
	if err != nil {
		r.failure = err
	}
	*lines = (*lines)[:0]
	r.buffers.Put(lines)
}

func (r *Recorder) take() (*[]byte, tally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lines, counted := r.pending, r.counted
	r.pending, r.counted = nil, tally{}
	r.timer.Stop()
	return lines, counted
}

// Close writes what is left and leaves the watchers. Its error says that entries were lost.
func (r *Recorder) Close() error {
	r.leave()
	r.flush(true)
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure != nil {
		return fmt.Errorf("some calls are missing from the activity log: %w", r.failure)
	}
	if r.dropped > 0 {
		return fmt.Errorf("%d calls are missing from the activity log, which could not be written fast enough", r.dropped)
	}
	return nil
}
