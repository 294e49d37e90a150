package child

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// KillWithParent does nothing on Windows, where a process can join a job object only after it has started.
func KillWithParent(*exec.Cmd) (release func(), _ error) { return func() {}, nil }

// start puts the child in a job object, which kills its members when its last handle closes.
func (p *Process) start() error {
	group, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	p.release = func() { _ = windows.CloseHandle(group) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(group, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		p.release()
		return err
	}
	_ = p.cmd.Process.WithHandle(func(process uintptr) { err = windows.AssignProcessToJobObject(group, windows.Handle(process)) })
	if err != nil {
		_ = p.cmd.Process.Kill()
		p.Wait()
	}
	return err
}

// SignalNamed returns the signal with a name such as INT, or 0. On Windows, every signal kills the process.
func SignalNamed(name string) syscall.Signal {
	return map[string]syscall.Signal{
		"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL, "BREAK": syscall.SIGTERM,
	}[name]
}

// IsTerminating reports whether a signal is meant to end a process.
func IsTerminating(syscall.Signal) bool { return true }
