//go:build unix

package mcpserve

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// pollable puts a pipe or socket under Go's poller. One thread can then carry a call from
// the client to the server and back, where blocking reads would wake a second one twice.
func pollable[S any](stream S) (polled S, restore func()) {
	file, isFile := any(stream).(*os.File)
	if !isFile {
		return stream, func() {}
	}
	// A terminal's mode is shared with the shell, so it is left alone.
	if info, err := file.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return stream, func() {}
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return stream, func() {}
	}
	_ = unix.SetNonblock(fd, true) // without it the copy only blocks, as the original did
	duplicate := os.NewFile(uintptr(fd), file.Name())
	return any(duplicate).(S), func() {
		_ = duplicate.Close()
		_ = unix.SetNonblock(int(file.Fd()), false)
	}
}
