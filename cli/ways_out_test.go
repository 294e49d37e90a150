//go:build unix

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/dogged-crawler/dogged"
)

// troubleEnv makes the test binary a program built on Main, and names the trouble that it runs into.
const troubleEnv = "DOGGED_TEST_TROUBLE"

// chainSite serves five pages, each of which links to the next. Before it serves one, it calls before.
func chainSite(t *testing.T, before func(w http.ResponseWriter, page int)) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := 0
		if _, err := fmt.Sscanf(r.URL.Path, "/%d", &page); err != nil {
			http.NotFound(w, r)
			return
		}
		before(w, page)
		fmt.Fprintf(w, `<html><a href="/%d">next</a>`, min(page+1, 5))
	}))
	t.Cleanup(site.Close)
	return site.URL + "/1"
}

func chainSpider(name, store string, onPage func(url string)) *dogged.Spider {
	return &dogged.Spider{
		Name: name, Args: map[string]string{"url": ""}, Start: []string{"${url}"},
		Options: dogged.Options{Store: store, Name: name, Delay: dogged.Zero, Concurrency: 1},
		Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
			onPage(p.URL)
			p.Follow("a", "start")
			return p.Emit("page", p.URL, map[string]string{"url": p.URL})
		}},
	}
}

func overflowStack(n int) int { return overflowStack(n+1) + 1 } //nolint:staticcheck // it is meant never to return

// TestProgramInTrouble is not a test: it is the program that runInTrouble starts.
func TestProgramInTrouble(t *testing.T) {
	trouble := os.Getenv(troubleEnv)
	var err error
	switch {
	case trouble == "":
		return
	case trouble == "full": // no file may grow
		err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{})
	case trouble == "read-only" && os.Getuid() == 0: // permissions do not bind root
		err = syscall.Setuid(65534)
	}
	if err != nil {
		t.Fatal(err)
	}
	os.Args = os.Args[slices.Index(os.Args, "--"):]
	Main(chainSpider("chain", "", func(url string) {
		if !strings.HasSuffix(url, "/4") {
			return
		}
		switch trouble {
		case "kill":
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		case "panic":
			go panic("on a goroutine of the spider's own")
		case "fatal":
			debug.SetMaxStack(1 << 20)
			os.Exit(overflowStack(0))
		default:
			return
		}
		select {}
	}))
}

func runInTrouble(t *testing.T, trouble string, args ...string) (syscall.WaitStatus, string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(self, append([]string{"-test.run=^TestProgramInTrouble$", "--"}, args...)...)
	command.Env = append(os.Environ(), troubleEnv+"="+trouble)
	out, err := command.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return command.ProcessState.Sys().(syscall.WaitStatus), string(out)
}

type lockedOutput struct {
	sync.Mutex
	text bytes.Buffer
}

func (o *lockedOutput) Write(p []byte) (int, error) {
	o.Lock()
	defer o.Unlock()
	return o.text.Write(p)
}

// wantExit runs a command in this process, and checks its exit code and a part of its output.
func wantExit(t *testing.T, spiders []*dogged.Spider, code int, part string, args ...string) {
	t.Helper()
	var out lockedOutput
	got := (&app{console: console{"dogged", &out, &out}, spiders: spiders}).run(args)
	if got != code || !strings.Contains(out.text.String(), part) {
		t.Errorf("%q: exit %d, want %d and %q\n%s", args, got, code, part, &out.text)
	}
}

func TestACrashDoesNotExitTwo(t *testing.T) {
	url := chainSite(t, func(http.ResponseWriter, int) {})
	for trouble, message := range map[string]string{"panic": "panic: on a goroutine", "fatal": "fatal error: stack overflow"} {
		status, out := runInTrouble(t, trouble, "crawl", "-a", "url="+url, "--store", t.TempDir())
		if !status.Signaled() || status.Signal() != syscall.SIGABRT || status.CoreDump() || !strings.Contains(out, message) {
			t.Errorf("%s: status %#x\n%.1000s", trouble, status, out)
		}
	}
}

// makeReadOnly lets everyone read a store, and nobody but root write it.
func makeReadOnly(t *testing.T, store string) {
	files, err := filepath.Glob(store + "/*")
	for _, file := range files {
		err = errors.Join(err, os.Chmod(file, 0o444))
	}
	if err = errors.Join(err, os.Chmod(store, 0o555), os.Chmod(filepath.Dir(store), 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Chmod(store, 0o700) })
}

func TestAStoreThatCannotBeWrittenCanBeRead(t *testing.T) {
	url := chainSite(t, func(http.ResponseWriter, int) {})
	for _, c := range []struct {
		ending, trouble, remedy string
		done                    int
	}{
		{"none", "full", "make room", 5}, {"kill", "full", "make room", 3},
		{"none", "read-only", "copy the store", 5}, {"kill", "read-only", "copy the store", 3},
	} {
		t.Run(c.ending+" "+c.trouble, func(t *testing.T) {
			store := t.TempDir()
			runInTrouble(t, c.ending, "crawl", "-a", "url="+url, "--store", store)
			if c.trouble == "read-only" {
				makeReadOnly(t, store)
			}
			want := func(code int, part string, args ...string) {
				t.Helper()
				status, out := runInTrouble(t, c.trouble, append(args, "--store", store)...)
				if status.ExitStatus() != code || !strings.Contains(out, part) {
					t.Errorf("%q: status %#x, want %d and %q\n%s", args, status, code, part, out)
				}
			}
			want(0, fmt.Sprint(c.done, " done"), "status")
			want(0, "is consistent", "verify")
			want(0, fmt.Sprint("Exported ", c.done, " items"), "export", "-o", "-")
			want(0, "/3", "requests", "--state", "done")
			want(0, "chain", "list")
			want(1, c.remedy, "refresh", "--force")
			want(1, c.remedy, "crawl", "-a", "url="+url)
			if c.trouble == "full" {
				want(0, "Deleted", "delete", "chain")
			}
		})
	}
}

func TestARunEndsWhenItsStoreIsTakenAway(t *testing.T) {
	for name, takeAway := range map[string]func(store string) error{
		"the folder is removed": os.RemoveAll,
		"the folder is moved":   func(store string) error { return os.Rename(store, store+".old") },
		"the log is removed":    func(store string) error { return os.Remove(store + "/chain.db-wal") },
		"the file is replaced": func(store string) error {
			return errors.Join(os.WriteFile(store+"/new", nil, 0o600), os.Rename(store+"/new", store+"/chain.db"))
		},
	} {
		store := filepath.Join(t.TempDir(), "store")
		url := chainSite(t, func(_ http.ResponseWriter, page int) {
			if page > 2 {
				t.Errorf("%s: the run went on to page %d", name, page)
			} else if page == 2 {
				if err := takeAway(store); err != nil {
					t.Error(err)
				}
			}
		})
		spiders := []*dogged.Spider{chainSpider("chain", store, func(string) {})}
		wantExit(t, spiders, exitFailed, "was removed, moved or replaced", "crawl", "-a", "url="+url)
	}
}

func TestEveryCommandUsesTheSpidersStore(t *testing.T) {
	url, nothing := chainSite(t, func(http.ResponseWriter, int) {}), func(string) {}
	t.Setenv("DOGGED_STORE", t.TempDir())
	both := []*dogged.Spider{chainSpider("first", t.TempDir(), nothing), chainSpider("second", t.TempDir(), nothing)}
	wantExit(t, both, 0, "", "crawl", "second", "-a", "url="+url)
	for _, spiders := range [][]*dogged.Spider{both, both[1:]} {
		wantExit(t, spiders, 0, "5 done", "status")
		wantExit(t, spiders, 0, "second", "list")
		wantExit(t, spiders, 0, "Exported 5 items", "export", "second", "-o", "-")
		wantExit(t, spiders, exitUsage, "there is no crawl", "status", "--store", t.TempDir())
	}
	wantExit(t, both[1:], 0, "", "crawl", url, "--name", "bare", "--delay", "0")
	wantExit(t, both[1:], 0, "Deleted", "delete", "bare")
	wantExit(t, nil, 0, "There is no crawl", "list")
}

func TestUnpause(t *testing.T) {
	var limited atomic.Bool
	url := chainSite(t, func(w http.ResponseWriter, _ int) {
		if limited.Swap(false) {
			w.Header().Set("Retry-After", "31536000")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	t.Setenv("DOGGED_STORE", t.TempDir())
	limited.Store(true)
	wantExit(t, nil, exitShort, "dogged unpause c", "crawl", url, "--name", "c", "--delay", "0")
	wantExit(t, nil, 0, "dogged unpause c", "status")
	wantExit(t, nil, exitUsage, "no host matches", "unpause", "--host", "other.test")
	wantExit(t, nil, 0, "Unpaused 1 host", "unpause", "--host", "127.*")
	wantExit(t, nil, 0, "", "crawl", url, "--name", "c", "--delay", "0")
	wantExit(t, nil, 0, "1 done, 0 pending", "status")

	limited.Store(true)
	var out lockedOutput
	(&app{console: console{"dogged", &out, &out}}).run([]string{"check", url, "--recursive"})
	wantExit(t, nil, 0, "Unpaused 1 host", "unpause", "--check")
	wantExit(t, nil, 0, "No host was paused", "unpause", "--check")
}
