package model

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
)

// Result is an MCP tool result object, as bytes.
type Result = json.RawMessage

// JSON encodes a value of one of our own types, on one line and with <, > and & left as they are.
// It panics on a value that cannot be encoded, which is a fault in the program.
func JSON(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()[:out.Len()-1]
}

// AnswerJSON is JSON for what a command or a route gives: a list with nothing in it is [], never null.
func AnswerJSON(value any) json.RawMessage {
	if list := reflect.ValueOf(value); list.Kind() == reflect.Slice && list.IsNil() {
		return json.RawMessage("[]")
	}
	return JSON(value)
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type toolResult struct {
	Content    []textPart      `json:"content"`
	Structured json.RawMessage `json:"structuredContent,omitempty"`
	IsError    bool            `json:"isError,omitempty"`
}

// TextResult is a successful result that holds text.
func TextResult(text string) Result {
	return JSON(toolResult{Content: []textPart{{"text", text}}})
}

// JSONResult is a successful result that holds value as JSON text and, if it is an object, as structured content.
func JSONResult(value any) Result {
	encoded := JSON(value)
	result := toolResult{Content: []textPart{{"text", string(encoded)}}}
	if encoded[0] == '{' {
		result.Structured = encoded
	}
	return JSON(result)
}

// ErrorResult is a failure that the model can read and act on.
func ErrorResult(err error) Result {
	return JSON(toolResult{Content: []textPart{{"text", Explain(err)}}, IsError: true})
}

// IsErrorResult reports whether the tool flagged its result as a failure.
func IsErrorResult(result Result) bool {
	// The search spares a walk through the usual result, which has no such member.
	return bytes.Contains(result, []byte(`Error"`)) && gjson.GetBytes(result, "isError").Type == gjson.True
}

// ResultText joins a result's text parts with newlines, and names each other part as [type].
func ResultText(result Result) string {
	var parts []string
	for _, part := range gjson.GetBytes(result, "content").Array() {
		if kind := part.Get("type").Str; kind != "text" {
			parts = append(parts, "["+kind+"]")
			continue
		}
		parts = append(parts, part.Get("text").Str)
	}
	return strings.Join(parts, "\n")
}
