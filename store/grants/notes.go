package grants

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

// Notes is what patchbay remembers about workspaces between runs.
type Notes struct {
	Version int `json:"version"`
	// Current is the id of the workspace that `workspace use` chose.
	Current string `json:"current,omitempty"`
	// API and Dashboard are the addresses of the last sign-in.
	API       string `json:"api,omitempty"`
	Dashboard string `json:"dashboard,omitempty"`
	// Account is who is signed in, if anyone is. The session itself is in the vault.
	Account *model.Account `json:"account,omitempty"`
	// Borrowed marks a session that was copied from a browser, which signing out must not end.
	Borrowed   bool              `json:"borrowed,omitempty"`
	Workspaces []model.Workspace `json:"workspaces,omitempty"`
	Known      []Known           `json:"connections,omitempty"`
}

// Known is a connection that patchbay issued on Masheev or holds a credential of.
type Known struct {
	model.Connection
	// API is the only address that the credential may go to. It is empty for a saved local key.
	API string `json:"api,omitempty"`
	// Slug names its workspace while nobody is signed in.
	Slug string `json:"slug,omitempty"`
	// ClientID is an OAuth link's registered client, by which its consent is found.
	ClientID string `json:"clientId,omitempty"`
}

// Notebook is the file that holds the Notes.
type Notebook struct{ path string }

// OpenNotebook returns the notebook in a home's state folder. It does no I/O.
func OpenNotebook(state string) Notebook { return Notebook{filepath.Join(state, "workspaces.json")} }

// Read returns the notes, which are empty at first.
func (n Notebook) Read() (Notes, error) {
	var notes Notes
	if err := readFile(n.path, &notes); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Notes{}, err
	}
	return notes, nil
}

// Update changes the notes under a lock.
func (n Notebook) Update(ctx context.Context, change func(*Notes)) error {
	unlock, err := safefile.Lock(ctx, n.path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	notes, err := n.Read()
	if err != nil {
		return err
	}
	change(&notes)
	notes.Version = version
	return writeFile(n.path, notes)
}
