package vault

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/99designs/keyring"
)

const (
	reachFix  = "run patchbay in your desktop session"
	unlockFix = "run `security unlock-keychain`, and try again"

	// The exit codes of /usr/bin/security: the low byte of an OSStatus.
	exitNoInteraction = 36
	exitNoKeychain    = 37
	exitNotFound      = 44
	exitCancelled     = 128
)

func keyringEnv() ([]string, error) { return os.Environ(), nil }

func openRing(answered func()) (ring, error) {
	if _, err := security("default-keychain"); err != nil {
		return nil, errNoKeyring
	}
	answered()
	return splitRing{keychain{}}, nil
}

// keychain stands in for the library's Keychain backend, which needs cgo.
type keychain struct{}

func (keychain) Get(key string) (keyring.Item, error) {
	out, err := security("find-generic-password " + itemFlags(key) + " -w")
	if err != nil {
		return keyring.Item{}, err
	}
	data, err := base64.StdEncoding.DecodeString(out)
	return keyring.Item{Key: key, Data: data}, err
}

func (keychain) Set(item keyring.Item) error {
	_, err := security("add-generic-password -U " + itemFlags(item.Key) + " -w " + base64.StdEncoding.EncodeToString(item.Data))
	return err
}

func (keychain) Remove(key string) error {
	_, err := security("delete-generic-password " + itemFlags(key))
	return err
}

func itemFlags(key string) string { return fmt.Sprintf("-s patchbay -a %q", key) }

// security runs one command, given on stdin so that no secret is in argv.
func security(command string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), dialogWait*9/10)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/usr/bin/security", "-i")
	cmd.Stdin = strings.NewReader(command + "\n")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		switch exit.ExitCode() {
		case exitNotFound:
			err = keyring.ErrKeyNotFound
		case exitNoKeychain:
			err = errNoKeyring
		case exitNoInteraction, exitCancelled:
			err = errLocked
		}
	}
	return strings.TrimSpace(string(out)), err
}
