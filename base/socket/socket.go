// Package socket opens Unix sockets, also in a folder whose path is too long for a socket's address.
package socket

import (
	"net"
	"os"
	"path/filepath"
)

// longestPath is macOS's limit, which is the lowest.
const longestPath = 103

// Listen creates the socket dir/name. Whoever closes it should also remove it.
func Listen(dir, name string) (net.Listener, error) { return at(dir, name, net.Listen) }

// Dial connects to the socket dir/name.
func Dial(dir, name string) (net.Conn, error) { return at(dir, name, net.Dial) }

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
		return opened, err
	}
	return open("unix", filepath.Join(short, "d", name))
}
