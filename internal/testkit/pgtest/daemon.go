package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// nobody is the user and group ID that the servers get when tests run as root, because they refuse to run as root.
const nobody = 65534

func makeTempDir() (string, error) {
	dir, err := os.MkdirTemp("", "dogged-pg-")
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	return dir, err
}

func command(dir, program string, args ...string) (*exec.Cmd, error) {
	path, err := findProgram(program)
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"LC_ALL=C"}, sysProcAttr()
	return cmd, err
}

// daemon is a running server.
type daemon struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// startDaemon starts a program, and waits until it logs a line that contains ready.
func startDaemon(dir, ready, program string, args ...string) (*daemon, error) {
	cmd, err := command(dir, program, args...)
	if err != nil {
		return nil, err
	}
	log, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var logged strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); fmt.Fprintln(&logged, lines.Text()) {
		if strings.Contains(lines.Text(), ready) {
			d := &daemon{cmd, make(chan struct{})}
			go func() {
				_, _ = io.Copy(io.Discard, log)
				_ = cmd.Wait() // the server is always stopped by a signal, so its exit status means nothing
				close(d.exited)
			}()
			return d, nil
		}
	}
	return nil, fmt.Errorf("%s did not start: %w\n%s", program, cmd.Wait(), &logged)
}

func (d *daemon) stop(signal os.Signal) {
	_ = d.cmd.Process.Signal(signal) // the process may have exited already
	<-d.exited
}
