package engine

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/dogged-crawler/dogged/internal/cache"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
)

// fetchPage asks for a page that is in the cache only if it has changed. If it
// has not, the result has the stored page, and the entry is returned too.
func (e *engine) fetchPage(j *job) (fetched, *crawl.Cached) {
	r := j.request
	call := fetch.Call{Request: r, Jar: j.jar, Wanted: e.Wanted}
	var entry *crawl.Cached
	var stored *crawl.Response
	if target := r.Target(); e.Cache && target.Method == http.MethodGet {
		var err error
		if entry, err = e.Store.Cached(r.Key); err != nil {
			return fetched{Result: fetch.Result{Err: &fetch.Error{Halt: err}}}, nil
		}
		if entry != nil && entry.URL == target.URL {
			if stored, err = cache.Unpack(entry); err == nil { // a damaged entry is simply fetched again
				call.Header = cache.Conditions(stored.Header)
			}
		}
	}
	result := e.fetch(j, call)
	if fresh := result.Response; fresh != nil && fresh.Status == http.StatusNotModified && len(call.Header) > 0 {
		stored.Request, stored.Private, entry.Unchanged = r, fresh.Private, true
		result.Response = stored
		return result, entry
	}
	return result, nil
}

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
		if group = append(group, r); len(group) < groupSize {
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
			o.Replayed, batch.Outcomes = true, append(batch.Outcomes, o)
		default:
			if result.Failed++; len(result.Failures) < 3 {
				result.Failures = append(result.Failures, o.Request)
			}
		}
	}
	_, err := e.Store.Commit(&batch)
	return err
}
