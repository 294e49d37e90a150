package pgtest

import (
	"os"
	"syscall"
)

// sysProcAttr makes the server exit if the test process is killed, and makes it run as nobody under root.
func sysProcAttr() *syscall.SysProcAttr {
	a := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		a.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return a
}
