package vault

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"filippo.io/age"

	"patchbay/base/home"
	"patchbay/base/model"
)

// workFactor is age's own default for scrypt, about a second. Only this package's tests lower it.
var workFactor = 18

// identity is the key of the file vault.
type identity struct {
	age.Identity
	recipient age.Recipient
}

// identityPath holds the vault's identity, encrypted with the passphrase.
func (f *ageFile) identityPath() string { return filepath.Join(f.dir, "identity.age") }

func (f *ageFile) isNew() bool { return !exists(f.identityPath()) && !exists(f.secretsPath()) }

// unlock gets the identity, unless this process has it already.
func (f *ageFile) unlock(ctx context.Context) (err error) {
	if !mayPrompt(ctx) && f.asking.Load() {
		return f.closed()
	}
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
			WithFix("set %s to the file that the vault was made with; if it did have a passphrase, restore %s", IdentityFileVariable, f.identityPath())
	}
	return f.withPassphrase(ctx, func(phrase string) error { return f.try(ctx, phrase) })
}

// try opens the vault with a passphrase, or creates it.
func (f *ageFile) try(ctx context.Context, phrase string) (err error) {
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
func (f *ageFile) createIdentity(ctx context.Context, phrase string) (*identity, error) {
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
	key, err := age.GenerateHybridIdentity()
	if err != nil {
		return nil, err
	}
	recipient, err := age.NewScryptRecipient(phrase)
	if err != nil {
		return nil, err
	}
	recipient.SetWorkFactor(workFactor)
	if err := encrypt(f.identityPath(), []byte(key.String()+"\n"), recipient); err != nil {
		return nil, err
	}
	return &identity{key, key.Recipient()}, nil
}

func (f *ageFile) unwrapIdentity(phrase string) (*identity, error) {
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

func (f *ageFile) identityFromFile() (*identity, error) {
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

func parseIdentity(where, text string) (*identity, error) {
	// age's error is dropped because it can quote the key.
	if all, err := age.ParseIdentities(strings.NewReader(strings.TrimSpace(text))); err == nil {
		switch key := all[0].(type) {
		case *age.X25519Identity:
			return &identity{key, key.Recipient()}, nil
		case *age.HybridIdentity:
			return &identity{key, key.Recipient()}, nil
		}
	}
	return nil, model.Errorf(model.VaultFailed, "%s holds no age identity", where).
		WithFix("it needs a line that begins with AGE-SECRET-KEY-, as age-keygen writes")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
