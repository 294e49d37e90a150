//go:build unix

package child

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// groupLeaderScript runs as the leader of the child's process group. It kills the whole group when its input, a pipe from
// this process, closes. The pipe closes however this process dies.
const groupLeaderScript = `trap '' INT TERM HUP; read _; kill -KILL 0`

// KillWithParent arranges for cmd, which must not have started, to run in a new process group. The group is killed when
// release is called or this process dies.
func KillWithParent(cmd *exec.Cmd) (release func(), _ error) {
	leader := exec.Command("/bin/sh", "-c", groupLeaderScript)
	leader.Env, leader.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	pipe, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Process.Pid}
	return func() {
		_ = pipe.Close()
		_ = leader.Wait() // the leader kills itself too, so this is always an error
	}, nil
}

func (p *Process) start() (err error) {
	if p.release, err = KillWithParent(p.cmd); err != nil {
		return err
	}
	if err = p.cmd.Start(); err != nil {
		p.release()
	}
	return err
}

// SignalNamed returns the signal with a name such as INT, or 0.
func SignalNamed(name string) syscall.Signal { return unix.SignalNum("SIG" + name) }

// IsTerminating reports whether a signal is meant to end a process.
func IsTerminating(signal syscall.Signal) bool {
	switch signal {
	case 0, unix.SIGSTOP, unix.SIGTSTP, unix.SIGCONT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGWINCH:
		return false
	}
	return true
}
