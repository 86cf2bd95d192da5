// Package socket opens Unix sockets, also in a folder whose path is too long for a socket's address.
package socket

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// longestPath is macOS's limit, which is the lowest.
const longestPath = 103

// winsockRefused is WSAECONNREFUSED, which Go does not match with syscall.ECONNREFUSED.
const winsockRefused = syscall.Errno(10061)

// Listen creates the socket dir/name. Whoever closes it should also remove it.
func Listen(dir, name string) (net.Listener, error) { return at(dir, name, net.Listen) }

// Dial connects to the socket dir/name. Where nobody listens the error is syscall.ECONNREFUSED, on every system.
func Dial(dir, name string) (net.Conn, error) { return at(dir, name, dial) }

func dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	if errors.Is(err, winsockRefused) {
		err = fmt.Errorf("dial %s %s: %w", network, address, syscall.ECONNREFUSED)
	}
	return conn, err
}

func at[T any](dir, name string, open func(network, path string) (T, error)) (opened T, err error) {
	if path := filepath.Join(dir, name); len(path) <= longestPath {
		return open("unix", path)
	}
	short, err := os.MkdirTemp("", "pb")
	if err != nil {
		return opened, err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(dir, filepath.Join(short, "d")); err != nil {
		// Windows lets only an administrator, or anyone in Developer Mode, make a link.
		return opened, fmt.Errorf("the path is too long for a socket, so set PATCHBAY_HOME to a shorter one: %w", err)
	}
	return open("unix", filepath.Join(short, "d", name))
}
