package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/base/redact"
)

// legacyServer answers as a 2025-11-25 server does, unless intercept has answered.
type legacyServer struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string // "method session"
}

func answer(request gjson.Result) string {
	result := `"result":{"content":[{"type":"text","text":"done"}]}`
	switch request.Get("method").Str {
	case "server/discover":
		result = `"error":{"code":-32601,"message":"no"}`
	case "initialize":
		result = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`
	}
	return `{"jsonrpc":"2.0","id":` + request.Get("id").Raw + `,` + result + `}`
}

func newLegacyServer(t *testing.T, intercept func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool) *legacyServer {
	s := &legacyServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message := gjson.ParseBytes(body)
		s.mu.Lock()
		s.requests = append(s.requests, message.Get("method").Str+" "+r.Header.Get("Mcp-Session-Id"))
		s.mu.Unlock()
		switch {
		case intercept(w, r, message):
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusNotFound)
		case !message.Get("id").Exists():
			w.WriteHeader(http.StatusAccepted)
		default:
			w.Header().Set("Mcp-Session-Id", fmt.Sprint("s", s.count("initialize")))
			_, _ = io.WriteString(w, answer(message))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *legacyServer) count(prefix string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.requests), func(request string) bool { return !strings.HasPrefix(request, prefix) }))
}

// callOnce opens a session and makes one call. It returns the result's text, or the error's.
func callOnce(t *testing.T, config Config, caller model.Caller) string {
	session, err := Open(t.Context(), config)
	if err != nil {
		return model.Explain(err)
	}
	defer session.Close()
	result, err := session.Call(t.Context(), model.Call{Tool: "t", Caller: caller})
	if err != nil {
		return model.Explain(err)
	}
	return model.ResultText(result)
}

func isCall(message gjson.Result) bool { return message.Get("method").Str == "tools/call" }

func event(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, text+"\n\n")
	w.(http.Flusher).Flush()
}

func TestOnlyACallThatWasRefusedUnreadIsSentAgain(t *testing.T) {
	for _, test := range []struct {
		status, calls int
		body, says    string
	}{
		{http.StatusNotFound, 2, "", "done"},
		{http.StatusBadRequest, 2, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session ID"}}`, "done"},
		{http.StatusBadRequest, 1, `{"jsonrpc":"2.0","id":3,"error":{"code":-32603,"message":"the browser session crashed"}}`, "crashed"},
		{http.StatusInternalServerError, 1, "", "may have run"},
		{http.StatusOK, 1, "", "may have run"},
	} {
		server := newLegacyServer(t, func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
			first := isCall(message) && r.Header.Get("Mcp-Session-Id") == "s1"
			if first {
				w.WriteHeader(test.status)
				_, _ = io.WriteString(w, test.body)
			}
			return first
		})
		got := callOnce(t, Config{URL: server.URL}, model.Caller{})
		if !strings.Contains(got, test.says) || server.count("tools/call") != test.calls || server.count("initialize") != test.calls || server.count("initialize s") != 0 {
			t.Errorf("%d: got %q after %q", test.status, got, server.requests)
		}
	}
}

func TestLegacySSEIsFoundAndStaysOnItsOrigin(t *testing.T) {
	for endpoint, want := range map[string]string{"/in?k=1": "done", "http://127.0.0.2:1/in": "another origin"} {
		answers := make(chan string, 4)
		server := newLegacyServer(t, func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
			switch {
			case r.Method == http.MethodGet:
				for event(w, "event: endpoint\ndata: "+endpoint); r.Context().Err() == nil; {
					select {
					case data := <-answers:
						event(w, "event: message\ndata: "+data)
					case <-r.Context().Done():
					}
				}
			case r.URL.RawQuery != "k=1":
				w.WriteHeader(http.StatusMethodNotAllowed)
			case message.Get("id").Exists():
				answers <- answer(message)
			}
			return true
		})
		if got := callOnce(t, Config{URL: server.URL + "/sse"}, model.Caller{}); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", endpoint, got)
		}
	}
}

func TestAFailureNamesItsCauseAndNoCredential(t *testing.T) {
	const secret = "a-long-secret-value"
	elsewhere := newLegacyServer(t, func(http.ResponseWriter, *http.Request, gjson.Result) bool { return false })
	for want, handler := range map[string]http.HandlerFunc{
		"HTTP 503": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"bad key [patchbay:K]": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, "bad key "+r.Header.Get("X-Key"), http.StatusUnauthorized)
		},
		"text/html; charset=utf-8, which is not MCP": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"would drop the request": func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
			}
		},
		"not followed to another origin": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		},
		"64 MiB": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "70000000") },
	} {
		server := httptest.NewServer(handler)
		config := Config{URL: server.URL, Header: http.Header{"X-Key": {secret}}, Masker: new(redact.Masker)}
		config.Masker.Add("K", secret)
		if got := callOnce(t, config, model.Caller{}); !strings.Contains(got, want) || strings.Contains(got, secret) {
			t.Errorf("want %q, got %s", want, got)
		}
		server.Close()
	}
	if elsewhere.count("") > 0 {
		t.Error("a redirect took the credential to another origin")
	}
}

func TestAStreamThatHangsUpIsResumed(t *testing.T) {
	pending := make(chan string, 1)
	server := newLegacyServer(t, func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
		if isCall(message) {
			pending <- answer(message)
			event(w, "id: 7\nretry: 1\ndata:")
		} else if r.Header.Get("Last-Event-ID") == "7" {
			event(w, "data: "+<-pending)
		}
		return isCall(message) || r.Header.Get("Last-Event-ID") == "7"
	})
	if got := callOnce(t, Config{URL: server.URL}, model.Caller{}); got != "done" || server.count("tools/call") != 1 {
		t.Errorf("got %q after %q", got, server.requests)
	}
}

func TestAPendingQuestionExtendsTheTimeOut(t *testing.T) {
	const timeout = time.Second
	answered := make(chan struct{})
	server := newLegacyServer(t, func(w http.ResponseWriter, _ *http.Request, message gjson.Result) bool {
		if message.Get("result.action").Str == "accept" {
			close(answered)
		} else if isCall(message) {
			event(w, `data: {"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{}}`)
			<-answered
			event(w, "data: "+answer(message))
		}
		return isCall(message)
	})
	slowPerson := func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
		time.Sleep(timeout * 3 / 2)
		return json.RawMessage(`{"action":"accept"}`), nil
	}
	if got := callOnce(t, Config{URL: server.URL, Timeout: timeout}, model.Caller{Ask: slowPerson}); got != "done" {
		t.Errorf("got %s", got)
	}
}

func TestOpeningWaitsOutAShortRateLimit(t *testing.T) {
	var limited atomic.Bool
	server := newLegacyServer(t, func(w http.ResponseWriter, _ *http.Request, message gjson.Result) bool {
		first := message.Get("method").Str == "initialize" && !limited.Swap(true)
		if first {
			w.Header().Set("Retry-After", "0.01")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return first
	})
	if got := callOnce(t, Config{URL: server.URL}, model.Caller{}); got != "done" || server.count("initialize") != 2 {
		t.Errorf("got %q after %q", got, server.requests)
	}
}

func TestAServerThatWakesSlowlyIsNotTakenForALegacyOne(t *testing.T) {
	for revision, probed := range map[string]func(http.ResponseWriter, gjson.Result){
		protocol.Modern: func(w http.ResponseWriter, probe gjson.Result) {
			time.Sleep(probePatience * 5 / 4)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"supportedVersions":[%q]}}`, probe.Get("id").Raw, protocol.Modern)
		},
		"legacy": func(w http.ResponseWriter, _ gjson.Result) { w.WriteHeader(http.StatusAccepted) },
	} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			server := newLegacyServer(t, func(w http.ResponseWriter, _ *http.Request, message gjson.Result) bool {
				isProbe := message.Get("method").Str == protocol.Discover
				if isProbe {
					probed(w, message)
				}
				return isProbe
			})
			session, err := Open(t.Context(), Config{URL: server.URL})
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			if got := session.Info().Protocol; (got == protocol.Modern) != (revision == protocol.Modern) {
				t.Errorf("it speaks %s", got)
			}
		})
	}
}
