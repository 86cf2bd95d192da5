package org

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/model"
	"patchbay/base/safefile"
	files "patchbay/store/org"
)

// watch is the one follower of an org, and all who listen to it.
type watch struct {
	// edited is the stamp of the last edit that every listener has heard of.
	edited atomic.Pointer[stamp]

	mu        sync.Mutex // also held while listeners are called
	follower  *follower  // nil while nobody listens
	listeners map[*listener]bool
	stop      context.CancelFunc
}

type listener struct {
	seen    *Snapshot
	changed func(*Snapshot)
}

// Follow calls changed with the runnable org after each settled change of its files, its
// roles' skills, the settings, the approvals or the vault. It starts from a snapshot
// of Load or Runnable, and returns when ctx ends. A broken file keeps its last good state.
// changed must not call Settle or wait for a Follow to return.
func (o *Org) Follow(ctx context.Context, from *Snapshot, changed func(*Snapshot)) {
	w, l := o.watch, &listener{from, changed}
	w.mu.Lock()
	if w.follower == nil {
		var polling context.Context
		polling, w.stop = context.WithCancel(context.Background())
		w.follower, w.listeners = newFollower(o, from), map[*listener]bool{}
		w.edited.Store(&from.edited)
		go o.poll(polling)
	}
	w.listeners[l] = true
	w.tell(false)
	w.mu.Unlock()

	<-ctx.Done()
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.listeners, l); len(w.listeners) == 0 {
		w.stop()
		w.follower = nil
	}
}

// Settle returns once every Follow has heard of the edits that patchbay, in any process, has finished.
// It costs one stat when there is none.
func (o *Org) Settle() {
	if heard := o.watch.edited.Load(); heard != nil && !heard.equal(stampOf(o.editPath())) {
		o.look(false)
	}
}

func (o *Org) poll(ctx context.Context) {
	ticker := time.NewTicker(lookInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			o.look(true)
		}
	}
}

// look is on time, or else because of an edit that another caller may have dealt with by now.
func (o *Org) look(onTime bool) {
	w := o.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	edited := stampOf(o.editPath())
	defer w.edited.Store(&edited)
	var written []string
	if !edited.equal(*w.edited.Load()) {
		paths, _ := safefile.Read(o.editPath(), model.MaxOrgFileBytes) // without them, a file only takes longer to widen
		written = strings.Split(string(paths), "\n")
	}
	if w.follower != nil && (onTime || written != nil) {
		w.follower.look(written)
		w.tell(w.follower.settled())
	}
}

// tell calls the listeners that have not seen the present state. One that came with
// a later reading of its own is called only once the follower has caught up.
func (w *watch) tell(settled bool) {
	current := w.follower.current
	var calls sync.WaitGroup
	for l := range w.listeners {
		if l.seen != current && (settled || current.readAt.After(l.seen.readAt)) {
			l.seen = current
			calls.Go(func() { l.changed(current) })
		}
	}
	calls.Wait()
}

// editPath is the file that each edit replaces last, with the paths that it wrote.
func (o *Org) editPath() string { return o.state + ".edited" }

func (o *Org) announce(steps []files.Step) error {
	written := make([]string, len(steps))
	for i, step := range steps {
		written[i] = step.Path
	}
	return safefile.WriteCache(o.editPath(), []byte(strings.Join(written, "\n")))
}
