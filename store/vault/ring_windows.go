package vault

import (
	"errors"
	"os"

	"github.com/99designs/keyring"
	"golang.org/x/sys/windows"
)

const (
	reachFix  = "run patchbay in your desktop session"
	unlockFix = "sign in to Windows, and try again"
)

func keyringEnv() ([]string, error) { return os.Environ(), nil }

func openRing(answered func()) (ring, error) {
	r, err := keyring.Open(keyring.Config{ServiceName: "patchbay", AllowedBackends: []keyring.BackendType{keyring.WinCredBackend}})
	if err != nil {
		return nil, err
	}
	// An SSH login by key has no credential store.
	if _, err := r.Get("patchbay"); errors.Is(err, windows.ERROR_NO_SUCH_LOGON_SESSION) {
		return nil, errNoKeyring
	}
	answered()
	return splitRing{r}, nil
}
