// Package skilldir reads and writes an org's skills folder.
package skilldir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

const (
	// FileName is the file that makes a folder a skill.
	FileName = "SKILL.md"
	// MaxFileBytes limits each file of a skill.
	MaxFileBytes = 1_000_000

	scratchPrefix = ".partial-"
)

// Dir is the path of a skills folder, which need not exist. Every id given to it must be a valid one.
type Dir string

// In returns the skills folder of an org.
func In(org string) Dir { return Dir(filepath.Join(org, "skills")) }

// Path is where a skill's SKILL.md belongs.
func (d Dir) Path(id string) string { return filepath.Join(string(d), id, FileName) }

// Names lists what the folder holds, sorted, less what is hidden.
func (d Dir) Names() ([]string, error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Read returns the bytes of a skill's SKILL.md, or model.NotFound where there is no such skill.
func (d Dir) Read(id string) ([]byte, error) {
	path := d.Path(id)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	if err != nil {
		entries, _ := os.ReadDir(filepath.Dir(path))
		if at := slices.IndexFunc(entries, IsSkillFile); at >= 0 {
			return nil, model.Errorf(model.BadRequest, "%s must be named %s", filepath.Join(filepath.Dir(path), entries[at].Name()), FileName).
				WithFix("rename it")
		}
		return nil, model.Errorf(model.NotFound, "there is no skill %q", id).WithFix("`patchbay skills list` shows them")
	}
	// A pull could bring a link to a private file, which would then go to a model.
	if info.Mode()&fs.ModeSymlink != 0 {
		if target, _ := filepath.EvalSymlinks(path); !strings.EqualFold(filepath.Ext(target), ".md") {
			return nil, model.Errorf(model.BadRequest, "%s is a link to something that is not a Markdown file", path)
		}
	}
	if info.Size() > MaxFileBytes {
		return nil, model.Errorf(model.TooLarge, "%s is larger than the limit of 1 MB", path)
	}
	if info.Mode().IsRegular() {
		return os.ReadFile(path)
	}
	return safefile.Read(path, MaxFileBytes)
}

// IsSkillFile reports whether a folder's entry is its SKILL.md, in any letter case.
func IsSkillFile(entry fs.DirEntry) bool {
	return !entry.IsDir() && strings.EqualFold(entry.Name(), FileName)
}

// Remove deletes a skill's folder. It leaves the list at once, and a link goes without its target.
func (d Dir) Remove(id string) error {
	scratch, err := d.Scratch()
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(filepath.Join(string(d), id), filepath.Join(string(scratch), id)), scratch.Discard())
}

// Scratch is a hidden folder in which skills are put together before they appear.
type Scratch string

// Scratch makes one, and sweeps away those of killed runs. The caller holds the org's lock.
func (d Dir) Scratch() (Scratch, error) {
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(string(d))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") && strings.Contains(entry.Name(), scratchPrefix) {
			_ = os.RemoveAll(filepath.Join(string(d), entry.Name()))
		}
	}
	path, err := os.MkdirTemp(string(d), scratchPrefix)
	return Scratch(path), err
}

// Write adds a file to a skill, and never replaces one. name has forward slashes.
func (s Scratch) Write(id, name string, data []byte, executable bool) error {
	local, err := filepath.Localize(id + "/" + name)
	if err != nil {
		return err
	}
	path := filepath.Join(string(s), local)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if executable {
		mode = 0o755
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Publish moves a finished skill into the skills folder.
func (s Scratch) Publish(id string) error {
	return os.Rename(filepath.Join(string(s), id), filepath.Join(filepath.Dir(string(s)), id))
}

// Discard deletes the folder with all that was not published.
func (s Scratch) Discard() error { return os.RemoveAll(string(s)) }

// Drop deletes a skill that could not be finished.
func (s Scratch) Drop(id string) error { return os.RemoveAll(filepath.Join(string(s), id)) }
