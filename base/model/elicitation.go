package model

import (
	"context"
	"encoding/json"
)

// Elicitation is what a server asks the person during a call: to fill in a form, or to visit a page.
type Elicitation struct {
	Message string          `json:"message"`
	Mode    string          `json:"mode"`
	Schema  json.RawMessage `json:"requestedSchema"`
	URL     string          `json:"url"`
}

// WantsVisit reports whether the question is a page to open, and not a form.
func (q Elicitation) WantsVisit() bool { return q.Mode == "url" }

// Reply is what the person did with a question.
type Reply string

// The replies.
const (
	Accept  Reply = "accept"
	Decline Reply = "decline"
	Dismiss Reply = "cancel" // left without choosing
)

// Elicited is the answer that goes back to the server. Only an accepted form has content.
type Elicited struct {
	Reply   Reply           `json:"action"`
	Content json.RawMessage `json:"content,omitempty"`
}

// Person is a caller who sees progress and answers questions, but has no model and no roots to offer.
func Person(progress func(Progress), ask func(context.Context, Elicitation) (Elicited, error)) Caller {
	return Caller{
		OnProgress:   progress,
		Capabilities: json.RawMessage(`{"elicitation":{"form":{},"url":{}}}`),
		Ask: func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			var question Elicitation
			if method != "elicitation/create" {
				return nil, Errorf(BadRequest, "only an agent client can answer %s", method)
			}
			if err := json.Unmarshal(params, &question); err != nil {
				return nil, Errorf(BadRequest, "the server's question cannot be read: %w", err)
			}
			answer, err := ask(ctx, question)
			if err != nil {
				return nil, err
			}
			return JSON(answer), nil
		},
	}
}
