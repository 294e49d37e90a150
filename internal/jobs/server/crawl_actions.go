package server

import (
	"cmp"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// download exports a crawl's latest items straight to the browser.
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
		w.Header().Set("Content-Disposition",
			mime.FormatMediaType("attachment", map[string]string{"filename": name + "." + format}))
		config := feed.Config{Store: view, Stdout: w, Log: slog.New(slog.DiscardHandler)}
		if _, err := feed.Export([]feed.Spec{spec}, config); err != nil {
			return errTruncated
		}
		return nil
	})
	if errors.Is(err, errTruncated) {
		panic(http.ErrAbortHandler) // so that the browser does not mistake a truncated file for a complete one
	} else if err != nil {
		s.showError(w, r, err)
	}
}

var errTruncated = errors.New("the download was cut short")

// retry makes a crawl's failed requests of one category pending again. If the crawl is not running and
// the job that ran it is known, retry also schedules a copy of that job to fetch them.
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
		result, err := sweep.Requests(c.Context(), opened, plan, nil)
		message = human.Plural(result.Changed, "request") + " made pending again."
		if err == nil {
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
	j, err := s.jobBySeq(seq)
	if err != nil || j.CrawlName() != name {
		return next, message + " Run the crawl's command to fetch them.", nil
	}
	spec := j.Spec
	spec.Crawl, spec.Window = name, ""
	again, err := s.queue.Schedule(spec, "", nil)
	if err != nil {
		return "", "", err
	}
	return next + "?job=" + strconv.FormatInt(again.Seq, 10), message + " A job is scheduled to fetch them.", nil
}
