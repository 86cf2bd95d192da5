//go:build interop

package keys_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/godbus/dbus"

	"patchbay/e2e/harness"
)

func withKeyring(t *testing.T) (*harness.Home, harness.Keyring) {
	t.Parallel()
	h := harness.New(t)
	keyring := h.UseKeyring()
	want(t, h.Run("keys", "set", "K", canary), 0, "saved in the OS keyring")
	return h, keyring
}

const (
	secrets                 = "org.freedesktop.secrets"
	login   dbus.ObjectPath = "/org/freedesktop/secrets/collection/login"
)

// dial connects to the test's own keyring as another program would.
func dial(t *testing.T, keyring harness.Keyring) (service, collection dbus.BusObject) {
	t.Helper()
	bus, err := dbus.Dial(keyring.Address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = bus.Close() })
	service = bus.Object(secrets, "/org/freedesktop/secrets")
	// Any other first call can abort GNOME Keyring, which may not know the caller yet.
	if err := errors.Join(bus.Auth(nil), bus.Hello(), service.Call("org.freedesktop.Secret.Service.ReadAlias", 0, "default").Err); err != nil {
		t.Fatal(err)
	}
	return service, bus.Object(secrets, login)
}

func TestGnomeKeyringHoldsEachHomesKeys(t *testing.T) {
	h, keyring := withKeyring(t)
	_, collection := dial(t, keyring)
	items := func() int {
		property, err := collection.GetProperty("org.freedesktop.Secret.Collection.Items")
		if err != nil {
			t.Fatal(err)
		}
		paths, _ := property.Value().([]dbus.ObjectPath)
		return len(paths)
	}
	other := harness.New(t)
	other.Env["DBUS_SESSION_BUS_ADDRESS"], other.Env["PATCHBAY_VAULT"] = keyring.Address, "keyring"
	long := strings.Repeat("é\n", 6000) + "."
	other.OK("keys", "set", "K", "first")
	other.OK("keys", "set", "K", long)
	if got, _ := valueOf(other, "K"); got != long || items() != 2 {
		t.Errorf("the other home got %d bytes, of %d items", len(got), items())
	}
	other.OK("keys", "unset", "K")
	if got, _ := valueOf(h, "K"); got != canary || items() != 1 || len(h.FilesHolding(canary)) > 0 {
		t.Errorf("got %q, of %d items", got, items())
	}
}

func TestALockedKeyringIsNotAMissingKey(t *testing.T) {
	h, keyring := withKeyring(t)
	service, _ := dial(t, keyring)
	if err := service.Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{login}).Err; err != nil {
		t.Fatal(err)
	}
	want(t, h.Run("keys", "list"), 0, "locked (vault)", "the OS keyring is locked")
	want(t, h.Run("keys", "set", "K", "other"), 1, "the OS keyring is locked")
	given, result := valueOf(h, "K")
	if want(t, result, 1, "the OS keyring is locked"); given != "" {
		t.Errorf("the server got %q", given)
	}
	unlock(t, service)
	if got, result := valueOf(h, "K"); got != canary {
		t.Errorf("after unlocking, got %q: %+v", got, result)
	}
}

func TestAFrozenKeyringHangsNothing(t *testing.T) {
	h, keyring := withKeyring(t)
	if err := keyring.Daemon.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	h.OK("mcp", "test", "notes")
	_, result := valueOf(h, "K")
	want(t, result, 1, "the OS keyring", "did not answer")
}

func TestAStrippedEnvironmentFindsTheKeyringOrSaysWhy(t *testing.T) {
	h, keyring := withKeyring(t)
	delete(h.Env, "DBUS_SESSION_BUS_ADDRESS")
	_, result := valueOf(h, "K")
	if want(t, result, 1, "DBUS_SESSION_BUS_ADDRESS"); strings.Contains(result.Stderr, "needs K") {
		t.Errorf("reported as missing: %s", result.Stderr)
	}
	if err := os.Symlink(strings.TrimPrefix(keyring.Address, "unix:path="), filepath.Join(h.Env["XDG_RUNTIME_DIR"], "bus")); err != nil {
		t.Fatal(err)
	}
	if got, result := valueOf(h, "K"); got != canary {
		t.Errorf("got %q: %+v", got, result)
	}
}

// unlock does what GNOME's dialog would, with the password that with-keyring sets.
func unlock(t *testing.T, service dbus.BusObject) {
	t.Helper()
	password := struct {
		Session           dbus.ObjectPath
		Parameters, Value []byte
		Type              string
	}{Value: []byte("throw-away"), Type: "text/plain"}
	err := service.Call("org.freedesktop.Secret.Service.OpenSession", 0, "plain", dbus.MakeVariant("")).Store(new(dbus.Variant), &password.Session)
	if err == nil {
		err = service.Call("org.gnome.keyring.InternalUnsupportedGuiltRiddenInterface.UnlockWithMasterPassword", 0, login, password).Err
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeysOutliveTheIndexAndTheStateFolder(t *testing.T) {
	h, keyring := withKeyring(t)
	// The usual home's entries have a prefix that begins every other home's.
	usual := harness.New(t)
	delete(usual.Env, "PATCHBAY_HOME")
	usual.Env["DBUS_SESSION_BUS_ADDRESS"], usual.Env["PATCHBAY_VAULT"] = keyring.Address, "keyring"
	usual.OK("keys", "set", "OTHER", "value")
	want(t, usual.Run("doctor"), 0, "1 secret in the OS keyring")

	if err := os.Remove(filepath.Join(h.State, "vault", "index.json")); err != nil {
		t.Fatal(err)
	}
	if got, result := valueOf(h, "K"); got != canary {
		t.Errorf("with no index, got %q: %+v", got, result)
	}
	if err := os.RemoveAll(h.State); err != nil {
		t.Fatal(err)
	}
	want(t, h.Run("keys", "list"), 0, "(vault)")
	want(t, h.Run("doctor"), 0, "1 secret in the OS keyring")
}
