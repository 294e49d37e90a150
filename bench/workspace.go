package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// workspace is a temporary folder that holds freshly built programs.
type workspace struct{ dir string }

func newWorkspace() (*workspace, error) {
	dir, err := os.MkdirTemp("", "dogged-bench-")
	w := &workspace{dir}
	for _, program := range []string{
		"../cmd/dogged", "../examples/site", "../examples/suppliers", "../internal/testkit/realpages/fieldspider",
		"../internal/testkit/pgtest/scratchdb",
		"../internal/testkit/testnet/manyhosts", "peers/colly", "peers/fetch",
	} {
		if err == nil {
			build := exec.Command("go", "build", "-o", w.path(filepath.Base(program)))
			build.Dir = program
			build.Env = append(os.Environ(), "CGO_ENABLED=0")
			build.Stderr = os.Stderr
			err = build.Run()
		}
	}
	return w, err
}

func (w *workspace) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

func (w *workspace) write(name, content string) error {
	return os.WriteFile(w.path(name), []byte(content), 0o600)
}

// command returns a command that runs in the workspace. program is the name of a program built there, or an absolute path.
func (w *workspace) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(w.path(program), args...)
	command.Dir = w.dir
	return command
}

// measurement is the time and memory that one process used.
type measurement struct {
	wall, cpu time.Duration
	peakMB    float64
}

func (w *workspace) run(program string, args ...string) (measurement, error) {
	command := w.command(program, args...)
	start := time.Now()
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %v: %w\n%s", program, args, err, output)
	}
	state := command.ProcessState
	if state == nil {
		return measurement{}, err
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // Maxrss is in bytes on macOS, and in KiB elsewhere
		peak *= 1024
	}
	return measurement{time.Since(start), state.UserTime() + state.SystemTime(), peak / 1e6}, err
}

func median(measurements []measurement, of func(measurement) float64) float64 {
	var values []float64
	for _, c := range measurements {
		values = append(values, of(c))
	}
	slices.Sort(values)
	return values[len(values)/2]
}
