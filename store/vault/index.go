package vault

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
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
	Keyring map[string]string `json:"keyring,omitempty"`
	File    map[string]string `json:"file,omitempty"`
	Notes   map[string]string `json:"notes,omitempty"`
}

func (f *indexFile) revisions(kind model.VaultKind) map[string]string {
	if kind == model.FileVault {
		return f.File
	}
	return f.Keyring
}

// Index says what the vault held at one moment.
type Index struct {
	file *indexFile
	kind model.VaultKind
	stat fs.FileInfo
}

// Revision changes whenever the item is saved. It is empty for an item that is not there.
func (i *Index) Revision(name string) string { return i.file.revisions(i.kind)[name] }

// Has reports whether the vault holds the item.
func (i *Index) Has(name string) bool { return i.Revision(name) != "" }

// Names lists the items in order.
func (i *Index) Names() []string { return slices.Sorted(maps.Keys(i.file.revisions(i.kind))) }

// Note returns the note saved under name.
func (i *Index) Note(name string) string { return i.file.Notes[name] }

// Noted lists the names that have a note, in order.
func (i *Index) Noted() []string { return slices.Sorted(maps.Keys(i.file.Notes)) }

// IndexPath is the file that changes with every change to the vault. It may not exist yet.
func (v *Vault) IndexPath() string { return filepath.Join(v.dir, "index.json") }

// Index returns the current index. While the file is unchanged, that costs one stat.
func (v *Vault) Index() (*Index, error) {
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
	v.last.Store(index)
	return index, nil
}

func unchanged(old, now fs.FileInfo) bool {
	return old != nil && now != nil && old.ModTime().Equal(now.ModTime()) && old.Size() == now.Size() && os.SameFile(old, now)
}

func (v *Vault) readIndex() (*indexFile, error) {
	file := &indexFile{Version: formatVersion}
	data, err := safefile.Read(v.IndexPath(), maxFileBytes)
	if err == nil {
		err = json.Unmarshal(data, file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, model.Errorf(model.VaultFailed, "cannot read the vault's index %s: %w", v.IndexPath(), err).
			WithFix("restore it from a backup, or move it away and set your keys again")
	}
	for _, items := range []*map[string]string{&file.Keyring, &file.File, &file.Notes} {
		if *items == nil {
			*items = map[string]string{}
		}
	}
	return file, checkVersion(v.IndexPath(), file.Version)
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
