package mcpserve

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/core/toolset"
)

// newServer offers ask, which returns the client's answer, and wait, which never returns. Both report how they ended.
func newServer(t *testing.T) (s *Server, began chan struct{}, ended chan error) {
	began, ended = make(chan struct{}, 2*maxRunning), make(chan error, 2*maxRunning)
	tool := func(name string, run func(context.Context, model.Call) (model.Result, error)) toolset.Func {
		return toolset.Func{Tool: model.NewTool(name, "", model.Reads, "{}"), Run: func(ctx context.Context, call model.Call) (model.Result, error) {
			began <- struct{}{}
			result, err := run(ctx, call)
			ended <- err
			return result, err
		}}
	}
	s = New(Options{Name: "test", Tools: toolset.Funcs{
		tool("ask", func(ctx context.Context, call model.Call) (model.Result, error) {
			answer, err := call.Ask(ctx, protocol.Elicit, json.RawMessage(`{"message":"Sure?"}`))
			return model.TextResult(string(answer)), err
		}),
		tool("wait", func(ctx context.Context, _ model.Call) (model.Result, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}),
	}})
	t.Cleanup(s.Close)
	return s, began, ended
}

func message(id int, method, members string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, members)
}

func expect(t *testing.T, got gjson.Result, path, want string) {
	t.Helper()
	if !strings.Contains(got.Get(path).String(), want) {
		t.Errorf("want %q at %s of %s", want, path, got.Raw)
	}
}

// onStdio returns a client's two ends.
func onStdio(t *testing.T, s *Server) (write func(string), read func() gjson.Result) {
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	t.Cleanup(func() { _, _ = requests.Close(), replies.Close() })
	go func() { _ = s.ServeStdio(t.Context(), in, out) }()
	lines := bufio.NewScanner(replies)
	return func(line string) { fmt.Fprintln(requests, line) }, func() gjson.Result {
		lines.Scan()
		return gjson.Parse(lines.Text())
	}
}

func TestAParkedQuestionIsGoodOnceAndForALimitedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _, ended := newServer(t)
		write, read := onStdio(t, s)
		ask := func(state string) gjson.Result {
			members := fmt.Sprintf(`"name":"ask","_meta":{%q:%q,%q:{"elicitation":{}}}`, protocol.MetaVersion, protocol.Modern, protocol.MetaCapabilities)
			if state != "" {
				members += `,"inputResponses":{"question":{"action":"accept"}},"requestState":` + state
			}
			write(message(1, protocol.CallTool, members))
			return read()
		}
		used := ask("").Get("result.requestState").Raw
		expect(t, ask(used), "result.content.0.text", "accept")
		<-ended
		expect(t, ask(used), "error.message", "used already")

		left := ask("").Get("result.requestState").Raw
		time.Sleep(parkingTime + time.Second)
		if err := <-ended; err == nil {
			t.Error("the call went on without an answer")
		}
		expect(t, ask(left), "error.message", "expired")
		if len(ended) > 0 {
			t.Error("the call ran again")
		}
	})
}

func TestAFullServerWaitsOnceAndStillHearsCancellations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _, ended := newServer(t)
		write, read := onStdio(t, s)
		began := time.Now()
		for id := range maxRunning + 100 {
			write(message(id, protocol.CallTool, `"name":"wait"`))
		}
		write(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":0}}`)
		if <-ended; time.Since(began) != admitPatience {
			t.Errorf("the cancellation took %s of the test's own clock", time.Since(began))
		}
		for range 100 {
			expect(t, read(), "error.message", "1024 requests")
		}
	})
}

func TestAnHTTPSessionHasItsOwnQuestionsNoticesAndEnd(t *testing.T) {
	s, began, ended := newServer(t)
	listening := httptest.NewServer(s)
	t.Cleanup(listening.Close)
	send := func(method, session, body string) (status int, id string, next func() gjson.Result) {
		request, _ := http.NewRequestWithContext(t.Context(), method, listening.URL, strings.NewReader(body))
		request.Header = http.Header{"Content-Type": {"application/json"}, protocol.HeaderSession: {session}}
		response, err := listening.Client().Do(request)
		if err != nil {
			return 0, "", nil
		}
		t.Cleanup(func() { _ = response.Body.Close() })
		lines := bufio.NewScanner(response.Body)
		return response.StatusCode, response.Header.Get(protocol.HeaderSession), func() gjson.Result {
			for lines.Scan() {
				if found := gjson.Parse(strings.TrimPrefix(lines.Text(), "data: ")); found.IsObject() {
					return found
				}
			}
			return gjson.Result{}
		}
	}
	hello := message(1, protocol.Initialize, `"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}}`)
	_, mine, _ := send(http.MethodPost, "", hello)
	_, other, _ := send(http.MethodPost, "", hello)

	_, _, call := send(http.MethodPost, mine, message(2, protocol.CallTool, `"name":"ask"`))
	answer := `{"jsonrpc":"2.0","id":` + call().Get("id").Raw + `,"result":{"action":"%s"}}`
	send(http.MethodPost, other, fmt.Sprintf(answer, "accept"))
	send(http.MethodPost, mine, fmt.Sprintf(answer, "decline"))
	expect(t, call(), "result.content.0.text", "decline")
	<-began
	<-ended

	_, _, notices := send(http.MethodGet, mine, "")
	s.Notify(protocol.ToolsChanged, nil)
	expect(t, notices(), "method", protocol.ToolsChanged)

	go send(http.MethodPost, mine, message(3, protocol.CallTool, `"name":"wait"`))
	<-began
	send(http.MethodDelete, mine, "")
	if <-ended; notices().Exists() {
		t.Error("the stream of notices outlived its session")
	}
	for session, want := range map[string]int{mine: http.StatusNotFound, other: http.StatusOK} {
		if status, _, _ := send(http.MethodPost, session, message(4, protocol.Ping, "")); status != want {
			t.Errorf("got status %d, want %d", status, want)
		}
	}
}

func TestACallHearsOfThePartingWhileItCanStillAnswer(t *testing.T) {
	parted := make(chan struct{})
	s := New(Options{Name: "test", Parting: func() { close(parted) }, Tools: toolset.Funcs{{
		Tool: model.NewTool("wait", "", model.Reads, "{}"),
		Run: func(ctx context.Context, _ model.Call) (model.Result, error) {
			select {
			case <-parted:
			case <-ctx.Done():
			}
			return model.TextResult("in time"), ctx.Err()
		},
	}}})
	var out strings.Builder
	in := message(1, protocol.Initialize, `"protocolVersion":"2025-11-25","capabilities":{}`) + "\n" + message(2, protocol.CallTool, `"name":"wait"`) + "\n"
	if err := s.ServeStdio(t.Context(), strings.NewReader(in), &out); err != nil || !strings.Contains(out.String(), "in time") {
		t.Errorf("got %s, %v", out.String(), err)
	}
}
