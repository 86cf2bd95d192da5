package vault

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"filippo.io/age"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

// ageFile keeps all values in one file, encrypted to an age identity. Only getting
// at that identity is slow, and it is done once in a process.
type ageFile struct {
	dir string
	ask Asker

	mu       sync.Mutex
	identity *identity
	asking   atomic.Bool // a person is being asked, with mu held
}

// secretsFile is what secrets.age decrypts to.
type secretsFile struct {
	Version int               `json:"version"`
	Items   map[string]string `json:"items"`
}

func (f *ageFile) secretsPath() string { return filepath.Join(f.dir, "secrets.age") }

func (f *ageFile) open(ctx context.Context) error {
	_, err := f.read(ctx)
	return err
}

func (f *ageFile) get(ctx context.Context, names []string) (map[string]string, error) {
	items, err := f.read(ctx)
	values := map[string]string{}
	for _, name := range names {
		if value, ok := items[name]; ok {
			values[name] = value
		}
	}
	return values, err
}

func (f *ageFile) names(ctx context.Context) ([]string, error) {
	if !exists(f.secretsPath()) {
		return nil, nil
	}
	items, err := f.read(ctx)
	return slices.Collect(maps.Keys(items)), err
}

func (f *ageFile) put(ctx context.Context, values map[string]string) error {
	items, err := f.read(ctx)
	if err != nil {
		return err
	}
	merge(items, values)
	data, err := json.Marshal(secretsFile{Version: formatVersion, Items: items})
	if err != nil {
		return err
	}
	if len(data) > maxFileBytes/2 {
		return model.Errorf(model.TooLarge, "the vault would pass its limit of %d MiB", maxFileBytes>>21).WithFix("unset keys that you no longer use")
	}
	return encrypt(f.secretsPath(), data, f.identity.recipient)
}

func (f *ageFile) read(ctx context.Context) (map[string]string, error) {
	if err := f.unlock(ctx); err != nil {
		return nil, err
	}
	file := secretsFile{Items: map[string]string{}}
	data, err := decrypt(f.secretsPath(), f.identity)
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	switch {
	case err == nil || errors.Is(err, fs.ErrNotExist):
		return file.Items, checkVersion(f.secretsPath(), file.Version)
	case isWrongKey(err):
		return nil, model.Errorf(model.VaultFailed, "%s was encrypted to another identity", f.secretsPath()).
			WithFix("point %s at the identity that the vault was made with", IdentityFileVariable)
	}
	return nil, damaged(f.secretsPath(), err)
}

func damaged(path string, err error) error {
	return model.Errorf(model.VaultFailed, "cannot read the vault file %s: %w", path, err).
		WithFix("restore it from a backup, or move the folder %s away and set your keys again", filepath.Dir(path))
}

func isWrongKey(err error) bool {
	_, wrong := errors.AsType[*age.NoIdentityMatchError](err)
	return wrong
}

func encrypt(path string, data []byte, to age.Recipient) error {
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, to)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	return safefile.Write(path, sealed.Bytes(), 0o600)
}

func decrypt(path string, with age.Identity) ([]byte, error) {
	sealed, err := safefile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	r, err := age.Decrypt(bytes.NewReader(sealed), with)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
