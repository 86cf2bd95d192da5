package clients

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/store/splice"
)

const formatVersion = 1

// Ledger is what patchbay remembers about the clients' configs. It holds no secret.
type Ledger struct {
	Version int `json:"version"`
	// Offered is set once the user has answered the offer to move in.
	Offered  bool      `json:"offered,omitempty"`
	Receipts []receipt `json:"receipts,omitempty"`
	// Keys names those that imports have made.
	Keys []string `json:"keys,omitempty"`

	path string
}

// receipt is what connecting did to a file, besides adding the entry.
type receipt struct {
	File    string       `json:"file"`
	Path    splice.Path  `json:"path"`
	Project string       `json:"project,omitempty"`
	Trace   splice.Trace `json:"trace"`
	// NewPaths counts the file and the folders around it that did not exist.
	NewPaths int `json:"newPaths,omitempty"`
}

// Lock keeps other patchbay processes away from the ledger, the backups and the clients' configs.
func Lock(ctx context.Context, stateDir string) (unlock func(), err error) {
	return safefile.Lock(ctx, filepath.Join(stateDir, "clients.lock"))
}

// ReadLedger reads the ledger of a home. Take Lock before one that will change.
func ReadLedger(stateDir string) (*Ledger, error) {
	l := &Ledger{Version: formatVersion, path: filepath.Join(stateDir, "clients.json")}
	data, err := safefile.Read(l.path, MaxConfigBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err == nil {
		err = json.Unmarshal(data, l)
	}
	if err != nil {
		return nil, model.Errorf(model.Conflict, "%s cannot be read: %w", l.path, err).WithFix("delete it: it only lets disconnect restore a file's exact layout")
	}
	return l, checkVersion(l.path, l.Version)
}

func checkVersion(path string, version int) error {
	if version > formatVersion {
		return model.Errorf(model.Conflict, "%s was written by a newer patchbay", path).WithFix("upgrade patchbay")
	}
	return nil
}

// Save writes the ledger.
func (l *Ledger) Save() error { return safefile.Write(l.path, model.JSON(l), 0o600) }

// Projects lists the projects that were connected.
func (l *Ledger) Projects() (folders []string) {
	for _, r := range l.Receipts {
		if r.Project != "" {
			folders = append(folders, r.Project)
		}
	}
	return folders
}

// take removes the receipt of an entry, and returns it.
func (l *Ledger) take(file string, path splice.Path) (found receipt) {
	if i := slices.IndexFunc(l.Receipts, func(r receipt) bool { return r.File == file && slices.Equal(r.Path, path) }); i >= 0 {
		found = l.Receipts[i]
		l.Receipts = slices.Delete(l.Receipts, i, i+1)
	}
	return found
}

// Connect sets the gateway's entry in a place, and reports whether that changed the file.
func (s *Scanner) Connect(ledger *Ledger, place *Place, entry json.RawMessage) (changed bool, err error) {
	path := place.Key.With(GatewayName)
	err = s.rewrite(place.File, place.Client.syntax, func(before *config) ([]byte, error) {
		old := before.doc.Get(path...)
		if changed = !splice.Equal(old, entry); !changed {
			return nil, nil
		}
		after, err := before.apply(splice.Change{Path: path, Value: entry})
		if err != nil || old != nil {
			return after, err
		}
		ledger.take(place.File, path)
		made := receipt{File: place.File, Path: path, Project: place.Project, Trace: before.doc.Trace(path)}
		for missing := place.File; !exists(missing) && missing != filepath.Dir(missing); missing = filepath.Dir(missing) {
			made.NewPaths++
		}
		ledger.Receipts = append(ledger.Receipts, made)
		return after, ledger.Save()
	})
	return changed, err
}

// Disconnect removes the gateway's entry from a place, with all that Connect made for it and that nothing else uses.
func (s *Scanner) Disconnect(ledger *Ledger, place *Place) error {
	path := place.Key.With(GatewayName)
	made := ledger.take(place.File, path)
	var after []byte
	err := s.rewrite(place.File, place.Client.syntax, func(before *config) (_ []byte, err error) {
		after, err = before.apply(splice.Change{Path: path, Trace: made.Trace})
		return after, err
	})
	if err != nil {
		return err
	}
	if len(after) == 0 {
		removeNew(place.File, made.NewPaths)
	}
	return ledger.Save()
}

// removeNew removes a file and the folders around it, as far as they are empty. A link is the user's own.
func removeNew(file string, count int) {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return
	}
	for ; count > 0 && os.Remove(file) == nil; count-- {
		file = filepath.Dir(file)
	}
}
