package activity

import (
	"cmp"
	"slices"

	"patchbay/base/model"
)

// maxValueBytes bounds the inputs and results that a feed holds. Past it the oldest calls lose theirs.
const maxValueBytes = 32 << 20

// Feed joins the reports of each call into one, and keeps the newest calls. The zero value is empty.
type Feed struct {
	// Calls are in the order in which they were first reported. A change replaces the
	// pointer, so that whatever was derived from the old one is known to be stale.
	Calls []*model.LiveCall

	position map[uint64]int // by id, counted from the first call ever
	dropped  int
}

// Add takes in a batch from Follow, and returns the calls that it ended.
func (f *Feed) Add(batch []model.LiveCall) (ended []*model.LiveCall) {
	if f.position == nil {
		f.position = map[uint64]int{}
	}
	for _, report := range batch {
		at, known := f.position[report.ID]
		if !known {
			f.position[report.ID] = f.dropped + len(f.Calls)
			f.Calls = append(f.Calls, &report)
			if report.Outcome != model.OutcomeRunning {
				ended = append(ended, &report)
			}
			continue
		}
		before := f.Calls[at-f.dropped]
		after := join(*before, report)
		f.Calls[at-f.dropped] = &after
		if before.Outcome != after.Outcome {
			ended = append(ended, &after)
		}
	}
	f.trim()
	return ended
}

// join adds a report to what is known. Reports can cross, so one never undoes an ending.
func join(call, report model.LiveCall) model.LiveCall {
	open := call.Outcome == model.OutcomeRunning
	if open || report.Outcome != model.OutcomeRunning && report.Outcome != model.OutcomeUnknown {
		report.Ref = cmp.Or(report.Ref, call.Ref)
		call.Activity = report.Activity
	}
	call.Progress = cmp.Or(report.Progress, call.Progress)
	call.Error = cmp.Or(report.Error, call.Error)
	if report.Input != nil {
		call.Input = report.Input
	}
	if report.Result != nil {
		call.Result = report.Result
	}
	return call
}

func (f *Feed) trim() {
	if extra := len(f.Calls) - Kept; extra > 0 {
		for _, call := range f.Calls[:extra] {
			delete(f.position, call.ID)
		}
		f.Calls, f.dropped = slices.Delete(f.Calls, 0, extra), f.dropped+extra
	}
	room := maxValueBytes
	for i, call := range slices.Backward(f.Calls) {
		size := valueBytes(call)
		if room -= size; room < 0 && size > 0 {
			f.Calls[i] = &model.LiveCall{Activity: call.Activity}
		}
	}
}

func valueBytes(call *model.LiveCall) int {
	return len(call.Input) + len(call.Result) + len(call.Error)
}

// Call is the latest that is known of a call, or nil.
func (f *Feed) Call(id uint64) *model.LiveCall {
	at, known := f.position[id]
	if !known {
		return nil
	}
	return f.Calls[at-f.dropped]
}

// LoseTrack marks the running calls as unknown, for when nobody listens any more. The log can still settle them.
func (f *Feed) LoseTrack() {
	for i, call := range f.Calls {
		if call.Outcome == model.OutcomeRunning {
			lost := *call
			lost.Outcome, f.Calls[i] = model.OutcomeUnknown, &lost
		}
	}
}
