// Package activity keeps the log of agents' calls, counts the use of each tool,
// and carries live calls from gateways to watchers.
package activity

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

// The log is a row of segments, each named by when it was begun. Writers only append to
// the newest and delete the oldest, so that a reader needs no lock and no file is renamed.
const (
	maxLogBytes     = 8 << 20
	maxLogAge       = 30 * 24 * time.Hour
	maxSegmentBytes = 2 << 20
	maxSegmentAge   = 24 * time.Hour
	segmentPrefix   = "calls-"
	segmentSuffix   = ".jsonl"
	lockWait        = 5 * time.Second
)

// Log is the activity folder of one home.
type Log struct{ dir string }

// Open returns the log under a home's state folder. It touches no file.
func Open(stateDir string) Log { return Log{filepath.Join(stateDir, "activity")} }

type segment struct {
	path  string
	begun time.Time
}

// segments lists the log's files, oldest first.
func (l Log) segments() ([]segment, error) {
	files, err := os.ReadDir(l.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var found []segment
	for _, file := range files {
		stamp, ok := strings.CutPrefix(strings.TrimSuffix(file.Name(), segmentSuffix), segmentPrefix)
		if millis, err := strconv.ParseInt(stamp, 10, 64); ok && err == nil {
			found = append(found, segment{filepath.Join(l.dir, file.Name()), time.UnixMilli(millis)})
		}
	}
	return found, err
}

func (l Log) lock() (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if unlock, err = safefile.Lock(ctx, filepath.Join(l.dir, "lock")); err != nil {
		return nil, fmt.Errorf("cannot lock the activity log in %s: %w", l.dir, err)
	}
	return unlock, nil
}

// append adds whole lines. The caller holds the lock.
func (l Log) append(lines []byte, durable bool) error {
	segments, err := l.segments()
	if err != nil {
		return err
	}
	begun := time.Now()
	if len(segments) > 0 {
		newest := segments[len(segments)-1]
		if sizeOf(newest.path)+int64(len(lines)) <= maxSegmentBytes && begun.Sub(newest.begun) < maxSegmentAge {
			return appendLines(newest.path, lines, durable)
		}
		// Names must rise even when the clock does not.
		begun = time.UnixMilli(max(begun.UnixMilli(), newest.begun.UnixMilli()+1))
	}
	prune(segments, maxLogBytes-maxSegmentBytes)
	name := fmt.Sprintf("%s%015d%s", segmentPrefix, begun.UnixMilli(), segmentSuffix)
	return appendLines(filepath.Join(l.dir, name), lines, durable)
}

// prune deletes the segments that are too old, and the oldest of those that do not fit in room.
func prune(segments []segment, room int64) {
	for _, s := range slices.Backward(segments) {
		if room -= sizeOf(s.path); room < 0 || time.Since(s.begun) > maxLogAge {
			_ = os.Remove(s.path) // tried again with the next segment
		}
	}
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func appendLines(path string, lines []byte, durable bool) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// A writer that was killed may have left half a line, which must not swallow the next one.
	var last [1]byte
	if n, _ := file.ReadAt(last[:], sizeOf(path)-1); n == 1 && last[0] != '\n' {
		lines = append([]byte{'\n'}, lines...)
	}
	if _, err = file.Write(lines); err == nil && durable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Commit writes one entry and waits for the disk, for a reference that must outlive a crash.
func (l Log) Commit(entry model.Activity) error {
	unlock, err := l.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return l.append(appendEntry(nil, &entry), true)
}

// Clear deletes the log and the usage counts. Running gateways go on recording.
func (l Log) Clear() error {
	unlock, err := l.lock()
	if err != nil {
		return err
	}
	defer unlock()
	segments, err := l.segments()
	for _, s := range append(segments, segment{path: l.usagePath()}) {
		if failed := os.Remove(s.path); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// Reader reads the log, each time from where it stopped.
type Reader struct {
	log  Log
	read map[string]int64 // bytes consumed of each segment
}

// Reader starts at the oldest entry.
func (l Log) Reader() *Reader { return &Reader{log: l} }

// Next returns the last limit of the entries written since it was last called, in the order in
// which their calls began. Damaged lines, and those of another version, are skipped.
func (r *Reader) Next(limit int) ([]model.Activity, error) {
	segments, err := r.log.segments()
	if err != nil {
		return nil, fmt.Errorf("cannot read the activity log: %w", err)
	}
	if r.read == nil {
		prune(segments, maxLogBytes) // so that old entries go even when no gateway runs
	}
	var entries []model.Activity
	read := make(map[string]int64, len(segments))
	for _, s := range slices.Backward(segments) {
		lines, err := readLines(s.path, r.read[s.path])
		if err != nil {
			return nil, fmt.Errorf("cannot read the activity log: %w", err)
		}
		read[s.path] = r.read[s.path] + int64(len(lines))
		entries = slices.Grow(entries, min(bytes.Count(lines, []byte{'\n'}), limit-len(entries)))
		for len(lines) > 0 && len(entries) < limit {
			start := bytes.LastIndexByte(lines[:len(lines)-1], '\n') + 1
			if entry, ok := parseEntry(lines[start:]); ok {
				entries = append(entries, entry)
			}
			lines = lines[:start]
		}
	}
	r.read = read
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b model.Activity) int { return a.Time.Compare(b.Time) })
	return entries, nil
}

// readLines returns a file's whole lines from offset on. A missing file has none.
func readLines(path string, offset int64) ([]byte, error) {
	size := min(sizeOf(path)-offset, maxLogBytes)
	if size <= 0 {
		return nil, nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	n, err := file.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data[:bytes.LastIndexByte(data[:n], '\n')+1], nil
}
