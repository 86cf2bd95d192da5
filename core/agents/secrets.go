package agents

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/core/org"
	"patchbay/store/clients"
)

const (
	// shortestRandom is the length from which a run of letters and digits is taken for random.
	shortestRandom = 16
	// shortestTraced is the length from which a secret is looked for in other text.
	shortestTraced = 4
	// identifiers end the names of values that are random and public.
	identifiers = "ID IDS SID REF SHA COMMIT VERSION HOST ADDRESS ACCOUNT PROJECT BUCKET NAME"
	// passwords end the names of values that are secret however they look.
	passwords = "PASSWORD PASSWD PGPASSWORD PASSPHRASE"
)

// liftSecrets is org.LiftSecrets, and also lifts whatever merely looks random. The org refuses
// what it finds and so has to be sure, where an import had better make a key too many.
func liftSecrets(c model.Connector, name func(org.Secret) string) (model.Connector, []org.Secret) {
	var secrets []org.Secret
	lift := func(field, value string) string {
		secret := org.Secret{Key: keyFor(field), Value: strings.TrimSpace(value)}
		if name != nil {
			secret.Key = name(secret)
		}
		secrets = append(secrets, secret)
		return "${" + secret.Key + "}"
	}
	// First, since the org would take a password only up to a space or a semicolon.
	c.Server.Args = slices.Clone(c.Server.Args)
	for i, arg := range c.Server.Args {
		if start, end := passwordIn(c.Server.Args, i); isPassword(arg[start:end]) {
			c.Server.Args[i], c.Server.KeysInArgs = arg[:start]+lift(c.ID+"_PASSWORD", arg[start:end])+arg[end:], true
		}
	}
	c, sure := org.LiftSecrets(c, name)
	secrets = append(secrets, sure...)
	for _, values := range []map[string]string{c.Server.Env, c.Server.Headers} {
		for _, field := range slices.Sorted(maps.Keys(values)) {
			value := values[field]
			start, end := loginIn(value)
			if looksSecret(field, value) || endsIn(field, passwords) && isPassword(value) || isPassword(value[start:end]) {
				values[field] = lift(field, value)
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

// endsIn reports whether the last word of a name is one of these.
func endsIn(name, ends string) bool {
	words := names.Words(strings.ToUpper(name))
	return len(words) > 0 && slices.Contains(strings.Fields(ends), words[len(words)-1])
}

// isPassword rules out what stands in a password's place: nothing, a switch, a flag or a reference.
func isPassword(value string) bool {
	value = strings.ToLower(strings.TrimSpace(value))
	return !slices.Contains([]string{"", "true", "false", "yes", "no", "0", "1"}, value) &&
		value[0] != '$' && value[0] != '-' && !strings.Contains(value, "${") && !strings.HasPrefix(value, "op://")
}

// passwordIn finds the part of an argument that its place marks as a password.
func passwordIn(args []string, i int) (start, end int) {
	arg, before := args[i], args[max(i-1, 0)]
	flag, _, assigns := strings.Cut(arg, "=")
	_, notPort := strconv.Atoi(strings.ReplaceAll(arg, ":", ""))
	switch {
	case assigns && flag != "" && flag[0] == '-' && !strings.Contains(flag, " ") && endsIn(flag, passwords):
		return len(flag) + 1, len(arg)
	case i > 0 && slices.Contains([]string{"--password", "--passwd"}, before):
		return 0, len(arg)
	// Right after a user's name, -p is neither a package nor a profile.
	case i > 2 && before == "-p" && args[i-3] == "-u" && notPort != nil:
		return 0, len(arg)
	}
	return loginIn(arg)
}

// loginIn finds the password in MySQL's user:password@tcp(host), which has no scheme to know it by.
func loginIn(text string) (start, end int) {
	end = max(strings.LastIndex(text, "@tcp("), strings.LastIndex(text, "@unix("), 0)
	if start = strings.Index(text[:end], ":") + 1; start == 0 || strings.Contains(text, "://") {
		return 0, 0
	}
	return start, end
}

func keyFor(field string) string {
	key := strings.ToUpper(names.Join("_", field))
	if !strings.Contains(key, "_") || key[0] < 'A' {
		return "IMPORTED_" + cmp.Or(key, "KEY")
	}
	return key
}

// looksSecret spares ids and hosts: a key is masked in a server's answers, and an agent needs to read those.
func looksSecret(field, value string) bool {
	if endsIn(field, identifiers) {
		return false
	}
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		value = strings.TrimPrefix(address.RequestURI(), "/")
	}
	isPath := strings.IndexAny(value, "/~.") == 0 || strings.Contains(value, `:\`)
	if isPath || len(model.Placeholders(value)) > 0 {
		return false
	}
	return strings.Contains(value, "PRIVATE KEY-----") || slices.ContainsFunc(names.Words(value), func(word string) bool {
		return len(word) >= shortestRandom && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	})
}

func secretsOf(server model.Server) []org.Secret {
	_, secrets := liftSecrets(model.Connector{Server: server}, nil)
	return secrets
}

// spareSecrets lists an entry's secrets that its connector has no use for, such as those in the env of a remote server.
func spareSecrets(id string, server clients.Server) []org.Secret {
	return org.FindSecrets(model.Connector{ID: id, Server: model.Server{Env: server.Unused}})
}

func allSecrets(server clients.Server) []org.Secret {
	return append(secretsOf(server.Server), spareSecrets("", server)...)
}

func inClear(server clients.Server) int { return len(allSecrets(server)) }

// hide masks an entry's secrets in what its server printed, also those too short for a connector's own masks.
func (p *Plan) hide(it *item, text string) string {
	for _, secret := range allSecrets(it.Server) {
		if len(secret.Value) >= shortestTraced {
			text = strings.ReplaceAll(text, secret.Value, p.maskOf(secret))
		}
	}
	return text
}
