package pool

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/core/connect"
	"patchbay/store/cache"
)

// server is a legacy HTTP server with one tool.
type server struct {
	starts, calls atomic.Int32
	writes        atomic.Bool   // the tool no longer says that it is a read
	arrived, hold chan struct{} // if set, a call reports to the one and waits for the other
	prompts       chan struct{} // if set, it has a prompt too, and lists it once this is closed
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	result := `{}`
	switch gjson.GetBytes(body, "method").Str {
	case protocol.Initialize:
		s.starts.Add(1)
		result = fmt.Sprintf(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":%t}}`, s.prompts != nil)
	case protocol.Prompts.Method:
		select {
		case <-s.prompts:
			result = `{"prompts":[{"name":"p"}]}`
		case <-r.Context().Done():
		}
	case protocol.ListTools:
		result = fmt.Sprintf(`{"tools":[{"name":"t","annotations":{"readOnlyHint":%t}}]}`, !s.writes.Load())
	case protocol.CallTool:
		if s.calls.Add(1); s.hold != nil {
			s.arrived <- struct{}{}
			<-s.hold
		}
	case "":
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"result":%s}`, gjson.GetBytes(body, "id").Int(), result)
}

func member(t *testing.T, s *server, idleAfter time.Duration) *Member {
	listening := httptest.NewServer(s)
	t.Cleanup(listening.Close)
	p := New(connect.New(nil, nil), cache.Open(home.Dirs{Cache: t.TempDir()}, "org"), "")
	p.IdleAfter = idleAfter
	t.Cleanup(p.Close)
	return p.Add(model.Connector{ID: "s", Server: model.Server{Transport: model.HTTP, URL: listening.URL}}, model.Observer{})
}

func call(ctx context.Context, m *Member) error {
	_, err := m.Call(ctx, model.Call{Tool: "t"})
	return err
}

func awaitStop(t *testing.T, m *Member) {
	for deadline := time.Now().Add(time.Minute); m.Running(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server never stopped")
		}
	}
}

func TestAnIdleServerStopsAndABusyOneDoesNot(t *testing.T) {
	const idleAfter = 10 * time.Millisecond
	s := &server{arrived: make(chan struct{}, 2), hold: make(chan struct{})}
	m := member(t, s, idleAfter)
	go func() {
		<-s.arrived
		time.Sleep(5 * idleAfter)
		close(s.hold)
	}()
	for range 2 {
		if err := call(t.Context(), m); err != nil {
			t.Fatal(err)
		}
		awaitStop(t, m)
	}
	if s.starts.Load() != 2 || s.calls.Load() != 2 {
		t.Errorf("%d starts and %d calls", s.starts.Load(), s.calls.Load())
	}
}

func TestAServerWithASubscriptionIsNotIdle(t *testing.T) {
	const idleAfter = 10 * time.Millisecond
	m := member(t, new(server), idleAfter)
	for _, method := range []string{protocol.Subscribe, protocol.Unsubscribe} {
		if _, err := m.Request(t.Context(), method, json.RawMessage(`{"uri":"a://b"}`), model.Caller{}); err != nil {
			t.Fatal(err)
		}
		if time.Sleep(5 * idleAfter); method == protocol.Subscribe && !m.Running() {
			t.Error("it was stopped")
		}
	}
	awaitStop(t, m)
}

func TestARetiredMemberFinishesItsCallsAndThenTakesNoMore(t *testing.T) {
	s := &server{arrived: make(chan struct{}, 2), hold: make(chan struct{})}
	m := member(t, s, 0)
	var retiring sync.WaitGroup
	retiring.Go(func() {
		<-s.arrived
		m.Retire()
		close(s.hold)
	})
	if err := call(t.Context(), m); err != nil {
		t.Errorf("the call under way: %v", err)
	}
	retiring.Wait()
	if err := call(t.Context(), m); !model.Is(err, model.ShuttingDown) || s.calls.Load() != 1 {
		t.Errorf("the next call: %v, after %d calls", err, s.calls.Load())
	}
}

func TestAReadThatBecameAWriteIsNotCalledOnItsOldLabel(t *testing.T) {
	s := new(server)
	m := member(t, s, 0)
	if err := m.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	m.Stop()
	s.writes.Store(true)
	if err := call(t.Context(), m); !model.Is(err, model.Forbidden) || s.calls.Load() != 0 {
		t.Errorf("got %v, after %d calls", err, s.calls.Load())
	}
}

func TestAListThatAStopCutShortIsNotTakenForEmpty(t *testing.T) {
	s := &server{prompts: make(chan struct{})}
	first := member(t, s, 0)
	if err := call(t.Context(), first); err != nil {
		t.Fatal(err)
	}
	first.Close()
	close(s.prompts)
	for range 2 {
		next := first.pool.Add(first.connector, model.Observer{})
		if prompts, err := next.List(t.Context(), protocol.Prompts); err != nil || len(prompts) != 1 {
			t.Errorf("got %s, %v", prompts, err)
		}
		next.Close()
	}
	if starts := s.starts.Load(); starts != 2 {
		t.Errorf("%d starts, though the second left every list in the cache", starts)
	}
}
