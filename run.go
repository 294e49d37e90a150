package dogged

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sys/background"
)

// ErrIncomplete is wrapped by the error of a run that ended cleanly but did not get everything. Either requests are still
// waiting for a host, or no start URL was fetched, or the spider's [Expectations] were not met.
var ErrIncomplete = errors.New("the crawl is incomplete")

// Result describes a crawl, after a run or at any moment. The counts cover the whole window, including its earlier runs.
type Result struct {
	// Name is the crawl's name, as [Options] and the commands take it.
	Name string
	// Window is the label of the window that is counted.
	Window string
	// State is "running", "finished", "stopped" or "interrupted".
	State string
	// Pending, Done, Failed and Dropped count requests.
	Pending, Done, Failed, Dropped int64
	// Items counts the items, each once however often it was revised.
	Items int64
	// Counters has the values counted with [State.Add]. It is limited to the first thousand, in order of name.
	Counters map[string]int64
}

// Run starts or resumes the spider's crawl, and continues until the crawl is finished or reaches MaxPages. When ctx ends,
// Run finishes the pages in flight and returns the context's error.
//
// The result is valid if the error is nil, is the context's, wraps [ErrIncomplete], or reports that a destination has not
// received everything.
func Run(ctx context.Context, spider *Spider, options Options) (Result, error) {
	compiled, err := spider.compile()
	if err != nil {
		return Result{}, err
	}
	var hooks run.Hooks
	if progress := spider.Progress; progress != nil {
		hooks.OnStart = func(start *run.StartInfo) func() { return reportProgress(start, progress) }
	}
	report, err := run.Run(ctx, compiled, options.internal(), hooks)
	if err != nil {
		return Result{}, err
	}
	result := newResult(report.Status)
	switch {
	case report.DeliveryErr != nil:
		err = report.DeliveryErr
	case report.Ending == run.Cancelled:
		err = ctx.Err()
	case report.Ending == run.Waiting:
		err = fmt.Errorf("%w: %s", ErrIncomplete, report.Ending)
	case report.Shortfall != "":
		err = fmt.Errorf("%w: %s", ErrIncomplete, report.Shortfall+firstFailure(report))
	}
	return result, err
}

// firstFailure describes a failed request, if there is one, for the end of an error.
func firstFailure(report *run.Report) (text string) {
	_ = withCrawl(report.Options.Store, report.Crawl, func(c *store.Crawl) error { // the error is complete without it
		return c.EachRequest(crawl.Filter{States: []crawl.State{crawl.Failed}}, func(r *crawl.Request) error {
			text = fmt.Sprintf("; %s has failed, and stays so until it is retried or a new Window is given: %s", r.URL, r.Reason)
			return io.EOF
		})
	})
	return text
}

func newResult(s *crawl.Status) Result {
	q := s.Requests
	return Result{
		Name: s.Crawl, Window: s.Window, State: s.State, Pending: q.Left(), Done: q.Done, Failed: q.Failed, Dropped: q.Dropped,
		Items: s.Items.Distinct(), Counters: s.Counters,
	}
}

// reportProgress calls report every second, and once more when it is stopped.
func reportProgress(start *run.StartInfo, report func(Result)) (stop func()) {
	return background.Go(func(done <-chan struct{}) {
		for more := true; more; {
			select {
			case <-time.After(time.Second):
			case <-done:
				more = false
			}
			if status, err := start.Status(); err == nil { // the run will meet the same error, and report it
				report(newResult(status))
			}
		}
	})
}

// Status describes a crawl, which may be running in any process. The location is that of [Options.Store].
func Status(location, name string) (result Result, err error) {
	err = withCrawl(location, name, func(c *store.Crawl) error {
		status, err := c.Status(time.Now())
		if err == nil {
			result = newResult(status)
		}
		return err
	})
	return result, err
}
