package vault

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/godbus/dbus"

	"patchbay/base/model"
	"patchbay/store/vault/nobus"
)

func TestAFrozenBusEndsAtTheDeadline(t *testing.T) {
	dir, err := os.MkdirTemp("", "bus") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	bus, err := net.Listen("unix", filepath.Join(dir, "bus"))
	if err != nil {
		t.Fatal(err)
	}
	defer bus.Close()
	// With no address, the bus is found in the runtime folder.
	t.Setenv(nobus.Address, "")
	t.Setenv("XDG_RUNTIME_DIR", dir)
	ring := newOSKeyring("test")
	ring.answerWait = 300 * time.Millisecond
	_, err = ring.get(t.Context(), []string{"K"})
	wantError(t, err, model.VaultFailed, "the OS keyring failed: it did not answer within 300ms")
}

func TestAMissingBusNamesItsVariable(t *testing.T) {
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	for _, address := range []string{"", "autolaunch:", "${" + nobus.Address + "}", "unix:path=" + filepath.Join(t.TempDir(), "gone")} {
		t.Setenv(nobus.Address, address)
		_, err := newOSKeyring("test").get(t.Context(), []string{"K"})
		if wantError(t, err, model.VaultFailed, nobus.Address); !errors.Is(err, errNoKeyring) {
			t.Errorf("%q: %v", address, err)
		}
	}
}

// scriptedService gives its answers in turn. A real keyring gives a wrong one too rarely for a test.
type scriptedService struct {
	dbus.BusObject
	answers []dbus.ObjectPath
}

func (s *scriptedService) Call(string, dbus.Flags, ...any) *dbus.Call {
	answer := s.answers[0]
	s.answers = s.answers[1:]
	return &dbus.Call{Body: []any{answer}}
}

func TestAKeyringThatMissesTheFirstCallIsStillFound(t *testing.T) {
	const login = "/org/freedesktop/secrets/collection/login"
	for _, answers := range [][]dbus.ObjectPath{{login}, {"/", login}} {
		if got, err := defaultCollection(&scriptedService{answers: answers}); got != login || err != nil {
			t.Errorf("after %q, got %q, %v", answers, got, err)
		}
	}
	if _, err := defaultCollection(&scriptedService{answers: []dbus.ObjectPath{"/", "/"}}); !errors.Is(err, errNoKeyring) {
		t.Errorf("with no collection, got %v", err)
	}
}
