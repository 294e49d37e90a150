// Package child starts processes that cannot outlive this process and do not inherit its secrets.
package child

import (
	"cmp"
	"io"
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
	// Env is added to the environment that the child inherits.
	Env    []string
	Output *os.File
	// Errors, if set, takes the standard error in place of Output.
	Errors *os.File
	// Input, if set, is the standard input. It cannot be a terminal, which only the foreground process group may read.
	Input io.Reader
}

// secretVariables may hold the server's credentials, so a child does not inherit them.
var secretVariables = []string{
	"DOGGED_USERNAME", "DOGGED_PASSWORD", "SCRAPYD_USERNAME", "SCRAPYD_PASSWORD", "DOGGED_SERVER", "DOGGED_STORE",
	"DOGGED_WEBHOOK",
}

// Process is a running child.
type Process struct {
	cmd *exec.Cmd
	// release kills the child and its descendants. They are also killed if this process dies.
	release func()
}

// Start starts a command. The caller must Wait for it.
func Start(c *Command) (*Process, error) {
	p := &Process{cmd: exec.Command(c.Path, c.Args...)}
	p.cmd.Stdout, p.cmd.Stderr = c.Output, cmp.Or(c.Errors, c.Output)
	if c.Input != nil {
		p.cmd.Stdin = c.Input
	}
	p.cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(secretVariables, strings.ToUpper(name))
	}), c.Env...)
	return p, p.start()
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Wait waits for the process to exit, then kills any descendants that are still running.
func (p *Process) Wait() *os.ProcessState {
	_ = p.cmd.Wait() // ProcessState carries the same information
	p.release()
	return p.cmd.ProcessState
}

// Signal sends a signal to the process. If the signal cannot be sent, as on Windows, it kills the process.
func (p *Process) Signal(signal syscall.Signal) {
	if p.cmd.Process.Signal(signal) != nil {
		_ = p.cmd.Process.Kill() // it may have ended already
	}
}
