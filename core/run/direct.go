package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/client/llm"
	"patchbay/core/toolset"
)

const (
	defaultSteps      = 12
	maxResultChars    = 100_000
	maxMalformedTurns = 3
)

// direct is the tool loop: ask the model, run the tools that it wants, and ask again.
type direct struct {
	endpoint llm.Endpoint
	tools    toolset.Source
	maxSteps int
	watch    Watcher
	outcome  *Outcome
}

func (d direct) run(ctx context.Context, system, task string) error {
	messages := []llm.Message{{Role: "user", Content: task}}
	if system != "" {
		messages = append([]llm.Message{{Role: "system", Content: system}}, messages...)
	}
	for malformed := 0; ; {
		reply, err := d.ask(ctx, messages)
		if err != nil {
			return err
		}
		d.outcome.Steps++
		d.outcome.Spend.Add(reply.Cost)
		d.outcome.Text = reply.Content
		if len(reply.ToolCalls) == 0 {
			return d.finish(reply)
		}
		if d.outcome.Steps >= d.maxSteps {
			return stepLimit(d.maxSteps, "max_steps")
		}
		results, wellFormed := d.act(ctx, &reply)
		if malformed++; wellFormed {
			malformed = 0
		}
		if malformed == maxMalformedTurns {
			return model.Errorf(model.BadRequest, "%s sent malformed tool calls %d times in a row", d.endpoint.Ref, malformed).
				WithFix("choose a --model that supports tool calling")
		}
		messages = append(append(messages, reply.Message), results...)
	}
}

func (d direct) ask(ctx context.Context, messages []llm.Message) (llm.Reply, error) {
	// A server may have changed its tools since the last step.
	tools, err := d.tools.Tools(ctx)
	if err != nil {
		return llm.Reply{}, err
	}
	text := telling{watch: d.watch}
	reply, err := d.endpoint.Chat(ctx, llm.Request{Messages: messages, Tools: tools, OnText: text.add, OnRetry: func(why error, pause time.Duration) {
		text.restart()
		d.watch.Note(fmt.Sprintf("%v; asking again in %s", why, plain.Duration(pause)))
	}})
	if err == nil {
		text.end()
	}
	return reply, err
}

func (d direct) finish(reply llm.Reply) error {
	switch {
	case reply.Finish == "length":
		return model.Errorf(model.TooLarge, "the answer is incomplete: %s reached its limit of output tokens", d.endpoint.Ref).
			WithFix("ask for less at once, or choose another --model")
	case reply.Finish == "content_filter":
		return model.Errorf(model.Forbidden, "the content filter of %s stopped the answer", d.endpoint.Ref)
	case strings.TrimSpace(reply.Content) == "":
		d.watch.Note("the model ended without an answer")
	}
	return nil
}

func stepLimit(steps int, setting string) error {
	return model.Errorf(model.TimedOut, "the task is not done after %s", plain.Count(steps, "step")).
		WithFix("pass a higher --max-steps, or set %s in the role", setting)
}

// act runs a turn's calls in order, each once, and returns their results. It also
// repairs the turn, since hosts refuse a conversation that holds a malformed call.
func (d direct) act(ctx context.Context, turn *llm.Reply) (results []llm.Message, wellFormed bool) {
	calls := turn.ToolCalls
	turn.ToolCalls = nil
	for i, call := range calls {
		sameID := func(earlier llm.ToolCall) bool { return call.ID != "" && earlier.ID == call.ID }
		if slices.ContainsFunc(calls[:i], func(earlier llm.ToolCall) bool { return sameID(earlier) && earlier.Function == call.Function }) {
			continue
		}
		if call.ID == "" || slices.ContainsFunc(calls[:i], sameID) {
			call.ID = fmt.Sprintf("c%04d%04d", d.outcome.Steps, i) // nine letters and digits suit every host
		}
		args := json.RawMessage(cmp.Or(strings.TrimSpace(call.Function.Arguments), "{}"))
		var refusal error
		if turn.Stopped() && i == len(calls)-1 && !json.Valid([]byte(call.Function.Arguments)) {
			// No arguments yet is not the same as none.
			refusal = model.Errorf(model.BadRequest, "nothing was run: the turn was stopped (%s) before this call was whole", turn.Finish)
			args = []byte("{}")
		} else if call.Function.Name == "" || !json.Valid(args) || !jsonrpc.IsObject(args) {
			refusal = model.Errorf(model.BadRequest, "nothing was run: a call needs a tool's name and one JSON object as its arguments, and this had: %s",
				plain.Brief(string(args), 200))
			args = []byte("{}")
		}
		wellFormed = wellFormed || refusal == nil
		call.Function.Name, call.Function.Arguments = cmp.Or(call.Function.Name, "unnamed"), string(args)
		if ctx.Err() != nil {
			return nil, true
		}
		d.outcome.ToolCalls++
		result, err := d.watch.Call(call.Function.Name, args, func(caller model.Caller) (model.Result, error) {
			if refusal != nil {
				return nil, refusal
			}
			caller.Client = clientName
			return d.tools.Call(ctx, model.Call{Tool: call.Function.Name, Args: args, Caller: caller})
		})
		turn.ToolCalls = append(turn.ToolCalls, call)
		results = append(results, llm.Message{Role: "tool", ToolCallID: call.ID, Content: forModel(result, err)})
	}
	return results, wellFormed
}

// forModel is what a model reads of a call: text only, and a failure as {error}.
func forModel(result model.Result, err error) string {
	if err != nil {
		result = model.ErrorResult(err)
	}
	if model.IsErrorResult(result) {
		return string(model.JSON(map[string]string{"error": truncate(model.ResultText(result))}))
	}
	if structured := jsonrpc.Get(result, "structuredContent"); len(structured) > 0 && string(structured) != "null" {
		return truncate(string(structured))
	}
	// Some hosts refuse an empty message.
	return cmp.Or(truncate(model.ResultText(result)), "(no output)")
}

func truncate(text string) string {
	head, rest := plain.Head(text, maxResultChars)
	if rest == "" {
		return head
	}
	return fmt.Sprintf("%s\n…[truncated %d characters]", head, utf8.RuneCountInString(rest))
}
