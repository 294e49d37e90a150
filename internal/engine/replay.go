package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
)

// Replayed is what a replay did.
type Replayed struct {
	Pages, Uncached, Failed int64
	// Failures are the first few requests on whose pages the handler failed, with the reasons.
	Failures []*crawl.Request
}

// Replay runs the handler over the cached pages of some done or failed requests, which the function each supplies. It needs
// no client. A page on which the handler fails is left as it was, so that trying a changed spider out loses nothing.
func Replay(ctx context.Context, config Config, each func(visit func(*crawl.Request) error) error) (Replayed, error) {
	const batchSize = 64
	r := replayer{store: config.Store, worker: newWorker(ctx, &config, newPolicy(config.Rules))}
	// A stop lets the pages of the batch finish, but a handler that blocks must not hold it up for ever.
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() {
		sleep(work, 2*config.Limits.WarnAfter)
		abandon()
	})()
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
	}
	if errors.Is(err, ctx.Err()) || errors.Is(err, work.Err()) {
		err = nil
	}
	return r.result, err
}

type replayer struct {
	store  Store
	worker *worker
	result Replayed
}

// replayBatch handles some pages at once, and commits them in one transaction, or in several if they yield a lot.
func (r *replayer) replayBatch(ctx context.Context, requests []*crawl.Request) error {
	for {
		outcomes, err := r.replaySome(ctx, requests)
		if err == nil {
			err = r.commit(ctx, outcomes)
		}
		if requests = requests[len(outcomes):]; err != nil || len(requests) == 0 {
			return err
		}
	}
}

// replaySome returns the outcomes of the first requests. It begins no more pages once their yields are large.
func (r *replayer) replaySome(ctx context.Context, requests []*crawl.Request) ([]*crawl.Outcome, error) {
	outcomes, begun := make([]*crawl.Outcome, len(requests)), 0
	var yielded atomic.Int64
	var group errgroup.Group
	group.SetLimit(max(8, runtime.GOMAXPROCS(0)))
	for ; begun < len(requests) && yielded.Load() < budget.LargeYield; begun++ {
		i := begun
		group.Go(func() (err error) {
			if outcomes[i], err = r.replayPage(ctx, requests[i]); outcomes[i] != nil {
				size, _ := outcomes[i].Size()
				yielded.Add(int64(size))
			}
			return err
		})
	}
	return outcomes[:begun], group.Wait()
}

func (r *replayer) commit(ctx context.Context, outcomes []*crawl.Outcome) error {
	const maxFailuresKept = 3
	batch := crawl.Batch{Now: time.Now()}
	for _, o := range outcomes {
		switch {
		case ctx.Err() != nil && (o == nil || o.Request.State != crawl.Done): // the stop cut it short
		case o == nil:
			r.result.Uncached++
		case o.Request.State == crawl.Done:
			r.result.Pages++
			o.Replayed = true
			batch.Outcomes = append(batch.Outcomes, o)
		default:
			r.result.Failed++
			if len(r.result.Failures) < maxFailuresKept {
				r.result.Failures = append(r.result.Failures, o.Request)
			}
		}
	}
	_, err := r.store.Commit(&batch)
	return err
}

// replayPage returns nil if the cache has no page for the request, or one from another window or an earlier attempt.
func (r *replayer) replayPage(ctx context.Context, request *crawl.Request) (*crawl.Outcome, error) {
	ctx, hold := r.worker.budget.NewHold(ctx, budget.Page)
	defer hold.Release()
	cached, damage, err := r.worker.findCached(ctx, request)
	if cached == nil || cached.entry.Request != request.ID {
		return nil, err
	}
	if damage != nil {
		return nil, damage
	}
	response, damage, err := r.worker.unpack(ctx, cached)
	if response == nil {
		return nil, cmp.Or(err, damage)
	}
	response.Request, response.Private = request, cached.entry.Private
	page, attempts := HandledPage{Response: response}, request.Attempts
	page.Yield, page.Err = r.worker.runHandler(ctx, request, response)
	outcome, err := r.worker.policy.outcomeOf(ctx, request, page)
	request.Attempts = attempts // a replay does not count as an attempt
	return outcome, err
}
