package socket

import (
	"errors"
	"net"
	"syscall"
	"testing"
)

// Over TCP, which gives the same error and which Wine has too.
func TestARefusalIsTheSameErrorOnEverySystem(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	if _, err := dial("tcp", listener.Addr().String()); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("got %v", err)
	}
}
