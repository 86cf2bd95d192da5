// Package nobus hides the session bus while the keyring library initialises. That library
// dials the bus from its init, runs dbus-launch when there is none, and hangs on a frozen one.
package nobus

import "syscall" // any other import could make this init run after the library's

const (
	// Address is the variable that names the session bus.
	Address = "DBUS_SESSION_BUS_ADDRESS"
	// Child is set in the copy of the binary that talks to the keyring, which needs the bus.
	Child = "PATCHBAY_KEYRING_CHILD"
)

var address, wasSet = syscall.Getenv(Address)

func init() {
	if child, _ := syscall.Getenv(Child); child == "" || address == "" {
		_ = syscall.Setenv(Address, "disabled:")
	}
}

// Restore puts the real address back, for the servers and browsers that we start.
func Restore() {
	if wasSet {
		_ = syscall.Setenv(Address, address)
	} else {
		_ = syscall.Unsetenv(Address)
	}
}
