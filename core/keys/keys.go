// Package keys resolves, saves and lists keys: the environment, with the vault on top.
package keys

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/store/vault"
)

// Prompt asks a person for a line that is not shown as it is typed.
type Prompt = vault.Prompt

// Keys are one home's keys. The vault under them also holds items that are not keys, such as
// logins: their names have a slash, so they are never listed and no connector can ask for one.
type Keys struct {
	*vault.Vault
}

// Open does no I/O. prompt is nil where nobody can be asked for the vault's passphrase.
func Open(dirs home.Dirs, prompt Prompt) *Keys {
	return &Keys{vault.Open(dirs, prompt)}
}

// Resolve returns the values of names, in their order and in one trip to the vault.
// If any is not set, it fails with model.MissingKey.
func (k *Keys) Resolve(ctx context.Context, names []string) ([]model.Secret, error) {
	secrets, err := k.Lookup(ctx, names)
	if err != nil || len(secrets) == len(names) {
		return secrets, err
	}
	return nil, Missing(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(secrets, func(s model.Secret) bool { return s.Name == name })
	}))
}

// Missing is the error for keys that are needed and not set.
func Missing(names []string) *model.Error {
	fixes := make([]string, len(names))
	for i, name := range names {
		fixes[i] = "patchbay keys set " + name
		if CheckName(name) != nil {
			fixes[i] = "export " + name + " (the vault holds only upper-case names)"
		}
		if isReserved(name) {
			fixes[i] = "stop asking for " + name + ", which patchbay never hands out"
		}
	}
	err := model.Errorf(model.MissingKey, "needs %s in the vault", strings.Join(names, ", ")).WithFix("%s", strings.Join(fixes, "; "))
	err.Keys = names
	return err
}

// Lookup is Resolve for optional keys: those that are not set are left out.
func (k *Keys) Lookup(ctx context.Context, names []string) ([]model.Secret, error) {
	if len(names) == 0 {
		return nil, nil
	}
	saved, err := k.Get(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isName(name) })...)
	if err != nil {
		return nil, err
	}
	var secrets []model.Secret
	for _, name := range names {
		if value := saved[name]; value != "" {
			secrets = append(secrets, model.Secret{Name: name, Value: value, FromVault: true})
		} else if value := fromEnv(name); value != "" {
			secrets = append(secrets, model.Secret{Name: name, Value: value})
		}
	}
	return secrets, nil
}

// Present reports whether a key is set, without opening the vault. While the index
// cannot be read no key counts as missing, so that Resolve gets to say what is wrong.
func (k *Keys) Present(name string) bool {
	index, err := k.Index()
	return isName(name) && (err != nil || index.Has(name)) || fromEnv(name) != ""
}

// InVault reports whether the vault holds a key, without opening it.
func (k *Keys) InVault(name string) bool { return k.revision(name) != "" }

// Stamp changes whenever the value of one of the keys does. It does not open the vault.
func (k *Keys) Stamp(names []string) string {
	if len(names) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, name := range names {
		state := k.revision(name)
		if state == "" {
			state = fromEnv(name)
		}
		fmt.Fprintf(sum, "%q%q", name, state)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
}

// revision treats a broken index as empty. Every call that can fail reports it.
func (k *Keys) revision(name string) string {
	index, err := k.Index()
	if err != nil || !isName(name) {
		return ""
	}
	return index.Revision(name)
}

// Set saves a key, without the white space around its value.
func (k *Keys) Set(ctx context.Context, name, value string) error {
	return k.SetAll(ctx, map[string]string{name: value})
}

// SetAll saves several keys in one trip, or none if one of them is refused.
func (k *Keys) SetAll(ctx context.Context, values map[string]string) error {
	trimmed := make(map[string]string, len(values))
	for name, value := range values {
		if err := Check(name, value); err != nil {
			return err
		}
		trimmed[name] = strings.TrimSpace(value)
	}
	return k.Put(ctx, trimmed)
}

// Unset removes a key from the vault, and reports whether it was there.
func (k *Keys) Unset(ctx context.Context, name string) (removed bool, err error) {
	if err := CheckName(name); err != nil {
		return false, err
	}
	index, err := k.Recover(ctx)
	if err != nil {
		return false, err
	}
	err = k.Put(ctx, map[string]string{name: ""})
	return index.Has(name) && err == nil, err
}

func fromEnv(name string) string {
	if isReserved(name) {
		return ""
	}
	return strings.TrimSpace(home.Getenv(name))
}
