package vault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"filippo.io/age"

	"patchbay/base/home"
	"patchbay/base/model"
)

func TestMain(m *testing.M) {
	workFactor = 4
	for _, name := range []string{KindVariable, PassphraseVariable, PassphraseFileVariable, IdentityFileVariable} {
		os.Unsetenv(name)
	}
	os.Exit(m.Run())
}

// fakeKeyring stands for the OS keyring, which e2e/keys tests for real.
type fakeKeyring struct {
	items map[string]string
	err   error
	trips int
}

func (f *fakeKeyring) open(context.Context) error { f.trips++; return f.err }

func (f *fakeKeyring) get(ctx context.Context, _ []string) (map[string]string, error) {
	return f.items, f.open(ctx)
}

func (f *fakeKeyring) names(ctx context.Context) ([]string, error) {
	return slices.Collect(maps.Keys(f.items)), f.open(ctx)
}

func (f *fakeKeyring) put(ctx context.Context, values map[string]string) error {
	merge(f.items, values)
	return f.open(ctx)
}

func openWith(dirs home.Dirs, ring *fakeKeyring, prompt Prompt) *Vault {
	v := Open(dirs, prompt)
	v.keyring = ring
	return v
}

func absent() *fakeKeyring  { return &fakeKeyring{err: errNoKeyring} }
func present() *fakeKeyring { return &fakeKeyring{items: map[string]string{}} }

func typing(answers ...string) Prompt {
	return func(string) (string, error) {
		if len(answers) == 0 {
			return "", errors.New("asked too often")
		}
		answer := answers[0]
		answers = answers[1:]
		return answer, nil
	}
}

func put(t *testing.T, v *Vault, name, value string) {
	t.Helper()
	if err := v.Put(t.Context(), map[string]string{name: value}); err != nil {
		t.Fatal(err)
	}
}

func wantValue(t *testing.T, v *Vault, name, want string) {
	t.Helper()
	if got, err := v.Get(t.Context(), name); err != nil || got[name] != want {
		t.Fatalf("%s = %q, %v; want %q", name, got[name], err, want)
	}
}

func wantError(t *testing.T, err error, code model.Code, text string) {
	t.Helper()
	if !model.Is(err, code) || !strings.Contains(model.Explain(err), text) {
		t.Fatalf("got %v, want %s with %q", err, code, text)
	}
}

func private(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "private")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWithNoKeyringAndNoPassphraseNothingIsSaved(t *testing.T) {
	dirs := home.At(t.TempDir())
	err := openWith(dirs, absent(), nil).Put(t.Context(), map[string]string{"K": "canary-41"})
	wantError(t, err, model.NeedsPassphrase, PassphraseFileVariable)
	if _, err := os.Stat(dirs.State); err == nil {
		t.Error("files were written")
	}
}

func TestFileVaultIsPrivateAndEncrypted(t *testing.T) {
	dirs := home.At(t.TempDir())
	v := openWith(dirs, absent(), typing("pass", "pass"))
	put(t, v, "K", "canary-41")
	put(t, v, "L", "two") // with no second prompt
	paths, _ := filepath.Glob(filepath.Join(v.dir, "*"))
	for _, path := range append(paths, v.dir, dirs.State) {
		data, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		if bytes.Contains(data, []byte("canary-41")) || bytes.Contains(data, []byte("AGE-SECRET-KEY")) {
			t.Errorf("%s holds a secret in clear", path)
		}
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
	}
	wantValue(t, openWith(dirs, absent(), typing("wrong", "pass")), "K", "canary-41")

	_, err := openWith(dirs, absent(), typing("a", "b", "c")).Get(t.Context(), "K")
	wantError(t, err, model.NeedsPassphrase, "not the vault's passphrase")
	_, err = openWith(dirs, absent(), typing("pass")).Get(WithoutPrompt(t.Context()), "K")
	wantError(t, err, model.NeedsPassphrase, "locked")
}

func TestANewPassphraseIsTypedTwice(t *testing.T) {
	dirs := home.At(t.TempDir())
	wantError(t, openWith(dirs, absent(), typing("one", "two")).Ready(t.Context()), model.NeedsPassphrase, "differ")
	wantError(t, openWith(dirs, absent(), typing("", "")).Ready(t.Context()), model.NeedsPassphrase, "empty")
}

func TestPassphraseFile(t *testing.T) {
	dirs := home.At(t.TempDir())
	put(t, openWith(dirs, absent(), typing("a pass ", "a pass ")), "K", "v")
	t.Setenv(PassphraseVariable, "${"+PassphraseVariable+"}") // as some agent clients forward an unset one
	for _, text := range []string{"a pass ", "a pass \n", "\uFEFFa pass \r\n"} {
		t.Setenv(PassphraseFileVariable, private(t, text))
		wantValue(t, openWith(dirs, absent(), nil), "K", "v")
	}
	if runtime.GOOS != "windows" {
		_ = os.Chmod(os.Getenv(PassphraseFileVariable), 0o644)
		_, err := openWith(dirs, absent(), nil).Get(t.Context(), "K")
		wantError(t, err, model.VaultFailed, "chmod 600")
	}
}

func TestIdentityFile(t *testing.T) {
	dirs := home.At(t.TempDir())
	mine, _ := age.GenerateHybridIdentity()
	other, _ := age.GenerateHybridIdentity()
	t.Setenv(IdentityFileVariable, private(t, "# created: today\r\n"+mine.String()+"\r\n"))
	put(t, openWith(dirs, absent(), nil), "K", "v")
	wantValue(t, openWith(dirs, absent(), nil), "K", "v")

	for text, want := range map[string]string{other.String(): "another identity", "junk": "no age identity"} {
		t.Setenv(IdentityFileVariable, private(t, text))
		wantError(t, openWith(dirs, absent(), nil).Put(t.Context(), map[string]string{"L": "w"}), model.VaultFailed, want)
	}
	t.Setenv(IdentityFileVariable, "")
	wantError(t, openWith(dirs, absent(), typing("p", "p")).Ready(t.Context()), model.VaultFailed, IdentityFileVariable)
}

func TestTheChoiceIsKept(t *testing.T) {
	t.Setenv(PassphraseVariable, "pass")
	t.Run("the keyring goes away", func(t *testing.T) {
		dirs := home.At(t.TempDir())
		put(t, openWith(dirs, present(), nil), "K", "v")
		v := openWith(dirs, absent(), nil)
		if err := v.Put(t.Context(), map[string]string{"L": "w"}); !errors.Is(err, errNoKeyring) || !v.file.isNew() {
			t.Fatalf("a second vault was started: %v", err)
		}
	})
	t.Run("a keyring appears", func(t *testing.T) {
		dirs, ring := home.At(t.TempDir()), present()
		put(t, openWith(dirs, absent(), nil), "K", "v")
		wantValue(t, openWith(dirs, ring, nil), "K", "v")
		if ring.trips > 0 {
			t.Error("the keyring was asked")
		}
	})
	t.Run("a locked keyring is not an absent one", func(t *testing.T) {
		v := openWith(home.At(t.TempDir()), &fakeKeyring{err: errLocked}, nil)
		if err := v.Ready(t.Context()); !errors.Is(err, errLocked) || !v.file.isNew() {
			t.Fatalf("got %v", err)
		}
	})
	t.Run("the variable switches for one run", func(t *testing.T) {
		dirs, ring := home.At(t.TempDir()), present()
		put(t, openWith(dirs, ring, nil), "K", "in the keyring")
		t.Setenv(KindVariable, " File")
		wantValue(t, openWith(dirs, ring, nil), "K", "")
		put(t, openWith(dirs, ring, nil), "K", "in the file")
		t.Setenv(KindVariable, "")
		wantValue(t, openWith(dirs, ring, nil), "K", "in the keyring")
		t.Setenv(KindVariable, "cloud")
		wantError(t, openWith(dirs, ring, nil).Ready(t.Context()), model.VaultFailed, "keyring or file")
	})
}

func TestTheVaultStaysClosedUnlessItHoldsWhatIsAsked(t *testing.T) {
	dirs, ring := home.At(t.TempDir()), present()
	put(t, openWith(dirs, ring, nil), "K", "v")
	ring.trips = 0
	v := openWith(dirs, ring, nil)
	wantValue(t, v, "OTHER", "")
	put(t, v, "OTHER", "")
	if err := v.PutNoted(t.Context(), nil, map[string]string{"K": "hello"}); err != nil {
		t.Fatal(err)
	}
	if index, _ := v.Index(); !index.Has("K") || index.Note("K") != "hello" || ring.trips > 0 {
		t.Errorf("index %+v after %d trips", index.file, ring.trips)
	}
}

func TestADamagedFileIsNeverOverwritten(t *testing.T) {
	t.Setenv(PassphraseVariable, "pass")
	for _, name := range []string{"secrets.age", "identity.age"} {
		dirs := home.At(t.TempDir())
		put(t, openWith(dirs, absent(), nil), "K", "v")
		path := filepath.Join(dirs.State, "vault", name)
		data, _ := os.ReadFile(path)
		cut := data[:len(data)-5]
		_ = os.WriteFile(path, cut, 0o600)
		wantError(t, openWith(dirs, absent(), nil).Put(t.Context(), map[string]string{"L": "w"}), model.VaultFailed, path)
		if after, _ := os.ReadFile(path); !bytes.Equal(after, cut) {
			t.Errorf("%s was rewritten", name)
		}
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	t.Setenv(PassphraseVariable, "pass")
	dirs := home.At(t.TempDir())
	var writers sync.WaitGroup
	for n := range 16 {
		writers.Go(func() {
			if err := openWith(dirs, absent(), nil).Put(t.Context(), map[string]string{fmt.Sprint("K", n): "v"}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	v := openWith(dirs, absent(), nil)
	for n := range 16 {
		wantValue(t, v, fmt.Sprint("K", n), "v")
	}
}

func TestOpensTheStoredSample(t *testing.T) {
	t.Setenv(PassphraseVariable, "sample")
	v := Open(home.Dirs{State: filepath.Join("testdata", "v1")}, nil)
	wantValue(t, v, "DOCS_TOKEN", "sample-value")
	if index, _ := v.Index(); !slices.Equal(index.Names(), []string{"DOCS_TOKEN"}) || index.Note("login/docs") != "a note" {
		t.Errorf("index %+v", index.file)
	}
}

func TestRefusesANewerFormat(t *testing.T) {
	v := Open(home.At(t.TempDir()), nil)
	_ = os.MkdirAll(v.dir, 0o700)
	_ = os.WriteFile(v.IndexPath(), []byte(`{"version":2}`), 0o600)
	wantError(t, v.Ready(t.Context()), model.VaultFailed, "upgrade")
}
