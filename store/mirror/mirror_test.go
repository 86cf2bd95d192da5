package mirror

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pgregory.net/rapid"

	"patchbay/base/model"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func put(name, details string) Change {
	return Change{Row: Row{Name: name, ID: "id", Version: "1.0.0", Category: "Other", Description: "About " + name}, Details: []byte(details)}
}

func contents(t rapid.TB, store Store) map[string]string {
	index, err := store.Read()
	if err != nil {
		t.Fatal(err)
	}
	held := map[string]string{}
	for _, row := range index.Rows {
		details, err := store.Details(index, row.Name)
		if err != nil {
			t.Fatal(err)
		}
		held[row.Name] = string(details)
	}
	return held
}

func commit(t *testing.T, store Store, changes ...Change) {
	update, err := store.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer update.Close()
	if err := update.Append(changes, "", noon); err != nil {
		t.Fatal(err)
	}
	if _, err := update.Commit(); err != nil {
		t.Fatal(err)
	}
}

func TestOpensVersion1(t *testing.T) {
	want := map[string]string{"com.example/a": `{"n":1}`, "com.example/b": `{"n":2}`}
	if got := contents(t, Store{"testdata/copy-v1"}); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	store := Store{filepath.Join(t.TempDir(), "copy")}
	journal, _ := os.ReadFile("testdata/journal-v1")
	_ = os.WriteFile(store.path+".journal", journal, 0o600)
	commit(t, store)
	if got := contents(t, store); !maps.Equal(got, want) {
		t.Errorf("the journal gives %v", got)
	}
}

func TestDetailsOutliveASync(t *testing.T) {
	store := At(t.TempDir(), "r")
	commit(t, store, put("b/b", `{"n":1}`), put("c/c", `{}`))
	old, _ := store.Read()
	commit(t, store, put("a/a", `{"moves":"the others"}`), put("c/c", ""))
	if details, err := store.Details(old, "b/b"); string(details) != `{"n":1}` {
		t.Errorf("got %s, %v", details, err)
	}
	if _, err := store.Details(old, "c/c"); !model.Is(err, model.NotFound) {
		t.Errorf("a deleted server gives %v", err)
	}
}

// Wherever a kill cuts the journal, the next update has exactly the pages before the cut.
func TestResumesFromAnyCut(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		_ = os.RemoveAll(filepath.Join(dir, "registry"))
		store := At(dir, "r")
		update, _ := store.Begin(t.Context())
		states, ends := []map[string]string{{}}, []int64{0}
		for range rapid.IntRange(1, 4).Draw(t, "pages") {
			state := maps.Clone(states[len(states)-1])
			var changes []Change
			for range rapid.IntRange(0, 4).Draw(t, "changes") {
				name := rapid.StringMatching(`[a-c]/x`).Draw(t, "name")
				details := rapid.SampledFrom([]string{"", `{}`, `{"cursor":"x"}`}).Draw(t, "details")
				changes = append(changes, put(name, details))
				if state[name] = details; details == "" {
					delete(state, name)
				}
			}
			if err := update.Append(changes, "next", noon); err != nil {
				t.Fatal(err)
			}
			states, ends = append(states, state), append(ends, update.size)
		}
		update.Close()
		cut := rapid.Int64Range(0, update.size).Draw(t, "cut")
		_ = os.Truncate(store.path+".journal", cut)

		update, err := store.Begin(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer update.Close()
		if _, err := update.Commit(); err != nil {
			t.Fatal(err)
		}
		whole := len(ends) - 1
		for ends[whole] > cut {
			whole--
		}
		if got := contents(t, store); !maps.Equal(got, states[whole]) {
			t.Fatalf("got %v, want %v", got, states[whole])
		}
	})
}

func FuzzDamagedFiles(f *testing.F) {
	copied, _ := os.ReadFile("testdata/copy-v1")
	journal, _ := os.ReadFile("testdata/journal-v1")
	f.Add(copied, journal)
	f.Add(copied[:len(copied)/2], []byte("0\t-1\ta\tb\tc\td\n{}\n"))
	f.Add(copied[5:], journal[3:])
	f.Fuzz(func(t *testing.T, copied, journal []byte) {
		store := Store{filepath.Join(t.TempDir(), "copy")}
		_ = os.WriteFile(store.path, copied, 0o600)
		_ = os.WriteFile(store.path+".journal", journal, 0o600)
		if _, err := store.Read(); err != nil && !model.Is(err, model.Conflict) {
			t.Fatal(err)
		}
		commit(t, store, put("new/one", `{}`))
		index, err := store.Read()
		if _, found := index.Find("new/one"); err != nil || !found {
			t.Fatalf("an update did not mend the copy: %v", err)
		}
	})
}
