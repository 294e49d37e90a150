//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

const overlapSpider = `
name: s
start: {range: 1..%d, url: "%s/${n}"}
pages:
  start:
    follow: {css: a, as: link}
    items: {type: page, fields: {n: {value: "${n}"}}}
  link: {}
`

// Every page links to the last seed. Each run is killed as soon as it has fetched a few pages, when the load has hardly begun.
func TestKillsWhileALoadAndItsCrawlOverlap(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(u user) {
		seeds, pages := 70_000, 200
		if len(u.env) > 0 { // PostgreSQL loads seeds in smaller transactions
			seeds = 25_000
		}
		responses := make(responseSignal)
		site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(out, `<a href="/%d"></a><a href="/link"></a>`, seeds)
			responses.notify()
		}))
		defer site.Close()
		u.write("s.yaml", fmt.Sprintf(overlapSpider, seeds, site.URL))
		command := []string{"dogged", "crawl", "s.yaml", "--ignore-robots", "-o", "out.jsonl", "--max-crashes", "0"}
		for _, after := range []int{1, 10} {
			p := u.start(append(command, "--max-pages", "100")...)
			responses.await(after, p)
			p.kill()
			q := u.status().Requests
			u.Logf("killed with %d of %d seeds loaded", q.Accepted, seeds)
			if q.Accepted < int64(seeds) && (!q.Loading || !strings.Contains(u.run(0, "dogged", "status"), "only in part")) {
				u.Error("status does not say that more seeds are to come")
			}
		}
		u.run(0, append(command, "--max-pages", fmt.Sprint(pages))...)
		var want []string
		for n := 1; n <= pages; n++ {
			want = append(want, fmt.Sprint(n))
		}
		if got := u.column("out.jsonl", "n"); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			u.Errorf("pages %q", got)
		}
		if q := u.status().Requests; q.Accepted != int64(seeds+1) || q.Discovered != int64(seeds+2*pages) || q.Loading {
			u.Errorf("%+v", q)
		}
		if links := u.run(0, "dogged", "requests", "--label", "link"); strings.Count(links, site.URL) != 1 {
			u.Errorf("requests with the label of a link:\n%s", links)
		}
		u.run(0, "dogged", "verify")
	})
}
