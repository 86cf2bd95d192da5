package model

import (
	"encoding/json"
	"fmt"
	"time"
)

// QuestionType is the form of an answer that Jev gives.
type QuestionType string

// The three forms.
const (
	Noul   QuestionType = "noul" // yes or no, as the probability of yes
	Choice QuestionType = "choice"
	Score  QuestionType = "score"
)

// Question is one typed question, as TypeSafe's API takes it.
type Question struct {
	Type         QuestionType `json:"type"`
	Instructions string       `json:"instructions"`
	// Criteria is {label: description} for a choice, and the levels from lowest to highest for a score.
	Criteria json.RawMessage `json:"criteria,omitempty"`
}

// ChoiceOf asks for one of these labels, each described by itself.
func ChoiceOf(instructions string, labels []string) Question {
	criteria := map[string]string{}
	for _, label := range labels {
		criteria[label] = label
	}
	return Question{Choice, instructions, JSON(criteria)}
}

// Answer is Jev's answer to one Question. A noul has no confidence.
type Answer struct {
	Type          QuestionType       `json:"type"`
	Noul          *float64           `json:"noul,omitempty"`
	Choice        string             `json:"choice,omitempty"`
	Score         *float64           `json:"score,omitempty"` // from 0 to the number of levels less one
	Confidence    float64            `json:"confidence,omitempty"`
	Legend        map[string]string  `json:"legend,omitempty"`
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
}

// JevReply is the outcome of one call to Jev.
type JevReply struct {
	Model   string            `json:"model"`
	Answers map[string]Answer `json:"answers"`
	Cost    Cost              `json:"cost"`
}

// Route is what Jev made of a task before it ran.
type Route struct {
	Intent     string    `json:"intent"` // "unsure" under the threshold
	Confidence float64   `json:"confidence"`
	Tier       string    `json:"tier"` // "cheap" only when every condition for it holds
	Risky      bool      `json:"risky"`
	At         time.Time `json:"at"`
}

// String is the line that the model gets.
func (r Route) String() string {
	risky := "no"
	if r.Risky {
		risky = "yes"
	}
	return fmt.Sprintf("[router] intent=%s (%.2f) tier=%s risky=%s", r.Intent, r.Confidence, r.Tier, risky)
}
