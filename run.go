package dogged

import (
	"context"
	"errors"
	"fmt"

	"github.com/dogged-crawler/dogged/internal/run"
)

// ErrIncomplete is wrapped by the error of a run that ended in good order, but
// left work waiting on a host, fetched no start URL, or fell short of the
// spider's [Expectations].
var ErrIncomplete = errors.New("the crawl is incomplete")

// Result is where a crawl stands after a run. The counts cover all its runs.
type Result struct {
	// Name is the crawl's, as in [Options] and as the commands take it.
	Name string
	// Pending, Done, Failed and Dropped count requests.
	Pending, Done, Failed, Dropped int64
	Items                          int64
	// Counters are the first thousand names that [State.Add] has counted.
	Counters map[string]int64
}

// Run works the spider's crawl from wherever it stands, until it is finished or
// reaches MaxPages. When ctx ends, Run finishes the pages in flight and returns
// the context's error. After that, after [ErrIncomplete], and after the error of a
// destination that is behind, the result is valid.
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
	case report.Behind != nil:
		err = report.Behind
	case report.Ending == run.Cancelled:
		err = ctx.Err()
	case report.Ending == run.Waiting:
		err = fmt.Errorf("%w: %s", ErrIncomplete, report.Ending)
	case report.Shortfall != "":
		err = fmt.Errorf("%w: %s", ErrIncomplete, report.Shortfall)
	}
	return result, err
}
