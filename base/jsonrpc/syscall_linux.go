package jsonrpc

import (
	"syscall"
	"unsafe"
)

func sysRead(fd uintptr, data []byte) (int, error) { return transfer(syscall.SYS_READ, fd, data) }

func sysWrite(fd uintptr, data []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, data) }

// transfer does not tell the scheduler, which for a call that cannot block would only wake its monitor thread.
func transfer(call, fd uintptr, data []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
