package org

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/store/yamledit"
)

const (
	fileMode        = 0o644
	journalVersion  = 1
	maxJournalBytes = 256 << 20
)

// Step writes or deletes one file of a change.
type Step struct {
	Path   string `json:"path"`
	Before []byte `json:"before"`           // the hash of what the file held, which is nothing if it was missing
	Data   []byte `json:"data,omitempty"`   // what it is to hold; nothing deletes it
	Folder bool   `json:"folder,omitempty"` // delete the folder that holds it
	// Take, if set, does the work in place of the above, except when an interrupted change is finished.
	Take func() error `json:"-"`
}

type journal struct {
	Version int    `json:"version"`
	Steps   []Step `json:"steps"`
}

func hash(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

// Deletion is the step that deletes the file.
func (f *File) Deletion() Step { return Step{Path: f.Path, Before: hash(f.Data)} }

// SkillDeletion is the step that deletes a skill's folder with remove.
func (d *Dir) SkillDeletion(id string, remove func() error) Step {
	data, _ := yamledit.ReadFile(d.SkillPath(id)) // one that cannot be read is not deleted after a kill
	return Step{Path: d.SkillPath(id), Before: hash(data), Folder: true, Take: remove}
}

// NewInfo is the step that writes a new org.yaml.
func (d *Dir) NewInfo(organization string) Step {
	return Step{Path: d.InfoPath(), Before: hash(nil), Data: []byte(yamledit.Render(yamledit.Set(organization, "organization")))}
}

func (s Step) take() error {
	switch {
	case s.Take != nil:
		return s.Take()
	case s.Folder:
		return os.RemoveAll(filepath.Dir(s.Path))
	case s.Data == nil:
		return os.RemoveAll(s.Path)
	case bytes.Equal(s.Before, hash(s.Data)):
		return nil
	}
	return safefile.Write(s.Path, s.Data, fileMode)
}

// Commit takes the steps in order. Several are first noted at journalPath, so that
// Finish can complete a change that was killed halfway. The caller holds the org's lock.
func Commit(journalPath string, steps []Step) error {
	if len(steps) > 1 {
		if err := safefile.Write(journalPath, model.JSON(journal{journalVersion, steps}), 0o600); err != nil {
			return err
		}
		defer os.Remove(journalPath)
	}
	for _, step := range steps {
		if err := step.take(); err != nil {
			return err
		}
	}
	return nil
}

// Finish completes the change noted at journalPath, if there is one. It stops at a file that
// somebody has changed since, which leaves an org that loads. The caller holds the org's lock.
func Finish(journalPath string) error {
	data, err := safefile.Read(journalPath, maxJournalBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	defer os.Remove(journalPath)
	var noted journal
	if err != nil || json.Unmarshal(data, &noted) != nil || noted.Version != journalVersion {
		return err
	}
	for _, step := range noted.Steps {
		now, problem := yamledit.ReadFile(step.Path)
		if problem != nil || !bytes.Equal(now, step.Data) && !bytes.Equal(hash(now), step.Before) {
			return nil
		}
		if err := step.take(); err != nil {
			return err
		}
	}
	return nil
}
