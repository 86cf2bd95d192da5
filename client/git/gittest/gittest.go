// Package gittest makes real git repositories for tests.
package gittest

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// The prefixes of a file's content that make it something other than a plain file.
const (
	LinkTo     = "\x00link "
	Executable = "\x00exec "
)

// Repo commits files, by path, to a new repository at dir, and returns its file:// URL. No file touches
// the disk, so names may clash in case on any system. The test is skipped where there is no git.
func Repo(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter test <test@example.com> 0 +0000\ndata 0\n")
	for name, content := range files {
		mode := "100644"
		if target, ok := strings.CutPrefix(content, LinkTo); ok {
			mode, content = "120000", target
		} else if script, ok := strings.CutPrefix(content, Executable); ok {
			mode, content = "100755", script
		}
		fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", mode, name, len(content), content)
	}
	for _, args := range [][]string{{"init", "--quiet", "--bare", "--initial-branch=main", dir}, {"-C", dir, "fast-import", "--quiet"}} {
		cmd := exec.Command("git", args...)
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		cmd.Stdin = strings.NewReader(stream.String())
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	return (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(dir))}).String()
}
