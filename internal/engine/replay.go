package engine

import (
	"context"
	"errors"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch/cache"
)

// Replayed is what a replay did.
type Replayed struct {
	Pages, Uncached, Failed int64
	// Failures are the first few requests on whose pages the handler failed, with the reasons.
	Failures []*crawl.Request
}

// Replay runs the handler over the cached pages of the requests that each visits, which must be done or failed. It needs no
// client. A page on which the handler fails is left as it was, so that trying a changed spider out loses nothing.
func Replay(ctx context.Context, config Config, each func(visit func(*crawl.Request) error) error) (Replayed, error) {
	const batchSize = 64
	r := replayer{store: config.Store, worker: newWorker(&config, newPolicy(config.Rules))}
	work := context.WithoutCancel(ctx)
	var batch []*crawl.Request
	err := each(func(request *crawl.Request) error {
		batch = append(batch, request)
		if len(batch) < batchSize {
			return ctx.Err()
		}
		defer func() { batch = nil }()
		return r.replayBatch(work, batch)
	})
	if err == nil {
		err = r.replayBatch(work, batch)
	} else if errors.Is(err, ctx.Err()) {
		err = nil
	}
	return r.result, err
}

type replayer struct {
	store  Store
	worker *worker
	result Replayed
}

// replayBatch handles some pages at once, and commits them in one transaction.
func (r *replayer) replayBatch(ctx context.Context, requests []*crawl.Request) error {
	outcomes := make([]*crawl.Outcome, len(requests))
	var group errgroup.Group
	group.SetLimit(max(8, runtime.GOMAXPROCS(0)))
	for i, request := range requests {
		group.Go(func() (err error) {
			outcomes[i], err = r.replayPage(ctx, request)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	batch := crawl.Batch{Now: time.Now()}
	for _, o := range outcomes {
		switch {
		case o == nil:
			r.result.Uncached++
		case o.Request.State == crawl.Done:
			r.result.Pages++
			o.Replayed = true
			batch.Outcomes = append(batch.Outcomes, o)
		default:
			r.result.Failed++
			if len(r.result.Failures) < 3 {
				r.result.Failures = append(r.result.Failures, o.Request)
			}
		}
	}
	_, err := r.store.Commit(&batch)
	return err
}

// replayPage returns nil if the cache has no page for the request, or one from another window or an earlier attempt.
func (r *replayer) replayPage(ctx context.Context, request *crawl.Request) (*crawl.Outcome, error) {
	entry, err := r.store.Cached(request.Key)
	if entry == nil || entry.Request != request.ID || entry.URL != request.Target().URL {
		return nil, err
	}
	response, err := cache.Unpack(entry)
	if err != nil {
		return nil, err
	}
	response.Request, response.Private = request, entry.Private
	page, attempts := HandledPage{Response: response}, request.Attempts
	page.Yield, page.Err = r.worker.runHandler(ctx, request, response)
	outcome, err := r.worker.policy.handled(ctx, request, page)
	request.Attempts = attempts // a replay is no attempt
	return outcome, err
}
