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

// The reasons why a run ends. All except Finished leave work for another run.
const (
	Finished    Ending = ""
	Cancelled   Ending = "asked to stop"
	PageLimit   Ending = "reached its page limit"
	Waiting     Ending = "work is waiting on a host"
	Undelivered Ending = "a destination is behind"
	// lateWork is never reported, since the process then begins another run.
	lateWork Ending = "more requests came as it ended"
)

// Report describes the state in which a run left its crawl.
type Report struct {
	*crawl.Status
	Ending Ending
	// Shortfall lists the spider's expectations that the finished window did not meet. It is empty if all were met.
	Shortfall string
	// DeliveryErr is the error that kept a destination from receiving everything, or nil. The next run delivers the rest.
	DeliveryErr error
	Outputs     []feed.Spec
	// PeerOutputs says where other workers have written feeds to their own local disks.
	PeerOutputs []string
	// BadRows counts the rows of seed lists that this run skipped because they gave no valid seed.
	BadRows  int64
	Removals crawl.Removals  // set only if a feed passes them on
	Replayed engine.Replayed // set only by [Replay]
	Options  options.Options // with the defaults filled in
}

// finish works out why the run ended, records that in the store, and returns the report.
func (r *runner) finish(ctx context.Context, deliveryErr error) (*Report, error) {
	status, err := r.status()
	if err != nil {
		return nil, err
	}
	report := &Report{
		Options: r.Options, Outputs: r.outputs, DeliveryErr: deliveryErr, BadRows: r.loader.badRows, Removals: r.removals,
	}
	outcome := crawl.Stopped
	report.PeerOutputs, err = feed.WrittenElsewhere(r.outputs, &feed.Config{Store: r.openCrawl, Home: r.location.Home()})
	if err != nil {
		return nil, err
	}
	outsideEnding, hasMore := Finished, len(r.loader.pending) > 0
	if r.outside != nil {
		outsideEnding, hasMore = r.outside.Ending()
	}
	switch q := status.Requests; {
	case q.Left() == 0 && !q.Loading && !hasMore:
		coverage, err := r.openCrawl.Coverage()
		if err != nil {
			return nil, err
		}
		outcome, report.Shortfall = crawl.Finished, strings.Join(r.spider.Expect.Shortfalls(status, coverage), "; ")
	case outsideEnding != Finished:
		report.Ending = outsideEnding
	case ctx.Err() != nil:
		report.Ending = Cancelled
	case r.MaxPages > 0 && (q.Done+q.Failed >= int64(r.MaxPages) || len(status.Workers) > 1):
		report.Ending = PageLimit
	case r.outside == nil && !r.replaying && r.openCrawl.WasDrained():
		report.Ending = lateWork
	default:
		report.Ending = Waiting
	}
	if deliveryErr != nil && report.Ending != Cancelled {
		outcome, report.Ending = crawl.Stopped, Undelivered
	}
	if err := r.openCrawl.End(time.Now(), outcome, cmp.Or(string(report.Ending), report.Shortfall)); err != nil {
		return nil, err
	}
	// The status was read before End, so it describes the window that this run worked on, which may not be the newest.
	report.Status, status.State = status, outcome
	return report, nil
}
