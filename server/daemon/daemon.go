// Package daemon is `patchbay daemon`: the management API and the agent API, on a socket and perhaps on TCP.
package daemon

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/connection"
	"patchbay/core/org"
	"patchbay/server/agentapi"
	"patchbay/server/manage"
	"patchbay/server/reply"
)

const (
	headerPatience = 5 * time.Second
	bodyPatience   = 10 * time.Second // the agent API gives a large body more
	idlePatience   = 2 * time.Minute
	drainPatience  = 10 * time.Second
	maxHeaderBytes = 16 << 10
	maxConnections = 4096
)

// Options say where a daemon listens.
type Options struct {
	Listen model.Listen
	// PrivateNetwork allows plain HTTP beyond loopback.
	PrivateNetwork bool
	// Hosts are more names to answer to, such as a proxy's.
	Hosts []string
	Log   io.Writer
	// Ready is told where the daemon listens, before any request is served.
	Ready func(Addresses)
}

// Addresses are where a daemon listens.
type Addresses struct {
	Socket string `json:"socket"`
	URL    string `json:"url,omitempty"`
	PID    int    `json:"pid"`
}

// Run serves until ctx ends. It then lets the requests under way finish, for a while, and stops every server.
func Run(ctx context.Context, o *org.Org, options Options) error {
	release, err := claim(o.Home.State)
	if err != nil {
		return err
	}
	defer release()
	addresses := Addresses{Socket: filepath.Join(o.Home.State, home.DaemonSocket), PID: os.Getpid()}
	socket, err := listenSocket(o.Home.State)
	if err != nil {
		return err
	}
	defer socket.Close()
	var tcp *port
	if options.Listen.Enabled {
		if tcp, err = listenTCP(options); err != nil {
			return err
		}
		defer tcp.Close()
		addresses.URL = tcp.url
	}
	if err := os.WriteFile(filepath.Join(o.Home.State, home.DaemonURL), []byte(addresses.URL+"\n"+org.RealPath(o.Dir)), 0o600); err != nil {
		return err
	}
	options.Ready(addresses)

	d := newDaemon(ctx, options.Log)
	gate := connection.New(o).Gate("", d.log)
	gate.Stopping = d.draining
	agents, management := agentapi.New(d.draining, gate), manage.New(d.life, o, options.Listen.TokenKey, d.log)
	d.serve(socket, d.route(agents, management.OverSocket()))
	if tcp != nil {
		d.serve(tcp, Guard(d.route(agents, management.OverTCP()), tcp.answersTo))
	}
	<-d.draining.Done()
	d.log("stopping")
	d.drain()
	gate.Close()
	if ctx.Err() == nil {
		return context.Cause(d.draining)
	}
	return nil
}

type daemon struct {
	draining context.Context // ends when no more requests are taken
	fail     context.CancelCauseFunc
	life     context.Context // ends when those under way are given up
	end      context.CancelFunc
	logger   *log.Logger
	servers  []*http.Server
	requests sync.RWMutex // read-locked by each request under way
}

func newDaemon(ctx context.Context, logTo io.Writer) *daemon {
	d := &daemon{logger: log.New(cmp.Or(logTo, io.Discard), "", 0)}
	d.draining, d.fail = context.WithCancelCause(ctx)
	d.life, d.end = context.WithCancel(context.WithoutCancel(ctx))
	return d
}

func (d *daemon) log(line string) { d.logger.Print(plain.Text(line)) }

func (d *daemon) route(agents, management http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if d.draining.Err() != nil || !d.requests.TryRLock() {
			reply.Refuse(w, r, model.Errorf(model.ShuttingDown, "the daemon is shutting down"))
			return
		}
		defer d.requests.RUnlock()
		if strings.HasPrefix(r.URL.Path, agentapi.Prefix) {
			agents.ServeHTTP(w, r)
		} else {
			management.ServeHTTP(w, r)
		}
	})
}

func (d *daemon) serve(listener net.Listener, handler http.Handler) {
	var open atomic.Int64
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerPatience,
		ReadTimeout:       bodyPatience,
		IdleTimeout:       idlePatience,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          d.logger,
		BaseContext:       func(net.Listener) context.Context { return d.life },
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateNew && open.Add(1) > maxConnections {
				_ = conn.Close()
			} else if state == http.StateClosed {
				open.Add(-1)
			}
		},
	}
	d.servers = append(d.servers, server)
	go func() { d.fail(fmt.Errorf("the daemon stopped listening: %w", server.Serve(listener))) }()
}

// drain goes on listening meanwhile, so that a new request is told why it is refused.
func (d *daemon) drain() {
	cancelCalls := time.AfterFunc(drainPatience, d.end)
	defer cancelCalls.Stop()
	hangUp := time.AfterFunc(drainPatience+time.Second, d.closeServers)
	defer hangUp.Stop()
	d.requests.Lock()
	d.end()
	// The last answers may still be on their way out.
	flushing, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for _, server := range d.servers {
		_ = server.Shutdown(flushing)
	}
	d.closeServers()
}

func (d *daemon) closeServers() {
	for _, server := range d.servers {
		_ = server.Close()
	}
}
