package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/client/higgsfield"
)

const (
	firstPause      = 2 * time.Second
	longestPause    = 10 * time.Second
	maxPollFailures = 5
	submitGrace     = 3 * time.Second

	neverAgain = "do not submit it again; ask the user, who can look for it at https://open.higgsfield.ai"
)

type generateInput struct {
	ModelPath string          `json:"model_path"`
	Input     json.RawMessage `json:"input"`
	Wait      *bool           `json:"wait"`
	TimeoutS  *float64        `json:"timeout_s"`
}

// unfinished is the answer about a job whose end we did not see.
type unfinished struct {
	RequestID string `json:"request_id"`
	Status    string `json:"status"`
	Note      string `json:"note,omitempty"`
}

func (h Higgsfield) generate(ctx context.Context, in generateInput, caller model.Caller) (model.Result, error) {
	path, err := higgsfield.API{Base: h.base}.ModelPath(in.ModelPath)
	if err != nil {
		return nil, err
	}
	if !jsonrpc.IsObject(in.Input) {
		return nil, model.Errorf(model.BadRequest, `input must be a JSON object, such as {"prompt": "a red fox"}`)
	}
	timeout := 600 * time.Second
	if in.TimeoutS != nil {
		if *in.TimeoutS < 10 || *in.TimeoutS > 900 {
			return nil, model.Errorf(model.BadRequest, "timeout_s must be from 10 to 900")
		}
		timeout = time.Duration(*in.TimeoutS * float64(time.Second))
	}
	waits := in.Wait == nil || *in.Wait
	api, err := h.api(ctx)
	if ctx.Err() != nil {
		return nil, model.Errorf(model.Interrupted, "nothing was submitted: %w", ctx.Err())
	}
	if waits && h.Stopping != nil && h.Stopping.Err() != nil {
		return nil, model.Errorf(model.ShuttingDown, "nothing was submitted: patchbay is stopping, and could not wait for the result")
	}
	if err != nil {
		return nil, err
	}
	job, err := h.submit(ctx, api, path, in.Input)
	if err != nil {
		return nil, h.submitFailed(ctx, err)
	}
	h.record(caller, GenerateTool, job.RequestID, model.OutcomeSubmitted)
	if !waits && ctx.Err() == nil {
		return model.JSONResult(unfinished{RequestID: job.RequestID, Status: job.Status}), nil
	}
	return h.await(ctx, api, job, timeout, caller)
}

// submit gives a request that is on its way a moment longer when the caller leaves,
// since only its answer has the id that can cancel the job.
func (h Higgsfield) submit(ctx context.Context, api higgsfield.API, path string, input json.RawMessage) (higgsfield.Job, error) {
	patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	var connected atomic.Bool
	defer context.AfterFunc(ctx, func() {
		if connected.Load() {
			_ = h.Clock.Sleep(patient, submitGrace)
		}
		giveUp()
	})()
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	return api.Submit(httptrace.WithClientTrace(patient, trace), path, input)
}

func (h Higgsfield) submitFailed(ctx context.Context, err error) error {
	if trouble := keyTrouble(err); trouble != nil {
		return trouble
	}
	switch status := higgsfield.StatusOf(err); {
	case status == http.StatusBadRequest:
		return explain("take the request", err).WithFix("check the input; Higgsfield also answers 400 while too many requests run at once")
	case status != 0 && status < 500:
		return explain("take the request", err)
	case ctx.Err() != nil:
		unclear := model.Errorf(model.Interrupted, "the submission was interrupted (%w): the request may or may not exist", ctx.Err()).WithFix(neverAgain)
		h.Warn(model.Explain(unclear)) // a client that has cancelled never reads the answer
		return unclear
	}
	return model.Errorf(model.Unreachable, "the submission failed (%w): the request may or may not exist", err).WithFix(neverAgain)
}

// await polls a job until it ends, the time is up or the caller leaves.
func (h Higgsfield) await(ctx context.Context, api higgsfield.API, job higgsfield.Job, timeout time.Duration, caller model.Caller) (model.Result, error) {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	if h.Stopping != nil {
		defer context.AfterFunc(h.Stopping, leave)()
	}
	id, began := job.RequestID, h.Clock.Now()
	checkLater := fmt.Sprintf("check it with %s (patchbay higgsfield status %s), and do not submit it again", StatusTool, id)
	waited := func() time.Duration { return h.Clock.Now().Sub(began) }
	failures := 0
	for pause := firstPause; waited() < timeout; pause = min(pause*3/2, longestPause) {
		if caller.OnProgress != nil {
			caller.OnProgress(model.Progress{Progress: waited().Truncate(time.Second).Seconds(), Message: "request " + id + ": " + plain.Brief(job.Status, 40)})
		}
		jittered := time.Duration(float64(pause) * (0.8 + 0.4*rand.Float64()))
		if h.Clock.Sleep(ctx, min(jittered, timeout-waited())) != nil {
			break
		}
		polled, err := poll(ctx, api, id, timeout-waited())
		if err == nil && polled.Final() {
			return model.JSONResult(polled), nil
		}
		if ctx.Err() != nil {
			break
		}
		if trouble := keyTrouble(err); trouble != nil {
			trouble.Message = "request " + id + " was submitted, then " + trouble.Message
			return nil, trouble.WithFix("%s; then %s", trouble.Fix, checkLater)
		}
		if err == nil {
			job, failures = polled, 0
		} else if failures++; failures == maxPollFailures {
			return model.JSONResult(unfinished{id, "unknown",
				fmt.Sprintf("%d status checks in a row failed (%v); the request may still be running: %s", failures, err, checkLater)}), nil
		}
	}

	note, cancelled := h.abandon(ctx, api, id, caller)
	if ctx.Err() == nil {
		if !cancelled {
			note += "; " + checkLater
		}
		return model.JSONResult(unfinished{id, "canceled_by_timeout", "no result after " + plain.Duration(timeout) + ": " + note}), nil
	}
	stopped := model.AsError(ctx.Err())
	stopped.Code, stopped.Message = model.Interrupted, "stopped waiting for request "+id+": "+note
	if !cancelled {
		stopped.Fix = checkLater
		// An agent client that cancels a call never reads its answer.
		h.Warn(model.Explain(stopped))
	}
	return nil, stopped
}

// poll reads the status once, and does not let a silent server hold the job far past its deadline.
func poll(ctx context.Context, api higgsfield.API, id string, left time.Duration) (higgsfield.Job, error) {
	ctx, cancel := context.WithTimeout(ctx, max(left, higgsfield.BriefTimeout))
	defer cancel()
	return api.Status(ctx, id)
}

// abandon cancels a job, also when ctx has ended, and says how that went.
func (h Higgsfield) abandon(ctx context.Context, api higgsfield.API, id string, caller model.Caller) (note string, cancelled bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), higgsfield.BriefTimeout)
	defer cancel()
	if err := api.Cancel(ctx, id); err != nil {
		h.record(caller, CancelTool, id, model.OutcomeFailed)
		return cancelRefused(err), false
	}
	h.record(caller, CancelTool, id, model.OutcomeOK)
	return "Higgsfield confirmed the cancel", true
}

func cancelRefused(err error) string {
	why := "the cancel was not confirmed (" + err.Error() + ")"
	if refusal, ok := errors.AsType[*higgsfield.Refusal](err); ok {
		why = "Higgsfield refused the cancel (" + refusal.Cut(200) + ")"
	}
	return why + ", so the job may run on and be billed"
}

func (h Higgsfield) record(caller model.Caller, tool, id string, outcome model.Outcome) {
	entry := h.Origin
	entry.Time, entry.Connector, entry.Tool, entry.Ref, entry.Outcome = h.Clock.Now(), HiggsfieldID, tool, id, outcome
	if caller.Client != "" {
		entry.Client = caller.Client
	}
	if err := h.Log.Commit(entry); err != nil {
		h.Warn(fmt.Sprintf("Higgsfield request %s is not in Activity, so note its id: %v", id, err))
	}
}
