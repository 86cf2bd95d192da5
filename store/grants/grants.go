// Package grants keeps what patchbay knows about connections: the grants of
// the agent keys that it issued, and its notes about Masheev. It never holds a key.
package grants

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

const (
	keyPrefix = "pb_agent_"
	idPrefix  = "con_"
	idDigits  = 16
	// keepExpired is how long a list still shows a key that has expired.
	keepExpired = 30 * 24 * time.Hour
)

// Grant is what one local agent key may do. Its file is written once and later removed.
type Grant struct {
	Version int    `json:"version"`
	Hash    string `json:"sha256"`
	Org     string `json:"org"` // the folder of the org that the key opens
	model.Connection
}

// Store holds one file per grant, named after the key's hash. A request so costs
// one stat however many keys there are, and sees a revocation by any process at once.
type Store struct {
	dir    string
	parsed sync.Map // id -> parsedFile
}

type parsedFile struct {
	info  fs.FileInfo
	grant *Grant
}

// Open returns the store in a home's state folder. It does no I/O.
func Open(state string) *Store { return &Store{dir: filepath.Join(state, "connections")} }

// Issue makes a key for the connection and stores its grant. An expired grant of the same name gives way.
func (s *Store) Issue(ctx context.Context, org string, connection model.Connection) (key string, grant *Grant, err error) {
	unlock, err := safefile.Lock(ctx, filepath.Join(s.dir, "lock"))
	if err != nil {
		return "", nil, err
	}
	defer unlock()
	// A damaged file opens nothing, so it need not stop a new key.
	others, _ := s.List(org)
	if err := CheckFree(others, connection.Name, connection.CreatedAt); err != nil {
		return "", nil, err
	}
	for _, other := range others {
		if strings.EqualFold(other.Name, connection.Name) || other.Expired(connection.CreatedAt.Add(-keepExpired)) {
			if err := s.Revoke(other.ID); err != nil {
				return "", nil, err
			}
		}
	}
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // documented never to fail
	key = keyPrefix + hex.EncodeToString(secret)
	grant = &Grant{Version: version, Hash: hash(key), Org: org, Connection: connection}
	grant.ID = idOf(grant.Hash)
	return key, grant, writeFile(s.path(grant.ID), grant)
}

// CheckFree refuses a name that a connection has, in any letter case, and for as long as that lasts.
func CheckFree(others []model.Connection, name string, now time.Time) error {
	for _, other := range others {
		if strings.EqualFold(other.Name, name) && !other.Expired(now) {
			return model.Errorf(model.Exists, "a connection named %q exists", other.Name).WithFix("choose another name, or replace or revoke that one")
		}
	}
	return nil
}

// IsKey reports whether a token has the form of a local agent key.
func IsKey(token string) bool { return strings.HasPrefix(token, keyPrefix) }

// ByKey returns the grant of a key, or fs.ErrNotExist. The caller must not change it.
func (s *Store) ByKey(key string) (*Grant, error) {
	sum := hash(key)
	grant, err := s.ByID(idOf(sum))
	if err == nil && subtle.ConstantTimeCompare([]byte(sum), []byte(grant.Hash)) != 1 {
		return nil, fs.ErrNotExist
	}
	return grant, err
}

// ByID returns a grant as it is on disk now, or fs.ErrNotExist. The caller must not change it.
func (s *Store) ByID(id string) (*Grant, error) {
	path := s.path(id)
	info, err := os.Stat(path)
	if err != nil {
		s.parsed.Delete(id)
		return nil, err
	}
	if cached, ok := s.parsed.Load(id); ok {
		if file := cached.(parsedFile); file.info.ModTime().Equal(info.ModTime()) && file.info.Size() == info.Size() {
			return file.grant, nil
		}
	}
	var grant Grant
	if err := readFile(path, &grant); err != nil {
		return nil, err
	}
	if grant.ID != id || grant.ExpiresAt.IsZero() {
		return nil, damaged(path, errors.New("its id or its expiry is wrong"))
	}
	s.parsed.Store(id, parsedFile{info, &grant})
	return &grant, nil
}

// List returns an org's connections, newest first. The error names the files
// that cannot be read, and the rest are returned with it.
func (s *Store) List(org string) ([]model.Connection, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var list []model.Connection
	var problems []error
	used := map[string]time.Time{}
	for _, entry := range entries {
		switch id, kind, _ := strings.Cut(entry.Name(), "."); kind {
		case "used":
			if info, err := entry.Info(); err == nil {
				used[id] = info.ModTime().UTC().Truncate(time.Second)
			}
		case "json":
			grant, err := s.ByID(id)
			if err == nil && grant.Org == org {
				list = append(list, grant.Connection)
			} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
				problems = append(problems, err)
			}
		}
	}
	for i := range list {
		list[i].LastUsedAt = used[list[i].ID]
	}
	slices.SortStableFunc(list, func(a, b model.Connection) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return list, errors.Join(problems...)
}

// Revoke removes a grant. One that is gone already is no error.
func (s *Store) Revoke(id string) error {
	if err := safefile.Remove(s.path(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(s.usedPath(id))
	return nil
}

// MarkUsed records that a key was used just now, as the time of an empty file
// beside its grant: rewriting the grant could bring a revoked one back.
func (s *Store) MarkUsed(id string) error {
	err := os.WriteFile(s.usedPath(id), nil, 0o600)
	if _, gone := os.Stat(s.path(id)); errors.Is(gone, fs.ErrNotExist) {
		return s.Revoke(id)
	}
	return errors.Join(err, os.Chtimes(s.usedPath(id), time.Time{}, time.Now()))
}

func (s *Store) path(id string) string     { return filepath.Join(s.dir, id+".json") }
func (s *Store) usedPath(id string) string { return filepath.Join(s.dir, id+".used") }

// hash needs no salt and no stretching, since a key is 256 random bits.
func hash(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}

func idOf(hash string) string { return idPrefix + hash[:idDigits] }
