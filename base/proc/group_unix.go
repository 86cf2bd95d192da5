//go:build unix

package proc

import (
	"os"
	"os/exec"
	"strconv"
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
	return g, watchdog.set(g.entry(), true)
}

func (g group) entry() string { return strconv.Itoa(-int(g)) }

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
func (g group) release() { _ = watchdog.set(g.entry(), false) }
