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

	service = "patchbay"

	// The exit codes of /usr/bin/security: the low byte of an OSStatus.
	exitNoInteraction = 36
	exitNoKeychain    = 37
	exitNotFound      = 44
	exitCancelled     = 128
)

func keyringEnv() ([]string, error) { return os.Environ(), nil }

func openRing(answered func()) (ring, error) {
	if _, err := security("", "default-keychain"); err != nil {
		return nil, errNoKeyring
	}
	answered()
	return splitRing{keychain{}}, nil
}

// keychain stands in for the library's Keychain backend, which needs cgo.
type keychain struct{}

func (keychain) Get(key string) (keyring.Item, error) {
	out, err := security("", "find-generic-password", "-s", service, "-a", key, "-w")
	if err != nil {
		return keyring.Item{}, err
	}
	data, err := base64.StdEncoding.DecodeString(out)
	return keyring.Item{Key: key, Data: data}, err
}

func (keychain) Set(item keyring.Item) error {
	// With -i the command comes on stdin, so the secret is not in argv.
	_, err := security(fmt.Sprintf("add-generic-password -U -s %s -a %q -w %s\n", service, item.Key, base64.StdEncoding.EncodeToString(item.Data)), "-i")
	return err
}

func (keychain) Remove(key string) error {
	_, err := security("", "delete-generic-password", "-s", service, "-a", key)
	return err
}

// Keys reads attributes only, which takes no permission.
func (keychain) Keys() ([]string, error) {
	out, err := security("", "dump-keychain")
	var keys []string
	for line := range strings.Lines(out) {
		if account, ok := strings.CutPrefix(strings.TrimSpace(line), `"acct"<blob>="`); ok {
			keys = append(keys, strings.TrimSuffix(account, `"`))
		}
	}
	return keys, err
}

func security(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), dialogWait*9/10)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/usr/bin/security", args...)
	cmd.Stdin = strings.NewReader(stdin)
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
