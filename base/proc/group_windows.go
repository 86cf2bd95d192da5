package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func command(path string, args []string) (*exec.Cmd, error) {
	cmd := &exec.Cmd{Path: path, Args: append([]string{path}, args...)}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".cmd" && ext != ".bat" {
		return cmd, nil
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return nil, err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	cmd.SysProcAttr.CmdLine, err = BatchCommandLine(path, args)
	return cmd, err
}

// group is a job object. Windows ends its members when the last handle closes, however patchbay ends.
type group windows.Handle

func adopt(process *os.Process) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	if err = group(job).limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err == nil {
		_ = process.WithHandle(func(handle uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	}
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return group(job), err
}

func (g group) limit(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(windows.Handle(g), windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// terminate kills, since Windows has no polite signal for a program without a console.
func (g group) terminate() { g.kill() }

func (g group) kill() { _ = windows.TerminateJobObject(windows.Handle(g), 1) }

func (g group) sweep() { _ = windows.CloseHandle(windows.Handle(g)) }

// release leaves the group's members to themselves.
func (g group) release() {
	_ = g.limit(0)
	g.sweep()
}
