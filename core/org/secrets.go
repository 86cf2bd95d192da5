package org

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/base/redact"
)

// mostSecrets bounds the search through one long text. An entry with more is refused all the same.
const mostSecrets = 100

// Secret is a credential that is written out in a connector.
type Secret struct {
	Where string // such as "the header Authorization"
	Key   string // the key that it goes to
	Value string `json:"-"`
	Note  string // what else moving it changes, if anything
	// written is the secret as the entry has it.
	written string
	// stuck is set where no key can stand in for it.
	stuck bool
}

// Refusal says why the secret cannot be written to an org, and what to do.
func (s Secret) Refusal() error {
	err := model.Errorf(model.SecretInHeader, "%s holds a literal secret, and an org never holds one", s.Where)
	if s.stuck {
		return err.WithFix("take it out: %s", s.Note)
	}
	if s.Note != "" {
		return err.WithFix("put it in the vault (patchbay keys set %s) and write ${%s}: %s", s.Key, s.Key, s.Note)
	}
	return err.WithFix("put it in the vault (patchbay keys set %s) and write ${%s}", s.Key, s.Key)
}

// FindSecrets lists the literal secrets in a connector's headers, env, args and URL.
func FindSecrets(c model.Connector) []Secret {
	_, secrets := LiftSecrets(c, nil)
	return secrets
}

// LiftSecrets returns c with a ${KEY} for each literal secret, and the secrets.
// If name is not nil it chooses each key, given the secret with the suggested one.
func LiftSecrets(c model.Connector, name func(Secret) string) (model.Connector, []Secret) {
	l := lifter{id: c.ID, server: c.Server, name: name, values: map[string]string{}}
	l.server.Args, l.server.Env, l.server.Headers = slices.Clone(c.Server.Args), maps.Clone(c.Server.Env), maps.Clone(c.Server.Headers)
	l.liftHeaders()
	l.liftEnv()
	l.liftArgs()
	l.liftURL()
	if _, start, end := secretWithin(c.Server.Command); end > 0 {
		l.stick("the command", c.Server.Command[start:end], "give the program alone as the command, and the rest as its arguments")
	}
	if line := strings.Join(c.Server.BearerCommand, " "); hasLongWord(line) && tokenShape().MatchString(line) {
		l.stick("bearer_command", tokenShape().FindString(line), "send a fixed token as the header Authorization=Bearer ${NAME}")
	}
	c.Server = l.server
	return c, l.secrets
}

// MoveSecrets puts the literal secrets of a request's connector in the vault, and returns that with ${KEY}
// in their place. It stores nothing for a request that Add would refuse anyway.
// It uses a key that already has the same value, and never overwrites one that has another.
func (o *Org) MoveSecrets(ctx context.Context, request AddRequest) (model.Connector, []Secret, error) {
	c := request.Connector
	var failed error
	values := map[string]string{}
	free := func(name, value string) bool {
		if taken, ok := values[name]; ok {
			return taken == value
		}
		found, err := o.Keys.Lookup(ctx, []string{name})
		failed = cmp.Or(failed, err)
		return len(found) == 0 || found[0].Value == value
	}
	lifted, secrets := LiftSecrets(c, func(s Secret) string {
		name := names.Free(s.Key, "_", func(name string) bool { return !free(name, s.Value) })
		values[name] = s.Value
		return name
	})
	request.Connector = lifted
	if err := cmp.Or(failed, o.CheckAdd(request)); err != nil || len(values) == 0 {
		return c, nil, err
	}
	return lifted, secrets, o.Keys.SetAll(ctx, values)
}

// literals lists an entry's secrets as it has them, and as its server gets them.
func literals(c model.Connector) (found []model.Secret) {
	for _, secret := range FindSecrets(c) {
		for _, value := range slices.Compact([]string{secret.written, secret.Value}) {
			found = append(found, model.Secret{Name: secret.Key, Value: value})
		}
	}
	return found
}

// masked returns a server block that is safe to show, also if somebody wrote a secret into its file.
func masked(c model.Connector) model.Server {
	s, secrets := c.Server, FindSecrets(c)
	if len(secrets) == 0 {
		return s
	}
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret.written, redact.Mask(secret.Key))
	}
	mask := strings.NewReplacer(pairs...).Replace
	s.Command, s.URL = mask(s.Command), mask(s.URL)
	s.Args, s.BearerCommand, s.Env, s.Headers = slices.Clone(s.Args), slices.Clone(s.BearerCommand), maps.Clone(s.Env), maps.Clone(s.Headers)
	for _, list := range [][]string{s.Args, s.BearerCommand} {
		for i := range list {
			list[i] = mask(list[i])
		}
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name := range values {
			values[name] = mask(values[name])
		}
	}
	return s
}

type lifter struct {
	id      string
	server  model.Server
	name    func(Secret) string
	secrets []Secret
	values  map[string]string // by key
}

// lift records a secret that the entry calls name, and returns its placeholder.
func (l *lifter) lift(name string, s Secret) string {
	s.Key, s.written = suggestKey(l.id, name), cmp.Or(s.written, s.Value)
	if l.name != nil {
		s.Key = l.name(s)
	} else if value, taken := l.values[s.Key]; taken && value != s.Value {
		s.Key = fmt.Sprintf("%s_%d", s.Key, len(l.secrets)+1)
	}
	l.secrets, l.values[s.Key] = append(l.secrets, s), s.Value
	return "${" + s.Key + "}"
}

func (l *lifter) stick(where, value, advice string) {
	l.secrets = append(l.secrets, Secret{Where: where, Key: suggestKey(l.id, "token"), Value: value, Note: advice, written: value, stuck: true})
}

// suggestKey keeps a name that says whose key it is, and puts the connector's id before one that does not.
func suggestKey(id, name string) string {
	key := strings.TrimPrefix(keyName(name), "X_")
	if key == "AUTHORIZATION" {
		key = "TOKEN"
	}
	first, _, compound := strings.Cut(key, "_")
	if !compound || slices.Contains([]string{"API", "ACCESS", "AUTH", "BEARER", "CLIENT", "SECRET", "PRIVATE"}, first) {
		key = keyName(id + "_" + key)
	}
	if key == "" || key[0] < 'A' {
		key = "KEY_" + key
	}
	return key
}

// liftWithin replaces every secret inside text.
func (l *lifter) liftWithin(text, where, note string) string {
	var done strings.Builder
	for len(l.secrets) < mostSecrets {
		name, start, end := secretWithin(text)
		if end == 0 {
			break
		}
		done.WriteString(text[:start] + l.lift(name, Secret{Where: where, Value: text[start:end], Note: note}))
		text = text[end:]
	}
	return done.String() + text
}

func (l *lifter) liftHeaders() {
	for _, name := range slices.Sorted(maps.Keys(l.server.Headers)) {
		value, where := strings.TrimSpace(l.server.Headers[name]), "the header "+name
		if !redact.IsCredentialName(name) || value == "" || len(model.Placeholders(value)) > 0 || lacksToken(value) {
			l.server.Headers[name] = l.liftWithin(l.server.Headers[name], where, "")
			continue
		}
		var scheme string
		if word, rest, ok := strings.Cut(value, " "); ok && strings.HasSuffix(strings.ToLower(name), "authorization") {
			scheme, value = word+" ", strings.TrimSpace(rest)
		}
		l.server.Headers[name] = scheme + l.lift(name, Secret{Where: where, Value: value})
	}
}

// lacksToken reports whether a header's value is a slip for "Bearer ${NAME}": a shell has emptied it, or the braces are missing.
func lacksToken(value string) bool {
	words := strings.Fields(value)
	if len(words) == 0 || len(words) > 2 || len(model.Placeholders(value)) > 0 {
		return false
	}
	return refersToKey(words[len(words)-1]) || len(words) == 1 && strings.EqualFold(words[0], "Bearer")
}

func (l *lifter) liftEnv() {
	for _, name := range slices.Sorted(maps.Keys(l.server.Env)) {
		value, where := strings.TrimSpace(l.server.Env[name]), "the variable "+name
		_, _, end := secretWithin(value)
		switch {
		case len(model.Placeholders(value)) > 0:
			l.server.Env[name] = l.liftWithin(l.server.Env[name], where, "")
		case end > 0 || strings.Contains(value, "PRIVATE KEY-----") || namesSecret(name) && couldBeSecret(value) || strings.HasSuffix(name, "DSN") && strings.Contains(value, "@"):
			l.server.Env[name] = l.lift(name, Secret{Where: where, Value: value})
		}
	}
}

func (l *lifter) liftArgs() {
	const note = "in an argument that takes keys_in_args: true, and other programs on this machine can see it there"
	args, found := l.server.Args, len(l.secrets)
	for i, arg := range args {
		where := fmt.Sprintf("argument %d", i+1)
		if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.ContainsAny(args[i-1], "= ") && namesSecret(args[i-1]) &&
			couldBeSecret(arg) && arg[0] != '-' {
			args[i] = l.lift(args[i-1], Secret{Where: "the argument after " + args[i-1], Value: arg, Note: note})
		} else {
			args[i] = l.liftWithin(arg, where, note)
		}
	}
	l.server.KeysInArgs = l.server.KeysInArgs || len(l.secrets) > found
}

func (l *lifter) liftURL() {
	const where = "the url"
	address, query, hasQuery := strings.Cut(l.server.URL, "?")
	var kept []string
	for pair := range strings.SplitSeq(query, "&") {
		name, written, _ := strings.Cut(pair, "=")
		value, err := url.QueryUnescape(written)
		_, _, end := secretWithin(value)
		secret := Secret{Where: where, Value: value, written: written}
		switch {
		case err != nil || end == 0 && (!namesSecret(name) || !couldBeSecret(value)):
			kept = append(kept, pair)
		case name == "exaApiKey":
			// Exa advises a header, which stays out of the logs on the way.
			secret.Note = "it goes in the header x-api-key"
			l.server.Headers = maps.Collect(maps.All(l.server.Headers))
			l.server.Headers["x-api-key"] = l.lift(name, secret)
		default:
			secret.Value = written // a key goes into a URL as it is
			kept = append(kept, name+"="+l.lift(name, secret))
		}
	}
	if l.server.URL = l.liftAddress(address); hasQuery && len(kept) > 0 {
		l.server.URL += "?" + strings.Join(kept, "&")
	}
}

// liftAddress lifts from the part of a URL before its query. A login becomes the header that it stands for.
func (l *lifter) liftAddress(address string) string {
	if start, end := loginWithin(address); end > 0 {
		if u, err := url.Parse(address); err == nil && u.User != nil {
			password, _ := u.User.Password()
			login := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
			l.server.Headers = maps.Collect(maps.All(l.server.Headers))
			l.server.Headers["Authorization"] = "Basic " + l.lift("login", Secret{
				Where: "the url", Value: login, written: address[start:end],
				Note: "it goes in the header Authorization: Basic, as USER:PASSWORD in base64",
			})
			u.User = nil
			address = u.String()
		}
	}
	return l.liftWithin(address, "the url", "")
}
