// Package proc runs other programs so that none of them, and none of their children, outlives patchbay.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"patchbay/base/model"
)

const (
	exitGrace      = 500 * time.Millisecond  // after its stdin closes
	terminateGrace = 1500 * time.Millisecond // after it is told to end
	drainGrace     = time.Second             // for output after the last process is gone
	maxOutput      = 16 << 20
)

// Spec says what to run. No shell is involved.
type Spec struct {
	Command string // looked up on the PATH of Env
	Args    []string
	Env     Env // the whole environment
	Dir     string
	// SpareChildren lets what the program started, such as the person's browser, live on once it has succeeded.
	SpareChildren bool
}

// Process is a running program in a process group of its own.
// Its owner reads Stdout and Stderr to their end and closes them.
type Process struct {
	Stdin, Stdout, Stderr *os.File

	cmd     *exec.Cmd
	group   group
	exited  chan struct{} // the program itself has ended
	done    chan struct{} // and so has all that it started
	err     error
	stopped atomic.Bool // it did not end by itself
}

// Start runs a program with pipes for its three streams.
func Start(spec Spec) (*Process, error) {
	path, err := LookPath(spec.Command, spec.Env, spec.Dir)
	if err != nil {
		return nil, err
	}
	cmd, err := command(path, spec.Args)
	if err != nil {
		return nil, err
	}
	cmd.Env, cmd.Dir = spec.Env.List(), spec.Dir

	p := &Process{cmd: cmd, exited: make(chan struct{}), done: make(chan struct{})}
	stdin, inW, inErr := os.Pipe()
	outR, stdout, outErr := os.Pipe()
	errR, stderr, errErr := os.Pipe()
	defer closeAll(stdin, stdout, stderr)
	p.Stdin, p.Stdout, p.Stderr = inW, outR, errR
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	if err = errors.Join(inErr, outErr, errErr); err == nil {
		err = p.launch(path, stdout)
	}
	if err != nil {
		closeAll(p.Stdin, p.Stdout, p.Stderr)
		return nil, err
	}
	go p.reap(spec.SpareChildren)
	return p, nil
}

func (p *Process) launch(path string, stdout *os.File) error {
	withdraw, err := announce(stdout)
	if err != nil {
		return err
	}
	defer withdraw()
	if err := p.cmd.Start(); err != nil {
		return explainStart(path, err)
	}
	if p.group, err = adopt(p.cmd.Process); err != nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
	}
	return err
}

// explainStart words the two failures of a script that the system blames on the file itself.
func explainStart(path string, err error) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	switch {
	case ok && failed.Op == "fork/exec" && errors.Is(err, syscall.ENOENT):
		return model.Errorf(model.NoCLI, "cannot run %s: its interpreter, or the folder to run it in, does not exist", path).
			WithFix("check the #! line at its top, and that its lines end in LF, not CRLF")
	case errors.Is(err, syscall.ENOEXEC):
		return model.Errorf(model.NoCLI, "cannot run %s: it is not a program for this machine", path).
			WithFix("for a script, add a #! line, or give its interpreter as the command and the script as an argument")
	}
	return err
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// reap waits for the program, then ends whatever it left behind.
func (p *Process) reap(spareChildren bool) {
	p.err = p.cmd.Wait()
	close(p.exited)
	if spareChildren && p.err == nil && !p.stopped.Load() {
		p.group.release()
	} else {
		p.group.sweep()
	}
	_ = p.Stdin.Close()
	// A process that left the group may hold the pipes open for ever.
	deadline := time.Now().Add(drainGrace)
	_ = p.Stdout.SetReadDeadline(deadline)
	_ = p.Stderr.SetReadDeadline(deadline)
	close(p.done)
}

// Wait returns how the program ended, once its whole group is gone.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop closes stdin, then terminates the group, then kills it, and returns when it is gone.
func (p *Process) Stop() {
	p.stopped.Store(true)
	_ = p.Stdin.Close()
	if p.exitsWithin(exitGrace) {
		<-p.done
		return
	}
	p.Terminate()
}

// Terminate is Stop for a program that does not end with its stdin.
func (p *Process) Terminate() {
	p.stopped.Store(true)
	if !p.exitsWithin(0) {
		p.group.terminate()
		if !p.exitsWithin(terminateGrace) {
			p.group.kill()
		}
	}
	<-p.done
}

func (p *Process) exitsWithin(wait time.Duration) bool {
	select {
	case <-p.exited:
	case <-time.After(wait):
	}
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Output runs a program to its end with an empty stdin, and returns the first 16 MiB of each stream.
// A non-zero exit is an *exec.ExitError. When ctx ends, so does the program, and the error is ctx's.
func Output(ctx context.Context, spec Spec) (stdout, stderr []byte, err error) {
	p, err := Start(spec)
	if err != nil {
		return nil, nil, err
	}
	_ = p.Stdin.Close()
	defer context.AfterFunc(ctx, p.Terminate)()
	var streams sync.WaitGroup
	streams.Go(func() { stdout = collect(p.Stdout) })
	stderr = collect(p.Stderr)
	streams.Wait()
	if err = p.Wait(); err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return stdout, stderr, err
}

func collect(stream *os.File) []byte {
	defer stream.Close()
	var out bytes.Buffer
	_, _ = io.CopyN(&out, stream, maxOutput)
	_, _ = io.Copy(io.Discard, stream)
	return out.Bytes()
}

// ExitText words the result of Wait: "exit status 127", "signal: killed".
func ExitText(err error) string {
	if err == nil {
		return "exit status 0"
	}
	return fmt.Sprint(err)
}
