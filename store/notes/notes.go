// Package notes keeps the notebook of the built-in connector, in one private file.
package notes

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/safefile"
)

const (
	formatVersion = 1
	maxFileBytes  = 32 << 20
)

// Note is one page of the notebook.
type Note struct {
	Title   string    `json:"title"`
	Text    string    `json:"text"`
	Updated time.Time `json:"updated"`
}

type file struct {
	Version int    `json:"version"`
	Notes   []Note `json:"notes"`
}

// Book is the notebook that all of a user's agents share.
type Book struct {
	path  string
	first []Note
}

// Open does no I/O. Until the first write, the book holds first.
func Open(dirs home.Dirs, first ...Note) Book {
	return Book{path: filepath.Join(dirs.State, "notes.json"), first: first}
}

// Read returns every note.
func (b Book) Read() ([]Note, error) {
	data, err := safefile.Read(b.path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return append([]Note{}, b.first...), nil
	} else if err != nil {
		return nil, err
	}
	var stored file
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, model.Errorf(model.Conflict, "the notebook %s cannot be read: %w", b.path, err).WithFix("mend the file, or move it away to start anew")
	}
	if stored.Version != formatVersion {
		return nil, model.Errorf(model.Conflict, "the notebook %s has format %d", b.path, stored.Version).WithFix("update patchbay")
	}
	return stored.Notes, nil
}

// Edit changes the notes under a lock that all patchbay processes share.
func (b Book) Edit(ctx context.Context, change func([]Note) ([]Note, error)) error {
	unlock, err := safefile.Lock(ctx, b.path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	notes, err := b.Read()
	if err == nil {
		notes, err = change(notes)
	}
	if err != nil {
		return err
	}
	data := model.JSON(file{formatVersion, notes})
	if len(data) > maxFileBytes {
		return model.Errorf(model.TooLarge, "the notebook would pass its limit of 32 MiB").WithFix("delete some notes first")
	}
	return safefile.Write(b.path, data, 0o600)
}
