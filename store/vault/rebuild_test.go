package vault

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"patchbay/base/home"
	"patchbay/base/model"
)

// lose replaces the index with text, or deletes it for "deleted".
func lose(t *testing.T, v *Vault, text string) {
	t.Helper()
	err := os.Remove(v.IndexPath())
	if text != "deleted" {
		err = os.WriteFile(v.IndexPath(), []byte(text), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func wantNames(t *testing.T, v *Vault, want ...string) {
	t.Helper()
	if index, err := v.Index(); err != nil || !slices.Equal(index.Names(), want) {
		t.Fatalf("got %+v, %v; want %v", index, err, want)
	}
}

func TestALostIndexIsRebuilt(t *testing.T) {
	t.Setenv(PassphraseVariable, "pass")
	for _, text := range []string{"deleted", "", "{}", "null", "\x00\x00", `{"version":1,"vault":"fi`, `{"vault":"cloud"}`, `{"file":7}`} {
		for _, ring := range []*fakeKeyring{absent(), present()} {
			dirs := home.At(t.TempDir())
			running := openWith(dirs, ring, nil)
			put(t, running, "K", "v")
			lose(t, running, text)
			wantNames(t, running, "K")
			lose(t, running, text)
			put(t, openWith(dirs, ring, nil), "L", "w")
			wantNames(t, running, "K", "L")
			wantValue(t, running, "K", "v")
		}
	}
}

func TestAPinnedRevisionOutlastsTheIndex(t *testing.T) {
	t.Setenv(PassphraseVariable, "pass")
	for _, ring := range []*fakeKeyring{absent(), present()} {
		v := openWith(home.At(t.TempDir()), ring, nil)
		revision := func() string {
			index, err := v.Index()
			if err != nil {
				t.Fatal(err)
			}
			return index.Revision("K")
		}
		for _, next := range []string{"w", ""} {
			put(t, v, "K", "v")
			pinned := revision()
			if err := v.Pin(t.Context(), "K", "ABSENT"); err != nil {
				t.Fatal(err)
			}
			wantNames(t, v, "K")
			if lose(t, v, "deleted"); revision() != pinned {
				t.Errorf("the revision went from %s to %s", pinned, revision())
			}
			put(t, v, "K", next)
			if lose(t, v, "deleted"); revision() == pinned {
				t.Errorf("the value %q has the old one's revision", next)
			}
		}
		if index, err := v.Index(); err != nil || len(index.revisions) > 0 {
			t.Errorf("a pin outlived its item: %+v, %v", index, err)
		}
	}
}

func TestALostIndexKeepsTheChoiceAndTheOtherVault(t *testing.T) {
	t.Setenv(PassphraseVariable, "pass")
	dirs, ring := home.At(t.TempDir()), present()
	with := func(kind string) *Vault {
		t.Setenv(KindVariable, kind)
		return openWith(dirs, ring, nil)
	}
	put(t, with(""), "K", "in the keyring")
	put(t, with("file"), "L", "in the file")
	lose(t, with(""), "deleted")
	wantNames(t, with(""), "K")
	wantNames(t, with("file"), "L")
}

func TestALostIndexWaitsForAClosedVault(t *testing.T) {
	t.Run("file", func(t *testing.T) {
		dirs := home.At(t.TempDir())
		put(t, openWith(dirs, absent(), typing("p", "p")), "K", "v")
		v := openWith(dirs, present(), typing("p"))
		lose(t, v, "deleted")
		_, err := v.Index()
		wantError(t, err, model.NeedsPassphrase, "patchbay keys list")
		wantValue(t, v, "K", "v")
		wantNames(t, v, "K")
	})
	t.Run("keyring", func(t *testing.T) {
		ring := present()
		v := openWith(home.At(t.TempDir()), ring, nil)
		put(t, v, "K", "v")
		lose(t, v, "deleted")
		ring.err, ring.trips = errLocked, 0
		for range 3 {
			if _, err := v.Index(); !errors.Is(err, errLocked) || ring.trips != 1 {
				t.Fatalf("got %v after %d trips", err, ring.trips)
			}
		}
		ring.err = nil
		wantValue(t, v, "K", "v")
	})
}

func TestTheKeyringOutlivesTheStateFolder(t *testing.T) {
	ring := present()
	ring.items["K"] = "v"
	v := openWith(home.At(t.TempDir()), ring, nil)
	put(t, v, "L", "w")
	wantNames(t, v, "K", "L")

	v = openWith(home.At(t.TempDir()), ring, nil)
	if _, err := v.Recover(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantNames(t, v, "K", "L")
}

func TestAnOpenPromptBlocksNoQuietReader(t *testing.T) {
	dirs := home.At(t.TempDir())
	put(t, openWith(dirs, absent(), typing("p", "p")), "K", "v")
	v := openWith(dirs, absent(), nil)
	v.AskWith(func(ctx context.Context, _ bool, try func(string) error) error {
		_, err := v.Get(WithoutPrompt(ctx), "K")
		wantError(t, err, model.NeedsPassphrase, "locked")
		return try("p")
	})
	wantValue(t, v, "K", "v")
}

func TestOtherHomesEntriesAreNotOurs(t *testing.T) {
	for name, other := range map[string]bool{"ABC123": false, "login/docs/ab12": false, home.At("/x").ID + "/K": true} {
		if inOtherHome(name) != other {
			t.Errorf("%s: want %t", name, other)
		}
	}
}
