package safefile

import (
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Windows refuses to replace a file that is open, and to open one that is being replaced.
func TestReadersAndAWriterShareAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := WriteCache(file, []byte("whole")); err != nil {
		t.Fatal(err)
	}
	var done atomic.Bool
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for !done.Load() {
				if data, err := Read(file, 5); string(data) != "whole" {
					t.Errorf("read %q, %v", data, err)
					return
				}
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	for range 300 {
		if err := WriteCache(file, []byte("whole")); err != nil {
			t.Error(err)
			break
		}
	}
	done.Store(true)
	readers.Wait()
}
