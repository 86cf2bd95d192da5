package manual

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"patchbay/e2e/harness"
)

var (
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`) // one with a scheme is not relative
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors are those that GitHub gives the headings.
func (p page) anchors() (all []string) {
	for _, found := range heading.FindAllStringSubmatch(p.prose, -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsLinked(t *testing.T) {
	all, linked := pages(t), map[string]bool{"README.md": true}
	for _, p := range all {
		for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
			file, anchor, _ := strings.Cut(found[1], "#")
			target := p.name
			if file != "" {
				target = path.Join(path.Dir(p.name), file)
				linked[target] = true
			}
			if _, err := os.Stat(filepath.Join(harness.Root(t), target)); err != nil {
				t.Errorf("%s links to %s, which is not there", p.name, found[1])
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s links to %s, which is no heading there", p.name, found[1])
			}
		}
	}
	for _, p := range all {
		if !linked[p.name] && path.Dir(p.name) == "docs" {
			t.Errorf("no page links to %s", p.name)
		}
	}
}
