package model

import (
	"context"
	"encoding/json"
)

// Call asks a source to run one tool.
type Call struct {
	Tool string
	Args json.RawMessage // a JSON object, or empty
	Caller
}

// Caller is who waits for a request, and how the server reaches them meanwhile.
// The zero value wants nothing but the answer.
type Caller struct {
	Client     string // the agent client's name, for Activity
	OnProgress func(Progress)
	// OnLog gets the params of each log message at LogLevel or above.
	OnLog    func(params json.RawMessage)
	LogLevel string
	// Ask answers the server's questions: elicitation, sampling and roots.
	Ask Asker
	// Capabilities is the MCP client capabilities object that says what Ask can answer.
	Capabilities json.RawMessage
	// Meta is the caller's own _meta object, less the protocol's members.
	Meta json.RawMessage
	// Round is set by a caller that answers input_required results itself.
	Round *Round
}

// Asker answers one request from a server with the result object of that method.
type Asker func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error)

// Round carries what a stateless client sends when it repeats a request that needed input.
type Round struct {
	InputResponses json.RawMessage
	RequestState   json.RawMessage
}

// Progress is how far a running call has come. Total is 0 when unknown.
type Progress struct {
	Progress float64 `json:"progress"`
	Total    float64 `json:"total,omitempty"`
	Message  string  `json:"message,omitempty"`
}
