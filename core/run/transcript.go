package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
)

// transcript follows Claude Code's stream-json output.
type transcript struct {
	claude
	open     map[string]func(model.Result, error) // ends the card of each running call, by its id
	text     telling
	streamed string // the id of the last message that came in pieces
}

// read returns when the task has ended, or with io.EOF if the output does first.
func (t *transcript) read(lines *jsonrpc.LineReader) error {
	defer func() {
		for _, end := range t.open {
			end(nil, context.Canceled)
		}
	}()
	for {
		line, err := lines.Next()
		if err != nil {
			return err
		}
		switch event := gjson.ParseBytes(line); event.Get("type").Str {
		case "system":
			if err := t.system(event); err != nil {
				return err
			}
		case "stream_event":
			if event.Get("event.type").Str == "message_start" {
				t.streamed = event.Get("event.message.id").Str
				t.text.restart()
			}
			t.text.add(event.Get("event.delta.text").Str)
		case "assistant", "user":
			for _, block := range event.Get("message.content").Array() {
				t.block(block, event)
			}
		case "result":
			return t.result(event)
		}
	}
}

func (t *transcript) system(event gjson.Result) error {
	switch event.Get("subtype").Str {
	case "api_retry":
		t.watch.Note("Claude Code asks again after " + cmp.Or(event.Get("error").Str, "an error"))
	case "init":
		t.outcome.Model = cmp.Or(event.Get("model").Str, t.outcome.Model)
		for _, server := range append(event.Get("mcp_server_errors").Array(), event.Get("mcp_servers").Array()...) {
			status := cmp.Or(server.Get("status").Str, server.Get("message").Str, "invalid")
			if name := server.Get("name").Str; !slices.Contains([]string{"connected", "pending"}, status) {
				return model.Errorf(model.StartFailed, "mcp server %q failed to start: Claude Code reports it as %s", name, plain.Brief(status, 200)).
					WithFix("patchbay mcp test %s", plain.Line(name))
			}
		}
	}
	return nil
}

func (t *transcript) block(block, event gjson.Result) {
	switch block.Get("type").Str {
	case "text":
		t.settle(block.Get("text").Str, event)
	case "tool_use":
		if id := block.Get("id").Str; t.open[id] == nil {
			t.settle("", event)
			t.open[id] = t.begin(block.Get("name").Str, []byte(block.Get("input").Raw))
		}
	case "tool_result":
		id, content := block.Get("tool_use_id").Str, block.Get("content")
		result := model.TextResult(content.Str)
		if content.IsArray() {
			result = jsonrpc.Set(result, "content", []byte(content.Raw))
		}
		if block.Get("is_error").Bool() {
			result = jsonrpc.Set(result, "isError", []byte("true"))
		}
		if end := t.open[id]; end != nil {
			delete(t.open, id)
			end(result, nil)
		}
	}
}

// settle ends the text that is coming. After a cut stream, Claude Code gets another message whole, which takes its place.
func (t *transcript) settle(whole string, event gjson.Result) {
	// A failure comes as a message too, and again as the result. A subagent's text is no part of the answer.
	if event.Get("type").Str != "assistant" || event.Get("error").Exists() || event.Get("parent_tool_use_id").Str != "" {
		return
	}
	if t.streamed == "" || t.streamed != event.Get("message.id").Str {
		t.text.restart()
		t.text.add(whole)
	}
	t.text.end()
}

// begin shows a call that Claude Code makes. It and end return once the watcher has caught up, which keeps cards and text in order.
func (t *transcript) begin(tool string, args []byte) (end func(model.Result, error)) {
	t.outcome.ToolCalls++
	var result model.Result
	var err error
	shown, ended, gone := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		_, _ = t.watch.Call(tool, args, func(card model.Caller) (model.Result, error) {
			t.cards.set(tool, args, card.OnProgress)
			defer t.cards.set(tool, args, nil)
			close(shown)
			<-ended
			return result, err
		})
	}()
	<-shown
	return func(r model.Result, e error) {
		result, err = r, e
		close(ended)
		<-gone
	}
}

func (t *transcript) result(event gjson.Result) error {
	usage := func(name string) int { return int(event.Get("usage." + name).Int()) }
	t.outcome.Steps = int(event.Get("num_turns").Int())
	t.outcome.Spend.Add(model.Cost{
		Model: cmp.Or(t.outcome.Model, "claude"), OutputTokens: usage("output_tokens"), USD: event.Get("total_cost_usd").Float(),
		InputTokens: usage("input_tokens") + usage("cache_creation_input_tokens") + usage("cache_read_input_tokens"),
	})
	text, subtype := event.Get("result").Str, event.Get("subtype").Str
	switch {
	case subtype == "error_max_turns":
		return stepLimit(t.maxTurns, "max_turns")
	case event.Get("is_error").Bool() || strings.HasPrefix(subtype, "error"):
		return model.Errorf(model.Unreachable, "Claude Code failed: %s", plain.Brief(cmp.Or(text, event.Get("errors.0").Str, subtype), 400)).
			WithFix("run `claude` by itself, to see that it is signed in and reaches its model")
	}
	t.outcome.Text = text
	return nil
}
