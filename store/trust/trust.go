// Package trust keeps the last approved version of what an org can run.
package trust

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

const (
	version  = 1
	maxBytes = 256 << 20
)

// Lists are what a role gives an agent.
type Lists struct {
	MCP    []string `json:"mcp"`
	Skills []string `json:"skills"`
	Tools  []string `json:"tools"`
}

// Approved is what may run, by id.
type Approved struct {
	Version   int                               `json:"version"`
	Servers   map[string]model.Server           `json:"servers"`
	Roles     map[string]Lists                  `json:"roles"`
	Providers map[string]model.ProviderOverride `json:"providers"`
}

// Nothing approves nothing.
func Nothing() *Approved {
	return &Approved{version, map[string]model.Server{}, map[string]Lists{}, map[string]model.ProviderOverride{}}
}

// Read returns the record at path. One that is missing or damaged approves nothing, and approving again mends it.
func Read(path string) (*Approved, error) {
	data, err := safefile.Read(path, maxBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	approved := Nothing()
	err = json.Unmarshal(data, approved)
	if approved.Version > version {
		return nil, model.Errorf(model.Conflict, "%s was written by a newer patchbay", path).WithFix("update patchbay")
	}
	if err != nil || approved.Servers == nil || approved.Roles == nil || approved.Providers == nil {
		return Nothing(), nil
	}
	return approved, nil
}

// Save writes the record, unless the file already says the same.
func (a *Approved) Save(path string) error {
	return a.save(path, func(data []byte) error { return safefile.Write(path, data, 0o600) })
}

// Remember is Save for a record that nobody was asked about, so it does not wait for the disk.
func (a *Approved) Remember(path string) error {
	return a.save(path, func(data []byte) error { return safefile.WriteCache(path, data) })
}

func (a *Approved) save(path string, write func([]byte) error) error {
	data := model.JSON(a)
	if old, err := safefile.Read(path, maxBytes); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return write(data)
}
