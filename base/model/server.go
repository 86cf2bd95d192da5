package model

import (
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
}
