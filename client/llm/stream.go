package llm

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/web"
)

const (
	maxTurnBytes = 64 << 20
	maxToolCalls = 256
)

// turn gathers the pieces of one answer.
type turn struct {
	endpoint        Endpoint
	onText          func(string)
	text, reasoning strings.Builder
	calls           []*partialCall
	finish          string
	cost            model.Cost
}

type partialCall struct {
	index     int64
	id, name  string
	arguments strings.Builder
	extra     []byte
}

func (t *turn) readStream(body io.Reader) (Reply, error) {
	limited := &io.LimitedReader{R: body, N: maxTurnBytes}
	// Some servers leave out the blank line after their last event.
	events := jsonrpc.NewEventReader(io.MultiReader(limited, strings.NewReader("\n\n")), maxTurnBytes)
	for {
		event, err := events.Next()
		switch {
		case limited.N == 0:
			return Reply{}, model.Errorf(model.TooLarge, "the answer of %s is larger than the limit of 64 MiB", t.endpoint.Ref)
		case err == nil && string(bytes.TrimSpace(event.Data)) == "[DONE]", err != nil && t.finish != "":
			return t.reply(), nil
		case err != nil || !gjson.ValidBytes(event.Data):
			return Reply{}, t.cut()
		}
		if err := t.add(event.Data, "delta"); err != nil {
			return Reply{}, err
		}
	}
}

// readWhole reads the answer of a server that does not stream.
func (t *turn) readWhole(body io.Reader) (Reply, error) {
	data, err := web.ReadBody(body, maxTurnBytes)
	if err != nil && !model.Is(err, model.TooLarge) {
		return Reply{}, t.cut()
	}
	if err = cmp.Or(err, t.add(data, "message")); err != nil {
		return Reply{}, err
	}
	if !gjson.ValidBytes(data) || !gjson.GetBytes(data, "choices.0.message").IsObject() {
		return Reply{}, model.Errorf(model.Unreachable, "%s did not answer as an OpenAI-compatible chat endpoint", t.endpoint.Ref).
			WithFix("check the provider's base_url in models.yaml; it usually ends in /v1")
	}
	return t.reply(), nil
}

func (t *turn) cut() error {
	return transient{error: model.Errorf(model.Unreachable, "the answer of %s was cut off", t.endpoint.Ref).WithFix("run it again")}
}

// add takes in one chunk, whose news is under choices[0].<part>.
func (t *turn) add(data []byte, part string) error {
	chunk := gjson.ParseBytes(data)
	if failure := chunk.Get("error"); failure.Type != gjson.Null {
		return transient{error: model.Errorf(model.Unreachable, "%s failed while answering: %s", t.endpoint.Ref, t.endpoint.problem(web.Reply{Body: data}))}
	}
	if usage := chunk.Get("usage"); usage.IsObject() {
		t.cost = model.Cost{
			InputTokens: int(usage.Get("prompt_tokens").Int()), OutputTokens: int(usage.Get("completion_tokens").Int()), USD: usage.Get("cost").Float(),
		}
	}
	choice := chunk.Get("choices.0")
	t.finish = cmp.Or(choice.Get("finish_reason").Str, t.finish)
	news := choice.Get(part)
	t.reasoning.WriteString(news.Get("reasoning_content").Str)
	if text := contentText(news.Get("content")) + news.Get("refusal").Str; text != "" {
		t.text.WriteString(text)
		if t.onText != nil {
			t.onText(text)
		}
	}
	for _, piece := range news.Get("tool_calls").Array() {
		call := t.callFor(piece, part == "message")
		if len(t.calls) > maxToolCalls {
			return model.Errorf(model.TooLarge, "%s asked for more than %d tool calls at once", t.endpoint.Ref, maxToolCalls)
		}
		call.name = cmp.Or(call.name, piece.Get("function.name").Str)
		// String also covers servers that send the arguments as an object.
		call.arguments.WriteString(piece.Get("function.arguments").String())
		if extra := piece.Get("extra_content"); extra.IsObject() {
			call.extra = []byte(extra.Raw)
		}
	}
	return nil
}

// contentText also reads a list of parts, which some hosts send beside a model's thinking.
func contentText(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var text strings.Builder
	for _, part := range content.Array() {
		text.WriteString(part.Get("text").Str)
	}
	return text.String()
}

// callFor finds the call that a piece continues, or begins a new one.
func (t *turn) callFor(piece gjson.Result, whole bool) *partialCall {
	index, id := piece.Get("index").Int(), piece.Get("id").Str
	for i := len(t.calls) - 1; i >= 0 && !whole; i-- {
		if call := t.calls[i]; call.index == index && id != "" && id == call.id {
			return call
		}
	}
	for i := len(t.calls) - 1; i >= 0 && !whole; i-- {
		if call := t.calls[i]; call.index == index {
			if call.goesOnWith(id, piece.Get("function.name").Str, piece.Get("function.arguments").String()) {
				return call
			}
			break
		}
	}
	t.calls = append(t.calls, &partialCall{index: index, id: id})
	return t.calls[len(t.calls)-1]
}

// goesOnWith judges a piece that has the call's index and not its id. Servers differ: some give
// every call index 0, some give no ids, and some give each piece a new one.
func (c *partialCall) goesOnWith(id, name, arguments string) bool {
	soFar := c.arguments.String()
	switch {
	case name == "":
		return id == "" || !gjson.Valid(soFar)
	case id != "", c.name != "" && name != c.name:
		return false
	}
	// A call that comes again word for word may be an echo, which must not run as a second one.
	return !strings.HasPrefix(arguments, "{") || arguments == soFar || !gjson.Valid(soFar)
}

func (t *turn) reply() Reply {
	reply := Reply{Message: Message{Role: "assistant", Content: t.text.String(), Reasoning: t.reasoning.String()}, Finish: t.finish, Cost: t.cost}
	reply.Cost.Model = t.endpoint.Ref
	for _, partial := range t.calls {
		call := ToolCall{ID: partial.id, Type: "function", Extra: partial.extra}
		call.Function.Name, call.Function.Arguments = partial.name, partial.arguments.String()
		reply.ToolCalls = append(reply.ToolCalls, call)
	}
	return reply
}
