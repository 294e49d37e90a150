package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/human"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

func (s *server) withCrawl(name string, use func(*store.Crawl) error) error {
	if runner.CheckName(name) != nil {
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
	// More is the name that the next page comes after, if there is one.
	More string
}

var ownCrawl = regexp.MustCompile("^" + store.OwnCrawlPrefix + `(\d+)-[0-9a-f]{4}$`)

// crawlsPage leaves out the crawls that jobs have to themselves, which their own pages lead to.
func (s *server) crawlsPage(w http.ResponseWriter, r *http.Request) {
	const most = 25
	names, err := s.Store.Names()
	after := r.URL.Query().Get("after")
	names = slices.DeleteFunc(names, func(name string) bool { return name <= after || ownCrawl.MatchString(name) })
	var page crawlsPage
	if slices.Sort(names); len(names) > most {
		names, page.More = names[:most], names[most-1]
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
	Hosts   []shownHost
	Columns []string
	Rows    [][]string
	// Job is the number of the job that the user came from, if any.
	Job string
}

type shownHost struct {
	crawl.Tally
	Pause *crawl.Pause
}

func (s *server) crawlPage(w http.ResponseWriter, r *http.Request) {
	page := crawlPage{Job: r.URL.Query().Get("job")}
	err := s.withCrawl(r.PathValue("name"), func(c *store.Crawl) (err error) {
		const mostRuns, mostItems = 10, 10
		page.Status, err = c.Status(time.Now())
		coverage, coverageErr := c.Coverage()
		last, lastErr := c.LastRecord()
		records, recordsErr := c.Records(max(0, last-mostItems), last)
		slices.Reverse(page.Runs)
		page.Runs, page.Hosts = page.Runs[:min(len(page.Runs), mostRuns)], hostsOf(coverage.Hosts, page.Paused)
		page.Columns, page.Rows = preview(records)
		return cmp.Or(err, coverageErr, lastErr, recordsErr)
	})
	show(s, w, r, "crawl", page, err)
}

// hostsOf puts the hosts that are paused first.
func hostsOf(tallies []crawl.Tally, pauses []crawl.Pause) (hosts []shownHost) {
	const most = 25
	for _, pause := range pauses[:min(len(pauses), most)] {
		host := shownHost{crawl.Tally{Name: pause.Host}, &pause}
		if i := slices.IndexFunc(tallies, func(t crawl.Tally) bool { return t.Name == pause.Host }); i >= 0 {
			host.Tally, tallies = tallies[i], slices.Delete(tallies, i, i+1)
		}
		hosts = append(hosts, host)
	}
	for _, tally := range tallies[:min(len(tallies), most-len(hosts))] {
		hosts = append(hosts, shownHost{Tally: tally})
	}
	return hosts
}

// preview lays records out as a table, the newest first.
func preview(records []crawl.Record) (columns []string, rows [][]string) {
	const mostColumns = 8
	columns = []string{"type"}
	cells := make([]map[string]string, len(records))
	for i, record := range records {
		cells[i] = map[string]string{}
		gjson.ParseBytes(record.Fields).ForEach(func(name, value gjson.Result) bool {
			if cells[i][name.Str] = fmt.Sprintf("%.200s", value.String()); len(columns) < mostColumns && !slices.Contains(columns[1:], name.Str) {
				columns = append(columns, name.Str)
			}
			return true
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

// download is an export of the latest items, written straight to the browser.
func (s *server) download(w http.ResponseWriter, r *http.Request) {
	name, format := r.PathValue("name"), strings.TrimPrefix(r.PathValue("file"), "items.")
	if !slices.Contains([]string{"jsonl", "json", "csv"}, format) {
		s.notFound(w, r)
		return
	}
	err := s.withCrawl(name, func(c *store.Crawl) error {
		view, err := c.View(crawl.View{})
		spec, specErr := feed.Parse("-#format=" + format)
		if err = cmp.Or(err, specErr); err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + "." + format}))
		if _, err := feed.Export([]feed.Spec{spec}, feed.Config{Store: view, Stdout: w, Log: slog.New(slog.DiscardHandler)}); err != nil {
			return errCut
		}
		return nil
	})
	if errors.Is(err, errCut) {
		panic(http.ErrAbortHandler) // so that the browser does not keep part of the file for the whole
	} else if err != nil {
		s.showError(w, r, err)
	}
}

var errCut = errors.New("the download was cut short")

// retry makes a category's failures pending. If the user came from a job and nothing runs the crawl, a job like it does.
func (s *server) retry(c *call) (next, message string, _ error) {
	name, rule := c.PathValue("name"), &sweep.Rule{Action: sweep.Action{Retry: true}}
	category := sweep.Conditions[slices.IndexFunc(sweep.Conditions, func(c sweep.Condition) bool { return c.Name == "category" })]
	if err := rule.Add(category, c.params.Get("category")); err != nil {
		return "", "", &crawl.UsageError{Err: err}
	}
	var status *crawl.Status
	err := s.withCrawl(name, func(opened *store.Crawl) error {
		plan := sweep.NewPlan([]*sweep.Rule{rule})
		plan.Reason = "from the dashboard"
		result, err := sweep.Run(c.Context(), opened, plan, nil)
		if message = human.Plural(result.Changed, "request") + " made pending again."; err == nil {
			status, err = opened.Status(time.Now())
		}
		return err
	})
	next = "/crawl/" + url.PathEscape(name)
	if err != nil || status.State == crawl.Running || status.Requests.Left() == 0 {
		return next, message, err
	}
	seq := c.params.Get("job")
	if match := ownCrawl.FindStringSubmatch(name); match != nil {
		seq = match[1]
	}
	j, err := s.jobAt(seq)
	if err != nil || j.CrawlName() != name {
		return next, message + " Run the crawl's command to fetch them.", nil
	}
	order := j.Order
	order.Crawl, order.Window = name, ""
	again, err := s.queue.Schedule(order, "", nil)
	if err != nil {
		return "", "", err
	}
	return next + "?job=" + strconv.FormatInt(again.Seq, 10), message + " A job is scheduled to fetch them.", nil
}
