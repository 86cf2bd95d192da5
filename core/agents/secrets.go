package agents

import (
	"bytes"
	"cmp"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/safefile"
	"patchbay/core/org"
	"patchbay/store/clients"
)

const (
	// shortestRandom is the length from which a run of letters and digits is taken for random.
	shortestRandom = 16
	// identifiers end the names of values that are random and public.
	identifiers = "ID IDS SID REF SHA COMMIT VERSION HOST ADDRESS ACCOUNT PROJECT BUCKET NAME"
)

// liftSecrets is org.LiftSecrets, and also lifts whatever merely looks random. The org refuses
// what it finds and so has to be sure, where an import had better make a key too many.
func liftSecrets(c model.Connector, name func(org.Secret) string) (model.Connector, []org.Secret) {
	c, secrets := org.LiftSecrets(c, name)
	lift := func(field, value string) string {
		secret := org.Secret{Key: keyFor(field), Value: strings.TrimSpace(value)}
		if name != nil {
			secret.Key = name(secret)
		}
		secrets = append(secrets, secret)
		return "${" + secret.Key + "}"
	}
	for _, values := range []map[string]string{c.Server.Env, c.Server.Headers} {
		for _, field := range slices.Sorted(maps.Keys(values)) {
			if looksSecret(field, values[field]) {
				values[field] = lift(field, values[field])
			}
		}
	}
	for i, arg := range c.Server.Args {
		// A longer argument that holds such a run is a package at a commit, or an image's digest.
		if looksSecret(c.Server.Args[max(i-1, 0)], arg) && !strings.ContainsAny(arg, "/:@# ") && arg[0] != '-' {
			c.Server.Args[i], c.Server.KeysInArgs = lift(c.ID+"_ARGUMENT", arg), true
		}
	}
	return c, secrets
}

func keyFor(field string) string {
	key := strings.ToUpper(strings.Join(clients.Words(field), "_"))
	if !strings.Contains(key, "_") || key[0] < 'A' {
		return "IMPORTED_" + cmp.Or(key, "KEY")
	}
	return key
}

// looksSecret spares ids and hosts: a key is masked in a server's answers, and an agent needs to read those.
func looksSecret(field, value string) bool {
	words := clients.Words(strings.ToUpper(field))
	if len(words) > 0 && slices.Contains(strings.Fields(identifiers), words[len(words)-1]) {
		return false
	}
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		value = strings.TrimPrefix(address.RequestURI(), "/")
	}
	isPath := strings.IndexAny(value, "/~.") == 0 || strings.Contains(value, `:\`)
	if isPath || len(model.Placeholders(value)) > 0 {
		return false
	}
	return strings.Contains(value, "PRIVATE KEY-----") || slices.ContainsFunc(clients.Words(value), func(word string) bool {
		return len(word) >= shortestRandom && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	})
}

func secretsOf(server model.Server) []org.Secret {
	_, secrets := liftSecrets(model.Connector{Server: server}, nil)
	return secrets
}

// inClear counts an entry's secrets, also those in an extension's or an OAuth client's settings.
func inClear(server clients.Server) int {
	settings := map[string]string{}
	for _, object := range gjson.GetManyBytes(server.Raw, "settings", "auth", "oauth") {
		for name, value := range object.Map() {
			settings[name] = value.Str
		}
	}
	return len(secretsOf(server.Server)) + len(org.FindSecrets(model.Connector{Server: model.Server{Env: settings}}))
}

// copies lists the backups beside the rewritten configs that hold a secret which moved.
func (p *Plan) copies() (files []string) {
	for _, w := range p.rewrites() {
		var secrets []org.Secret
		for _, it := range p.items {
			if it.route != nil && it.place.File == w.file {
				secrets = append(secrets, secretsOf(it.Server.Server)...)
			}
		}
		if secrets == nil {
			continue
		}
		for _, file := range backupsOf(w.file) {
			text, _ := safefile.Read(file, clients.MaxConfigBytes)
			if slices.ContainsFunc(secrets, func(secret org.Secret) bool { return bytes.Contains(text, []byte(secret.Value)) }) {
				files = append(files, file)
			}
		}
	}
	return files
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
