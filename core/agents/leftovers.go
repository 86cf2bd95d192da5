package agents

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/safefile"
	"patchbay/store/clients"
)

// leftovers says where the secrets that moved are still in clear: in the rest of a config, or in a backup beside it.
func (p *Plan) leftovers() (warnings []string) {
	for _, w := range p.rewrites() {
		var moved, stayed []string
		for _, it := range p.items {
			for _, secret := range allSecrets(it.Server) {
				switch {
				case it.place.File != w.file:
				case it.route == nil:
					stayed = append(stayed, secret.Value)
				default:
					moved = append(moved, secret.Value)
				}
			}
		}
		if moved == nil {
			continue
		}
		for _, file := range backupsOf(w.file) {
			if holdsAny(file, moved) {
				warnings = append(warnings, home.Short(file)+" is a copy that still holds the old secrets; delete it")
			}
		}
		// A short one, such as "postgres", is also a word.
		moved = slices.DeleteFunc(moved, func(value string) bool { return len(value) < shortestRandom || slices.Contains(stayed, value) })
		if len(moved) > 0 && holdsAny(w.file, moved) {
			warnings = append(warnings, home.Short(w.file)+" still holds a secret that moved, outside its servers; look in its comments and history")
		}
	}
	return warnings
}

func holdsAny(file string, values []string) bool {
	text, _ := safefile.Read(file, clients.MaxConfigBytes)
	return slices.ContainsFunc(values, func(value string) bool { return bytes.Contains(text, []byte(value)) })
}

// backupsOf lists the files whose names extend a config's, beside it and where Claude Code keeps its own.
func backupsOf(config string) (files []string) {
	dir, name := filepath.Split(config)
	for _, folder := range []string{dir, filepath.Join(dir, "backups"), filepath.Join(dir, ".claude", "backups")} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if file := filepath.Join(folder, entry.Name()); strings.HasPrefix(entry.Name(), name) && file != config {
				files = append(files, file)
			}
		}
	}
	return files
}
