package mcpserve

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

// partingTime is how long answers may still take once stdin has ended, as it does at once in a script.
const partingTime = 2 * time.Second

// ServeStdio serves one client until its input or ctx ends, and then closes the server.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	in, restoreIn := pollable(in)
	defer restoreIn()
	out, restoreOut := pollable(out)
	defer restoreOut()
	lines := &lineOutlet{ctx: s.life, writer: jsonrpc.NewLineWriter(out)}
	p := s.newPeer(false)
	p.awaitRoom = func(ctx context.Context) { _ = lines.writer.AwaitRoom(ctx) }

	ended := make(chan error, 1)
	go func() { ended <- s.read(p, in, lines) }()
	var err error
	select {
	case err = <-ended:
		if s.options.Parting != nil {
			s.options.Parting()
		}
		p.cancel(func(f *flow) bool { return f.method == protocol.Listen })
		s.awaitIdle(ctx)
	case <-ctx.Done():
	}
	s.Close()
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTime/2)
	defer cancel()
	_ = lines.writer.Flush(parting) // the client may be gone
	return err
}

func (s *Server) awaitIdle(ctx context.Context) {
	idle := make(chan struct{})
	go func() {
		s.work.Wait()
		close(idle)
	}()
	select {
	case <-idle:
	case <-ctx.Done():
	case <-time.After(partingTime):
	}
}

func (s *Server) read(p *peer, in io.Reader, out *lineOutlet) error {
	lines := jsonrpc.NewLineReader(in, model.MaxMessageBytes)
	for {
		line, err := lines.Next()
		// A client that has stopped reading gets no more work done for it.
		if out.writer.AwaitRoom(s.life) != nil {
			return nil
		}
		if err != nil {
			oversize, ok := errors.AsType[*jsonrpc.OversizeError](err)
			if errors.Is(err, io.EOF) {
				return nil
			} else if !ok {
				return err
			}
			p.handle(oversize.Message, jsonrpc.Errorf(jsonrpc.InvalidRequest, "%v", oversize), out)
			continue
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) == 0 {
			continue
		}
		if work := p.receive(line, out); work != nil {
			s.do(work)
		}
		if p.initialized.Load() && p.notices.outlet() == nil {
			s.tune(&p.notices, out)
		}
	}
}

// lineOutlet is stdout, which all requests share.
type lineOutlet struct {
	ctx    context.Context
	writer *jsonrpc.LineWriter
}

func (o *lineOutlet) send(ctx context.Context, message []byte) error {
	return o.writer.Send(ctx, message)
}

func (o *lineOutlet) finish(reply *jsonrpc.Message) {
	if reply != nil {
		o.finishBatch(reply.Encode())
	}
}

// finishBatch drops the error, which the reading loop meets next.
func (o *lineOutlet) finishBatch(replies []byte) { _ = o.writer.Send(o.ctx, replies) }
