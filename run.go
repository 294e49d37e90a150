package dogged

import (
	"context"
	"errors"
	"fmt"

	"github.com/dogged-crawler/dogged/internal/run"
)

// ErrIncomplete is wrapped by the error of a run that ended cleanly but did not get everything. Either requests are still
// waiting for a host, or no start URL was fetched, or the spider's [Expectations] were not met.
var ErrIncomplete = errors.New("the crawl is incomplete")

// Result describes a crawl after a run. The counts cover the whole window, including its earlier runs.
type Result struct {
	// Name is the crawl's name, as [Options] and the commands take it.
	Name string
	// Pending, Done, Failed and Dropped count requests.
	Pending, Done, Failed, Dropped int64
	// Items counts the stored items.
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
	report, err := run.Run(ctx, compiled, options.internal(), run.Hooks{})
	if err != nil {
		return Result{}, err
	}
	q := report.Requests
	result := Result{
		Name: report.Crawl, Pending: q.Pending, Done: q.Done, Failed: q.Failed, Dropped: q.Dropped,
		Items: report.Items.Stored, Counters: report.Counters,
	}
	switch {
	case report.DeliveryErr != nil:
		err = report.DeliveryErr
	case report.Ending == run.Cancelled:
		err = ctx.Err()
	case report.Ending == run.Waiting:
		err = fmt.Errorf("%w: %s", ErrIncomplete, report.Ending)
	case report.Shortfall != "":
		err = fmt.Errorf("%w: %s", ErrIncomplete, report.Shortfall)
	}
	return result, err
}
