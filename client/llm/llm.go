// Package llm talks to a model over the OpenAI chat API, which most hosts and local servers speak.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"patchbay/base/clock"
	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
)

const (
	retries = 3
	// A local server may load its model first, and a reasoning model thinks in silence.
	maxSilence = 5 * time.Minute
)

// Endpoint is one model on one host.
type Endpoint struct {
	Ref     string // provider/model, as people write it
	Model   string // the host's name for it
	BaseURL string
	KeyName string
	Key     string
	Clock   clock.Clock
}

// Message is one turn of a conversation.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Reasoning goes back as it came: some hosts refuse a tool result without it.
	Reasoning string `json:"reasoning_content,omitempty"`
}

// ToolCall is the model's wish to run a tool. Its arguments may not be JSON at all.
type ToolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	// Extra goes back as it came: Gemini keeps a signature there.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// Request is a conversation so far. OnText and OnRetry may be nil.
type Request struct {
	Messages []Message
	Tools    []model.Tool
	OnText   func(text string)
	// OnRetry says that the answer starts again after pause, so text that came so far is void.
	OnRetry func(why error, pause time.Duration)
}

// Reply is the model's whole turn.
type Reply struct {
	Message
	Finish string // "length" when the model ran out of output tokens
	Cost   model.Cost
}

// Stopped reports that the host ended the turn before the model had finished it.
func (r Reply) Stopped() bool { return r.Finish == "length" || r.Finish == "content_filter" }

// transient is a failure that is worth another try.
type transient struct {
	error
	reply web.Reply
}

func (t transient) Unwrap() error { return t.error }

// Chat streams the model's next turn. It tries again after a busy host or a cut stream,
// and never returns part of a turn, so a tool call is acted on only once.
func (e Endpoint) Chat(ctx context.Context, request Request) (Reply, error) {
	body := e.encode(request)
	for retry := 0; ; retry++ {
		reply, err := e.attempt(ctx, body, request.OnText)
		if ctx.Err() != nil {
			return Reply{}, ctx.Err()
		}
		failure, again := errors.AsType[transient](err)
		if !again {
			return reply, err
		}
		if retry == retries {
			return Reply{}, fmt.Errorf("%w (tried %d times)", failure.error, retries+1)
		}
		pause := failure.reply.Backoff(retry)
		if request.OnRetry != nil {
			request.OnRetry(failure.error, pause)
		}
		if err := e.Clock.Sleep(ctx, pause); err != nil {
			return Reply{}, err
		}
	}
}

func (e Endpoint) encode(request Request) []byte {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	type tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	tools := make([]tool, len(request.Tools))
	for i, t := range request.Tools {
		tools[i] = tool{"function", function{t.Name, t.Description, parameters(t)}}
	}
	return model.JSON(struct {
		Model         string          `json:"model"`
		Messages      []Message       `json:"messages"`
		Tools         []tool          `json:"tools,omitempty"`
		Stream        bool            `json:"stream"`
		StreamOptions json.RawMessage `json:"stream_options"`
	}{e.Model, request.Messages, tools, true, json.RawMessage(`{"include_usage":true}`)})
}

// parameters is a tool's own schema. OpenAI refuses the whole request over one that lacks properties.
func parameters(tool model.Tool) json.RawMessage {
	schema := tool.InputSchema()
	if !json.Valid(schema) || !jsonrpc.IsObject(schema) {
		schema = []byte(`{"type":"object"}`)
	}
	if jsonrpc.Get(schema, "properties") == nil {
		return jsonrpc.Set(schema, "properties", []byte("{}"))
	}
	return schema
}

func (e Endpoint) attempt(ctx context.Context, body []byte, onText func(string)) (Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(maxSilence, cancel)
	defer silence.Stop()

	reply, err := e.exchange(ctx, body, onText, func() { silence.Reset(maxSilence) })
	if err != nil && ctx.Err() != nil {
		return Reply{}, model.Errorf(model.TimedOut, "%s sent nothing for %s", e.Ref, plain.Duration(maxSilence))
	}
	return reply, err
}

func (e Endpoint) exchange(ctx context.Context, body []byte, onText func(string), onBytes func()) (Reply, error) {
	call := web.Request{
		Method: http.MethodPost, URL: strings.TrimRight(e.BaseURL, "/") + "/chat/completions", Body: body,
		Header: map[string]string{"Accept": "text/event-stream, application/json"},
	}
	if e.Key != "" {
		call.Authorization = "Bearer " + e.Key
	}
	response, err := call.Send(ctx)
	if err != nil {
		return Reply{}, transient{error: model.Errorf(model.Unreachable, "no answer from %s: %w", e.Ref, err).
			WithFix("check that the server runs, and the provider's base_url in models.yaml")}
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		refusal, _ := web.ReadReply(response)
		return Reply{}, e.refusal(refusal)
	}
	turn := turn{endpoint: e, onText: onText}
	if strings.Contains(response.Header.Get("Content-Type"), "event-stream") {
		return turn.readStream(watched{response.Body, onBytes})
	}
	return turn.readWhole(response.Body)
}

type watched struct {
	io.Reader
	onBytes func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.onBytes()
	return w.Reader.Read(p)
}

func (e Endpoint) refusal(reply web.Reply) error {
	text := fmt.Sprintf("HTTP %d: %s", reply.Status, e.problem(reply))
	denied := reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden
	switch {
	case denied && e.Key == "":
		return model.Errorf(model.Unauthorized, "%s wants a key (%s)", e.Ref, text).
			WithFix("name one as the provider's api_key_env in models.yaml, and save it with: patchbay keys set NAME")
	case denied:
		return model.Errorf(model.Unauthorized, "%s rejected %s (%s)", e.Ref, e.KeyName, text).WithFix("replace it: patchbay keys set %s", e.KeyName)
	case reply.Status == http.StatusNotFound:
		return model.Errorf(model.NotFound, "%s was not found (%s)", e.Ref, text).
			WithFix("check the model's name, and that the provider's base_url ends where /chat/completions begins (usually in /v1)")
	case reply.Status/100 == 3:
		return model.Errorf(model.BadRequest, "%s is at another address (%s)", e.Ref, text).
			WithFix("set the provider's base_url in models.yaml to where it has moved, such as its https:// form")
	case reply.Status == http.StatusTooManyRequests:
		return transient{model.Errorf(model.Unreachable, "%s is rate limited (%s)", e.Ref, text).
			WithFix("wait and run it again, or check the account's quota"), reply}
	case reply.Transient():
		return transient{model.Errorf(model.Unreachable, "%s failed (%s)", e.Ref, text).WithFix("run it again later, or choose another --model"), reply}
	}
	return model.Errorf(model.BadRequest, "%s refused the request (%s)", e.Ref, text).
		WithFix("check that the model can call tools; if the request is too large, give the role fewer tools with `patchbay mcp allow`")
}

func (e Endpoint) problem(reply web.Reply) string {
	text := reply.Problem()
	if e.Key != "" {
		text = strings.ReplaceAll(text, e.Key, "[redacted]")
	}
	return plain.Brief(text, 400)
}
