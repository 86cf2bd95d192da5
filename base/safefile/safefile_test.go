//go:build unix

package safefile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"patchbay/base/model"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestAWriteFollowsTheLinkAndKeepsTheMode(t *testing.T) {
	dir := t.TempDir()
	link, file := filepath.Join(dir, "link"), filepath.Join(dir, "private", "file")
	must(t, os.Symlink("private/file", link), Write(link, []byte("one"), 0o600), Write(link, []byte("two"), 0o644))
	data, err := Read(file, 3)
	info, statErr := os.Stat(file)
	folder, folderErr := os.Stat(filepath.Dir(file))
	must(t, err, statErr, folderErr)
	if string(data) != "two" || info.Mode().Perm() != 0o600 || folder.Mode().Perm() != 0o700 {
		t.Errorf("got %q, %s in %s", data, info.Mode(), folder.Mode())
	}
	if _, err := Read(file, 2); !model.Is(err, model.TooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestARefusedWriteLeavesNothingBehind(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, Write(file, []byte("theirs"), 0o600))
	err := WriteIf(file, []byte("ours"), 0o600, func() bool { return false })
	data, _ := os.ReadFile(file)
	if entries, _ := os.ReadDir(filepath.Dir(file)); !errors.Is(err, ErrChanged) || string(data) != "theirs" || len(entries) != 1 {
		t.Errorf("got %v, %q, %v", err, data, entries)
	}
}

func TestAWriteRemovesOnlyWhatAKilledOneLeft(t *testing.T) {
	dir, past := t.TempDir(), time.Now().Add(-time.Hour)
	var ours string
	must(t, WriteIf(filepath.Join(dir, "a"), nil, 0o600, func() bool {
		entries, _ := os.ReadDir(dir)
		ours = filepath.Join(dir, entries[0].Name())
		return true
	}))
	live, theirs := filepath.Join(dir, ".b"+tempMark+"1.tmp"), filepath.Join(dir, ".c.1.tmp")
	must(t, os.WriteFile(ours, nil, 0o600), os.WriteFile(live, nil, 0o600), os.WriteFile(theirs, nil, 0o600),
		os.Chtimes(ours, past, past), os.Chtimes(theirs, past, past), Write(filepath.Join(dir, "d"), nil, 0o600))
	if left, _ := filepath.Glob(filepath.Join(dir, ".*")); !slices.Equal(left, []string{live, theirs}) {
		t.Errorf("left %v", left)
	}
}
