//go:build unix

package main

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

// runCapped is [user.run] under limits that the kernel enforces: megabytes of writable memory, seconds of CPU time, and
// 256 open files. A command that passes the first or second dies, which fails the test. Unlike a limit on the clock's time,
// none depends on the machine's load.
func (u user) runCapped(megabytes, cpuSeconds, code int, args ...string) string {
	u.Helper()
	if runtime.GOOS != "linux" {
		u.Skip("only Linux counts mapped memory towards RLIMIT_DATA")
	}
	command := u.command(args...)
	command.Path = need.Program(u.T, "prlimit")
	limits := []string{
		"prlimit", fmt.Sprint("--data=", megabytes*1_000_000), fmt.Sprint("--cpu=", cpuSeconds), "--nofile=256", "--",
	}
	command.Args = slices.Concat(limits, command.Args)
	command.Env = append(command.Env, "GOMAXPROCS=2") // each thread's stack counts too
	output, err := command.CombinedOutput()
	if command.ProcessState == nil || command.ProcessState.ExitCode() != code {
		u.Fatalf("%v, with %d MB and %d s: %v, want exit %d\n%.3000s", args, megabytes, cpuSeconds, err, code, output)
	}
	return string(output)
}
