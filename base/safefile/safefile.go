// Package safefile reads files within a limit, and replaces them whole or not at all.
package safefile

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"

	"patchbay/base/model"
)

const (
	lockWait = 60 * time.Second
	maxLinks = 40
	// tempMark is in the name of each file that is on its way to replacing another.
	tempMark = ".patchbay-"
	// tempLife is far longer than any write takes.
	tempLife = time.Minute
)

// Read returns a file's bytes, or model.TooLarge past limit. A missing file is fs.ErrNotExist.
func Read(path string, limit int64) (data []byte, err error) {
	err = whenFree(func() (err error) {
		data, err = read(path, limit)
		return err
	})
	return data, err
}

func read(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// Opening a named pipe would wait for ever.
	if !info.Mode().IsRegular() {
		return nil, model.Errorf(model.BadRequest, "%s is not a regular file", path)
	}
	if info.Size() > limit {
		return nil, model.Errorf(model.TooLarge, "%s is larger than the limit of %s", path, humanize.IBytes(uint64(limit)))
	}
	return os.ReadFile(path)
}

// Write replaces a file atomically and durably. It follows a symlink to its target and
// keeps an existing file's mode; a new file gets mode, in folders as private as it is.
func Write(path string, data []byte, mode fs.FileMode) error {
	return replace(path, data, mode, true, nil)
}

// ErrChanged is WriteIf's refusal.
var ErrChanged = errors.New("the file changed while it was being edited")

// WriteIf is Write for a file that another program writes too. It asks unchanged at the
// last moment before the new bytes take the file's place, and on false leaves the file alone.
func WriteIf(path string, data []byte, mode fs.FileMode, unchanged func() bool) error {
	return replace(path, data, mode, true, unchanged)
}

// WriteCache is Write for a private file that can be made again, so it does not wait for the disk.
func WriteCache(path string, data []byte) error {
	return replace(path, data, 0o600, false, nil)
}

func replace(path string, data []byte, mode fs.FileMode, durable bool, unchanged func() bool) error {
	path = target(path)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, mode|0o700|(mode&0o044)>>2); err != nil {
		return err
	}
	if durable {
		sweep(dir)
	}
	temp, err := os.CreateTemp(dir, "."+filepath.Base(path)+tempMark+"*.tmp")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	err = errors.Join(err, temp.Chmod(mode))
	if err == nil && durable {
		err = temp.Sync()
	}
	if err = errors.Join(err, temp.Close()); err == nil && unchanged != nil && !unchanged() {
		err = ErrChanged
	}
	if err == nil {
		err = whenFree(func() error { return os.Rename(temp.Name(), path) })
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// sweep removes the temporary files of writers that were killed. In an org they would end up in git.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if left, _ := filepath.Match(".*"+tempMark+"*.tmp", entry.Name()); !left {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > tempLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// target follows symlinks, also one whose target does not exist yet.
func target(path string) string {
	for range maxLinks {
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(link) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				break
			}
			link = filepath.Join(dir, link)
		}
		path = link
	}
	return path
}

// Remove deletes a file that another process may be reading.
func Remove(path string) error { return whenFree(func() error { return os.Remove(path) }) }

// whenFree retries on Windows, which neither replaces a file that is open nor opens one that is being replaced.
func whenFree(do func() error) error {
	const sharingViolation = syscall.Errno(32)
	err := do()
	for try := 0; runtime.GOOS == "windows" && try < 200 && (errors.Is(err, sharingViolation) || errors.Is(err, fs.ErrPermission)); try++ {
		time.Sleep(rand.N(10 * time.Millisecond)) // uneven, so as not to keep step with a reader that polls
		err = do()
	}
	return err
}

// Lock takes a lock that all patchbay processes share. The file at path serves only as the lock.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	wait, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(wait, 3*time.Millisecond); err != nil {
		if ctx.Err() == nil && wait.Err() != nil {
			return nil, model.Errorf(model.Conflict, "another patchbay has held %s for %s", path, lockWait).
				WithFix("let it finish or end it, then try again")
		}
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}
