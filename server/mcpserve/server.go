// Package mcpserve is the one MCP server loop. It offers a source of tools to clients
// of every protocol revision, on stdio and over Streamable HTTP.
package mcpserve

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/core/toolset"
)

const (
	// maxRunning bounds the requests under way, and with them the memory that a client can tie up.
	maxRunning = 1024
	// admitPatience is how long one more waits for a place. Meanwhile nothing is read from
	// its client, whose next message may be the answer that the others wait for.
	admitPatience = 2 * time.Second
)

// Options says what a server offers. Only Name and Tools are required.
type Options struct {
	Name         string
	Tools        toolset.Source
	Instructions func() string
	Library      Library
	// Opened is told once which client is there, before any request reaches Tools or Library.
	Opened func(model.Host)
	// Parting is told when a stdio client's input has ended, before the last answers are waited for.
	Parting func()
}

// Library is what a server offers besides tools: prompts, resources and their completions.
type Library interface {
	// List returns a slice that is the caller's to change.
	List(ctx context.Context, list protocol.List) ([]json.RawMessage, error)
	Request(ctx context.Context, method string, params json.RawMessage, caller model.Caller) (json.RawMessage, error)
	// Notify takes a notification from the client.
	Notify(method string, params json.RawMessage)
}

// Server serves one client on stdio, or any number over HTTP. All of them get the same tools.
type Server struct {
	options Options
	life    context.Context
	end     context.CancelFunc
	opening sync.Once
	work    sync.WaitGroup
	places  chan struct{}
	jammed  atomic.Bool // the last request waited for a place in vain
	idle    chan func() // what a goroutine with nothing to do waits on
	// handlePrefix tells our request states from those of a patchbay behind us.
	handlePrefix string

	mu          sync.Mutex
	listeners   map[*listener]bool
	subscribers map[string]int // by resource
	parked      map[string]*parking
	sessions    map[string]*peer

	paramHeaders atomic.Pointer[map[string][]protocol.ParamHeader] // by tool; nil when outdated
}

// New makes a server.
func New(options Options) *Server {
	s := &Server{
		options: options, places: make(chan struct{}, maxRunning), idle: make(chan func()), listeners: map[*listener]bool{}, subscribers: map[string]int{},
		parked: map[string]*parking{}, sessions: map[string]*peer{}, handlePrefix: "patchbay:" + strconv.FormatUint(rand.Uint64(), 36) + ":",
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Close cancels every request, ends every stream, and returns when the sources have let go.
func (s *Server) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.work.Wait()
}

func (s *Server) open(host func() model.Host) {
	if s.options.Opened != nil {
		s.opening.Do(func() { s.options.Opened(host()) })
	}
}

// admit reserves a place for a request, which release gives back.
func (s *Server) admit() bool {
	select {
	case s.places <- struct{}{}:
	default:
		// Were each to wait in its turn, the cancellations behind them would not be read for hours.
		if s.jammed.Load() {
			return false
		}
		select {
		case s.places <- struct{}{}:
		case <-time.After(admitPatience):
			s.jammed.Store(true)
			return false
		}
	}
	s.jammed.Store(false)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		<-s.places
		return false
	}
	s.work.Add(1)
	return true
}

// do runs work on a goroutine that is idle, whose stack has already grown to what a call needs, or on a new one.
func (s *Server) do(work func()) {
	select {
	case s.idle <- work:
		return
	default:
	}
	go func() {
		for {
			work()
			select {
			case work = <-s.idle:
			case <-s.life.Done():
				return
			}
		}
	}()
}

func (s *Server) release() {
	<-s.places
	s.work.Done()
}
