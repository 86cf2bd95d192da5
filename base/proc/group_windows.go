package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"patchbay/base/model"
)

// command starts the program suspended, since a child that it made before adopt would be outside the job.
func command(path string, args []string) (*exec.Cmd, error) {
	cmd := &exec.Cmd{Path: path, Args: append([]string{path}, args...)}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".exe", ".com":
		return cmd, nil
	case ".cmd", ".bat":
	default:
		return nil, model.Errorf(model.NoCLI, "cannot run %s: a command on Windows is an .exe, .com, .cmd or .bat file", path).
			WithFix("for a script, give its interpreter as the command and the script as an argument")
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
		_ = process.WithHandle(func(handle uintptr) {
			if err = windows.AssignProcessToJobObject(job, windows.Handle(handle)); err == nil {
				err = resume(handle)
			}
		})
	}
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return group(job), err
}

// resume goes by the process, since os/exec closes the handle of its first thread.
func resume(process uintptr) error {
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(process); uint32(status) != 0 {
		return windows.NTStatus(status)
	}
	return nil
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
