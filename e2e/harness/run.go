package harness

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 after a signal
}

// Command prepares patchbay with these arguments, for a test that starts it itself.
func (h *Home) Command(args ...string) *exec.Cmd {
	h.t.Helper()
	return h.Program(Binary(h.t), args...)
}

// Program prepares any program to run in this home.
func (h *Home) Program(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = h.Work, h.Environ()
	// A grandchild that holds the output open must not hang the test.
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// Run runs patchbay to its end, with no terminal and an empty stdin.
func (h *Home) Run(args ...string) Result {
	h.t.Helper()
	return h.RunInput("", args...)
}

// RunInput is Run with text on stdin.
func (h *Home) RunInput(stdin string, args ...string) Result {
	h.t.Helper()
	cmd := h.Command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return Start(h.t, cmd).Wait()
}

// OK runs patchbay, fails the test unless it exits with 0, and returns its stdout.
func (h *Home) OK(args ...string) string {
	h.t.Helper()
	result := h.Run(args...)
	if result.Code != 0 {
		h.t.Fatalf("patchbay %s: exit status %d\n%s%s", strings.Join(args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// JSON is OK with --json, decoded into target.
func (h *Home) JSON(target any, args ...string) {
	h.t.Helper()
	stdout := h.OK(append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), target); err != nil {
		h.t.Fatalf("patchbay --json %s: %v\n%s", strings.Join(args, " "), err, stdout)
	}
}

// Process is a program that runs beside the test. It is stopped when the test ends.
type Process struct {
	Cmd            *exec.Cmd
	Stdin          io.WriteCloser // nil if the command had its own
	Stdout, Stderr Output         // empty if the command had its own

	t    testing.TB
	done chan struct{}
}

// Start starts a command, and takes over each of its streams that is not set.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, t: t}
	var err error
	if cmd.Stdin == nil {
		if p.Stdin, err = cmd.StdinPipe(); err != nil {
			t.Fatal(err)
		}
	}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.Stderr
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p.watch()
	return p
}

func (p *Process) watch() {
	p.done = make(chan struct{})
	go func() {
		_ = p.Cmd.Wait()
		close(p.done)
	}()
	p.t.Cleanup(func() {
		ranOn := !p.Ended()
		p.Signal(syscall.SIGTERM)
		select {
		case <-p.done:
		case <-time.After(10 * time.Second):
			p.Signal(os.Kill)
			<-p.done
		}
		if log := p.Stderr.String(); p.t.Failed() && ranOn && log != "" {
			p.t.Logf("the stderr of %s ends with:\n%s", filepath.Base(p.Cmd.Path), log[max(0, len(log)-600):])
		}
	})
}

// Signal sends a signal, unless the program has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.Cmd.Process.Signal(signal) }

// Ended reports whether the program has ended.
func (p *Process) Ended() bool { return closed(p.done) }

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Wait waits for the program to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not end\n%s%s", p.Cmd, &p.Stdout, &p.Stderr)
	}
	return Result{p.Stdout.String(), p.Stderr.String(), p.Cmd.ProcessState.ExitCode()}
}

// WaitFor waits until stdout or stderr matches a regular expression, and returns its last group, or else the match.
func (p *Process) WaitFor(pattern string) string {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	var match []string
	poll(func() bool {
		ended := p.Ended()
		match = re.FindStringSubmatch(p.Stdout.String() + p.Stderr.String())
		return match != nil || ended
	})
	if match == nil {
		p.t.Fatalf("%s never printed %q\n%s%s", p.Cmd, pattern, &p.Stdout, &p.Stderr)
	}
	return match[len(match)-1]
}
