//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

// runAdvice has a shell run the command that follows a label in some output, as a user who pastes it would.
func (u user) runAdvice(output, label string) string {
	u.Helper()
	_, rest, found := strings.Cut(output, label)
	command, _, _ := strings.Cut(rest, "\n")
	if !found {
		u.Fatalf("%q is missing from:\n%s", label, output)
	}
	shell := exec.CommandContext(u.Context(), "/bin/sh", "-c", command)
	shell.Dir, shell.Env = u.dir, append([]string{"PATH=" + bin}, u.env...)
	printed, err := shell.CombinedOutput()
	if err != nil {
		u.Fatalf("%s: %v\n%s", command, err, printed)
	}
	return string(printed)
}

func TestTrapsAreStoppedOrPointedOut(t *testing.T) {
	const calendar = "/it's;$(exit)/"
	site := httptest.NewServer(testnet.Routes{
		"/":     testnet.Links(calendar+"2500/1", "/deep/", "/logo"),
		"/logo": testnet.Typed("image/png", "\x89PNG\r\n\x1a\n\x00"),
		"*": func(w http.ResponseWriter, r *http.Request) {
			var year int
			if _, err := fmt.Sscanf(r.URL.Path, calendar+"%d/1", &year); err == nil {
				testnet.Links(fmt.Sprintf("%s%d/1", calendar, year+1))(w, r)
			} else {
				testnet.Links("a/")(w, r)
			}
		},
	})
	defer site.Close()
	onBothStores(t, func(u user) {
		u.write("traps.yaml", "name: traps\nstart: "+site.URL+"\npages: {start: {follow: a}}\n")
		output := u.runCapped(300, 10, 0, "dogged", "crawl", "traps.yaml", "--max-pages", "30")
		during, summary, _ := strings.Cut(output, "Stopped after")
		pattern := site.URL + calendar + "*/*"
		u.wantText(during, pattern+" keeps growing", "To drop it:")
		if n := strings.Count(during, "keeps growing"); n != 1 {
			u.Errorf("%d warnings in one run", n)
		}
		u.wantText(summary, pattern+" keeps growing", "Stopped at 1 link", "Not read as HTML: 1 page")
		s := u.status()
		if q := s.Requests; len(s.Growing) != 1 || q.Repeating != 1 || q.Dropped != 1 || q.Unread != 1 || q.Pending != 1 {
			u.Fatalf("%+v", s)
		}
		u.wantText(summary, s.Growing[0].Sweep)
		u.wantText(u.runAdvice(summary, "To list them:       "), "/deep/"+strings.Repeat("a/", 9)+"  its URL keeps repeating")
		u.wantText(u.runAdvice(summary, "archives.\n  To list them: "), "/logo  not read as HTML: image/png")

		// A later run goes on following the pattern, and the sweep drops nothing else.
		u.wantText(u.run(0, "dogged", "crawl", "traps.yaml", "--max-pages", "32"), pattern+" keeps growing")
		u.runAdvice(summary, "To bring them back: ")
		u.runAdvice(u.run(0, "dogged", "status"), "To drop it: ")
		if s := u.status(); len(s.Growing) != 0 || s.Requests.Pending != 1 || s.Requests.Dropped != 1 {
			u.Errorf("after the sweeps: %+v", s)
		}
		u.wantText(u.run(0, "dogged", "crawl", "traps.yaml", "--max-pages", "40"), "Finished", "33 done")
		u.run(0, "dogged", "verify")
	})
}
