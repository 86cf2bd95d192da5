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
	"patchbay/base/redact"
)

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

func (s Secret) refusal() error {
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
	l := lifter{id: c.ID, server: c.Server, name: name}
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

// MoveSecrets puts a connector's literal secrets in the vault, and returns it with ${KEY} in their place.
// It uses a key that already has the same value, and never overwrites one that has another.
func (o *Org) MoveSecrets(ctx context.Context, c model.Connector) (model.Connector, []Secret, error) {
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
		name := s.Key
		for n := 2; !free(name, s.Value); n++ {
			name = fmt.Sprintf("%s_%d", s.Key, n)
		}
		values[name] = s.Value
		return name
	})
	if err := cmp.Or(failed, Check(lifted)); err != nil || len(values) == 0 {
		return c, nil, err
	}
	return lifted, secrets, o.Keys.SetAll(ctx, values)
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
}

// lift records a secret that the entry calls name, and returns its placeholder.
func (l *lifter) lift(name string, s Secret) string {
	s.Key, s.written = suggestKey(l.id, name), cmp.Or(s.written, s.Value)
	if l.name != nil {
		s.Key = l.name(s)
	} else if slices.ContainsFunc(l.secrets, func(other Secret) bool { return other.Key == s.Key && other.Value != s.Value }) {
		s.Key = fmt.Sprintf("%s_%d", s.Key, len(l.secrets)+1)
	}
	l.secrets = append(l.secrets, s)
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
	for {
		name, start, end := secretWithin(text)
		if end == 0 {
			return done.String() + text
		}
		done.WriteString(text[:start] + l.lift(name, Secret{Where: where, Value: text[start:end], Note: note}))
		text = text[end:]
	}
}

func (l *lifter) liftHeaders() {
	for _, name := range slices.Sorted(maps.Keys(l.server.Headers)) {
		value, where := strings.TrimSpace(l.server.Headers[name]), "the header "+name
		if !redact.IsCredentialName(name) || value == "" || len(model.Placeholders(value)) > 0 {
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

func (l *lifter) liftEnv() {
	for _, name := range slices.Sorted(maps.Keys(l.server.Env)) {
		value, where := strings.TrimSpace(l.server.Env[name]), "the variable "+name
		_, _, end := secretWithin(value)
		switch {
		case len(model.Placeholders(value)) > 0:
			l.server.Env[name] = l.liftWithin(l.server.Env[name], where, "")
		case end > 0 || namesSecret(name) && couldBeSecret(value):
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

// liftURL moves a secret from the URL, where no key is expanded, to a header.
func (l *lifter) liftURL() {
	u, err := url.Parse(l.server.URL)
	if err != nil || l.server.URL == "" {
		return
	}
	found := len(l.secrets)
	if u.User != nil {
		password, _ := u.User.Password()
		login, written := u.User.Username()+":"+password, u.User.String()
		if at := urlPassword().FindStringSubmatch(l.server.URL); at != nil {
			written = at[1]
		}
		l.toHeader("Authorization", "Basic ", "login", base64.StdEncoding.EncodeToString([]byte(login)), written)
		u.User = nil
	}
	u.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, written, _ := strings.Cut(pair, "=")
		value, err := url.QueryUnescape(written)
		switch {
		case err != nil || !couldBeSecret(value) || !namesSecret(name) && (!hasLongWord(value) || !tokenShape().MatchString(value)):
			return false
		case name == "exaApiKey":
			l.toHeader("x-api-key", "", name, value, written)
		default:
			l.toHeader("Authorization", "Bearer ", name, value, written)
		}
		return true
	}), "&")
	if hasLongWord(u.Path) && tokenShape().MatchString(u.Path) {
		l.stick("the url", tokenShape().FindString(u.Path), "use the server's address without the key, and send the key in a header")
	}
	if len(l.secrets) > found && !slices.ContainsFunc(l.secrets[found:], func(s Secret) bool { return s.stuck }) {
		l.server.URL = u.String()
	}
}

func (l *lifter) toHeader(header, scheme, name, value, written string) {
	for taken := range l.server.Headers {
		if strings.EqualFold(taken, header) {
			l.stick("the url", written, "send it in the header that the server's documentation names")
			return
		}
	}
	if l.server.Headers == nil {
		l.server.Headers = map[string]string{}
	}
	note := fmt.Sprintf("no key is expanded in a url, so it goes in the header %s", strings.TrimSpace(header+": "+scheme)+" …")
	l.server.Headers[header] = scheme + l.lift(name, Secret{Where: "the url", Value: value, Note: note, written: written})
}
