package agents

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/keys"
	"patchbay/core/org"
	"patchbay/store/vault"
)

const needsPassphraseFile = "a gateway cannot ask for the vault's passphrase; put it in a private file, set " +
	vault.PassphraseFileVariable + " to that file, and move again"

// needsTyping reports whether the vault is known to open only for a person.
func (a *Agents) needsTyping() bool {
	info, err := a.org.Keys.Info()
	return err == nil && info.Kind == model.FileVault &&
		home.Getenv(vault.PassphraseVariable)+home.Getenv(vault.PassphraseFileVariable)+home.Getenv(vault.IdentityFileVariable) == ""
}

// keyPlan gives each secret a key, so that nothing that works today gets another value.
type keyPlan struct {
	saved map[string]string // in the vault
	fresh map[string]string // to be saved
	// spoken are the names that something refers to. Since the vault wins over the
	// environment, a new key of such a name would change what that gets.
	spoken map[string]bool
	// imported are the keys that earlier imports took from some entry.
	imported []string
}

func newKeyPlan(ctx context.Context, all *keys.Keys, catalog []model.Connector, items []*item) (keyPlan, error) {
	k := keyPlan{saved: map[string]string{}, fresh: map[string]string{}, spoken: map[string]bool{}}
	for _, c := range catalog {
		k.speak(c.Server)
	}
	var needsValues bool
	for _, it := range items {
		k.speak(it.Server.Server)
		needsValues = needsValues || len(it.Server.Server.Keys())+inClear(it.Server) > 0
	}
	if !needsValues {
		return k, nil
	}
	rows, err := all.Rows(nil)
	if err != nil {
		return k, err
	}
	var names []string
	for _, row := range rows {
		if all.InVault(row.Name) {
			names = append(names, row.Name)
		}
	}
	secrets, err := all.Lookup(ctx, names)
	for _, secret := range secrets {
		k.saved[secret.Name] = secret.Value
	}
	return k, err
}

func (k keyPlan) speak(server model.Server) {
	for _, name := range server.Keys() {
		k.spoken[name] = true
	}
}

func (k keyPlan) value(name string) string { return k.saved[name] + k.fresh[name] }

func (k keyPlan) has(name string) bool { return k.value(name) != "" }

// savedOf lists a server's keys that are in the vault, or will be.
func (k keyPlan) savedOf(server model.Server) []string {
	return union(slices.DeleteFunc(server.Keys(), func(key string) bool { return !k.has(key) }))
}

func (k keyPlan) newNames() []string { return append([]string{}, slices.Sorted(maps.Keys(k.fresh))...) }

// name picks a secret's key: the suggested one, else that with the connector's id, else a number too.
func (k keyPlan) name(id string, secret org.Secret) string {
	own := secret.Key
	for word := range strings.SplitSeq(strings.ToUpper(strings.ReplaceAll(id, "-", "_")), "_") {
		if !slices.Contains(strings.Split(own, "_"), word) && word != "" {
			own += "_" + word
		}
	}
	for n, name := 1, secret.Key; ; n++ {
		ambient := home.Getenv(name)
		free := !k.has(name) && (ambient == secret.Value || ambient == "" && !k.spoken[name])
		// A name can have a rule about its value, and a number at its end never does.
		if free && (n > 2 || keys.Check(name, secret.Value) == nil) {
			k.fresh[name] = secret.Value
		}
		if k.value(name) == secret.Value {
			return name
		}
		if name = own; n > 1 {
			name = fmt.Sprintf("%s_%d", own, n)
		}
	}
}

// overridden returns a variable that a server refers to and that the vault would give another value, or "".
func (k keyPlan) overridden(server model.Server) string {
	for _, name := range server.Keys() {
		if ambient := home.Getenv(name); ambient != "" && k.saved[name] != "" && strings.TrimSpace(ambient) != k.saved[name] {
			return name
		}
	}
	return ""
}

// borrowed returns a variable that a server refers to, that is not set, and that the vault has from another entry, or "".
func (k keyPlan) borrowed(server model.Server) string {
	for _, name := range server.Keys() {
		if home.Getenv(name) == "" && k.saved[name] != "" && slices.Contains(k.imported, name) {
			return name
		}
	}
	return ""
}

// essence is what a server does, with its secrets and saved keys written out, so that two can be compared. It is never shown.
func (k keyPlan) essence(c model.Connector) model.Server {
	literals := map[string]string{}
	lifted, _ := liftSecrets(c, func(secret org.Secret) string {
		name := fmt.Sprintf("patchbay_literal_%d", len(literals))
		literals[name] = secret.Value
		return name
	})
	expand := func(text string) string {
		return model.Expand(text, func(name string) string { return cmp.Or(literals[name], k.saved[name], "${"+name+"}") })
	}
	s := lifted.Server
	essence := model.Server{
		Transport: s.Transport, Command: s.Command, URL: expand(s.URL), BearerCommand: s.BearerCommand,
		Env: map[string]string{}, Headers: map[string]string{},
	}
	for _, arg := range s.Args {
		if s.KeysInArgs {
			arg = expand(arg)
		}
		essence.Args = append(essence.Args, arg)
	}
	for name, value := range s.Headers {
		essence.Headers[strings.ToLower(name)] = expand(value)
	}
	if s.Transport == model.Stdio {
		for name, value := range s.Env {
			essence.Env[name] = expand(value)
		}
		for _, name := range s.EnvKeys {
			essence.Env[name] = expand("${" + name + "}")
		}
	}
	return essence
}
