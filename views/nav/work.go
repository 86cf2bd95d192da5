package nav

import (
	"context"

	tea "charm.land/bubbletea/v2"
)

// busy is the work that a screen waits for.
type busy struct {
	label  string
	cancel func()
	firm   bool      // it cannot be cancelled
	ahead  []tea.Msg // typed meanwhile
}

// Do runs work in the background, then done on the app's goroutine. Cancelling, or closing
// the screen, ends work's context and drops its answer.
func Do[T any](screen Screen, work func(context.Context) (T, error), done func(T, error)) (cancel func()) {
	p := screen.page()
	ctx, cancel := context.WithCancel(p.ctx)
	p.Cmd(func() tea.Msg {
		p.host.working.RLock()
		defer p.host.working.RUnlock()
		value, err := work(ctx)
		p.host.Post(func() {
			defer cancel()
			if ctx.Err() == nil {
				done(value, err)
			}
		})
		return nil
	})
	return cancel
}

// Load is Do for what Refresh reads: only the answer to the screen's latest Load is kept.
func Load[T any](screen Screen, work func(context.Context) (T, error), done func(T, error)) {
	p := screen.page()
	p.loads++
	load := p.loads
	Do(screen, work, func(value T, err error) {
		if load == p.loads {
			done(value, err)
		}
	})
}

// Wait is Do for work that the person waits for. The label shows beside a spinner, esc cancels,
// and the screen's other keys are off meanwhile. Text and moves that are typed then follow a success.
func Wait[T any](screen Screen, label string, work func(context.Context) (T, error), done func(T, error)) {
	p := screen.page()
	waiting := &busy{label: label}
	p.busy = waiting
	waiting.cancel = Do(screen, work, func(value T, err error) {
		if p.busy == waiting {
			p.busy = nil
		}
		inFront := p.host.top().page() == p
		if done(value, err); err == nil && inFront {
			p.host.replay(waiting.ahead)
		}
	})
}

// Run is Wait for work with no result. A failure is shown; success runs done, which may be nil, and refreshes the screen.
func (p *Page) Run(label string, work func(context.Context) error, done func()) {
	Wait(p.self, label, func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) }, func(_ struct{}, err error) {
		if err != nil {
			p.Fail(err)
			return
		}
		if done != nil {
			done()
		}
		p.host.stale = true
	})
}

// Waiting reports whether the screen in front waits for work, and so takes no key but esc.
func (h *Host) Waiting() bool { return h.top().page().busy != nil }

// Progress replaces the label of the work that the screen waits for. Any goroutine may call it.
func (p *Page) Progress(label string) {
	p.Post(func() {
		if p.busy != nil {
			p.busy.label = label
		}
	})
}
