package connectors

import (
	"context"
	"fmt"
	"time"

	"patchbay/base/model"
	"patchbay/theme"
	"patchbay/ui/card"
	"patchbay/views/nav"
)

// testsAtOnce keeps a large catalog from starting hundreds of processes together.
const testsAtOnce = 16

// test is one start of a connector, under way or over.
type test struct {
	outcome
	steps  card.Steps
	step   model.StepKind
	begun  bool
	cancel func() // nil once it is over
}

type outcome struct {
	tools    int
	took     time.Duration
	warnings []string
	err      error
	stamp    string // of the entry, keys and login that were tested
}

func (t *test) running() bool { return t != nil && t.cancel != nil }

func (t *Tab) test(id string) {
	if old := t.tests[id]; old.running() {
		old.cancel()
	}
	current := &test{}
	t.tests[id] = current
	observer := model.Observer{Step: func(step model.Step) {
		t.Post(func() {
			current.steps.Update(step)
			current.step, current.begun = step.Kind, true
		})
	}}
	current.cancel = nav.Do(t, func(ctx context.Context) (outcome, error) {
		select {
		case t.slots <- struct{}{}:
			defer func() { <-t.slots }()
		case <-ctx.Done():
			return outcome{}, ctx.Err()
		}
		connector, err := t.org.Connector(id)
		if err != nil {
			return outcome{}, err
		}
		report := t.org.Test(ctx, connector, observer)
		return outcome{tools: len(report.Tools), took: report.Took, warnings: report.Warnings, stamp: t.org.Dialer.Stamp(connector)}, report.Err
	}, func(result outcome, err error) {
		if result.err = err; err != nil {
			current.steps.Fail(err)
		}
		if current.outcome, current.cancel = result, nil; t.testsRunning() == 0 {
			t.Refresh()
		}
	})
}

func (t *Tab) testAll() {
	for _, it := range t.list.Items() {
		if it.problem == nil {
			t.test(it.ID)
		}
	}
}

func (t *Tab) cancelTests() {
	for id, test := range t.tests {
		if test.running() {
			test.cancel()
			delete(t.tests, id)
		}
	}
}

func (t *Tab) testsRunning() (n int) {
	for _, test := range t.tests {
		if test.running() {
			n++
		}
	}
	return n
}

func (t *Tab) testSummary() string {
	if left := t.testsRunning(); left > 0 {
		return theme.Spinner() + theme.Muted.Render(fmt.Sprintf(" %d of %d tested", len(t.tests)-left, len(t.tests)))
	}
	if len(t.tests) < 2 {
		return ""
	}
	passed := 0
	for _, test := range t.tests {
		if test.err == nil {
			passed++
		}
	}
	return theme.Muted.Render(fmt.Sprintf("%d of %d work", passed, len(t.tests)))
}
