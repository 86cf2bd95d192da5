// Package mirror keeps the local copy of a registry.
//
// The copy is one file: every server's details, then an index with a line for each, then a
// JSON footer. Opening it reads the index alone, and the details are read one at a time.
package mirror

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"weak"

	"patchbay/base/model"
)

const (
	version    = 1
	footerSize = 256
)

// Store is the place of one registry's copy.
type Store struct{ path string }

// At returns the store, under the cache folder, of the registry at address.
func At(cache, address string) Store {
	sum := sha256.Sum256([]byte(address))
	return Store{filepath.Join(cache, "registry", hex.EncodeToString(sum[:6]))}
}

// Row is what a list shows of a server. No member may hold a tab or a line feed.
type Row struct {
	Name        string // unique
	ID          string
	Version     string
	Mark        string // a word on its state, if that is not the usual one
	Category    string
	Description string
	Title       string
	// Text is the name, the category, the description and the title, ready for a search. Reading sets it.
	Text string

	offset, size int64
}

// Index lists a copy's servers, sorted by name.
type Index struct {
	Rows []Row
	// Checkpoint is the registry's time when the last sync began; zero with no copy.
	Checkpoint time.Time
	Synced     time.Time
}

type footer struct {
	Version    int       `json:"version"`
	IndexAt    int64     `json:"indexAt"`
	Checkpoint time.Time `json:"checkpoint"`
	Synced     time.Time `json:"synced"`
}

// lastRead lets the app's list, a sync and a check for newer versions share one index of several megabytes.
var lastRead struct {
	sync.Mutex
	path  string
	index weak.Pointer[Index]
}

// Read returns the index, which callers must not change. With no copy it is empty; a damaged one is model.Conflict.
func (s Store) Read() (*Index, error) {
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Index{}, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	foot, end, err := readFooter(file)
	if err != nil {
		return nil, err
	}
	lastRead.Lock()
	defer lastRead.Unlock()
	if index := lastRead.index.Value(); index != nil && lastRead.path == s.path && index.Synced.Equal(foot.Synced) {
		return index, nil
	}
	var text strings.Builder
	text.Grow(int(end - foot.IndexAt))
	if _, err := io.Copy(&text, io.NewSectionReader(file, foot.IndexAt, end-foot.IndexAt)); err != nil {
		return nil, err
	}
	index := &Index{Rows: make([]Row, 0, strings.Count(text.String(), "\n")), Checkpoint: foot.Checkpoint, Synced: foot.Synced}
	for line := range strings.Lines(text.String()) {
		row := parseRow(line)
		if row.Name == "" || row.offset < 0 || row.size <= 0 || row.size > foot.IndexAt-row.offset {
			return nil, damaged()
		}
		index.Rows = append(index.Rows, row)
	}
	lastRead.path, lastRead.index = s.path, weak.Make(index)
	return index, nil
}

func readFooter(file *os.File) (foot footer, at int64, err error) {
	if at, err = file.Seek(-footerSize, io.SeekEnd); err == nil {
		err = json.NewDecoder(file).Decode(&foot)
	}
	if err != nil || foot.Version != version || foot.IndexAt < 0 || foot.IndexAt > at {
		return foot, 0, damaged()
	}
	return foot, at, nil
}

func damaged() error {
	return model.Errorf(model.Conflict, "the local copy of the registry is damaged, or from another version of patchbay").
		WithFix("run: patchbay registry sync")
}

// parseRow allocates nothing: every member is a part of line.
func parseRow(line string) Row {
	line = strings.TrimSuffix(line, "\n")
	next := func() (field string) {
		field, line, _ = strings.Cut(line, "\t")
		return field
	}
	var row Row
	row.offset, _ = strconv.ParseInt(next(), 10, 64)
	row.size, _ = strconv.ParseInt(next(), 10, 64)
	row.ID, row.Version, row.Mark = next(), next(), next()
	row.Text = line
	row.Name, row.Category, row.Description, row.Title = next(), next(), next(), next()
	return row
}

func (r Row) line() string {
	return strings.Join([]string{
		strconv.FormatInt(r.offset, 10), strconv.FormatInt(r.size, 10),
		r.ID, r.Version, r.Mark, r.Name, r.Category, r.Description, r.Title,
	}, "\t") + "\n"
}

// Find returns the row of the server with this name.
func (x *Index) Find(name string) (Row, bool) {
	at, found := slices.BinarySearchFunc(x.Rows, name, func(row Row, name string) int { return strings.Compare(row.Name, name) })
	if !found {
		return Row{}, false
	}
	return x.Rows[at], true
}

// Details returns what was stored with a server of index, also when a sync has replaced the copy since.
func (s Store) Details(index *Index, name string) ([]byte, error) {
	file, err := os.Open(s.path)
	if err != nil {
		return nil, damaged()
	}
	defer file.Close()
	foot, _, err := readFooter(file)
	if err == nil && !foot.Synced.Equal(index.Synced) {
		index, err = s.Read()
	}
	if err != nil {
		return nil, err
	}
	row, found := index.Find(name)
	if !found {
		return nil, model.Errorf(model.NotFound, "%s is no longer in the registry", name)
	}
	details := make([]byte, row.size)
	if _, err := file.ReadAt(details, row.offset); err != nil || !json.Valid(details) {
		return nil, damaged()
	}
	return details, nil
}
