package dogged

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	// Category and Error say why its last attempt failed, if it did.
	Category, Error           string
	Attempts, Priority, Depth int
	Data                      json.RawMessage
	Updated                   time.Time
}

// Decision is what a sweep does to one request. The zero value leaves it alone.
type Decision struct {
	// Drop gives the request up. It is not accepted again in this window.
	Drop bool
	// Retry makes it pending, with fresh attempts. It undoes a drop, and runs a done page again.
	Retry bool
	// Priority, if set, becomes its priority.
	Priority *int
}

// SweepOptions say which crawl to sweep, and why.
type SweepOptions struct {
	// Store is as in [Options].
	Store string
	// Name is the crawl's, as in [Result].
	Name string
	// Reason is needed. It is recorded, and a sweep that was cut short is
	// continued by the next that has the same reason.
	Reason string
	// DryRun counts, and changes nothing.
	DryRun bool
}

// Sweep asks decide about each request of a crawl's window that is not in
// flight, and returns how many it changed. The crawl may be running. Decide may be
// asked twice about a request, and should be quick, since the second time holds the crawl up.
func Sweep(ctx context.Context, options SweepOptions, decide func(StoredRequest) Decision) (changed int64, err error) {
	if options.Reason == "" {
		return 0, errors.New("a sweep needs a Reason, by which it is recorded and continued")
	}
	location, err := store.Locate(options.Store)
	if err = cmp.Or(err, crawl.CheckName(options.Name)); err != nil {
		return 0, err
	}
	c, err := location.Open(options.Name)
	if err != nil {
		return 0, fmt.Errorf("crawl %q in %s: %w", options.Name, location, err)
	}
	result, err := sweep.Requests(ctx, c, &sweep.Plan{
		Definition: "in Go: " + options.Reason, Reason: options.Reason, Dry: options.DryRun,
		States: []crawl.State{crawl.Pending, crawl.Done, crawl.Failed, crawl.Dropped},
		Decide: func(r *crawl.Request, _ time.Time) crawl.Decision {
			d := decide(StoredRequest{
				URL: r.URL, Label: r.Label, State: r.State.String(), Category: string(r.Category), Error: r.Reason.String(),
				Attempts: r.Attempts, Priority: r.Priority, Depth: r.Depth, Data: r.Data, Updated: r.Updated,
			})
			return sweep.Action(d).On(r)
		},
	}, nil)
	return result.Changed, cmp.Or(err, c.Close())
}
