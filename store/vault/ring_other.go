//go:build !linux && !darwin && !windows

package vault

const (
	reachFix  = "use a system with a supported keyring"
	unlockFix = "unlock it, and try again"
)

func keyringEnv() ([]string, error) { return nil, errNoKeyring }

func openRing(func()) (ring, error) { return nil, errNoKeyring }
