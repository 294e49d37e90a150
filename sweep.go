package dogged

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

// StoredRequest is a request as a sweep sees it.
type StoredRequest struct {
	URL, Label string
	// State is "pending", "done", "failed" or "dropped".
	State string
	// Category and Error say why the request's last attempt failed, if it did.
	Category, Error           string
	Attempts, Priority, Depth int
	Data                      json.RawMessage
	Updated                   time.Time
}

// Decision is what a sweep does to one request. The zero value leaves the request unchanged.
type Decision struct {
	// Drop gives up on the request. The same request is not accepted again in this window.
	Drop bool
	// Retry makes the request pending and resets its attempts. This also undoes a drop, or has a done page fetched again.
	Retry bool
	// Priority, if set, becomes the request's priority.
	Priority *int
}

// SweepOptions say which crawl to sweep, and why.
type SweepOptions struct {
	// Store is as in [Options].
	Store string
	// Name is the crawl's name, as in [Result].
	Name string
	// Reason is required, and is recorded. It also identifies the sweep: an interrupted sweep is resumed by the next call
	// with the same reason.
	Reason string
	// DryRun counts the requests that would change, and changes nothing.
	DryRun bool
}

// Sweep calls decide for each request of the crawl's current window that is not in flight, and returns how many requests
// it changed. The crawl may be running.
//
// If a request changes during the sweep, decide is called for it a second time. The crawl waits during that second call,
// so decide should be quick.
func Sweep(ctx context.Context, options SweepOptions, decide func(StoredRequest) Decision) (changed int64, err error) {
	if options.Reason == "" {
		return 0, errors.New("a sweep needs a Reason, by which it is recorded and continued")
	}
	err = withCrawl(options.Store, options.Name, func(c *store.Crawl) error {
		result, err := sweep.Requests(ctx, c, &sweep.Plan{
			Definition: "in Go: " + options.Reason, Reason: options.Reason, DryRun: options.DryRun,
			States: []crawl.State{crawl.Pending, crawl.Done, crawl.Failed, crawl.Dropped},
			Decide: func(r *crawl.Request, _ time.Time) crawl.Decision {
				d := decide(StoredRequest{
					URL: r.URL, Label: r.Label, State: r.State.String(), Category: string(r.Category), Error: r.Reason.String(),
					Attempts: r.Attempts, Priority: r.Priority, Depth: r.Depth, Data: r.Data, Updated: r.Updated,
				})
				return sweep.Action(d).DecisionFor(r)
			},
		}, nil)
		changed = result.Changed
		return err
	})
	return changed, err
}
