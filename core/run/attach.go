package run

import (
	"context"
	"io"
	"net"
	"sync"

	"patchbay/base/model"
	"patchbay/core/toolset"
)

// Serve answers one MCP client with a source's tools, until in ends or ctx does.
type Serve func(ctx context.Context, source toolset.Source, in io.Reader, out io.Writer) error

// offer serves source to each client of a socket, until ctx ends.
func offer(ctx context.Context, running *sync.WaitGroup, socket string, source toolset.Source, serve Serve) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return model.Errorf(model.StartFailed, "cannot open a socket for Claude Code: %w", err).WithFix("set TMPDIR to a folder with a short path")
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer conn.Close()
				_ = serve(ctx, source, conn, conn) // Claude Code reports a server that went away
			})
		}
	})
	return nil
}

// Attach is the other end of offer: it joins a client's streams to the run that listens on socket.
func Attach(ctx context.Context, socket string, in io.Reader, out io.Writer) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return model.Errorf(model.Unreachable, "the run that wrote this entry has ended: %w", err).WithFix("leave out --attach to serve the connector by itself")
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	go func() {
		_, _ = io.Copy(conn, in)
		_ = conn.CloseWrite()
	}()
	if _, err = io.Copy(out, conn); ctx.Err() != nil {
		return nil
	}
	return err
}
