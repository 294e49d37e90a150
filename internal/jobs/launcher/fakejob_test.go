//go:build unix

package launcher

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/dogged-crawler/dogged/internal/jobs/job"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// TestMain lets the test binary act as a job, since a launcher runs a spider file by starting its own executable.
func TestMain(m *testing.M) {
	if os.Getenv(job.ReportEnv) != "" {
		os.Exit(runFakeJob())
	}
	// Under the race detector, each job would otherwise wait for a second before it exits.
	check(os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0"))
	defer pgtest.Done()
	m.Run()
}

// instruction tells a fake job to write a report and then, if Exit is set, to exit with that code.
type instruction struct {
	Report job.Report
	Exit   *int
}

// runFakeJob connects to the test, sends the job's name, and follows instructions until the test hangs up.
// It sends the name of each signal that it gets. SIGINT then ends it, unless it has the argument on_interrupt=ignore.
func runFakeJob() int {
	args := map[string]string{}
	for _, arg := range os.Args {
		if pair, ok := strings.CutPrefix(arg, "--arg="); ok {
			name, value, _ := strings.Cut(pair, "=")
			args[name] = value
		}
	}
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGUSR1)
	fmt.Println("log of", args["name"])
	check(os.WriteFile(os.Getenv(job.ItemsEnv), []byte("items of "+args["name"]), 0o600))
	conn := must(net.Dial("tcp", args["test"]))
	fmt.Fprintln(conn, args["name"])
	go func() {
		for s := range signals {
			fmt.Fprintln(conn, s)
			if s == syscall.SIGINT && args["on_interrupt"] != "ignore" {
				os.Exit(130)
			}
		}
	}()
	for decoder, path := json.NewDecoder(conn), os.Getenv(job.ReportEnv); ; {
		var next instruction
		if decoder.Decode(&next) != nil {
			return 130
		}
		check(cmp.Or(os.WriteFile(path+".new", must(json.Marshal(next.Report)), 0o600), os.Rename(path+".new", path)))
		if next.Exit != nil {
			return *next.Exit
		}
	}
}

// fakeJob is the test's end of the connection to a job's process.
type fakeJob struct {
	*testing.T
	name  string
	conn  net.Conn
	lines *bufio.Scanner
}

// acceptJob waits for the next job's process to start.
func (f *fixture) acceptJob() *fakeJob {
	f.Helper()
	conn, err := f.listener.Accept()
	if err != nil {
		f.Fatalf("no job started: %v", err)
	}
	f.conns = append(f.conns, conn)
	check(conn.SetDeadline(f.deadline))
	p := &fakeJob{T: f.T, conn: conn, lines: bufio.NewScanner(conn)}
	p.lines.Scan()
	p.name = p.lines.Text()
	return p
}

// wantStarts waits for the named jobs' processes to start, in any order, and returns them in the order of the names.
func (f *fixture) wantStarts(names ...string) []*fakeJob {
	f.Helper()
	started := make([]*fakeJob, len(names))
	for range names {
		p := f.acceptJob()
		i := slices.Index(names, p.name)
		if i < 0 || started[i] != nil {
			f.Fatalf("%q started; want each of %q once", p.name, names)
		}
		started[i] = p
	}
	return started
}

func (f *fixture) wantStart(name string) *fakeJob {
	f.Helper()
	return f.wantStarts(name)[0]
}

func (p *fakeJob) send(i instruction) { check(json.NewEncoder(p.conn).Encode(i)) }

func (p *fakeJob) reportPages(n int64) {
	p.send(instruction{Report: job.Report{Counts: job.Counts{Pages: n}}})
}

func (p *fakeJob) exit(code int, report job.Report) { p.send(instruction{report, &code}) }

func (p *fakeJob) succeed() { p.exit(0, job.Report{Final: true}) }

func (p *fakeJob) wantSignal(want os.Signal) {
	p.Helper()
	if !p.lines.Scan() || p.lines.Text() != want.String() {
		p.Fatalf("%s got the signal %q (%v); want %q", p.name, p.lines.Text(), p.lines.Err(), want)
	}
}

// wantKilled waits for the process to end without having caught another signal.
func (p *fakeJob) wantKilled() {
	p.Helper()
	if p.lines.Scan() || p.lines.Err() != nil {
		p.Fatalf("%s is still running: %q (%v)", p.name, p.lines.Text(), p.lines.Err())
	}
}
