package toolset

import (
	"context"
	"math/rand/v2"
	"time"

	"patchbay/base/model"
)

// Recorder takes the activity of calls. None of its methods may block.
type Recorder interface {
	Record(model.Activity)
	Watched() bool
	Send(model.LiveCall)
}

// Recorded is a source whose calls go to Activity.
type Recorded struct {
	Source
	Recorder Recorder
	// Who gives the role, the connection and the connector of every entry.
	Who model.Activity
	// Mask hides credentials in the arguments that a watcher sees.
	Mask func(args []byte) []byte
}

// Call implements Source.
func (r *Recorded) Call(ctx context.Context, call model.Call) (model.Result, error) {
	entry := r.begin(call)
	if r.Recorder.Watched() {
		started, forward := entry, call.OnProgress
		r.Recorder.Send(model.LiveCall{Activity: started, Input: r.Mask(call.Args)})
		call.OnProgress = func(progress model.Progress) {
			r.Recorder.Send(model.LiveCall{Activity: started, Progress: &progress})
			if forward != nil {
				forward(progress)
			}
		}
	}
	result, err := r.Source.Call(ctx, call)
	r.end(entry, call, result, err)
	return result, err
}

// Missed records a call that failed before it reached the source.
func (r *Recorded) Missed(call model.Call, err error) { r.end(r.begin(call), call, nil, err) }

func (r *Recorded) begin(call model.Call) model.Activity {
	entry := r.Who
	entry.ID, entry.Time, entry.Outcome = rand.Uint64(), time.Now(), model.OutcomeRunning
	entry.Client, entry.Tool = call.Client, call.Tool
	entry.Args, entry.InputBytes = model.ArgNames(call.Args), len(call.Args)
	return entry
}

func (r *Recorded) end(entry model.Activity, call model.Call, result model.Result, err error) {
	entry.Took, entry.ResultBytes, entry.Outcome = time.Since(entry.Time), len(result), model.OutcomeOf(result, err)
	if err != nil && entry.Outcome != model.OutcomeCancelled {
		entry.Code = model.AsError(err).Code
	}
	if r.Recorder.Watched() {
		live := model.LiveCall{Activity: entry, Input: r.Mask(call.Args), Result: result}
		if err != nil {
			live.Error = model.Explain(err)
		}
		r.Recorder.Send(live)
	}
	r.Recorder.Record(entry)
}
