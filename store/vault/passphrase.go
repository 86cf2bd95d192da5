package vault

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/safefile"
)

const (
	maxSourceBytes = 64 << 10
	promptTries    = 3
)

// ErrClosed is why the file vault stays shut when there is no source for its passphrase.
var ErrClosed = errors.New("the vault is locked: it is an encrypted file that needs its passphrase")

// Asker gets the passphrase from a person, twice if isNew, and passes it to try,
// which takes about a second. It may try again, and returns nil only once a try has.
type Asker func(ctx context.Context, isNew bool, try func(passphrase string) error) error

// Prompt asks a person for a line that is not shown as it is typed.
type Prompt func(label string) (string, error)

func (prompt Prompt) asker() Asker {
	if prompt == nil {
		return nil
	}
	return func(_ context.Context, isNew bool, try func(string) error) error {
		if isNew {
			return prompt.choose(try)
		}
		label := "Vault passphrase"
		for n := 1; ; n++ {
			phrase, err := prompt(label)
			if err != nil {
				return err
			}
			if err = try(phrase); n == promptTries || !model.Is(err, model.NeedsPassphrase) {
				return err
			}
			label = "That was not it. Vault passphrase"
		}
	}
}

func (prompt Prompt) choose(try func(string) error) error {
	phrase, err := prompt("With no OS keyring in use, keys go in an encrypted file.\nChoose its passphrase")
	if err != nil {
		return err
	}
	again, err := prompt("The same passphrase again")
	if err != nil {
		return err
	}
	if again != phrase {
		return model.Errorf(model.NeedsPassphrase, "the two passphrases differ, so nothing was saved").WithFix("try again")
	}
	return try(phrase)
}

// withPassphrase tries the one from the variable, the file or a person, whichever comes first.
func (f *ageFile) withPassphrase(ctx context.Context, try func(string) error) error {
	if phrase := home.Getenv(PassphraseVariable); phrase != "" {
		return try(phrase)
	}
	if home.Getenv(PassphraseFileVariable) != "" {
		text, err := readPrivate(PassphraseFileVariable)
		if err != nil {
			return err
		}
		return try(strings.TrimRight(text, "\r\n"))
	}
	if f.ask == nil || !mayPrompt(ctx) {
		return f.closed()
	}
	f.asking.Store(true)
	defer f.asking.Store(false)
	return f.ask(ctx, f.isNew(), try)
}

func (f *ageFile) closed() error {
	state := ErrClosed
	if f.isNew() {
		state = errors.New("with no OS keyring in use, the vault is an encrypted file, and it needs a passphrase")
	}
	return model.Errorf(model.NeedsPassphrase, "%w", state).
		WithFix("set %s, or %s to a private file that holds it", PassphraseVariable, PassphraseFileVariable)
}

// readPrivate reads the file that a variable names, unless other users can read it too.
func readPrivate(variable string) (string, error) {
	path, err := home.Abs(home.Getenv(variable))
	if err != nil {
		return "", err
	}
	data, err := safefile.Read(path, maxSourceBytes)
	if err != nil {
		return "", model.Errorf(model.VaultFailed, "cannot read the file that %s names: %w", variable, err).WithFix("correct the variable, or unset it")
	}
	if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return "", model.Errorf(model.VaultFailed, "other users have access to %s, which %s names", path, variable).WithFix("chmod 600 %s", path)
	}
	return string(plain.Decode(data)), nil
}
