// Package vaulttest gives a test a file vault that opens at once and never touches a keyring.
package vaulttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"patchbay/store/vault"
)

// Env returns the NAME=VALUE pairs that give a process such a vault.
func Env(t testing.TB) []string {
	t.Helper()
	identity, err := age.GenerateHybridIdentity()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "identity.txt")
	if err := os.WriteFile(path, []byte(identity.String()+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{vault.KindVariable + "=file", vault.IdentityFileVariable + "=" + path}
}

// Use gives this process such a vault until the test ends.
func Use(t testing.TB) {
	t.Helper()
	for _, pair := range Env(t) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}
