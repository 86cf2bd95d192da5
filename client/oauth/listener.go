package oauth

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"patchbay/base/model"
)

const (
	callbackPath = "/callback"
	// pageWait is for the page to be sent. It is short, since a browser's spare connections use it up.
	pageWait = 500 * time.Millisecond
)

// Listener takes the provider's redirect on a loopback port, or as an address pasted by hand.
type Listener struct {
	Port int

	socket  net.Listener
	answers chan url.Values
	ended   chan struct{}
	outcome error // set before ended is closed
}

// Listen binds a port of 127.0.0.1, or any free one for 0.
func Listen(port int) (*Listener, error) {
	socket, err := net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, model.Errorf(model.Conflict, "cannot take the sign-in's answer on port %d: %w", port, err).
			WithFix("end the program that holds the port, or choose another with --port")
	}
	return &Listener{Port: socket.Addr().(*net.TCPAddr).Port, socket: socket, answers: make(chan url.Values, 1), ended: make(chan struct{})}, nil
}

// Redirect is where a provider sends the browser back to.
type Redirect struct {
	Port int `json:"port,omitempty"`
	// Localhost names the listener localhost, for providers that refuse an IP address.
	Localhost bool `json:"localhost,omitempty"`
}

// URI is the address as the provider is given it.
func (r Redirect) URI() string {
	host := "127.0.0.1"
	if r.Localhost {
		host = "localhost"
	}
	return fmt.Sprintf("http://%s:%d%s", host, r.Port, callbackPath)
}

// Close frees the port.
func (l *Listener) Close() { _ = l.socket.Close() }

// Paste takes the address on which a browser elsewhere ended up.
func (l *Listener) Paste(visit *Authorization, address string) error {
	// A long address is often copied with line breaks in it, or quotes around it.
	address = strings.Trim(strings.Join(strings.Fields(address), ""), `"'<>`)
	address, _, _ = strings.Cut(address, "#")
	answer, _ := url.ParseQuery(address[strings.Index(address, "?")+1:])
	return l.offer(visit, answer)
}

func (l *Listener) offer(visit *Authorization, answer url.Values) error {
	err := visit.Check(answer)
	if err == nil {
		select {
		case l.answers <- answer:
		default: // a reload
		}
	}
	return err
}

// Wait waits for the answer to visit and hands it to finish, whose result the browser is shown
// under name. An answer to another visit goes to stray, and the wait goes on.
func (l *Listener) Wait(ctx context.Context, visit *Authorization, name string, stray func(error), finish func(url.Values) error) error {
	server := &http.Server{ReadHeaderTimeout: requestWait, ErrorLog: log.New(io.Discard, "", 0)}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if r.Method != http.MethodGet || r.URL.Path != callbackPath || !answer.Has("code") && !answer.Has("error") {
			http.NotFound(w, r)
			return
		}
		err := l.offer(visit, answer)
		if err != nil {
			stray(err)
		} else {
			<-l.ended
			err = l.outcome
		}
		writePage(w, name, err)
	})
	go func() { _ = server.Serve(l.socket) }()

	select {
	case answer := <-l.answers:
		l.outcome = finish(answer)
	case <-ctx.Done():
		l.outcome = context.Cause(ctx)
	}
	close(l.ended)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), pageWait)
	defer cancel()
	_ = server.Shutdown(grace)
	_ = server.Close()
	return l.outcome
}
