package vault

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/99designs/keyring"
	"github.com/godbus/dbus"

	"patchbay/base/home"
	"patchbay/store/vault/nobus"
)

const (
	reachFix  = "run patchbay in your desktop session, or give it that session's " + nobus.Address
	unlockFix = "unlock your login keyring, and try again"

	secretService = "org.freedesktop.secrets"
)

// keyringEnv is the child's environment. Agent clients often strip the bus address,
// so the bus is also looked for in its usual place.
func keyringEnv() ([]string, error) {
	address := home.Getenv(nobus.Address)
	if address == "" || strings.HasPrefix(address, "autolaunch:") {
		socket := filepath.Join(cmp.Or(home.Getenv("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Getuid())), "bus")
		if !exists(socket) {
			return nil, errNoKeyring
		}
		address = "unix:path=" + socket
	}
	return []string{nobus.Address + "=" + address, "HOME=" + os.Getenv("HOME")}, nil
}

// openRing opens and unlocks the default collection. The library cannot tell which that is,
// nor a locked one from an empty one, so the bus is asked.
func openRing(answered func()) (ring, error) {
	bus, err := dbus.SessionBus()
	if err != nil {
		return nil, errNoKeyring
	}
	collection, err := defaultCollection(bus.Object(secretService, "/org/freedesktop/secrets"))
	if err != nil {
		return nil, err
	}
	answered()

	// A path writes an odd byte as _xx, and the library compares the decoded name.
	name := path.Base(string(collection))
	if decoded, err := url.PathUnescape(strings.ReplaceAll(name, "_", "%")); err == nil {
		name = decoded
	}
	r, err := keyring.Open(keyring.Config{
		LibSecretCollectionName: name,
		AllowedBackends:         []keyring.BackendType{keyring.SecretServiceBackend},
	})
	if err != nil {
		return nil, err
	}
	locked := func() bool {
		state, err := bus.Object(secretService, collection).GetProperty("org.freedesktop.Secret.Collection.Locked")
		return err == nil && state.Value() == true
	}
	if locked() {
		// Listing is the library's only way to raise the unlock dialog for a whole collection.
		if _, _ = r.Keys(); locked() {
			return nil, errLocked
		}
	}
	return r, nil
}

// defaultCollection must be a connection's first call. GNOME Keyring now and then handles that one before it
// knows the caller: here it then finds no collection, so it is asked twice, but other calls make it abort.
func defaultCollection(service dbus.BusObject) (collection dbus.ObjectPath, err error) {
	for range 2 {
		err = service.Call("org.freedesktop.Secret.Service.ReadAlias", 0, "default").Store(&collection)
		if refusal, ok := errors.AsType[dbus.Error](err); ok && refusal.Name == "org.freedesktop.DBus.Error.ServiceUnknown" {
			break
		}
		if err != nil || collection != "/" {
			return collection, err
		}
	}
	return "", errNoKeyring
}
