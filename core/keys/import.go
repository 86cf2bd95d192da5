package keys

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/safefile"
)

const maxImportBytes = 4 << 20

// Outcome is what an import did with one key.
type Outcome string

// The outcomes of an import.
const (
	Added     Outcome = "added"
	Replaced  Outcome = "replaced"
	Unchanged Outcome = "unchanged"
	Differs   Outcome = "differs" // the vault holds another value, which was kept
	Skipped   Outcome = "skipped"
)

// Imported reports on one key of an imported file.
type Imported struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
}

// entry is a key as a file gives it.
type entry struct {
	value   string
	problem string // why it cannot be taken
}

// Import saves the keys of a .env file or of Shibaox's secrets.json, with SHIBAOX_ names as PATCHBAY_.
// A key that the vault holds with another value is overwritten only with replace.
func (k *Keys) Import(ctx context.Context, path string, replace bool) ([]Imported, error) {
	entries, err := readEntries(path)
	if err != nil {
		return nil, err
	}
	if _, err := k.Recover(ctx); err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(entries))
	saved, err := k.Get(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isName(name) })...)
	if err != nil {
		return nil, err
	}
	report := make([]Imported, len(names))
	values := map[string]string{}
	for i, name := range names {
		row := Imported{Name: name, Outcome: Added}
		value := strings.TrimSpace(entries[name].value)
		switch refusal := Check(name, value); {
		case entries[name].problem != "":
			row.Outcome, row.Reason = Skipped, entries[name].problem
		case refusal != nil:
			row.Outcome, row.Reason = Skipped, refusal.Error()
		case saved[name] == value:
			row.Outcome = Unchanged
		case saved[name] != "" && !replace:
			row.Outcome, row.Reason = Differs, "the vault holds another value, which was kept"
		case saved[name] != "":
			row.Outcome = Replaced
		}
		if row.Outcome == Added || row.Outcome == Replaced {
			values[name] = value
		}
		report[i] = row
	}
	if err := k.Put(ctx, values); err != nil {
		return nil, err
	}
	return report, nil
}

func readEntries(path string) (map[string]entry, error) {
	path, err := home.Abs(strings.TrimSpace(path))
	if err != nil {
		return nil, err
	}
	data, err := safefile.Read(path, maxImportBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, model.Errorf(model.NotFound, "%s does not exist", path).WithFix(importFix)
	}
	if err != nil {
		return nil, err
	}
	data = plain.Decode(data)
	parse := parseDotenv
	if first := bytes.TrimSpace(data); len(first) > 0 && strings.ContainsRune("{[/", rune(first[0])) {
		parse = parseSecretsJSON
	}
	entries, err := parse(data)
	if err == nil && len(entries) == 0 {
		err = errors.New("it holds no keys")
	}
	if err != nil {
		return nil, model.Errorf(model.BadRequest, "nothing was imported from %s: %w", path, err).WithFix(importFix)
	}
	renamed := maps.Clone(entries)
	for name, e := range entries {
		if rest, ok := strings.CutPrefix(name, "SHIBAOX_"); ok {
			if _, taken := entries["PATCHBAY_"+rest]; !taken {
				renamed["PATCHBAY_"+rest] = e
				delete(renamed, name)
			}
		}
	}
	return renamed, nil
}

const importFix = "give a .env file of NAME=value lines, or Shibaox's ~/.shibaox/secrets.json"

// parseSecretsJSON drops the parsers' own words, which can quote a value.
func parseSecretsJSON(data []byte) (map[string]entry, error) {
	data, err := hujson.Standardize(append(data, '\n'))
	if err != nil {
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, errors.New(place + ": not valid JSON")
	}
	var file struct {
		Version json.Number                `json:"version"`
		Keys    map[string]json.RawMessage `json:"keys"`
	}
	if json.Unmarshal(data, &file) != nil || file.Keys == nil {
		return nil, errors.New(`it is JSON, but not of the form {"version": 1, "keys": {"NAME": "value"}}`)
	}
	if version, _ := file.Version.Float64(); version > 1 {
		return nil, errors.New("its version is " + file.Version.String() + ", and only 1 is known")
	}
	entries := make(map[string]entry, len(file.Keys))
	for name, raw := range file.Keys {
		var e entry
		if json.Unmarshal(raw, &e.value) != nil {
			e.problem = "its value is not a JSON string"
		}
		entries[strings.TrimSpace(name)] = e
	}
	return entries, nil
}
