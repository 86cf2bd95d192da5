package services

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"patchbay/base/model"
)

// ChatRoute is where a Chat server takes turns.
const ChatRoute = "POST /v1/chat/completions"

// Chat is an OpenAI-compatible endpoint under /v1 that gives these turns, and then refuses.
func Chat(t testing.TB, turns ...http.HandlerFunc) *Server {
	server := start(t, Reply(http.StatusBadRequest, `{"error":{"message":"the script has no more turns"}}`))
	server.Script(ChatRoute, turns...)
	return server
}

// Stream sends each item as the data of one event, and ends.
func Stream(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, data := range events {
			fmt.Fprintf(w, "data: %s\n\n", data)
			w.(http.Flusher).Flush()
		}
	}
}

// Delta is a chunk with this delta object.
func Delta(delta string) string { return `{"choices":[{"index":0,"delta":` + delta + `}]}` }

// turn ends the chunks as a host does, with a use of 100 and 10 tokens.
func turn(finish string, chunks []string) http.HandlerFunc {
	return Stream(append(chunks, `{"choices":[{"index":0,"delta":{},"finish_reason":"`+finish+`"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":10}}`, "[DONE]")...)
}

// Say streams text, a word at a time.
func Say(text string) http.HandlerFunc {
	var chunks []string
	for word := range strings.SplitAfterSeq(text, " ") {
		chunks = append(chunks, Delta(`{"content":`+string(model.JSON(word))+`}`))
	}
	return turn("stop", chunks)
}

// Use asks for tools, given as names and arguments in turn. Each call's arguments come in two pieces.
func Use(calls ...string) http.HandlerFunc {
	var chunks []string
	for i := range len(calls) / 2 {
		name, args := calls[2*i], []rune(calls[2*i+1])
		chunks = append(chunks,
			Delta(fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":"call_%[1]d","type":"function","function":{"name":%q,"arguments":%s}}]}`,
				i, name, model.JSON(string(args[:len(args)/2])))),
			Delta(fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}`, i, model.JSON(string(args[len(args)/2:])))))
	}
	return turn("tool_calls", chunks)
}

// ClaudeRoute is where a Claude server takes turns.
const ClaudeRoute = "POST /v1/messages?"

// Claude is Anthropic's Messages API, as far as Claude Code needs it. It gives these turns, and then refuses.
func Claude(t testing.TB, turns ...http.HandlerFunc) *Server {
	server := start(t, Reply(http.StatusBadRequest, `{"type":"error","error":{"type":"invalid_request_error","message":"the script has no more turns"}}`))
	server.Script(ClaudeRoute, turns...)
	return server
}

// ClaudeSay streams text.
func ClaudeSay(text string) http.HandlerFunc {
	return claudeTurn(`{"type":"text","text":""}`, `{"type":"text_delta","text":`+string(model.JSON(text))+`}`, "end_turn")
}

// ClaudeUse asks for one tool.
func ClaudeUse(id, tool, args string) http.HandlerFunc {
	return claudeTurn(fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, tool),
		`{"type":"input_json_delta","partial_json":`+string(model.JSON(args))+`}`, "tool_use")
}

func claudeTurn(block, delta, stop string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range [][2]string{
			{"message_start", `,"message":{"id":"msg_` + rand.Text() + `","type":"message","role":"assistant","model":"claude-test","content":[],"usage":{"input_tokens":100,"output_tokens":1}}`},
			{"content_block_start", `,"index":0,"content_block":` + block},
			{"content_block_delta", `,"index":0,"delta":` + delta},
			{"content_block_stop", `,"index":0`},
			{"message_delta", `,"delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":10}`},
			{"message_stop", ""},
		} {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event[0], event[1])
		}
	}
}
