package vault

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

const (
	formatVersion = 1
	maxFileBytes  = 64 << 20
)

// indexFile is index.json. It holds no secret, nor anything derived from one.
type indexFile struct {
	Version int             `json:"version"`
	Chosen  model.VaultKind `json:"vault,omitempty"`
	// Each item has a random revision. There is a list for each kind, since PATCHBAY_VAULT can switch.
	// A nil list is one that has still to be read from the vault.
	Keyring map[string]string `json:"keyring,omitzero"`
	File    map[string]string `json:"file,omitzero"`
	Notes   map[string]string `json:"notes,omitempty"`
}

func (f *indexFile) revisions(kind model.VaultKind) *map[string]string {
	if kind == model.FileVault {
		return &f.File
	}
	return &f.Keyring
}

func newRevision() string { return rand.Text()[:12] }

// Index says what the vault held at one moment.
type Index struct {
	file      *indexFile
	kind      model.VaultKind
	revisions map[string]string
	stat      fs.FileInfo
}

// Revision changes whenever the item is saved. It is empty for an item that is not there.
func (i *Index) Revision(name string) string { return i.revisions[name] }

// Has reports whether the vault holds the item.
func (i *Index) Has(name string) bool { return i.Revision(name) != "" }

// Names lists the items in order, without the vault's own pins.
func (i *Index) Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(i.revisions)), isPin)
}

// Note returns the note saved under name.
func (i *Index) Note(name string) string { return i.file.Notes[name] }

// Noted lists the names that have a note, in order.
func (i *Index) Noted() []string { return slices.Sorted(maps.Keys(i.file.Notes)) }

// IndexPath is the file that changes with every change to the vault. It may not exist yet.
func (v *Vault) IndexPath() string { return v.indexPath }

// savedIndex is the index as its file has it. With errUnlisted, only its kind is of use.
func (v *Vault) savedIndex() (*Index, error) {
	stat, _ := os.Stat(v.IndexPath())
	if last := v.last.Load(); last != nil && unchanged(last.stat, stat) {
		return last, nil
	}
	forced, err := forcedKind()
	if err != nil {
		return nil, err
	}
	file, err := v.readIndex()
	if err != nil {
		return nil, err
	}
	index := &Index{file: file, kind: cmp.Or(forced, file.Chosen), stat: stat}
	if index.revisions = *file.revisions(index.kind); index.revisions == nil && file.Chosen != "" {
		return index, errUnlisted
	}
	v.rebuildFailure.Store(nil)
	v.last.Store(index)
	return index, nil
}

func unchanged(old, now fs.FileInfo) bool {
	if old == nil || now == nil {
		return old == now
	}
	return old.ModTime().Equal(now.ModTime()) && old.Size() == now.Size() && os.SameFile(old, now)
}

// readIndex takes a damaged file for a missing one.
func (v *Vault) readIndex() (*indexFile, error) {
	data, err := safefile.Read(v.IndexPath(), maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, model.Errorf(model.VaultFailed, "cannot read the vault's index %s: %w", v.IndexPath(), err).
			WithFix("move it away, and patchbay rebuilds it from the vault")
	}
	file := &indexFile{}
	err = json.Unmarshal(data, file)
	if err := checkVersion(v.IndexPath(), file.Version); err != nil {
		return nil, err
	}
	if err != nil {
		file = &indexFile{}
	}
	if !isKind(file.Chosen) {
		file.Chosen = v.earlierChoice()
	}
	if file.Notes == nil {
		file.Notes = map[string]string{}
	}
	file.Version = formatVersion
	return file, nil
}

// editIndex runs edit under the vault's lock and saves the result.
func (v *Vault) editIndex(ctx context.Context, edit func(*indexFile) error) error {
	unlock, err := lock(ctx, v.dir)
	if err != nil {
		return err
	}
	defer unlock()
	defer v.last.Store(nil)
	file, err := v.readIndex()
	if err != nil {
		return err
	}
	if err := edit(file); err != nil {
		return err
	}
	data, err := json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	return safefile.Write(v.IndexPath(), append(data, '\n'), 0o600)
}

func checkVersion(path string, version int) error {
	if version > formatVersion {
		return model.Errorf(model.VaultFailed, "%s was written by a newer patchbay (format %d)", path, version).WithFix("upgrade patchbay")
	}
	return nil
}
