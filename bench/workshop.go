package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// workshop is a scratch folder that holds freshly built programs.
type workshop struct{ dir string }

func newWorkshop() (*workshop, error) {
	dir, err := os.MkdirTemp("", "dogged-bench-")
	w := &workshop{dir}
	for _, program := range []string{
		"../cmd/dogged", "../examples/site", "../internal/pgtest/scratchdb",
		"../internal/testnet/manyhosts", "peers/colly", "peers/fetch",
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

func (w *workshop) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

// cost is what one process took.
type cost struct {
	wall, cpu time.Duration
	peakMB    float64
}

func (w *workshop) run(program string, args ...string) (cost, error) {
	command := exec.Command(w.path(program), args...)
	command.Dir = w.dir
	start := time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%s %v: %w\n%s", program, args, err, output)
	}
	state := command.ProcessState
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which alone counts in bytes
		peak *= 1024
	}
	return cost{time.Since(start), state.UserTime() + state.SystemTime(), peak / 1e6}, nil
}

// site starts the supplier directory, and returns its URL and what stops it.
func (w *workshop) site(args ...string) (url string, stop func(), err error) {
	return w.serve("site", append(args, "-port", "0")...)
}

// serve starts a program that prints a URL, and returns that and what stops it.
func (w *workshop) serve(program string, args ...string) (url string, stop func(), err error) {
	command := exec.Command(w.path(program), args...)
	out, err := command.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	if err := command.Start(); err != nil {
		return "", nil, err
	}
	url, err = bufio.NewReader(out).ReadString('\n')
	return strings.TrimSpace(url), func() {
		_ = command.Process.Signal(os.Interrupt)
		_ = command.Wait()
	}, err
}

func median(costs []cost, of func(cost) float64) float64 {
	var values []float64
	for _, c := range costs {
		values = append(values, of(c))
	}
	slices.Sort(values)
	return values[len(values)/2]
}
