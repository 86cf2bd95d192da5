package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/mattn/go-shellwords"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	saved, err := os.ReadFile(filepath.Join("..", "..", referenceFile))
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified(referenceFile, "the commands", strings.ReplaceAll(string(saved), "\r\n", "\n"), reference(commands())); diff != "" {
		t.Errorf("run `go run ./docs/generate`:\n%s", diff)
	}
}

func TestEveryExampleIsAValidCommandLine(t *testing.T) {
	var checked int
	for _, documented := range visible(commands()) {
		for line := range strings.Lines(strings.ReplaceAll(documented.Example, "\\\n    ", "")) {
			command, _, _ := strings.Cut(strings.TrimSpace(line), "  ") // a remark may follow
			example, ok := strings.CutPrefix(command, "patchbay ")
			if !ok {
				continue
			}
			words, err := shellwords.Parse(example)
			if err == nil {
				err = parse(words)
			}
			if checked++; err != nil {
				t.Errorf("patchbay %s: %v", example, err)
			}
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}

func parse(words []string) error {
	cmd, rest, err := commands().Find(words)
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err != nil {
		return err
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestReleaseFilesCoverEveryCommandAndShell(t *testing.T) {
	dir := t.TempDir()
	if err := writeReleaseFiles(commands(), dir); err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]int{"man/*.1.gz": len(visible(commands())), "completions/*": 4} {
		if found, _ := filepath.Glob(filepath.Join(dir, pattern)); len(found) != want {
			t.Errorf("%s: %d files, want %d", pattern, len(found), want)
		}
	}
}
