// Package child starts processes that cannot outlive this one, and that are not given its secrets.
package child

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// Command is a program to run.
type Command struct {
	Path string
	Args []string
	// Env is added to what is passed on of this process's own.
	Env    []string
	Output *os.File
}

// secretVariables are the variables that hold the server's credentials, or may.
var secretVariables = []string{
	"DOGGED_USERNAME", "DOGGED_PASSWORD", "SCRAPYD_USERNAME", "SCRAPYD_PASSWORD", "DOGGED_SERVER", "DOGGED_STORE",
}

// Process is a running child.
type Process struct {
	cmd *exec.Cmd
	// release ends the child and whatever it has started. The end of this process does the same.
	release func()
}

// Start starts a command. The caller must Wait for it.
func Start(c *Command) (*Process, error) {
	p := &Process{cmd: exec.Command(c.Path, c.Args...)}
	p.cmd.Stdout, p.cmd.Stderr = c.Output, c.Output
	p.cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(secretVariables, strings.ToUpper(name))
	}), c.Env...)
	return p, p.start()
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Wait returns when the process has ended, and ends whatever it has left running.
func (p *Process) Wait() *os.ProcessState {
	_ = p.cmd.Wait() // the state says the same
	p.release()
	return p.cmd.ProcessState
}

// Signal sends a signal. Where that one cannot be sent, it kills the process.
func (p *Process) Signal(signal syscall.Signal) {
	if p.cmd.Process.Signal(signal) != nil {
		_ = p.cmd.Process.Kill() // it may have ended already
	}
}
