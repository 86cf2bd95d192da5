//go:build unix

package proc

import (
	"fmt"
	"os"
	"sync"
	"syscall"
)

// watchdogScript sleeps in read until our end of its pipe closes, which the kernel does however
// patchbay ends. Each line is the whole list, so the last one names what still runs. An entry is a
// group's id, negated, or for a program that is being started the inode of its stdout.
const watchdogScript = `while read -r line; do entries=$line; done
for entry in $entries; do
	[ "$entry" -lt 0 ] || entry=$(ls -l /proc/[0-9]*/fd/1 | sed -n "s|.* /proc/\([0-9]*\)/fd/1 -> pipe:\[$entry\]\$|-\1|p" | tr '\n' ' ')
	groups="$groups $entry"
done
[ -n "$groups" ] || exit 0
strays() {
	cd /proc && for pid in [0-9]*; do
		read -r stat <"$pid/stat" || continue
		set -- ${stat##*) } # state, parent, group, session
		case " $groups " in *" -$4 "*) [ "$3" = "$4" ] || echo "$pid" ;; esac
	done
}
kill -s TERM -- $groups $(strays); sleep 1; kill -s KILL -- $groups $(strays)`

// watchdog is one small shell for all groups. A second copy of patchbay would cost ten times the memory.
var watchdog = watcher{entries: map[string]bool{}}

type watcher struct {
	mu      sync.Mutex
	entries map[string]bool
	pipe    *os.File
}

func (w *watcher) set(entry string, running bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.entries, entry); running {
		w.entries[entry] = true
	}
	var line []byte
	for entry := range w.entries {
		line = append(append(line, entry...), ' ')
	}
	line = append(line, '\n')
	if _, err := w.pipe.Write(line); err == nil {
		return nil
	}
	return w.start(line)
}

func (w *watcher) start(line []byte) error {
	_ = w.pipe.Close()
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	defer read.Close()
	w.pipe = write
	shell, err := os.StartProcess("/bin/sh", []string{"sh", "-c", watchdogScript, "patchbay-watchdog"}, &os.ProcAttr{
		Dir:   "/",
		Env:   []string{"PATH=/bin:/usr/bin:" + os.Getenv("PATH")},
		Files: []*os.File{read, nil, nil},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return fmt.Errorf("cannot start the watchdog that stops servers when patchbay is killed: %w", err)
	}
	_ = shell.Release()
	_, err = write.Write(line)
	return err
}
