package model

import (
	"context"
	"encoding/json"
	"time"
)

// The stated limits on what a server or a client may send.
const (
	MaxMessageBytes = 64 << 20
	MaxTools        = 20000
)

// ServerInfo is what a server says about itself when it opens.
type ServerInfo struct {
	Name         string          `json:"name"`
	Version      string          `json:"version"`
	Protocol     string          `json:"protocol"`
	Instructions string          `json:"instructions,omitempty"`
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
}

// StepKind is one stage of bringing a connector up.
type StepKind int

// The stages, in the order in which they run.
const (
	StepKeys StepKind = iota
	StepStart
	StepProtocol
	StepTools
)

// Step reports a stage as it begins, and again when it is done.
type Step struct {
	Kind   StepKind
	Done   bool
	Err    error  // why the stage failed
	Detail string // such as "2 keys", "2025-11-25" or "9 tools"
	Took   time.Duration
}

// Observer watches one connector. Any field may be nil. The functions are called
// from several goroutines, with credentials masked, and must not block.
type Observer struct {
	Step    func(Step)
	Stderr  func(line string)
	Wire    func(sent bool, message []byte)
	Warning func(text string) // something odd that did not stop it, such as a banner on stdout
	Changed func()            // the server's lists changed
	Exited  func(err error)   // the server went away by itself
	// Notice gets the notifications that belong to no call; one about a list comes once the new list is known.
	Notice func(method string, params json.RawMessage)
}

// Host is the client that a server sees, apart from any one call.
type Host struct {
	// Capabilities is the MCP client capabilities object. Empty means elicitation only.
	Capabilities json.RawMessage
	// Legacy opens servers with initialize first, so that they act as they would toward a legacy client.
	Legacy bool
	// NoRoots keeps the client's roots from the server.
	NoRoots bool
	// Ask answers a question that belongs to no call.
	Ask Asker
	// AwaitRoom blocks while the client is not taking what it is sent, so that no more is read for it.
	AwaitRoom func(context.Context)
	// Notify gets the notifications that belong to no call.
	Notify func(method string, params json.RawMessage)
}

// Authorizer supplies an HTTP server's bearer token.
type Authorizer interface {
	// Token returns the token for the next request, or "" to send none.
	Token(ctx context.Context) (string, error)
	// Refused reports a 401, or a 403 with a challenge. Nil means that the request is worth sending again.
	// again says that this request was refused before.
	Refused(ctx context.Context, token string, status int, challenges []string, again bool) error
}
