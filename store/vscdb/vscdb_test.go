package vscdb

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The sample was written by SQLite with pages of 512 bytes, and copied while its log held a newer "switch".
const sample = "testdata/state.vscdb"

func TestGet(t *testing.T) {
	want := map[string]string{"long": strings.Repeat("0123456789", 200), "blob": "bytes", "switch": "new", "gone": "", "other": "", "key": ""}
	for i := range 80 {
		want[fmt.Sprint("key", i)] = fmt.Sprint("value", i)
	}
	for key, value := range want {
		if got, err := Get(sample, key); string(got) != value || err != nil {
			t.Errorf("%s is %q, %v", key, got, err)
		}
	}
}

func TestAMissingFileHasNoKeysAndACutOneIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.vscdb")
	if got, err := Get(path, "long"); got != nil || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	file, _ := os.ReadFile(sample)
	if got, err := get(bytes.NewReader(file[:2048]), bytes.NewReader(nil), "long"); err == nil {
		t.Errorf("got %q", got)
	}
}

func FuzzGet(f *testing.F) {
	file, _ := os.ReadFile(sample)
	log, _ := os.ReadFile(sample + "-wal")
	f.Add(file, log)
	f.Fuzz(func(t *testing.T, file, log []byte) {
		if got, _ := get(bytes.NewReader(file), bytes.NewReader(log), "long"); len(got) > len(file)+len(log)+1<<16 {
			t.Errorf("%d bytes came out of %d", len(got), len(file)+len(log))
		}
	})
}
