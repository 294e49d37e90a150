package run

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/options"
)

// Ending is why a run ended.
type Ending string

// The endings. All but the first leave work to do.
const (
	Finished    Ending = ""
	Cancelled   Ending = "asked to stop"
	PageLimit   Ending = "reached its page limit"
	Waiting     Ending = "work is waiting on a host"
	Undelivered Ending = "a destination is behind"
)

// Report is how a run left its crawl.
type Report struct {
	*crawl.Status
	Ending Ending
	// Shortfall says how the crawl fell short of expectations, if it did.
	Shortfall string
	// Behind says why a destination has not been given everything. The next run delivers the rest.
	Behind  error
	Outputs []feed.Spec
	// Elsewhere says where other workers have written local feeds.
	Elsewhere []string
	// BadRows counts the rows of seeds that this run passed over.
	BadRows  int64
	Replayed engine.Replayed
	Options  options.Options // with the defaults filled in
}

func (r *runner) finish(ctx context.Context, deliveryErr error) (*Report, error) {
	status, err := r.status()
	if err != nil {
		return nil, err
	}
	report := &Report{Options: r.Options, Outputs: r.outputs, Behind: deliveryErr, BadRows: r.loader.badRows}
	outcome := crawl.Stopped
	if report.Elsewhere, err = feed.WrittenElsewhere(r.outputs, &feed.Config{Store: r.openCrawl, Home: r.location.Home()}); err != nil {
		return nil, err
	}
	switch q := status.Requests; {
	case q.Left() == 0 && r.loader.done():
		coverage, err := r.openCrawl.Coverage()
		if err != nil {
			return nil, err
		}
		outcome, report.Shortfall = crawl.Finished, strings.Join(r.spider.Expect.Shortfalls(status, coverage), "; ")
	case ctx.Err() != nil:
		report.Ending = Cancelled
	case r.MaxPages > 0 && (q.Done+q.Failed >= int64(r.MaxPages) || len(status.Workers) > 1):
		report.Ending = PageLimit
	default:
		report.Ending = Waiting
	}
	if deliveryErr != nil && report.Ending != Cancelled {
		outcome, report.Ending = crawl.Stopped, Undelivered
	}
	if err := r.openCrawl.End(time.Now(), outcome, cmp.Or(string(report.Ending), report.Shortfall)); err != nil {
		return nil, err
	}
	report.Status, status.State = status, outcome // of the window that was worked, which may not be the newest
	return report, nil
}
