//go:build unix && !linux

package jsonrpc

import "syscall"

func sysRead(fd uintptr, data []byte) (int, error) { return syscall.Read(int(fd), data) }

func sysWrite(fd uintptr, data []byte) (int, error) { return syscall.Write(int(fd), data) }
