//go:build unix

package jsonrpc

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// pipe is one direction of a file that never blocks. Its fields carry one
// operation at a time in and out of run, which keeps them free of allocation.
type pipe struct {
	raw syscall.RawConn
	run func(fd uintptr) (done bool)

	data []byte
	n    int
	err  error
}

func asPipe(stream any, operation func(fd uintptr, data []byte) (int, error)) *pipe {
	file, ok := stream.(*os.File)
	if !ok {
		return nil
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return nil
	}
	var flags int
	_ = raw.Control(func(fd uintptr) { flags, err = unix.FcntlInt(fd, unix.F_GETFL, 0) })
	if err != nil || flags&unix.O_NONBLOCK == 0 {
		return nil
	}
	p := &pipe{raw: raw}
	p.run = func(fd uintptr) bool {
		for p.err = unix.EINTR; errors.Is(p.err, unix.EINTR); {
			p.n, p.err = operation(fd, p.data)
		}
		return !errors.Is(p.err, unix.EAGAIN)
	}
	return p
}

// quickWrite returns a write that takes what fits and never waits, or nil if out has none.
// With it a sender writes for itself, which spares each message a goroutine switch.
func quickWrite(out io.Writer) func([]byte) (int, error) {
	p := asPipe(out, sysWrite)
	if p == nil {
		return nil
	}
	once := func(fd uintptr) {
		if !p.run(fd) {
			p.n, p.err = 0, nil
		}
	}
	return func(data []byte) (int, error) {
		p.data = data
		closed := p.raw.Control(once)
		if p.data = nil; closed != nil || p.err != nil {
			return 0, errors.Join(closed, p.err)
		}
		return p.n, nil
	}
}

// quickReader is in, through sysRead where it is such a file.
func quickReader(in io.Reader) io.Reader {
	if p := asPipe(in, sysRead); p != nil {
		return p
	}
	return in
}

func (p *pipe) Read(data []byte) (int, error) {
	p.data = data
	switch closed := p.raw.Read(p.run); {
	case closed != nil:
		return 0, closed
	case p.err != nil:
		return 0, p.err
	case p.n == 0:
		return 0, io.EOF
	}
	return p.n, nil
}
