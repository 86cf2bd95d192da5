// Package route keeps the last route that Jev gave a task. It holds none of the task's text.
package route

import (
	"encoding/json"
	"path/filepath"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

const (
	fileName = "last-route.json"
	version  = 1
)

type file struct {
	Version int `json:"version"`
	model.Route
}

// Save replaces the last route in the state folder.
func Save(stateDir string, route model.Route) error {
	return safefile.WriteCache(filepath.Join(stateDir, fileName), model.JSON(file{version, route}))
}

// Last is the last route, if there is one that this version can read.
func Last(stateDir string) (model.Route, bool) {
	var saved file
	data, err := safefile.Read(filepath.Join(stateDir, fileName), 4096)
	ok := err == nil && json.Unmarshal(data, &saved) == nil && saved.Version == version
	return saved.Route, ok
}
