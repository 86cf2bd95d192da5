package clients

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"filippo.io/age"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/store/splice"
)

const backupExt = ".age"

// Swap is one entry of a config before and after a move. Nil is no entry.
type Swap struct {
	Path splice.Path     `json:"path"`
	From json.RawMessage `json:"from,omitempty"`
	To   json.RawMessage `json:"to,omitempty"`
}

// backup is one config as it was before a move.
type backup struct {
	Version int           `json:"version"`
	Client  string        `json:"client"`
	File    string        `json:"file"`
	Syntax  splice.Syntax `json:"syntax"`
	Before  []byte        `json:"before"`
	After   []byte        `json:"after"` // the SHA-256 of what the move wrote
	Swaps   []Swap        `json:"swaps"`
}

// Move is the encrypted backups of one move: a numbered folder with a numbered file for each config.
type Move struct {
	dir   string
	key   *age.HybridIdentity
	saved int
}

// NewKey makes a key for backups.
func NewKey() (string, error) {
	key, err := age.GenerateHybridIdentity()
	if err != nil {
		return "", err
	}
	return key.String(), nil
}

// numbered lists the numbers that name the entries of a folder, in order.
func numbered(dir, ext string) (numbers []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if n, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ext)); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// lastMove returns the number of the last move that has a backup, or 0.
func lastMove(stateDir string) int {
	for _, n := range slices.Backward(numbered(filepath.Join(stateDir, "moves"), "")) {
		if len(numbered(moveDir(stateDir, n), backupExt)) > 0 {
			return n
		}
	}
	return 0
}

func moveDir(stateDir string, n int) string { return filepath.Join(stateDir, "moves", strconv.Itoa(n)) }

// HasMove reports whether there is a move to undo.
func HasMove(stateDir string) bool { return lastMove(stateDir) > 0 }

// NextMove starts a move, under Lock.
func NextMove(stateDir, key string) (*Move, error) {
	return openMove(stateDir, lastMove(stateDir)+1, key)
}

// LastMove opens the latest move that was not undone, under Lock.
func LastMove(stateDir, key string) (*Move, error) {
	return openMove(stateDir, lastMove(stateDir), key)
}

func openMove(stateDir string, n int, key string) (*Move, error) {
	identity, err := age.ParseHybridIdentity(key)
	if err != nil {
		return nil, model.Errorf(model.VaultFailed, "the vault does not hold the key of the backups").WithFix("use the vault that the move used")
	}
	return &Move{dir: moveDir(stateDir, n), key: identity}, nil
}

func (m *Move) path(n int) string { return filepath.Join(m.dir, strconv.Itoa(n)+backupExt) }

// Rewrite makes the swaps in one config, all or none, once its backup is on disk.
func (m *Move) Rewrite(s *Scanner, c *Client, file string, swaps []Swap) error {
	m.saved++
	err := s.rewrite(file, c.syntax, func(before *config) ([]byte, error) {
		var changes []splice.Change
		for _, swap := range swaps {
			if !splice.Equal(before.doc.Get(swap.Path...), swap.From) {
				return nil, model.Errorf(model.Conflict, "%s changed in %s meanwhile", swap.Path[len(swap.Path)-1], file).WithFix("move again")
			}
			changes = append(changes, splice.Change{Path: swap.Path, Value: swap.To})
		}
		after, err := before.apply(changes...)
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(after)
		return after, m.save(backup{formatVersion, c.ID, file, c.syntax, before.data, sum[:], swaps})
	})
	if err != nil {
		_ = os.Remove(m.path(m.saved))
	}
	return err
}

func (m *Move) save(b backup) error {
	var sealed bytes.Buffer
	writer, err := age.Encrypt(&sealed, m.key.Recipient())
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(writer).Encode(b), writer.Close()); err != nil {
		return err
	}
	return safefile.Write(m.path(m.saved), sealed.Bytes(), 0o600)
}

func (m *Move) load(n int) (b backup, err error) {
	sealed, err := os.ReadFile(m.path(n))
	var opened io.Reader
	if err == nil {
		opened, err = age.Decrypt(bytes.NewReader(sealed), m.key)
	}
	if err == nil {
		err = json.NewDecoder(opened).Decode(&b)
	}
	if err != nil {
		return b, model.Errorf(model.Conflict, "the backup %s cannot be opened: %w", m.path(n), err).WithFix("use the vault that the move used")
	}
	return b, checkVersion(m.path(n), b.Version)
}

// Undo puts the configs back, the last one first. A backup goes once its config is back, so a failed undo can be repeated.
// A config that fails holds up only its own client's, whose servers may still need the gateway's entry.
func (m *Move) Undo(s *Scanner) (restored []model.RestoredConfig, failure error) {
	failed := map[string]bool{}
	for _, n := range slices.Backward(numbered(m.dir, backupExt)) {
		b, err := m.load(n)
		if err != nil {
			return restored, err
		} else if failed[b.Client] {
			continue
		}
		result := model.RestoredConfig{Client: b.Client, File: b.File, Servers: []string{}}
		if err := s.rewrite(b.File, b.Syntax, func(now *config) ([]byte, error) { return b.restore(now, &result) }); err != nil {
			failed[b.Client], failure = true, cmp.Or(failure, err)
			continue
		}
		if err := os.Remove(m.path(n)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return restored, err
		}
		restored = append(restored, result)
	}
	if failure != nil {
		return restored, failure
	}
	return restored, os.RemoveAll(m.dir)
}

// restore gives the old bytes if nobody has touched the file since. Otherwise it takes back only the swaps that still stand.
func (b backup) restore(now *config, result *model.RestoredConfig) ([]byte, error) {
	result.Servers, result.Notes = []string{}, nil
	if !exists(filepath.Dir(b.File)) {
		result.Notes = []string{"the folder of " + home.Short(b.File) + " is gone, so it was not made again"}
		return nil, nil
	}
	var changes []splice.Change
	for _, swap := range b.Swaps {
		name := swap.Path[len(swap.Path)-1]
		switch current := now.doc.Get(swap.Path...); {
		case splice.Equal(current, swap.From):
		case splice.Equal(current, swap.To):
			changes = append(changes, splice.Change{Path: swap.Path, Value: swap.From})
			if swap.To == nil {
				result.Servers = append(result.Servers, name)
			}
		case current != nil:
			result.Notes = append(result.Notes, fmt.Sprintf("%s was changed after the move, and stays as it is now", name))
		}
	}
	if sum := sha256.Sum256(now.data); bytes.Equal(sum[:], b.After) || now.info == nil {
		return b.Before, nil
	}
	if changes == nil {
		return nil, nil
	}
	return now.apply(changes...)
}

// Show writes an entry as the client's config would hold it.
func (c *Client) Show(path splice.Path, entry json.RawMessage) string {
	return splice.RenderMember(c.syntax, path, entry)
}
