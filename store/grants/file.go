package grants

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/safefile"
)

const (
	version      = 1
	maxFileBytes = 16 << 20
)

func readFile(path string, into any) error {
	data, err := safefile.Read(path, maxFileBytes)
	if err != nil {
		return err
	}
	data = plain.Decode(data)
	if gjson.GetBytes(data, "version").Int() > version {
		return model.Errorf(model.Conflict, "%s was written by a newer patchbay", path).WithFix("upgrade patchbay")
	}
	if err := json.Unmarshal(data, into); err != nil {
		return damaged(path, err)
	}
	return nil
}

func damaged(path string, cause error) error {
	return model.Errorf(model.BadJSON, "%s is damaged: %w", path, cause).WithFix("restore the file or delete it")
}

func writeFile(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return safefile.Write(path, append(data, '\n'), 0o600)
}
