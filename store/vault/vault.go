// Package vault keeps secrets in the OS keyring or in an encrypted file, with an index
// of their names that can be read without opening either.
package vault

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/safefile"
)

// The variables that steer the vault. All begin with KindVariable.
const (
	KindVariable           = "PATCHBAY_VAULT"
	PassphraseVariable     = "PATCHBAY_VAULT_PASSPHRASE"
	PassphraseFileVariable = "PATCHBAY_VAULT_PASSPHRASE_FILE"
	IdentityFileVariable   = "PATCHBAY_VAULT_IDENTITY_FILE"
)

// backend is a place that holds the values.
type backend interface {
	// open makes the place ready for use. It may wait for a person, so no lock is held.
	open(ctx context.Context) error
	get(ctx context.Context, names []string) (map[string]string, error)
	names(ctx context.Context) ([]string, error)
	// put saves values. An empty one removes its item.
	put(ctx context.Context, values map[string]string) error
}

// Vault is one home's secrets. It is safe for concurrent use, by several processes too.
type Vault struct {
	dir       string
	indexPath string
	file      *ageFile
	keyring   backend
	last      atomic.Pointer[Index]

	rebuilding     sync.Mutex
	rebuildFailure atomic.Pointer[error]
	searched       atomic.Bool // Recover has looked in the keyring
}

// Open touches neither the disk nor the keyring. prompt is nil where nobody can be asked.
func Open(dirs home.Dirs, prompt Prompt) *Vault {
	dir := filepath.Join(dirs.State, "vault")
	return &Vault{dir: dir, indexPath: filepath.Join(dir, "index.json"), file: &ageFile{dir: dir, ask: prompt.asker()}, keyring: newOSKeyring(dirs.ID)}
}

// Get reads items in one trip, and leaves out those that are not there.
// It does not open the vault unless the index lists one of them.
func (v *Vault) Get(ctx context.Context, names ...string) (map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	index, err := v.OpenIndex(ctx)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !index.Has(name) })
	if len(names) == 0 {
		return nil, nil
	}
	return v.backend(index.kind).get(ctx, names)
}

// Put saves items in one trip. An empty value removes its item.
func (v *Vault) Put(ctx context.Context, values map[string]string) error {
	return v.PutNoted(ctx, values, nil)
}

// PutNoted is Put that also saves notes: text that is no secret, kept in the index.
// An empty note is removed. With notes alone, the vault is not opened.
func (v *Vault) PutNoted(ctx context.Context, values, notes map[string]string) error {
	index, err := v.OpenIndex(ctx)
	if err != nil {
		return err
	}
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(name, value string) bool { return value == "" && !index.Has(name) })
	if len(values)+len(notes) == 0 {
		return nil
	}
	var kind model.VaultKind
	if len(values) > 0 {
		if kind, err = v.choose(ctx); err != nil {
			return err
		}
	}
	return v.editIndex(ctx, func(file *indexFile) error {
		merge(file.Notes, notes)
		if len(values) == 0 {
			return nil
		}
		revisions := *file.revisions(kind)
		unpin(values, revisions)
		return v.write(ctx, kind, revisions, values)
	})
}

// write saves values under the vault's lock, and gives them new revisions if there is a list.
func (v *Vault) write(ctx context.Context, kind model.VaultKind, revisions, values map[string]string) error {
	if err := v.backend(kind).put(ctx, values); err != nil || revisions == nil {
		return err
	}
	for name, value := range values {
		if value != "" {
			values[name] = newRevision()
		}
	}
	merge(revisions, values)
	return nil
}

// Ready reports whether a secret could be saved now. It chooses the vault if that is
// still to be done, and asks for the passphrase if one is needed.
func (v *Vault) Ready(ctx context.Context) error {
	_, err := v.choose(ctx)
	return err
}

// AskWith sets how the file vault gets its passphrase from a person. Call it before the vault is used.
func (v *Vault) AskWith(ask Asker) { v.file.ask = ask }

// WithoutPrompt returns a context in which a closed file vault fails with model.NeedsPassphrase.
func WithoutPrompt(ctx context.Context) context.Context {
	return context.WithValue(ctx, noPrompt{}, true)
}

type noPrompt struct{}

func mayPrompt(ctx context.Context) bool { return ctx.Value(noPrompt{}) == nil }

// Info describes the vault without opening it.
func (v *Vault) Info() (model.VaultInfo, error) {
	index, err := v.Index()
	if err != nil {
		return model.VaultInfo{}, err
	}
	info := model.VaultInfo{Kind: index.kind, Place: "the vault"}
	switch index.kind {
	case model.KeyringVault:
		info.Place = "the OS keyring"
	case model.FileVault:
		info.Place = "the encrypted file " + home.Short(v.file.secretsPath())
	}
	return info, nil
}

// choose opens the vault in use. The first time, it picks one and records the choice.
func (v *Vault) choose(ctx context.Context) (model.VaultKind, error) {
	index, err := v.OpenIndex(ctx)
	if err != nil {
		return "", err
	}
	kind := cmp.Or(index.kind, model.KeyringVault)
	err = v.backend(kind).open(ctx)
	if index.kind == "" && errors.Is(err, errNoKeyring) {
		kind = model.FileVault
		err = v.file.open(ctx)
	}
	if err != nil || index.file.Chosen != "" {
		return kind, err
	}
	if err := v.recordChoice(ctx, kind); err != nil {
		return "", err
	}
	// Another process may have chosen first.
	if index, err = v.OpenIndex(ctx); err != nil || index.kind == kind {
		return kind, err
	}
	return v.choose(ctx)
}

func (v *Vault) backend(kind model.VaultKind) backend {
	if kind == model.FileVault {
		return v.file
	}
	return v.keyring
}

// forcedKind is the kind that PATCHBAY_VAULT names, if any.
func forcedKind() (model.VaultKind, error) {
	kind := model.VaultKind(strings.ToLower(strings.TrimSpace(home.Getenv(KindVariable))))
	if kind != "" && !isKind(kind) {
		return "", model.Errorf(model.VaultFailed, "%s names no kind of vault", KindVariable).
			WithFix("set it to keyring or file, or unset it")
	}
	return kind, nil
}

func isKind(kind model.VaultKind) bool { return kind == model.KeyringVault || kind == model.FileVault }

func lock(ctx context.Context, dir string) (unlock func(), err error) {
	return safefile.Lock(ctx, filepath.Join(dir, "lock"))
}

// merge applies changes to items. An empty value removes its item.
func merge(items, changes map[string]string) {
	for name, value := range changes {
		if value == "" {
			delete(items, name)
		} else {
			items[name] = value
		}
	}
}
