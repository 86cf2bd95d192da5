package vault

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

// errUnlisted says that the index has no list for the vault in use: it was deleted or damaged.
var errUnlisted = errors.New("the vault's index has to be rebuilt")

// Index returns the current index. While the file is unchanged, that costs one stat.
// A lost index is rebuilt if the vault opens without a passphrase being typed. That is tried only once, since it can be slow.
func (v *Vault) Index() (*Index, error) {
	index, err := v.savedIndex()
	if !errors.Is(err, errUnlisted) {
		return index, err
	}
	v.rebuilding.Lock()
	defer v.rebuilding.Unlock()
	if failure := v.rebuildFailure.Load(); failure != nil {
		return nil, *failure
	}
	return v.OpenIndex(WithoutPrompt(context.Background()))
}

// Recover is OpenIndex that, in a home that has recorded no choice,
// also looks for items in the keyring, which outlives a deleted state folder.
func (v *Vault) Recover(ctx context.Context) (*Index, error) {
	index, err := v.OpenIndex(ctx)
	if err != nil || index.file.Chosen != "" || index.kind == model.FileVault || v.searched.Swap(true) {
		return index, err
	}
	if names, _ := v.keyring.names(ctx); len(names) > 0 {
		if err := v.recordChoice(ctx, model.KeyringVault); err != nil {
			return nil, err
		}
	}
	return v.OpenIndex(ctx)
}

// OpenIndex is Index for callers that can wait: it tries each time, and may ask for the passphrase.
func (v *Vault) OpenIndex(ctx context.Context) (*Index, error) {
	index, err := v.savedIndex()
	if !errors.Is(err, errUnlisted) {
		return index, err
	}
	if err := v.rebuild(ctx, index.kind); err != nil {
		cause := model.AsError(err)
		if errors.Is(err, ErrClosed) {
			cause = cause.WithFix("run `patchbay keys list` at a terminal, or %s", cause.Fix)
		}
		err = model.Errorf(cause.Code, "your keys are kept, but the vault's index is lost and cannot be rebuilt yet: %w", err).WithFix("%s", cause.Fix)
		v.rebuildFailure.Store(&err)
		return nil, err
	}
	return v.savedIndex()
}

func (v *Vault) rebuild(ctx context.Context, kind model.VaultKind) error {
	// No lock is held while a person may be asked. Whoever saves an item meanwhile rebuilds the list first.
	names, err := v.backend(kind).names(ctx)
	if err != nil {
		return err
	}
	pins, err := readPins(ctx, v.backend(kind), names)
	if err != nil {
		return err
	}
	return v.editIndex(ctx, func(file *indexFile) error {
		if revisions := file.revisions(kind); *revisions == nil {
			*revisions = map[string]string{}
			for _, name := range names {
				(*revisions)[name] = cmp.Or(pins[pinPrefix+name], newRevision())
			}
		}
		return nil
	})
}

// choicePath holds a second copy of the choice of vault, which tells a lost index from a new home.
func (v *Vault) choicePath() string { return filepath.Join(v.dir, "choice") }

// recordChoice does nothing if another process has chosen first.
func (v *Vault) recordChoice(ctx context.Context, kind model.VaultKind) error {
	return v.editIndex(ctx, func(file *indexFile) error {
		file.Chosen = cmp.Or(file.Chosen, kind)
		return safefile.Write(v.choicePath(), []byte(file.Chosen+"\n"), 0o600)
	})
}

// earlierChoice is the vault that the other files show to be in use, if any.
func (v *Vault) earlierChoice() model.VaultKind {
	data, _ := safefile.Read(v.choicePath(), maxSourceBytes)
	switch kind := model.VaultKind(strings.TrimSpace(string(data))); {
	case isKind(kind):
		return kind
	case exists(v.file.secretsPath()):
		return model.FileVault
	}
	return ""
}
