//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

var soakKills = flag.Int("soak-kills", 40, "how many commands TestSoak kills on each store")

// TestSoak runs commands two at a time and kills most of them. After each round it lets the crawl finish, compares every output
// with the site, and changes the site.
func TestSoak(t *testing.T) {
	t.Parallel()
	for stream, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			if kind == "postgres" {
				u = u.withStore(pgtest.Store(t))
			}
			u.env = append(u.env, "WIKI_PASSWORD=s3cret")
			s := &soak{user: u, random: rand.New(rand.NewPCG(*seed, uint64(stream))), kills: map[string]int{}, ends: map[string]int{}}
			for crawl := 0; s.killed() < *soakKills && !t.Failed(); crawl++ {
				s.soakOneCrawl()
			}
			t.Logf("seed %d: %d kills in %d rounds, with %d logins and %d rate limits\nkilled: %v\nsucceeded: %v",
				*seed, s.killed(), s.rounds, s.logins, s.rateLimits, s.kills, s.ends)
		})
	}
}

type soak struct {
	user
	random *rand.Rand
	site   *wiki
	url    string

	kills, ends                map[string]int // by the command's name
	rounds, logins, rateLimits int
	shortRun                   time.Duration
	// history has the commands of this round and how they ended, to show if it fails.
	history []string
}

func (s *soak) killed() (n int) {
	for _, kills := range s.kills {
		n += kills
	}
	return n
}

// soakOneCrawl ends after some rounds, so that the outputs stay short enough to be read whole after each.
func (s *soak) soakOneCrawl() {
	s.dir, s.site = s.TempDir(), newWiki(rand.New(rand.NewPCG(s.random.Uint64(), 0)))
	server := httptest.NewServer(s.site)
	defer server.Close()
	s.url = server.URL + "/"
	s.write("wiki.yaml", fmt.Sprintf(wikiSpider, s.url))
	s.run(0, withOutputs("soaker", "crawl", "--max-pages", "1")...)
	for round := 2; round < 20 && s.killed() < *soakKills; round++ {
		began := time.Now()
		s.run(0, "dogged", "status")
		s.shortRun = time.Since(began)
		for range 6 + s.random.IntN(12) {
			s.runTogether(s.pick(), s.pick())
		}
		s.finish()
		if s.rounds++; s.Failed() {
			s.Fatalf("seed %d, round %d:\n%s\n%s", *seed, s.rounds, strings.Join(s.history, "\n"), s.run(0, "dogged", "status"))
		}
		s.history = nil
		if inSameWindow := s.random.IntN(4) == 0; inSameWindow {
			s.site.edit(s.random, round, false)
			s.run(0, "dogged", "retry", "--state", "done")
		} else {
			s.site.edit(s.random, round, true)
			s.run(0, "dogged", "refresh")
		}
	}
	s.logins, s.rateLimits = s.logins+s.site.logins, s.rateLimits+s.site.rateLimits
	s.run(0, "dogged", "delete", "wiki")
}

func withOutputs(args ...string) []string {
	return append(args, "-o", "all.jsonl", "-o", "changes.jsonl#changes=true", "-o", "corpus/{path}.md")
}

// action is a command, and when to kill it: after some responses of the site and then a delay, or never if the delay is 0.
type action struct {
	args      []string
	responses int
	delay     time.Duration
}

func (s *soak) pick() action {
	some := fmt.Sprint("*", s.random.IntN(10))
	choices := [][]string{
		withOutputs("dogged", "crawl", "wiki.yaml"), withOutputs("soaker", "crawl"), withOutputs("dogged", "replay", "wiki.yaml"),
		{"dogged", "add", "--as", "page", fmt.Sprint(s.url, "page/", s.random.IntN(wikiPages))},
		{"dogged", "sweep", "requests", "--url", some, "--drop"}, {"dogged", "sweep", "requests", "--url", some, "--priority", "3"},
		{"dogged", "retry", "--state", "done,dropped", "--url", some}, {"dogged", "refresh"}, {"dogged", "unpause"},
		{"dogged", "prune", "--keep", fmt.Sprint(1 + s.random.IntN(2))}, {"dogged", "export", "-o", "-"}, {"dogged", "verify"},
	}
	a := action{args: choices[s.random.IntN(len(choices))]}
	if s.random.IntN(3) == 0 {
		a.args = choices[s.random.IntN(2)]
	}
	// The kills are spread over the time that a short command takes on this machine just now.
	a.delay = 1 + time.Duration(2*s.random.Float64()*float64(s.shortRun))
	switch roll := s.random.IntN(8); {
	case a.args[1] == "crawl" && roll > 1:
		a.responses = 1 + s.random.IntN(8)
		a.delay /= time.Duration(1 + 9*s.random.IntN(2))
	case a.args[1] != "crawl" && roll < 1:
		a.delay = 0
	}
	return a
}

// refusal matches what a command may answer because of what another is doing, or has yet to do.
var refusal = regexp.MustCompile(`is (already )?running|is being replayed|is not finished|is kept, since the feed|is in use by a run|has no cached page|was pruned during the export`)

func (s *soak) runTogether(actions ...action) {
	var processes []*process
	var killers sync.WaitGroup
	for _, a := range actions {
		p := s.start(a.args...)
		processes = append(processes, p)
		defer time.AfterFunc(2*time.Minute, func() { _ = p.Process.Signal(syscall.SIGQUIT) }).Stop() // to show where it hangs
		killers.Go(func() {
			if s.site.responses.await(a.responses, p); a.delay > 0 {
				select {
				case <-time.After(a.delay): // this chooses the moment, and waits for nothing
					p.kill()
				case <-p.exited:
				}
			}
		})
	}
	killers.Wait()
	for i, p := range processes {
		code, name := p.wait(), actions[i].args[1]
		s.history = append(s.history, fmt.Sprintf("%d. %s: exit %d", i+1, strings.Join(actions[i].args, " "), code))
		switch {
		case p.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL: // a panic ends with another signal
			s.kills[name]++
		case code < 0 || code > 0 && !refusal.Match(p.stderr.Bytes()):
			s.Errorf("%v: exit %d\n%s%s", actions[i].args, code, &p.stdout, &p.stderr)
		case code == 0:
			if s.ends[name]++; name == "export" {
				s.byKey("an export", s.parse(p.stdout.Bytes()))
			}
		}
	}
}

type wikiRecord struct {
	ID, Content string
	Window      string `json:"_window"`
	Revision    int    `json:"_revision"`
	Change      string `json:"_change"`
}

func (s *soak) parse(lines []byte) (records []wikiRecord) {
	for line := range bytes.Lines(lines) {
		var record wikiRecord
		s.must(json.Unmarshal(line, &record))
		records = append(records, record)
	}
	return records
}

func (s *soak) byKey(what string, records []wikiRecord) map[string]string {
	all := map[string]string{}
	for _, record := range records {
		if all[record.ID] != "" || !strings.HasPrefix(record.Content, "# Page "+record.ID+"\n") {
			s.Errorf("%s has %+v", what, record)
		}
		all[record.ID] = record.Content
	}
	return all
}

// finish undoes what would leave pages out of the window, crawls it to its end, and compares the outputs with the site.
func (s *soak) finish() {
	args := []string{"dogged", "add", "--as", "page"}
	for id := firstOrphan; id < wikiPages; id++ {
		args = append(args, fmt.Sprint(s.url, "page/", id))
	}
	s.run(0, args...)
	s.run(0, "dogged", "retry", "--state", "dropped")
	s.run(0, "dogged", "unpause")
	s.run(0, withOutputs("soaker", "crawl")...)
	s.run(0, "dogged", "verify")
	window, log := s.status().Window, s.parse(s.read("all.jsonl"))
	outputs := map[string]map[string]string{
		"the export": s.byKey("the export", s.parse([]byte(s.stdout("dogged", "export", "--window", window, "-o", "-")))),
		"all.jsonl":  s.latestIn(window, log), "changes.jsonl": s.applyChanges(), "the corpus": s.readCorpus(),
	}
	want := s.site.contents()
	for name, got := range outputs {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got))))) {
			if strings.TrimSpace(got[id]) != want[id] {
				s.Errorf("%s has %q for page %s, and the site has %q", name, got[id], id, want[id])
			}
		}
	}
	if sunk := s.readSink(); !slices.Equal(sunk, log) {
		s.Errorf("the sink's %d records are not the %d of all.jsonl", len(sunk), len(log))
	}
}

func (s *soak) stdout(args ...string) string {
	output, err := s.command(args...).Output()
	s.must(err)
	return string(output)
}

// latestIn also checks that each item's revisions count up in every window.
func (s *soak) latestIn(window string, log []wikiRecord) map[string]string {
	latest, revisions := map[string]string{}, map[[2]string]int{}
	for _, record := range log {
		item := [2]string{record.Window, record.ID}
		if revisions[item]++; record.Revision != revisions[item] {
			s.Errorf("all.jsonl has %+v as that item's record number %d", record, revisions[item])
		}
		if record.Window == window {
			latest[record.ID] = record.Content
		}
	}
	return latest
}

func (s *soak) applyChanges() map[string]string {
	pages, windowOf, isPruned := map[string]string{}, map[string]string{}, map[string]bool{}
	var coverage crawl.Coverage
	s.must(json.Unmarshal([]byte(s.stdout("dogged", "status", "--json")), &coverage))
	for _, window := range coverage.Windows {
		isPruned[window.Label] = window.Pruned
	}
	for _, record := range s.parse(s.read("changes.jsonl")) {
		old := pages[record.ID]
		isForgotten := record.Change == "added" && isPruned[windowOf[record.ID]]
		if (old == "") != (record.Change == "added") && !isForgotten || record.Change == "changed" && old == record.Content {
			s.Errorf("changes.jsonl has %+v after %q", record, old)
		}
		windowOf[record.ID] = record.Window
		if pages[record.ID] = record.Content; record.Change == "removed" {
			delete(pages, record.ID)
		}
	}
	return pages
}

var wikiFile = regexp.MustCompile(`(?s)\A---\n.*?\bid: "(\d+)"\n.*?\n---\n\n(.*)\z`)

func (s *soak) readCorpus() map[string]string {
	var records []wikiRecord
	names, _ := filepath.Glob(s.dir + "/corpus/*/*.md")
	for _, name := range names {
		data, err := os.ReadFile(name)
		s.must(err)
		match := wikiFile.FindSubmatch(data)
		if match == nil {
			s.Fatalf("%s has %q", name, data)
		}
		records = append(records, wikiRecord{ID: string(match[1]), Content: string(match[2])})
	}
	return s.byKey("the corpus", records)
}

func (s *soak) readSink() (records []wikiRecord) {
	names, _ := filepath.Glob(s.dir + "/sink/*.json")
	for _, name := range names {
		var batch struct {
			Items []struct {
				Value    wikiRecord
				Window   string
				Revision int
			}
		}
		data, err := os.ReadFile(name)
		s.must(err)
		s.must(json.Unmarshal(data, &batch))
		for _, item := range batch.Items {
			item.Value.Window, item.Value.Revision = item.Window, item.Revision
			records = append(records, item.Value)
		}
	}
	return records
}
