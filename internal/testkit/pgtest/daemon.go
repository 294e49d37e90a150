package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// nobody is who the servers run as under root, which they refuse.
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

// startDaemon returns once the program has logged that it is ready.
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
				_ = cmd.Wait() // it only ever ends by a signal
				close(d.exited)
			}()
			return d, nil
		}
	}
	return nil, fmt.Errorf("%s did not start: %w\n%s", program, cmd.Wait(), &logged)
}

func (d *daemon) stop(signal os.Signal) {
	_ = d.cmd.Process.Signal(signal) // it may have ended already
	<-d.exited
}
