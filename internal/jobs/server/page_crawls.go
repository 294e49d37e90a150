package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

func (s *server) withCrawl(name string, use func(*store.Crawl) error) error {
	if crawl.CheckName(name) != nil {
		return errNotFound
	}
	c, err := s.Store.Open(name)
	if err != nil {
		return err
	}
	return cmp.Or(use(c), c.Close())
}

type crawlsPage struct {
	Crawls []*crawl.Status
	Errors []string
	// More is the last name on this page if another page follows, and otherwise empty.
	More string
}

var ownCrawl = regexp.MustCompile("^" + queue.OwnCrawlPrefix + `(\d+)-[0-9a-f]{4}$`)

// crawlsPage lists the named crawls. It leaves out jobs' own crawls, which are linked from the jobs' pages.
func (s *server) crawlsPage(w http.ResponseWriter, r *http.Request) {
	const limit = 25
	names, err := s.Store.Names()
	after := r.URL.Query().Get("after")
	names = slices.DeleteFunc(names, func(name string) bool { return name <= after || ownCrawl.MatchString(name) })
	var page crawlsPage
	slices.Sort(names)
	if len(names) > limit {
		names, page.More = names[:limit], names[limit-1]
	}
	for _, name := range names {
		err := s.withCrawl(name, func(c *store.Crawl) error {
			status, err := c.Status(time.Now())
			if err == nil {
				page.Crawls = append(page.Crawls, status)
			}
			return err
		})
		if err != nil && !errors.Is(err, store.ErrNoCrawl) {
			page.Errors = append(page.Errors, name+": "+err.Error())
		}
	}
	show(s, w, r, "crawls", page, err)
}

type crawlPage struct {
	*crawl.Status
	Hosts   []hostView
	Columns []string
	Rows    [][]string
	// Job is the Seq of the job whose page the user came from, if any.
	Job string
}

type hostView struct {
	crawl.Tally
	Pause *crawl.Pause
}

func (s *server) crawlPage(w http.ResponseWriter, r *http.Request) {
	page := crawlPage{Job: r.URL.Query().Get("job")}
	err := s.withCrawl(r.PathValue("name"), func(c *store.Crawl) (err error) {
		const maxRuns, maxItems = 10, 10
		page.Status, err = c.Status(time.Now())
		coverage, coverageErr := c.Coverage()
		last, lastErr := c.LastRecord()
		records, recordsErr := c.Records(max(0, last-maxItems), last)
		slices.Reverse(page.Runs)
		page.Runs, page.Hosts = page.Runs[:min(len(page.Runs), maxRuns)], hostsOf(coverage.Hosts, page.Paused)
		page.Columns, page.Rows = preview(records)
		return cmp.Or(err, coverageErr, lastErr, recordsErr)
	})
	show(s, w, r, "crawl", page, err)
}

// hostsOf returns the hosts to show, with the paused ones first.
func hostsOf(tallies []crawl.Tally, pauses []crawl.Pause) (hosts []hostView) {
	const limit = 25
	for _, pause := range pauses[:min(len(pauses), limit)] {
		host := hostView{crawl.Tally{Name: pause.Host}, &pause}
		if i := slices.IndexFunc(tallies, func(t crawl.Tally) bool { return t.Name == pause.Host }); i >= 0 {
			host.Tally, tallies = tallies[i], slices.Delete(tallies, i, i+1)
		}
		hosts = append(hosts, host)
	}
	for _, tally := range tallies[:min(len(tallies), limit-len(hosts))] {
		hosts = append(hosts, hostView{Tally: tally})
	}
	return hosts
}

// preview lays records out as a table, the newest first.
func preview(records []crawl.Record) (columns []string, rows [][]string) {
	const maxColumns = 8
	columns = []string{"type"}
	cells := make([]map[string]string, len(records))
	for i, record := range records {
		cells[i] = map[string]string{}
		rawjson.EachField(record.Fields, func(name string, value gjson.Result) {
			cells[i][name] = fmt.Sprintf("%.200s", value.String())
			if len(columns) < maxColumns && !slices.Contains(columns[1:], name) {
				columns = append(columns, name)
			}
		})
	}
	for i, record := range slices.Backward(records) {
		row := []string{record.Type}
		for _, name := range columns[1:] {
			row = append(row, cells[i][name])
		}
		rows = append(rows, row)
	}
	return columns, rows
}
