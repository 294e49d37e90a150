package engine

import (
	"context"
	"errors"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch/cache"
)

// Replayed is what a replay did.
type Replayed struct {
	Pages, Uncached, Failed int64
	// Failures are the first few pages on which the handler failed, with the reasons.
	Failures []*crawl.Request
}

// Replay runs the handler over the cached pages of the requests that each
// visits, which are done or failed. It needs no client. A page on which the
// handler fails is left as it was, so that trying a spider out loses nothing.
func Replay(ctx context.Context, config Config, each func(visit func(*crawl.Request) error) error) (Replayed, error) {
	const groupSize = 64
	e := &engine{Config: config, work: context.WithoutCancel(ctx), parsing: semaphore.NewWeighted(parseBudget)}
	e.scope.Store(config.Scope)
	var result Replayed
	var group []*crawl.Request
	err := each(func(r *crawl.Request) error {
		group = append(group, r)
		if len(group) < groupSize {
			return ctx.Err()
		}
		defer func() { group = nil }()
		return e.replay(group, &result)
	})
	if err == nil {
		err = e.replay(group, &result)
	} else if errors.Is(err, ctx.Err()) {
		err = nil
	}
	return result, err
}

func (e *engine) replay(requests []*crawl.Request, result *Replayed) error {
	outcomes := make([]*crawl.Outcome, len(requests))
	var workers errgroup.Group
	workers.SetLimit(max(8, runtime.GOMAXPROCS(0)))
	for i, r := range requests {
		workers.Go(func() error {
			entry, err := e.Store.Cached(r.Key)
			if entry == nil || entry.Request != r.ID || entry.URL != r.Target().URL { // it is of another window, or another turn
				return err
			}
			response, err := cache.Unpack(entry)
			if err != nil {
				return err
			}
			attempts := r.Attempts
			response.Request, response.Private = r, entry.Private
			outcomes[i], err = e.handle(r, response)
			r.Attempts = attempts
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	batch := crawl.Batch{Now: time.Now()}
	for _, o := range outcomes {
		switch {
		case o == nil:
			result.Uncached++
		case o.Request.State == crawl.Done:
			result.Pages++
			o.Replayed = true
			batch.Outcomes = append(batch.Outcomes, o)
		default:
			result.Failed++
			if len(result.Failures) < 3 {
				result.Failures = append(result.Failures, o.Request)
			}
		}
	}
	_, err := e.Store.Commit(&batch)
	return err
}
