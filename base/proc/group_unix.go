//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// command puts the program in a session of its own, which also keeps it off our terminal.
func command(path string, args []string) (*exec.Cmd, error) {
	return &exec.Cmd{Path: path, Args: append([]string{path}, args...), SysProcAttr: &syscall.SysProcAttr{Setsid: true}}, nil
}

// group is the id of a process group, and of the session around it.
type group int

func adopt(process *os.Process) (group, error) {
	g := group(process.Pid)
	return g, watchdog.set(g, true)
}

func (g group) signal(signal syscall.Signal) (reached bool) {
	for _, target := range append(strays(int(g)), -int(g)) {
		reached = syscall.Kill(target, signal) == nil || reached
	}
	return reached
}

func (g group) terminate() { g.signal(syscall.SIGTERM) }

func (g group) kill() { g.signal(syscall.SIGKILL) }

// sweep ends the members that outlived the group's leader.
func (g group) sweep() {
	if g.signal(syscall.SIGTERM) {
		for deadline := time.Now().Add(exitGrace); g.signal(0) && time.Now().Before(deadline); {
			time.Sleep(5 * time.Millisecond)
		}
		g.kill()
	}
	g.release()
}

// release leaves the group's members to themselves.
func (g group) release() { _ = watchdog.set(g, false) }

// watchdogScript sleeps in read until our end of its pipe closes, which the kernel does however
// patchbay ends. Each line is the whole list of groups, so the last one names those still running.
const watchdogScript = `while read -r line; do groups=$line; done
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
var watchdog = watcher{groups: map[group]bool{}}

type watcher struct {
	mu     sync.Mutex
	groups map[group]bool
	pipe   *os.File
}

func (w *watcher) set(g group, running bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.groups, g); running {
		w.groups[g] = true
	}
	var line []byte
	for id := range w.groups {
		line = fmt.Appendf(line, "-%d ", id)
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
