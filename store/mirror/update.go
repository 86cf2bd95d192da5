package mirror

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

// Change puts a server into the copy or, with no details, takes it out.
type Change struct {
	Row     Row
	Details json.RawMessage // on one line
}

// Position is how far an update has come.
type Position struct {
	Version    int       `json:"version"`
	Since      time.Time `json:"since"`      // the checkpoint that it builds on
	Checkpoint time.Time `json:"checkpoint"` // the one that it will save
	Cursor     string    `json:"cursor"`
}

// Update gathers changes in a journal beside the copy, which stays as it is until Commit.
// The journal outlives a failed or killed update, and the next one goes on from it.
//
// A change is two lines, its row and its details. A Position after a page's changes makes them count.
type Update struct {
	Old      *Index
	Position Position

	store   Store
	journal *os.File
	size    int64
	changes map[string]string // each row as a line, which is half the size; its offset points into the journal
	unlock  func()
}

// Begin waits for other updates of this copy to end. The caller must Close the update.
func (s Store) Begin(ctx context.Context) (*Update, error) {
	unlock, err := safefile.Lock(ctx, s.path+".lock")
	if err != nil {
		return nil, err
	}
	u := &Update{store: s, unlock: unlock, changes: map[string]string{}}
	if u.Old, err = s.Read(); model.Is(err, model.Conflict) {
		u.Old, err = &Index{}, nil
	}
	if err == nil {
		u.journal, err = os.OpenFile(s.path+".journal", os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err == nil {
		err = u.resume()
	}
	if err != nil {
		u.Close()
		return nil, err
	}
	return u, nil
}

// resume replays the journal's whole pages, and cuts off the rest.
func (u *Update) resume() error {
	reader := bufio.NewReader(u.journal)
	var page []Row
	for at := int64(0); ; {
		line, err := reader.ReadString('\n')
		if at += int64(len(line)); err != nil {
			break
		}
		if !strings.HasPrefix(line, "{") {
			row := parseRow(line)
			row.offset = at
			if _, err := reader.Discard(int(row.size) + 1); err != nil || row.Name == "" || row.size < 0 {
				break
			}
			at, page = at+row.size+1, append(page, row)
			continue
		}
		var position Position
		if json.Unmarshal([]byte(line), &position) != nil || position.Version != version || !position.Since.Equal(u.Old.Checkpoint) {
			break
		}
		u.accept(page, position, at)
		page = page[:0]
	}
	if u.Position.Cursor == "" {
		return u.Restart()
	}
	return u.journal.Truncate(u.size)
}

func (u *Update) accept(page []Row, position Position, size int64) {
	for _, row := range page {
		line := row.line()
		u.changes[parseRow(line).Name] = line // a name that is part of line keeps nothing else in memory
	}
	u.Position, u.size = position, size
}

// Restart forgets what the update has gathered.
func (u *Update) Restart() error {
	clear(u.changes)
	u.Position, u.size = Position{Version: version, Since: u.Old.Checkpoint}, 0
	return u.journal.Truncate(0)
}

// Gathered counts the servers that the update has changes for.
func (u *Update) Gathered() int { return len(u.changes) }

// Current returns a server's row as Commit would save it.
func (u *Update) Current(name string) (Row, bool) {
	if line, changed := u.changes[name]; changed {
		row := parseRow(line)
		return row, row.size > 0
	}
	return u.Old.Find(name)
}

// Append records a page of changes, with the cursor of the next. The first page's time becomes the checkpoint.
func (u *Update) Append(changes []Change, next string, at time.Time) error {
	position := u.Position
	if position.Cursor = next; position.Checkpoint.IsZero() {
		position.Checkpoint = at
	}
	var out bytes.Buffer
	page := make([]Row, len(changes))
	for i, change := range changes {
		page[i] = change.Row
		page[i].size = int64(len(change.Details))
		out.WriteString(page[i].line())
		page[i].offset = u.size + int64(out.Len())
		out.Write(change.Details)
		out.WriteByte('\n')
	}
	out.Write(model.JSON(position))
	out.WriteByte('\n')
	if _, err := u.journal.WriteAt(out.Bytes(), u.size); err != nil {
		return err
	}
	u.accept(page, position, u.size+int64(out.Len()))
	return nil
}

// Commit replaces the copy, whole or not at all.
func (u *Update) Commit() (model.Synced, error) {
	next := u.store.path + ".next"
	defer os.Remove(next)
	synced, err := u.write(next)
	if err == nil {
		err = os.Rename(next, u.store.path)
	}
	if err == nil {
		err = u.journal.Truncate(0)
	}
	return synced, err
}

func (u *Update) write(path string) (synced model.Synced, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return synced, err
	}
	defer func() { err = errors.Join(err, file.Sync(), file.Close()) }()
	var old *os.File
	if len(u.Old.Rows) > 0 {
		if old, err = os.Open(u.store.path); err != nil {
			return synced, err
		}
		defer old.Close()
	}
	out := bufio.NewWriterSize(file, 1<<16)
	names := u.names()
	var at int64
	var details []byte
	for _, name := range names {
		before, had := u.Old.Find(name)
		row, has := u.Current(name)
		switch {
		case had && !has:
			synced.Removed++
		case has && !had:
			synced.Added++
		case has && (row.Version != before.Version || row.Mark != before.Mark || row.size != before.size):
			synced.Updated++
		}
		if !has {
			continue
		}
		var from io.ReaderAt = old
		if _, changed := u.changes[name]; changed {
			from = u.journal
		}
		details = slices.Grow(details[:0], int(row.size)+1)[:row.size+1]
		if _, err := from.ReadAt(details, row.offset); err != nil {
			return synced, err
		}
		_, _ = out.Write(details) // Flush reports a failed write
	}
	for _, name := range names {
		if row, has := u.Current(name); has {
			row.offset, at = at, at+row.size+1
			_, _ = out.WriteString(row.line())
			synced.Servers++
		}
	}
	fmt.Fprintf(out, "%-*s\n", footerSize-1, model.JSON(footer{version, at, u.Position.Checkpoint, time.Now()}))
	return synced, out.Flush()
}

func (u *Update) names() []string {
	names := slices.Collect(maps.Keys(u.changes))
	for _, row := range u.Old.Rows {
		names = append(names, row.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Close lets the next update begin.
func (u *Update) Close() {
	_ = u.journal.Close()
	u.unlock()
}
