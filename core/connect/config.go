package connect

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/proc"
	"patchbay/base/redact"
	"patchbay/base/web"
	"patchbay/client/mcp"
)

// values are a connector's keys, by name.
type values map[string]string

func (v values) expand(text string) string {
	return model.Expand(text, func(name string) string { return v[name] })
}

// resolve fetches a server's keys, and teaches masker every credential that the server will be given.
func (d *Dialer) resolve(ctx context.Context, server model.Server, masker *redact.Masker) (values, error) {
	for _, literals := range []map[string]string{server.Env, server.Headers} {
		for name, value := range literals {
			if redact.IsCredentialName(name) && model.Placeholders(value) == nil {
				masker.Add(name, strings.TrimPrefix(value, "Bearer "))
			}
		}
	}
	names := server.Keys()
	if len(names) == 0 {
		return nil, nil
	}
	secrets, err := d.keys.Resolve(ctx, names)
	found := values{}
	for _, secret := range secrets {
		found[secret.Name] = secret.Value
		if secret.FromVault || redact.IsCredentialName(secret.Name) || fillsCredential(server, secret.Name) {
			masker.Add(secret.Name, secret.Value)
		}
	}
	return found, err
}

// fillsCredential reports whether a key goes into a header or variable that is named like a credential.
func fillsCredential(server model.Server, key string) bool {
	for _, texts := range []map[string]string{server.Env, server.Headers} {
		for name, text := range texts {
			if redact.IsCredentialName(name) && slices.Contains(model.Placeholders(text), key) {
				return true
			}
		}
	}
	return false
}

func configureStdio(config *mcp.Config, server model.Server, dir string, keys values) error {
	spec := &proc.Spec{Command: server.Command, Args: slices.Clone(server.Args), Env: proc.ServerEnv(), Dir: dir}
	if server.Command == model.SelfCommand {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		spec.Command = self
		if root, err := home.Root(); err == nil && root != "" {
			spec.Env.Set("PATCHBAY_HOME", root)
		}
	}
	for name, text := range server.Env {
		value, err := inStateFolder(text)
		if err != nil {
			return err
		}
		spec.Env.Set(name, keys.expand(value))
	}
	for _, name := range server.EnvKeys {
		spec.Env.Set(name, keys[name])
	}
	for i, arg := range spec.Args {
		if server.KeysInArgs {
			spec.Args[i] = keys.expand(arg)
		}
	}
	config.Command = spec
	config.Host.NoRoots = endsWithFolder(server.Args)
	return nil
}

// inStateFolder resolves a leading {state}, which lets a shared org give a server a place for each user's data.
func inStateFolder(text string) (string, error) {
	rest, found := strings.CutPrefix(text, model.StatePlaceholder)
	if !found {
		return text, nil
	}
	dirs, err := home.Find()
	if err != nil {
		return "", err
	}
	return filepath.Join(dirs.State, rest), os.MkdirAll(dirs.State, 0o700)
}

// endsWithFolder spots a server such as Filesystem that was told which folders it may touch.
// It would swap those for the client's roots, and so reach what the person did not choose.
func endsWithFolder(args []string) bool {
	if len(args) == 0 {
		return false
	}
	folder, err := home.Abs(args[len(args)-1])
	if err != nil || args[len(args)-1] == "" {
		return false
	}
	info, err := os.Stat(folder)
	return err == nil && info.IsDir()
}

func (d *Dialer) configureHTTP(ctx context.Context, config *mcp.Config, c model.Connector, dir string, keys values) error {
	server := c.Server
	config.URL, config.Header = keys.expand(server.URL), http.Header{}
	address, err := web.Parse(config.URL)
	if err != nil {
		return err
	}
	hasCredential := len(server.BearerCommand) > 0 || address.User != nil || config.URL != server.URL
	for name, text := range server.Headers {
		config.Header.Set(name, keys.expand(text))
		hasCredential = hasCredential || redact.IsCredentialName(name) || model.Placeholders(text) != nil
	}
	for name, given := range address.Query() {
		if redact.IsCredentialName(name) {
			config.Masker.Add(name, given[0])
			hasCredential = true
		}
	}
	if hasCredential {
		if err := web.RequireSecure(config.URL); err != nil {
			return err
		}
	}
	switch {
	case len(server.BearerCommand) > 0:
		bearer := &bearerCommand{argv: server.BearerCommand, dir: dir}
		config.Authorizer = bearer
		return bearer.run(ctx)
	case config.Header.Get("Authorization") == "" && d.logins != nil:
		config.Authorizer = d.logins.Authorizer(c)
	}
	return nil
}
