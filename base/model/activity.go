package model

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"patchbay/base/jsonrpc"
)

// Outcome says how a call ended.
type Outcome string

// The outcomes of a call.
const (
	OutcomeRunning    Outcome = "running" // seen by watchers only, never logged
	OutcomeOK         Outcome = "ok"
	OutcomeFailed     Outcome = "failed"
	OutcomeCancelled  Outcome = "cancelled"
	OutcomeRefused    Outcome = "refused"      // not allowed, or no such tool: it reached no server
	OutcomeNotStarted Outcome = "start_failed" // the connector did not come up
	OutcomeSubmitted  Outcome = "submitted"    // a service accepted the request named by Ref
	OutcomeUnknown    Outcome = "unknown"      // the gateway went away during the call
)

// OutcomeOf classifies what a source's Call returned.
func OutcomeOf(result Result, err error) Outcome {
	switch {
	case err == nil && IsErrorResult(result):
		return OutcomeFailed
	case err == nil:
		return OutcomeOK
	case errors.Is(err, context.Canceled):
		return OutcomeCancelled
	}
	switch AsError(err).Code {
	case Forbidden, NotFound:
		return OutcomeRefused
	case StartFailed, MissingKey, NeedsSignIn, NeedsPassphrase, VaultFailed, BearerFailed, Untrusted:
		return OutcomeNotStarted
	}
	return OutcomeFailed
}

// Ran reports whether the call reached its tool, which is what counts as using it.
func (o Outcome) Ran() bool { return o == OutcomeOK || o == OutcomeFailed || o == OutcomeCancelled }

// Activity is what the log keeps of one call. It never holds a value from the arguments or the result.
type Activity struct {
	ID          uint64        `json:"id,string"` // random; ties the live reports of a call to its entry
	Time        time.Time     `json:"time"`      // when it began
	Client      string        `json:"client,omitempty"`
	Role        string        `json:"role,omitempty"`
	Connection  string        `json:"connection,omitempty"`
	Connector   string        `json:"connector,omitempty"`
	Tool        string        `json:"tool,omitempty"` // the server's own name; empty for a start without a call
	Args        []string      `json:"args,omitempty"` // names only
	InputBytes  int           `json:"input_bytes"`
	ResultBytes int           `json:"result_bytes"`
	Took        time.Duration `json:"duration_ns"`
	Outcome     Outcome       `json:"outcome"`
	Code        Code          `json:"code,omitempty"` // of the error, whose text may quote a value
	Ref         string        `json:"ref,omitempty"`  // a service's id for the request
}

// Name is the tool as people know it: connector.tool.
func (a Activity) Name() string {
	if a.Connector == "" || a.Tool == "" {
		return a.Connector + a.Tool
	}
	return a.Connector + "." + a.Tool
}

const maxArgNames = 32

// ArgNames lists the names in a call's arguments, up to a limit. They share memory with args.
func ArgNames(args json.RawMessage) []string {
	if !jsonrpc.IsObject(args) {
		return nil
	}
	var names []string
	for name := range jsonrpc.Members(args) {
		if names = append(names, name); len(names) == maxArgNames {
			break
		}
	}
	return names
}

// LiveCall is a call as a watcher sees it, with credentials masked. It never reaches the disk.
// Input and Result are cut short if they are smaller than InputBytes and ResultBytes.
type LiveCall struct {
	Activity
	Progress *Progress       `json:"progress,omitempty"`
	Error    string          `json:"error,omitempty"` // as Explain gives it
	Input    json.RawMessage `json:"input,omitempty"`
	Result   Result          `json:"result,omitempty"`
}

// ToolUsage sums the calls that reached one tool.
type ToolUsage struct {
	Connector string    `json:"connector"`
	Tool      string    `json:"tool"`
	Calls     int       `json:"calls"`
	Last      time.Time `json:"last"`
}
