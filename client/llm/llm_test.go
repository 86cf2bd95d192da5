package llm

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"patchbay/base/model"
	"patchbay/e2e/services"
)

func endpoint(server *services.Server) Endpoint {
	return Endpoint{Ref: "acme/m1", Model: "m1", BaseURL: server.URL + "/v1/", KeyName: "ACME_KEY", Key: "sk-canary", Clock: &services.Clock{}}
}

func summary(reply Reply) string {
	text := reply.Content
	for _, call := range reply.ToolCalls {
		text += fmt.Sprintf("|%s %s %s%s", call.ID, call.Function.Name, call.Function.Arguments, call.Extra)
	}
	return text
}

func TestChatReadsWhatHostsSend(t *testing.T) {
	for name, c := range map[string]struct {
		turn http.HandlerFunc
		want string
	}{
		"text":            {services.Say("Hello there"), "Hello there"},
		"calls in pieces": {services.Use("a", `{"x":1}`, "b", `{}`), `|call_0 a {"x":1}|call_1 b {}`},
		"every call has index 0, or none": {services.Stream(
			services.Delta(`{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":{"x":1}}}]}`),
			services.Delta(`{"tool_calls":[{"id":"2","function":{"name":"b","arguments":"{}"},"extra_content":{"s":1}}]}`), "[DONE]"),
			`|1 a {"x":1}|2 b {}{"s":1}`},
		"whole calls with no id and no index": {services.Stream(
			services.Delta(`{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}`),
			services.Delta(`{"tool_calls":[{"function":{"name":"a","arguments":"{\"x\":1}"}}]}`),
			services.Delta(`{"tool_calls":[{"function":{"name":"a","arguments":""}}]}`), "[DONE]"),
			`| a {}| a {"x":1}`},
		"a call with no arguments, then another": {services.Stream(
			services.Delta(`{"tool_calls":[{"function":{"name":"a"}},{"function":{"name":"b","arguments":"{\"x\":1}"}}]}`), "[DONE]"),
			`| a | b {"x":1}`},
		"an echo is no second call": {services.Stream(
			services.Delta(`{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}`),
			services.Delta(`{"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]}`), "[DONE]"),
			`| a {}{}`},
		"a new id on each piece": {services.Stream(
			services.Delta(`{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":""}}]}`),
			services.Delta(`{"tool_calls":[{"index":0,"id":"2","function":{"arguments":"{\"x\":"}}]}`),
			services.Delta(`{"tool_calls":[{"index":0,"id":"3","function":{"arguments":"1}"}}]}`), "[DONE]"),
			`|1 a {"x":1}`},
		"content as parts": {services.Stream(services.Delta(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"hi"}]}`), "[DONE]"), "hi"},
		"no [DONE]":        {services.Stream(`{"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`), "hi"},
		"comments, CRLF and no last blank line": {services.Reply(200,
			": ping\r\n\r\ndata:"+services.Delta(`{"content":"hi"}`)+"\r\n\r\ndata: [DONE]", "Content-Type", "text/event-stream"), "hi"},
		"no streaming": {services.Reply(200,
			`{"choices":[{"message":{"content":"hi","tool_calls":[{"function":{"name":"a"}},{"function":{"name":"b"}}]}}],"error":null}`), "hi| a | b "},
	} {
		var streamed string
		reply, err := endpoint(services.Chat(t, c.turn)).Chat(t.Context(), Request{OnText: func(text string) { streamed += text }})
		if err != nil || summary(reply) != c.want || streamed != reply.Content {
			t.Errorf("%s: got %q, streamed %q, %v", name, summary(reply), streamed, err)
		}
	}
}

func TestEverySchemaIsOneThatHostsTake(t *testing.T) {
	const own = `{"type":"object","properties":{"n":{"maximum":9223372036854775805}},"x-more":1}`
	for schema, want := range map[string]string{
		own: own, `{"type":"object"}`: `{"type":"object","properties":{}}`, `{"a":tru}`: `{"type":"object","properties":{}}`,
	} {
		if got := parameters(model.ParseTool([]byte(`{"inputSchema":` + schema + `}`))); string(got) != want {
			t.Errorf("%s became %s", schema, got)
		}
	}
}

func TestChatFailures(t *testing.T) {
	halfCall := services.Delta(`{"tool_calls":[{"id":"1","function":{"name":"a","arguments":"{}"}}]}`)
	for name, c := range map[string]struct {
		turn  http.HandlerFunc
		want  string
		calls int
	}{
		"401":             {services.Reply(401, `{"error":{"message":"bad key sk-canary"}}`), "rejected ACME_KEY (HTTP 401: bad key [redacted])\nfix: replace it: patchbay keys set ACME_KEY", 1},
		"404":             {services.Reply(404, `{"error":"no such model"}`), "acme/m1 was not found (HTTP 404: no such model)", 1},
		"400":             {services.Reply(400, `[{"error":{"message":"too long"}}]`), "refused the request (HTTP 400: too long)", 1},
		"redirect":        {services.Reply(307, "", "Location", "/v1/chat/completions"), "(HTTP 307: Temporary Redirect)\nfix: set the provider's base_url", 1},
		"a web page":      {services.Reply(200, "<html>"), "did not answer as an OpenAI-compatible", 1},
		"429":             {services.Reply(429, `{"error":{"message":"slow down"}}`), "rate limited (HTTP 429: slow down) (tried 4 times)", 4},
		"500":             {services.Reply(500, ""), "HTTP 500", 4},
		"no answer":       {services.Drop, "no answer from acme/m1", 4},
		"cut stream":      {services.Stream(halfCall), "was cut off", 4},
		"cut in a chunk":  {services.Stream(halfCall[:30]), "was cut off", 4},
		"error in stream": {services.Stream(halfCall, `{"error":{"message":"overloaded"}}`, "[DONE]"), "failed while answering: overloaded", 4},
	} {
		server := services.Chat(t, services.Times(9, c.turn)...)
		reply, err := endpoint(server).Chat(t.Context(), Request{})
		if err == nil || !strings.Contains(model.Explain(err), c.want) || len(server.Calls("")) != c.calls || len(reply.ToolCalls) > 0 {
			t.Errorf("%s: %v after %d calls", name, err, len(server.Calls("")))
		}
	}
}

func TestChatRecovers(t *testing.T) {
	server := services.Chat(t, services.Reply(429, "", "Retry-After", "7"), services.Stream(services.Delta(`{"content":"Hel"}`)), services.Say("Hello"))
	var pauses []time.Duration
	reply, err := endpoint(server).Chat(t.Context(), Request{OnRetry: func(_ error, pause time.Duration) { pauses = append(pauses, pause) }})
	if err != nil || reply.Content != "Hello" || len(pauses) != 2 || pauses[0] != 7*time.Second {
		t.Errorf("got %+v, %v after pauses of %v", reply, err, pauses)
	}
	if want := (model.Cost{Model: "acme/m1", InputTokens: 100, OutputTokens: 10}); reply.Cost != want {
		t.Errorf("cost %+v", reply.Cost)
	}
}

func TestAStreamCutAnywhereGivesAllOrNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.String(), 1, 5).Draw(t, "pieces")
		var stream string
		for _, piece := range pieces {
			stream += "data: " + services.Delta(`{"tool_calls":[{"id":"1","function":{"name":"a","arguments":`+string(model.JSON(piece))+`}}]}`) + "\n\n"
		}
		stream += "data: [DONE]"
		kept := len(stream) - rapid.IntRange(0, len(stream)).Draw(t, "lost")
		reply, err := new(turn).readStream(iotest.OneByteReader(strings.NewReader(stream[:kept])))
		if whole := kept == len(stream); whole != (err == nil) || whole && summary(reply) != "|1 a "+strings.Join(pieces, "") {
			t.Fatalf("got %q, %v", summary(reply), err)
		}
	})
}

func FuzzReadStream(f *testing.F) {
	f.Add("data: " + services.Delta(`{"content":"a","tool_calls":[{"index":0,"id":"1","function":{"name":"a"},"extra_content":{}}]}`) + "\n\ndata: [DONE]\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		// Whatever is accepted goes back to the host, so it has to encode.
		if reply, err := new(turn).readStream(strings.NewReader(stream)); err == nil && len(model.JSON(reply.Message)) == 0 {
			t.Fatal("the reply is empty")
		}
	})
}
