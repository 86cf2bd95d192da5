// Package harness runs the built binary in tests: in a scratch home, as a command or in a terminal.
package harness

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var builds sync.Map // import path -> func() (string, error)

// Binary returns the path of the patchbay binary, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	return Build(t, "patchbay")
}

// Build returns the path of the Go program with this import path, such as "patchbay/e2e/testserver".
// All test packages of a checkout share the result, so it is linked once.
func Build(t testing.TB, importPath string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(importPath, sync.OnceValues(func() (string, error) { return build(importPath) }))
	program, err := once.(func() (string, error))()
	if err != nil {
		t.Fatalf("building %s: %v", importPath, err)
	}
	return program
}

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// These are read before any test can change them.
var (
	startDir, _ = os.Getwd()
	startEnv    = os.Environ()
	startPath   = os.Getenv("PATH")
	cacheDir, _ = os.UserCacheDir()
)

var root = sync.OnceValues(func() (string, error) {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, visitSources(dir)
		}
	}
	return "", fmt.Errorf("no go.mod above %s", startDir)
})

// visitSources lists every source folder, which makes `go test` drop a cached
// result when the binary's code changes. It cannot see what a child process reads.
func visitSources(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != dir && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
}

func build(importPath string) (string, error) {
	dir, err := root()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(dir))
	program := filepath.Join(cmp.Or(cacheDir, os.TempDir()), "patchbay-e2e", fmt.Sprintf("%x", sum[:6]), path.Base(importPath))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	unlock, err := lock(program + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = unlock() }()
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", program, importPath)
	cmd.Dir, cmd.Env = dir, startEnv
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return program, nil
}

// lock waits for as long as another package's build takes.
func lock(path string) (func() error, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(path)
	return file.Unlock, file.Lock()
}
