package vault

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"filippo.io/age"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/safefile"
)

const maxSourceBytes = 64 << 10

// workFactor is age's own default for scrypt, about a second. Only this package's tests lower it.
var workFactor = 18

// identityPath holds the vault's identity, encrypted with the passphrase.
func (f *ageFile) identityPath() string { return filepath.Join(f.dir, "identity.age") }

func (f *ageFile) isNew() bool { return !exists(f.identityPath()) && !exists(f.secretsPath()) }

// unlock gets the identity, unless this process has it already.
func (f *ageFile) unlock(ctx context.Context, passphrase func(isNew bool) (string, error)) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.identity != nil {
		return nil
	}
	if home.Getenv(IdentityFileVariable) != "" {
		f.identity, err = f.identityFromFile()
		return err
	}
	if exists(f.secretsPath()) && !exists(f.identityPath()) {
		return model.Errorf(model.VaultFailed, "the vault %s has no passphrase: it opens with an identity file", f.secretsPath()).
			WithFix("set %s to the file that the vault was made with", IdentityFileVariable)
	}
	phrase, err := passphrase(f.isNew())
	if err != nil {
		return err
	}
	if phrase == "" {
		return model.Errorf(model.NeedsPassphrase, "the vault's passphrase cannot be empty")
	}
	// scrypt takes 256 MiB, which a gateway should not sit on.
	defer func() { go debug.FreeOSMemory() }()
	if f.identity, err = f.createIdentity(ctx, phrase); f.identity == nil && err == nil {
		f.identity, err = f.unwrapIdentity(phrase)
	}
	return err
}

// createIdentity returns nil if the vault has an identity already.
func (f *ageFile) createIdentity(ctx context.Context, phrase string) (*age.X25519Identity, error) {
	if !f.isNew() {
		return nil, nil
	}
	unlock, err := lock(ctx, f.dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if !f.isNew() {
		return nil, nil
	}
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	recipient, err := age.NewScryptRecipient(phrase)
	if err != nil {
		return nil, err
	}
	recipient.SetWorkFactor(workFactor)
	if err := encrypt(f.identityPath(), []byte(identity.String()+"\n"), recipient); err != nil {
		return nil, err
	}
	return identity, nil
}

func (f *ageFile) unwrapIdentity(phrase string) (*age.X25519Identity, error) {
	key, err := age.NewScryptIdentity(phrase)
	if err != nil {
		return nil, err
	}
	text, err := decrypt(f.identityPath(), key)
	if isWrongKey(err) {
		return nil, model.Errorf(model.NeedsPassphrase, "that is not the vault's passphrase").
			WithFix("try again, and check %s and %s if you have set one", PassphraseVariable, PassphraseFileVariable)
	}
	if err != nil {
		return nil, damaged(f.identityPath(), err)
	}
	return parseIdentity(f.identityPath(), string(text))
}

func (f *ageFile) identityFromFile() (*age.X25519Identity, error) {
	// Secrets saved to a stranger's identity could never be opened with the passphrase.
	if exists(f.identityPath()) && !exists(f.secretsPath()) {
		return nil, model.Errorf(model.VaultFailed, "this vault was made with a passphrase and holds nothing yet").
			WithFix("unset %s to save the first key", IdentityFileVariable)
	}
	text, err := readPrivate(IdentityFileVariable)
	if err != nil {
		return nil, err
	}
	return parseIdentity("the file that "+IdentityFileVariable+" names", text)
}

func parseIdentity(where, text string) (*age.X25519Identity, error) {
	// age's error is dropped because it can quote the key.
	if all, err := age.ParseIdentities(strings.NewReader(strings.TrimSpace(text))); err == nil {
		if identity, ok := all[0].(*age.X25519Identity); ok {
			return identity, nil
		}
	}
	return nil, model.Errorf(model.VaultFailed, "%s holds no age identity", where).
		WithFix("it needs a line that begins with AGE-SECRET-KEY-1, as age-keygen writes")
}

// passphrase takes it from the variable, the file or a person, in that order.
func (f *ageFile) passphrase(ctx context.Context, isNew bool) (string, error) {
	if phrase := home.Getenv(PassphraseVariable); phrase != "" {
		return phrase, nil
	}
	if home.Getenv(PassphraseFileVariable) != "" {
		text, err := readPrivate(PassphraseFileVariable)
		return strings.TrimRight(text, "\r\n"), err
	}
	if f.prompt == nil || ctx.Value(noPrompt{}) != nil {
		state := "the vault is locked: it is an encrypted file that needs its passphrase"
		if isNew {
			state = "with no OS keyring in use, the vault is an encrypted file, and it needs a passphrase"
		}
		return "", model.Errorf(model.NeedsPassphrase, "%s", state).
			WithFix("set %s, or %s to a private file that holds it", PassphraseVariable, PassphraseFileVariable)
	}
	if !isNew {
		return f.prompt("Vault passphrase")
	}
	phrase, err := f.prompt("With no OS keyring in use, keys go in an encrypted file. Choose its passphrase")
	if err != nil || phrase == "" {
		return "", err
	}
	again, err := f.prompt("The same passphrase again")
	if err == nil && again != phrase {
		err = model.Errorf(model.NeedsPassphrase, "the two passphrases differ, so nothing was saved").WithFix("try again")
	}
	return phrase, err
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

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
