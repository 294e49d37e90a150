//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// Many keys are left out when they are empty. The steps in this file are there to make
// each such key appear, so a new one needs a step too.

// listJSONKeys lists the key paths in the JSON that commands, feeds and routes give.
func listJSONKeys(u user) []string {
	s := u.busyServer()
	facts := slices.Concat(s.printedKeys(0, "jobs --json"), s.printedKeys(0, "jobs --schedules --json"))
	for route, answer := range s.callRoutes() {
		if _, path, _ := strings.Cut(route, " "); strings.Count(path, "/") == 1 && strings.HasSuffix(path, ".json") {
			facts = append(facts, keyPaths(route, answer)...)
		}
	}
	facts = append(facts, keyPaths("a refused call", s.get("/status.json"))...)

	s.user = newUser(u.T) // the crawls below get a store to themselves
	site := s.troubledSite()
	return slices.Concat(facts, s.onePageKeys(site), s.crawlKeys(site))
}

const troubledSpider = `name: shop
args: {site: ''}
start: ${site}
options: {ignore_robots: true, cache: true, retries: 0}
pages:
  start:
    follow: [{css: a, as: other}, {url: /form, as: other, body: text, data: {from: title}}]
    download: img
    items: {type: product, key: name, fields: {name: title, visit: p}}
  other:
`

// troubledSite has a home page that differs on every visit, and pages that fail in several ways.
func (u user) troubledSite() (address string) {
	var visits atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			w.Header().Set("Set-Cookie", "visitor=1; Max-Age=3600")
			fmt.Fprintf(w, `<html><title>Shop</title><p>%d</p><a href="/moved"></a><img src="/file">`, visits.Add(1))
		case "/file", "/form":
			fmt.Fprint(w, "text")
		case "/moved":
			http.Redirect(w, r, "/", http.StatusMovedPermanently)
		case "/limited":
			w.Header().Set("Retry-After", "300")
			w.WriteHeader(http.StatusTooManyRequests)
		case "/broken", "/webhook":
			w.WriteHeader(http.StatusInternalServerError)
		default:
			http.NotFound(w, r)
		}
	}))
	u.Cleanup(site.Close)
	return site.URL
}

// onePageKeys covers the commands that look at a single page.
func (u user) onePageKeys(site string) []string {
	u.write("shop.yaml", troubledSpider)
	u.write("strict.yaml", strings.Replace(troubledSpider, "visit: p", "visit: {css: table, required: true}", 1))
	u.run(0, "dogged", "check", site, "--format", "sphinx", "-o", "sphinx", "--store", "other")
	u.run(0, "dogged", "crawl", site, "--max-depth", "0", "-o", "bare.jsonl", "--store", "other")
	u.run(0, "dogged", "crawl", site, "--max-depth", "0", "--content", "text", "-o", "content.jsonl", "--store", "other")
	u.write("links.md", "[](gone.md)")
	u.run(0, "dogged", "check", "links.md", "--baseline", "baseline.jsonl", "--update-baseline")
	return slices.Concat(
		u.printedKeys(0, "try --json", "shop.yaml", "-a", "site="+site),
		u.printedKeys(1, "try --json", "strict.yaml", "-a", "site="+site),
		u.printedKeys(0, "check --format json", site, "--store", "other"),
		keyPaths("dogged check --format sphinx", string(u.read("sphinx/output.json"))),
		keyPaths("the item of a bare URL", string(u.read("bare.jsonl"))),
		keyPaths("the item of a bare URL with --content", string(u.read("content.jsonl"))),
		keyPaths("a link checker's baseline", string(u.read("baseline.jsonl"))),
	)
}

// crawlKeys gives a crawl an eventful history, and covers its feeds and the commands that look at it.
func (s *server) crawlKeys(site string) (facts []string) {
	s.write("shop.yaml", troubledSpider)
	crawl := []string{"dogged", "crawl", "shop.yaml", "--name", "shop", "-a", "site=" + site}
	s.run(0, append(crawl, "-o", "products.jsonl#types=product", "-o", "files.jsonl#types=file")...)
	s.run(0, append(crawl, "--window", "second")...)
	facts = slices.Concat(
		keyPaths("the item of a spider", string(s.read("products.jsonl"))),
		keyPaths("the item of a download", string(s.read("files.jsonl"))),
		s.printedKeys(0, "export --changes", "-o", "-"),
		s.printedKeys(0, "cookies --json"),
		s.printedKeys(0, "why --json", site), s.printedKeys(0, "why --json", site+"/moved"),
		s.printedKeys(0, "why --json", "http://elsewhere.test/"),
	)

	// A spider that gives its item another key withdraws the old one.
	s.write("shop.yaml", strings.Replace(troubledSpider, "key: name", "key: visit", 1))
	s.run(0, "dogged", "replay", "shop.yaml", "--name", "shop", "-a", "site="+site)

	// A start URL that is broken leaves a failed request and a run with a reason.
	s.run(3, append(crawl, "-a", "site="+site+"/broken")...)
	s.run(0, "dogged", "sweep", "requests", "--state", "failed", "--priority", "1")

	// The other keys are there only while a run waits: first to try a request again, then for a host and a webhook.
	worker := s.start(append(crawl, "-a", "site="+site+"/broken?again", "--retries", "10")...)
	facts = append(facts, s.awaitKey("requests --json", ".not_before")...)
	worker.kill()
	worker = s.start(append(crawl, "-a", "site="+site+"/limited", "-o", site+"/webhook")...)
	defer worker.kill()
	s.awaitKey("status --json", ".paused_hosts[].host")
	return slices.Concat(facts, s.awaitKey("status --json", ".feeds[].error"), s.awaitKey("list --json", ".feeds[].error"))
}

// awaitKey runs a command until it prints a key, and returns all the keys that it then printed.
func (s *server) awaitKey(command, path string) (facts []string) {
	s.Helper()
	want := "dogged " + command + ": " + path
	s.await("saw "+want, func() bool {
		facts = s.printedKeys(0, command)
		return slices.Contains(facts, want)
	})
	return facts
}

// printedKeys runs a command with further arguments, which the listing leaves out.
func (u user) printedKeys(code int, command string, args ...string) []string {
	u.Helper()
	command = "dogged " + command
	p := u.start(append(strings.Fields(command), args...)...)
	if got := p.wait(); got != code {
		u.Fatalf("%s: exit %d, want %d\n%s", command, got, code, &p.stderr)
	}
	return keyPaths(command, p.stdout.String())
}

// keyPaths lists the keys in JSON Lines, as in "source: .runs[].started".
func keyPaths(source, lines string) (facts []string) {
	var visit func(path string, value gjson.Result)
	visit = func(path string, value gjson.Result) {
		if value.IsArray() {
			for _, entry := range value.Array() {
				visit(path+"[]", entry)
			}
		}
		for key, member := range value.Map() {
			facts = append(facts, source+": "+path+"."+key)
			visit(path+"."+key, member)
		}
	}
	for line := range strings.Lines(lines) {
		visit("", gjson.Parse(line))
	}
	return facts
}
