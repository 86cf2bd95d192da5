//go:build unix

package jsonrpc

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// nonBlocking lets a sender write to a pipe itself, which spares each message a goroutine switch.
func nonBlocking(out io.Writer) func([]byte) (int, error) {
	file, ok := out.(*os.File)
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
	// The writer's lock covers these, and sharing them keeps a write free of allocation.
	var data []byte
	var written int
	var failure error
	write := func(fd uintptr) { written, failure = unix.Write(int(fd), data) }
	return func(line []byte) (int, error) {
		data = line
		closed := raw.Control(write)
		data = nil
		switch {
		case closed != nil:
			return 0, closed
		case errors.Is(failure, unix.EAGAIN), errors.Is(failure, unix.EINTR):
			return 0, nil
		}
		return written, failure
	}
}
