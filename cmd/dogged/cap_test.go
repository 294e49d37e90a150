//go:build unix

package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

// capped returns a copy of u whose commands run under limits that the kernel enforces: megabytes of writable memory, seconds
// of CPU time, 256 open files, and any more options of prlimit. A command that passes the first or second dies. Unlike a limit
// on the clock's time, none depends on the machine's load.
//
// Linux does not count a mapping that replaces a reservation, as Go's do, until the next one is made. So a command dies at the
// first growth of its memory after the one that passed the cap.
func (u user) capped(megabytes, cpuSeconds int, more ...string) user {
	u.Helper()
	if runtime.GOOS != "linux" {
		u.Skip("only Linux counts mapped memory towards RLIMIT_DATA")
	}
	u.wrapper = slices.Concat([]string{
		need.Program(u.T, "prlimit"), fmt.Sprint("--data=", megabytes*1_000_000), fmt.Sprint("--cpu=", cpuSeconds), "--nofile=256",
	}, more, []string{"--"})
	u.env = append(slices.Clone(u.env), "GOMAXPROCS=2") // each thread's stack counts too
	return u
}

// runCapped is [user.run] under [user.capped]. A command that hangs uses no CPU time, so it is killed after three minutes.
func (u user) runCapped(megabytes, cpuSeconds, code int, args ...string) string {
	u.Helper()
	p := u.capped(megabytes, cpuSeconds).start(args...)
	defer time.AfterFunc(3*time.Minute, func() { p.kill() }).Stop()
	if p.wait() != code {
		u.Fatalf("%v, with %d MB and %d s: %v, want exit %d\n%.3000s%.3000s",
			args, megabytes, cpuSeconds, p.ProcessState, code, &p.stdout, &p.stderr)
	}
	return p.stdout.String() + p.stderr.String()
}

// Some kernels and sandboxes accept these limits and enforce nothing, and then every test under a cap would prove nothing.
func TestTheCapsAreEnforced(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	url := "url=" + u.hostOf(u.codedPage("", ""))
	p := u.capped(300, 20).start("killer", "crawl", "-a", url, "--name", "by-allocating")
	if p.wait() != -1 || !strings.Contains(p.stderr.String(), "memory") {
		t.Errorf("400 MB under a cap of 300: %v\n%.1000s", p.ProcessState, &p.stderr)
	}
	if p := u.capped(300, 1).start("killer", "crawl", "-a", url, "--name", "by-computing"); p.wait() != -1 {
		t.Errorf("a long loop under a cap of a second: %v\n%.1000s", p.ProcessState, &p.stderr)
	}
}
