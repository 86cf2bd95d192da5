package clients

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/store/splice"
)

const (
	// MaxConfigBytes is the stated limit on a client's config.
	MaxConfigBytes = 256 << 20
	// compareBytes is the size up to which a file is read again to see whether it changed.
	// Above it, a write takes long enough to show in the file's time.
	compareBytes = 1 << 20
	editTries    = 20
)

// config is a file as it was read. One that does not exist is empty and has no info.
type config struct {
	path string
	data []byte
	info fs.FileInfo
	doc  *splice.Doc
	err  error
}

func readConfig(path string, syntax splice.Syntax) *config {
	c := &config{path: path}
	info, err := os.Stat(path)
	if err == nil {
		c.info = info
		c.data, err = safefile.Read(path, MaxConfigBytes)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		c.doc, err = splice.Parse(c.data, syntax)
	}
	c.err = explain(path, err)
	return c
}

func explain(path string, err error) error {
	if fault, ok := errors.AsType[*splice.SyntaxError](err); ok {
		return model.Errorf(model.BadRequest, "%s:%d: %s", path, fault.Line, fault.Reason).WithFix("correct that line; the file was not touched")
	}
	return err
}

func (c *config) unchanged() bool {
	now, err := os.Stat(c.path)
	if err != nil || c.info == nil {
		return err != nil && c.info == nil
	}
	if !os.SameFile(now, c.info) || now.Size() != c.info.Size() || !now.ModTime().Equal(c.info.ModTime()) {
		return false
	}
	if len(c.data) > compareBytes {
		return true
	}
	data, err := os.ReadFile(c.path)
	return err == nil && bytes.Equal(data, c.data)
}

func (c *config) apply(changes ...splice.Change) ([]byte, error) {
	after, err := c.doc.Apply(changes...)
	if _, located := errors.AsType[*splice.SyntaxError](err); err != nil && !located {
		return nil, model.Errorf(model.BadRequest, "%s was not changed: %w", c.path, err)
	}
	return after, explain(c.path, err)
}

// rewrite replaces a file with what change makes of it, and starts over if its
// client writes to it meanwhile. Nil from change leaves the file alone.
func (s *Scanner) rewrite(path string, syntax splice.Syntax, change func(*config) ([]byte, error)) error {
	defer func() { delete(s.files, path) }()
	for range editTries {
		if known := s.files[path]; known != nil && !known.unchanged() {
			delete(s.files, path)
		}
		before := s.read(path, syntax)
		if before.err != nil && before.unchanged() {
			return before.err
		} else if before.err != nil {
			continue
		}
		after, err := change(before)
		if after == nil || err != nil {
			return err
		}
		if before.info != nil && before.info.Mode().Perm()&0o200 == 0 {
			return model.Errorf(model.Forbidden, "%s is read-only", path).WithFix("make it writable, or edit it by hand")
		}
		if err := safefile.WriteIf(path, after, 0o600, before.unchanged); !errors.Is(err, safefile.ErrChanged) {
			return err
		}
	}
	return model.Errorf(model.Conflict, "%s keeps changing", path).WithFix("quit the program that writes it, then try again")
}
