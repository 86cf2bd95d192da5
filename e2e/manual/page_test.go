// Package manual holds the README and the pages under docs/ to the program: their examples run, and their links lead somewhere.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

// page is a Markdown file, split at its fences.
type page struct {
	name  string // from the top of the checkout
	prose string
	// examples are the lines of its shell blocks that call patchbay, without their comments.
	examples []string
}

var (
	fence   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	comment = regexp.MustCompile(`(^|\s+)#.*`)
	// call matches patchbay where a shell would run it, and the rest of the line.
	call = regexp.MustCompile(`(?:^(?:\w+=\S+ )*|[|&;] |\$\()patchbay(?: (.*)|$)`)
)

func readPage(t *testing.T, name string) page {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(harness.Root(t), name))
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	p := page{name: name, prose: fence.ReplaceAllString(text, "")}
	for _, block := range fence.FindAllStringSubmatch(text, -1) {
		if language := block[1]; language != "sh" && language != "bash" {
			continue
		}
		for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")) {
			if line = comment.ReplaceAllString(strings.TrimSpace(line), ""); call.MatchString(line) {
				p.examples = append(p.examples, line)
			}
		}
	}
	return p
}

func pages(t *testing.T) (all []page) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(harness.Root(t), pattern))
		if len(paths) == 0 {
			t.Fatalf("no page is named %s", pattern)
		}
		for _, path := range paths {
			all = append(all, readPage(t, strings.Replace(pattern, "*.md", filepath.Base(path), 1)))
		}
	}
	return all
}
