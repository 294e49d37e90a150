// Package scrapy is the other end of the pipe of the Scrapy add-on, which is in python/dogged_scrapy.
//
// Scrapy goes on downloading and calling its spider. [Serve] is its queue, duplicate filter, log of items, feeds and state.
// The add-on starts a process for that, so there is one path whether the add-on was installed or [Command] has supplied it.
package scrapy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// Config is what [Serve] needs of its process.
type Config struct {
	In  io.Reader
	Out io.Writer
	// Store is used unless the add-on names one.
	Store string
	Log   *slog.Logger
	// Abandoned is called if the add-on's process ends without a final step. It must end this process, as a crash would.
	Abandoned func()
}

// Serve carries out one run for the add-on. Any error in the run is the add-on's to report, and is not returned.
func Serve(ctx context.Context, config Config) error {
	s := &session{lines: readLines(config.In, config.Abandoned), out: rawjson.NewEncoder(config.Out)}
	report, err := s.run(ctx, config)
	if err == nil {
		err = report.DeliveryErr
	}
	if err != nil {
		transient := errors.Is(err, crawl.ErrLeaseLost) || errors.As(err, new(*crawl.StoreError))
		return s.out.Encode(refusal{Error: err.Error(), Usage: errors.As(err, new(*crawl.UsageError)), Transient: transient})
	}
	return s.out.Encode(stepped{Totals: totalsOf(report.Status)})
}

// readLines reads ahead, so that the add-on's death is noticed even while the store does not answer.
func readLines(in io.Reader, abandoned func()) <-chan json.RawMessage {
	lines := make(chan json.RawMessage)
	go func() {
		defer abandoned()
		for decoder := json.NewDecoder(in); ; {
			var line json.RawMessage
			if decoder.Decode(&line) != nil {
				return
			}
			lines <- line
		}
	}()
	return lines
}

// session is the conversation with one add-on.
type session struct {
	lines <-chan json.RawMessage
	out   *json.Encoder
	queue *queue
	last  step
}

func (s *session) read(message any) error { return json.Unmarshal(<-s.lines, message) }

var notInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

func (s *session) run(ctx context.Context, config Config) (*run.Report, error) {
	var o opening
	if err := s.read(&o); err != nil || o.Protocol != protocolVersion {
		return nil, crawl.Usagef("this dogged and the add-on are of different versions; install the two from one release")
	}
	name := cmp.Or(strings.TrimLeft(notInName.ReplaceAllString(o.Spider, "-"), "._-"), "spider")
	return run.Outside(ctx, name, options.Options{
		Args: o.Args, Store: cmp.Or(o.Store, config.Store), Name: o.Name, Window: o.Window, Overwrite: o.Overwrite,
		Lease: time.Duration(o.Lease * float64(time.Second)), Log: config.Log,
	}, run.Hooks{ItemsFile: o.ItemsFile, RetryFailed: o.RetryFailed}, s)
}

// Prepare tells the add-on what earlier runs have left, and learns its feeds.
func (s *session) Prepare(c *store.Crawl, start *crawl.RunStart) (specs []feed.Spec, err error) {
	s.queue = newQueue(c, start)
	reply, err := s.queue.describe(start)
	if err != nil {
		return nil, err
	}
	var list feedList
	if err := s.out.Encode(reply); err != nil {
		return nil, err
	}
	if err := s.read(&list); err != nil {
		return nil, err
	}
	if list.Mismatch != "" {
		return nil, crawl.Usagef("%s", list.Mismatch)
	}
	for _, rendered := range list.Feeds {
		spec, err := rendered.Spec(start.Window)
		if err != nil {
			return nil, &crawl.UsageError{Err: err}
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func (q *queue) describe(start *crawl.RunStart) (*opened, error) {
	status, err := q.store.Status(time.Now())
	if err != nil {
		return nil, err
	}
	reply := &opened{Crawl: status.Crawl, Window: start.Window, Resumed: status.Requests.Accepted > 0, Totals: totalsOf(status)}
	coverage, err := q.store.Coverage()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(coverage.Windows, func(w crawl.Window) bool { return w.Label == start.Window }); i >= 0 {
		reply.Opened = coverage.Windows[i].Opened.UnixMicro()
	}
	reply.Pending = map[string]int64{}
	for _, label := range coverage.Labels {
		reply.Pending[label.Name] = label.Pending
	}
	rows, err := q.store.Cookies(crawl.ScrapyCookieSite)
	if err != nil {
		return nil, err
	}
	reply.Cookies = fromCookieRows(rows)
	reply.Before = coverage.Before
	return reply, q.readState(coverage.Windows, reply)
}

// Crawl answers the add-on's steps, all but the final one.
func (s *session) Crawl(context.Context) error {
	for reply := (&stepped{}); ; { // the first reply says that the feeds are open
		s.last = step{}
		if err := s.out.Encode(reply); err != nil {
			return err
		}
		if err := s.read(&s.last); err != nil {
			return fmt.Errorf("read the add-on's message: %w", err)
		}
		var err error
		if reply, err = s.queue.step(&s.last); err != nil || s.last.Final {
			return err
		}
	}
}

// Ending gives the reason of the final step. After Ctrl-C, a spider_idle handler may have more to give, as start() may.
func (s *session) Ending() (_ run.Ending, hasMore bool) {
	switch s.last.Reason {
	case "finished", "":
		return run.Finished, false
	case "shutdown":
		return run.Cancelled, true
	}
	return run.Ending("the spider was closed: " + s.last.Reason), s.last.Starting
}
