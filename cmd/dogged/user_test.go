//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

// user runs commands in a temporary folder, as a person at a shell would.
type user struct {
	*testing.T
	dir string
	env []string
	// wrapper is the command, with its options, that every command is run through.
	wrapper []string
}

func newUser(t *testing.T) user {
	u := user{T: t, dir: t.TempDir()}
	u.must(dependOnSources())
	return u
}

// onBothStores runs a test as a user of each kind of store.
func onBothStores(t *testing.T, test func(u user)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(newUser(t)) })
	t.Run("postgres", func(t *testing.T) { test(newUser(t).withStore(pgtest.Store(t))) })
}

// withStore returns a copy of u whose commands use the given store.
func (u user) withStore(store string) user {
	u.env = append(slices.Clone(u.env), "DOGGED_STORE="+store)
	return u
}

func (u user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) site(config testsite.Config) *testsite.Site {
	u.Helper()
	site, err := testsite.Start(config)
	u.must(err)
	u.Cleanup(site.Close)
	return site
}

func crawlSuppliers(site *testsite.Site, flags ...string) []string {
	return append([]string{"dogged", "crawl", root + "/examples/suppliers.yaml", "-a", "url=" + site.URL()}, flags...)
}

type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	exited         chan struct{}
}

// command prepares a command that inherits no environment, so that the developer's proxy or store cannot affect it.
func (u user) command(args ...string) *exec.Cmd {
	args = slices.Concat(u.wrapper, []string{filepath.Join(bin, args[0])}, args[1:])
	command := exec.CommandContext(u.Context(), args[0], args[1:]...)
	command.Dir = u.dir
	command.Env = append([]string{"TERM=xterm"}, u.env...)
	return command
}

func (u user) start(args ...string) *process {
	u.Helper()
	p := &process{Cmd: u.command(args...), exited: make(chan struct{})}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	u.must(p.Start())
	go func() {
		_ = p.Wait()
		close(p.exited)
	}()
	return p
}

// wait returns the exit code, which is -1 after a kill.
func (p *process) wait() int {
	<-p.exited
	return p.ProcessState.ExitCode()
}

func (p *process) kill() int {
	_ = p.Process.Kill() // it may have ended already
	return p.wait()
}

// run runs a command, checks its exit code, and returns its standard output followed by its standard error.
func (u user) run(code int, args ...string) string {
	u.Helper()
	p := u.start(args...)
	if got := p.wait(); got != code {
		u.Fatalf("%v: exit %d, want %d\n%s%s", args, got, code, &p.stdout, &p.stderr)
	}
	return p.stdout.String() + p.stderr.String()
}

func (u user) status() (s crawl.Status) {
	u.Helper()
	u.must(json.Unmarshal([]byte(u.run(0, "dogged", "status", "--json")), &s))
	return s
}

func (u user) read(name string) []byte {
	u.Helper()
	data, err := os.ReadFile(filepath.Join(u.dir, name))
	u.must(err)
	return data
}

func (u user) write(name, content string) {
	u.Helper()
	u.must(os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600))
}

// column returns, for each line of a JSON Lines file, the given fields joined by commas. The result is sorted.
func (u user) column(name string, fields ...string) (values []string) {
	u.Helper()
	for line := range bytes.Lines(u.read(name)) {
		var record map[string]json.RawMessage
		u.must(json.Unmarshal(line, &record))
		var parts []string
		for _, field := range fields {
			parts = append(parts, strings.Trim(string(record[field]), `"`))
		}
		values = append(values, strings.Join(parts, ","))
	}
	slices.Sort(values)
	return values
}

func (u user) wantDistinct(name, field string, want int) {
	u.Helper()
	values := u.column(name, field)
	if n, distinct := len(values), len(slices.Compact(values)); n != want || distinct != want {
		u.Errorf("%s has %d records, %d of them distinct; want %d", name, n, distinct, want)
	}
}

func (u user) wantText(got string, wants ...string) {
	u.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			u.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}
