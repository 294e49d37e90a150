//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// heldCrawl is a crawl that runs on a terminal. Its page /held stays in flight until release is closed.
type heldCrawl struct {
	user
	args    []string
	release chan struct{}
	command *exec.Cmd
	screen  *bufio.Reader
}

func startHeldCrawl(t *testing.T) *heldCrawl {
	t.Helper()
	t.Parallel()
	h, arrived := &heldCrawl{user: newUser(t), release: make(chan struct{})}, make(responseSignal, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/held" {
			arrived.notify()
			select {
			case <-h.release:
			case <-r.Context().Done():
			}
		}
		fmt.Fprint(w, `<html><a href="/held"></a><a href="/last"></a>`)
	}))
	t.Cleanup(server.Close)
	h.args = []string{"dogged", "crawl", server.URL, "-o", "out.jsonl", "--per-host", "1", "--name", "mine"}
	h.command = h.user.command(h.args...)
	terminal, err := pty.StartWithSize(h.command, &pty.Winsize{Rows: 24, Cols: 100})
	h.must(err)
	t.Cleanup(func() { _ = terminal.Close() })
	h.screen = bufio.NewReader(terminal)
	<-arrived
	return h
}

// awaitText reads the terminal until text appears.
func (h *heldCrawl) awaitText(text string) {
	h.Helper()
	var seen []byte
	for !strings.HasSuffix(string(seen), text) {
		b, err := h.screen.ReadByte()
		if err != nil {
			h.Fatalf("%q never appeared in %q", text, seen)
		}
		seen = append(seen, b)
	}
}

func (h *heldCrawl) wantExit(code int, state string, done int64) {
	h.Helper()
	_, _ = io.Copy(io.Discard, h.screen)
	_ = h.command.Wait()
	if got, s := h.command.ProcessState.ExitCode(), h.status(); got != code || s.State != state || s.Requests.Done != done {
		h.Errorf("exit %d, %s, %+v", got, s.State, s.Requests)
	}
}

func TestASignalFinishesThePagesInFlight(t *testing.T) {
	for signal, code := range map[os.Signal]int{os.Interrupt: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			h := startHeldCrawl(t)
			h.must(h.command.Process.Signal(signal))
			h.awaitText("Finishing the pages in flight")
			close(h.release)
			h.awaitText("Run the same command to carry on")
			h.wantExit(code, crawl.Stopped, 2)
			h.wantDistinct("out.jsonl", "url", 2)
			h.wantText(h.run(0, h.args...), "Resuming crawl mine: 2 done, 1 pending")
			h.wantDistinct("out.jsonl", "url", 3)
		})
	}
}

func TestASecondSignalExitsAtOnce(t *testing.T) {
	h := startHeldCrawl(t)
	h.must(h.command.Process.Signal(os.Interrupt))
	h.awaitText("Ctrl-C again")
	h.must(h.command.Process.Signal(os.Interrupt))
	h.wantExit(130, crawl.Interrupted, 1)
	close(h.release)
	h.wantText(h.run(0, h.args...), "interrupted: recovered 1 request in flight")
	h.wantDistinct("out.jsonl", "url", 3)
}

func TestWhileACrawlRuns(t *testing.T) {
	h := startHeldCrawl(t)
	h.awaitText("\r\x1b[K1 done, 2 pending, 0 failed, 1 item | ")
	h.awaitText("left")
	h.wantText(h.run(1, h.args...), fmt.Sprintf(`crawl "mine" is already running in process %d`, h.command.Process.Pid))
	h.wantText(h.run(1, "dogged", "delete", "mine"), "already running")
	h.wantText(h.run(0, "dogged", "requests", "--state", "in_flight"), "/held")
	for s := h.status(); s.Feeds[0].Lag > 0; s = h.status() {
		continue
	}
	h.wantDistinct("out.jsonl", "url", 1)
	h.run(0, "dogged", "verify")
	if s := h.status(); s.State != crawl.Running || s.Requests.InFlight != 1 || len(s.Runs) != 1 {
		t.Errorf("%+v", s)
	}
	close(h.release)
	h.wantExit(0, crawl.Finished, 3)
}
