package org

import (
	"errors"
	"io/fs"
	"os"
	"testing"
)

// The sample notes `mcp rm docs`: the role qa loses it, and then its file goes.
func TestAnInterruptedChangeIsFinished(t *testing.T) {
	sample, err := os.ReadFile("testdata/journal-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	const before, after = "role: qa\nmcp: [docs]\n", "role: qa\nmcp: []\n"
	for role, finished := range map[string]bool{before: true, after: true, "role: qa\nmcp: [docs] # edited since\n": false} {
		t.Chdir(t.TempDir())
		for name, text := range map[string]string{"journal": string(sample), "qa.yaml": role, "docs.yaml": "id: docs\n"} {
			if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if err := Finish("journal"); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile("qa.yaml")
		_, entry := os.Stat("docs.yaml")
		_, note := os.Stat("journal")
		if want := map[bool]string{true: after, false: role}[finished]; string(got) != want || errors.Is(entry, fs.ErrNotExist) != finished || note == nil {
			t.Errorf("from %q: the role is %q, the entry %v, the journal %v", role, got, entry, note)
		}
	}
}
