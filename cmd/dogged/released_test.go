//go:build unix

package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// Every later release must be able to open and resume what a release has stored. So testdata/released has a working folder
// for each release and each kind of store, captured in the middle of a crawl. Those files never change. A release that
// changes a format adds its own with -release VERSION.
var release = flag.String("release", "", "record this version's stores in testdata/released")

const releasedSpider = `name: pages
args: {site: "http://127.0.0.1:1/"}
start: ["${site}", {range: 41..60, url: "${site}${n}", data: {from: range}}]
options: {proxy: "${env:SITE_PROXY}", cache: true, retries: 0, concurrency: 4}
pages:
  start:
    follow: {css: a, data: {from: {value: link}}}
    items: {type: page, css: h1, key: id, fields: {id: {type: integer}, from: "${from}"}}
`

// releasedSite acts as a proxy that serves any host, because the recorded stores name a host that does not exist. The site
// has a dead link and 60 pages. Pages 1 to 40 need a cookie, and page 40 is reached by a redirect.
type releasedSite struct {
	mu        sync.Mutex
	requested []string
	// stall, if set, receives a value for each request for pages 21 to 39. Those requests then get no response.
	stall chan struct{}
}

func (s *releasedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requested = append(s.requested, r.URL.Host+r.URL.Path)
	s.mu.Unlock()
	switch id, err := strconv.Atoi(r.URL.Path[1:]); {
	case r.URL.Path == "/":
		w.Header().Set("Set-Cookie", "session=1")
		fmt.Fprint(w, `<a href="gone"></a><a href="moved"></a>`)
		for id := 1; id < 40; id++ {
			fmt.Fprintf(w, `<a href="%d"></a>`, id)
		}
	case r.URL.Path == "/moved":
		http.Redirect(w, r, "/40", http.StatusMovedPermanently)
	case err != nil || id <= 40 && r.Header.Get("Cookie") != "session=1":
		http.NotFound(w, r)
	case s.stall != nil && id > 20 && id < 40:
		s.stall <- struct{}{}
		<-r.Context().Done()
	default:
		fmt.Fprintf(w, "<h1>%d</h1>", id)
	}
}

func (u user) withProxy(site *releasedSite) (_ user, proxy string) {
	server := httptest.NewServer(site)
	u.Cleanup(server.Close)
	u.env = append(slices.Clone(u.env), "SITE_PROXY="+server.URL)
	return u, server.URL
}

var releasedCrawl = []string{"dogged", "crawl", "pages.yaml", "-o", "out.jsonl", "-o", "out.csv"}

func TestWhatAReleaseStoredIsResumed(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob("testdata/released/*.zip")
	if len(archives) < 2 {
		t.Fatalf("the stores are missing: %q", archives)
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			site := &releasedSite{}
			u, proxy := newUser(t).withProxy(site)
			archive, err := zip.OpenReader(path)
			u.must(err)
			u.must(cmp.Or(os.CopyFS(u.dir, archive), archive.Close()))
			if dump, err := os.ReadFile(u.dir + "/store.sql"); err == nil {
				server := pgtest.Shared(t)
				server.Rows(t, "DROP SCHEMA IF EXISTS released CASCADE;"+string(dump))
				waitForLeasesToExpire(t, server)
				u = u.withStore(server.URL() + "&schema=released")
			}

			// No command but a run migrates the store, and the others do not need it to.
			exported := u.run(0, "dogged", "export", "pages", "-o", "old.jsonl")
			u.run(0, "dogged", "export", "pages", "--changes", "-o", "changes.csv")
			u.run(0, "dogged", "prune", "pages", "--keep", "1")
			u.run(0, "dogged", "verify", "pages")
			u.wantText(u.run(0, releasedCrawl...), "was interrupted: recovered", "61 done, 1 failed")
			u.wantDistinct("out.jsonl", "id", 60)
			rows := strings.Count(string(u.read("out.csv")), "\n")
			if rows != 61 || len(site.requested) > 26 || !slices.Contains(u.column("out.jsonl", "id", "from"), "39,link") {
				t.Errorf("%d rows, after asking for %q", rows, site.requested)
			}
			u.run(0, "dogged", "export", "pages", "-o", "new.jsonl")
			if old := u.read("old.jsonl"); len(old) == 0 || !bytes.HasPrefix(u.read("new.jsonl"), old) || !bytes.HasPrefix(u.read("out.jsonl"), old) {
				t.Errorf("%s%s", exported, old)
			}
			u.run(0, "dogged", "verify", "pages")
			u.wantText(u.run(0, "dogged", "replay", "pages.yaml", "--name", "pages"), "Replayed 61 pages", "0 items new")
			u.wantText(u.run(0, "dogged", "check", "links.txt", "--proxy", proxy, "--remember", "36500d"),
				"1 working", "remembered 1")

			s := u.serve()
			for _, id := range []string{"first", "second"} {
				s.wantItems(s.wantOutcome(id, "succeeded", ""), 60)
			}
			u.wantText(s.run(0, "dogged", "jobs", "--schedules"), "leap")
		})
	}
}

// waitForLeasesToExpire waits until the recorded processes count as dead. However old a lease is, its term
// counts from the start of the PostgreSQL server at the earliest, and the test may have only just started that server.
func waitForLeasesToExpire(t *testing.T, server *pgtest.Server) {
	t.Helper()
	server.Rows(t, "SELECT pg_sleep_until(pg_postmaster_start_time() + max(term) * interval '1 microsecond') FROM released.leases")
}

func TestRecordThisReleasesStores(t *testing.T) {
	if *release == "" {
		t.Skip("it runs with -release VERSION")
	}
	for _, kind := range []string{"sqlite", "postgres"} {
		site := &releasedSite{stall: make(chan struct{})}
		u, proxy := newUser(t).withProxy(site)
		if kind == "postgres" {
			u = u.withStore(pgtest.Shared(t).URL() + "&schema=released")
		}
		u.write("pages.yaml", releasedSpider)
		u.write("links.txt", "http://127.0.0.1:1/50")
		u.run(0, "dogged", "check", "links.txt", "--proxy", proxy, "--remember", "36500d")
		u.run(0, append(releasedCrawl, "--max-pages", "1")...) // the cookie comes first
		u.run(0, append(releasedCrawl, "--max-pages", "30")...)
		p := u.start(releasedCrawl...)
		for range 4 {
			<-site.stall
		}
		p.kill()
		s := u.serve("--slots", "0")
		s.run(0, "dogged", "deploy", "pages.yaml", "--project", "old")
		s.schedule("old", "pages", "--id", "first")
		s.schedule("old", "pages", "--id", "second", "--priority", "2", "-a", "site=http://127.0.0.2:1/")
		s.schedule("old", "pages", "--schedule", "leap", "--cron", "0 0 29 2 *")
		s.kill()
		if kind == "postgres" {
			u.write("store.sql", string(pgtest.Shared(t).Dump(t, "released")))
		}
		u.writeZip(fmt.Sprintf("testdata/released/%s-%s.zip", *release, kind))
	}
}

func (u user) writeZip(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	u.must(err)
	archive := zip.NewWriter(file)
	u.must(cmp.Or(archive.AddFS(os.DirFS(u.dir)), archive.Close(), file.Close()))
}
