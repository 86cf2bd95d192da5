// Package services has loopback stand-ins for the hosted services that tests cannot reach.
package services

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Request is one call that a server got.
type Request struct {
	Method string
	Path   string // with the query
	Header http.Header
	Body   string
}

// Server records its calls, and answers as its service does unless a test scripts the answer.
type Server struct {
	URL string

	mu       sync.Mutex
	requests []Request
	scripts  []*script
}

type script struct {
	route   string
	answers []http.HandlerFunc
}

func start(t testing.TB, usual http.Handler) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if answer := s.note(Request{r.Method, r.URL.RequestURI(), r.Header, string(body)}); answer != nil {
			answer(w, r)
			return
		}
		usual.ServeHTTP(w, r)
	}))
	// Go sends a GET again when a reused connection drops, which would eat a scripted answer.
	server.Config.SetKeepAlivesEnabled(false)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

func (s *Server) note(request Request) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	for _, script := range s.scripts {
		if len(script.answers) > 0 && request.on(script.route) {
			answer := script.answers[0]
			script.answers = script.answers[1:]
			return answer
		}
	}
	return nil
}

func (r Request) on(route string) bool { return strings.Contains(r.Method+" "+r.Path, route) }

// Script answers the next calls whose "METHOD /path" holds route, in order. A nil answer is the usual one.
func (s *Server) Script(route string, answers ...http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts = append(s.scripts, &script{route, answers})
}

// Calls lists the calls so far whose "METHOD /path" holds route.
func (s *Server) Calls(route string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !r.on(route) })
}

// Reply answers with a status and a body. header is names and values in turn.
func Reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Drop closes the connection with no answer.
func Drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// Hang answers nothing until the caller leaves.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Times repeats an answer.
func Times(n int, answer http.HandlerFunc) []http.HandlerFunc {
	return slices.Repeat([]http.HandlerFunc{answer}, n)
}

// Clock passes time only when somebody sleeps, and then at once.
type Clock struct {
	// OnSleep runs as each sleep begins.
	OnSleep func()

	mu     sync.Mutex
	passed time.Duration
	sleeps []time.Duration
}

// Now implements clock.Clock.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).Add(c.passed)
}

// Sleep implements clock.Clock.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	if c.OnSleep != nil {
		c.OnSleep()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() == nil {
		c.passed += d
		c.sleeps = append(c.sleeps, d)
	}
	return ctx.Err()
}

// Sleeps lists the sleeps so far.
func (c *Clock) Sleeps() []time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.sleeps)
}
