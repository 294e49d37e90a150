package engine

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/cache"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
)

const (
	// cacheReadSize is taken from the budget to read an entry of the cache, whose size is not known beforehand.
	cacheReadSize = 16 << 20
	// maxKeptEntry is the largest entry that stays in memory while its page waits for a host or for the budget.
	maxKeptEntry = 256 << 10
)

// cachedPage is a page in the cache whose body has yet to be unpacked.
type cachedPage struct {
	*cache.Summary
	key crawl.Key
	// entry lacks its Packed if that is large.
	entry crawl.CachedResponse
}

// findCached returns nil if the cache has no page from the URL that r leads to. A damaged entry is reported apart
// from the store's error, since a crawl can simply fetch such a page again.
func (w *worker) findCached(ctx context.Context, r *crawl.Request) (page *cachedPage, damage, err error) {
	err = budget.From(ctx).Decode(ctx, cacheReadSize, func() error {
		entry, err := w.cache.Cached(r.Key)
		if entry == nil || entry.URL != r.Target().URL {
			return err
		}
		page = &cachedPage{key: r.Key, entry: *entry}
		if len(entry.Packed) > maxKeptEntry {
			page.entry.Packed = nil
		}
		page.Summary, damage = cache.Summarise(entry)
		return nil
	})
	return page, damage, err
}

// unpack waits until the budget has room for a cached page. It returns nil if the entry has been replaced meanwhile.
func (w *worker) unpack(ctx context.Context, page *cachedPage) (response *crawl.Response, damage, err error) {
	if err := budget.From(ctx).TakeBody(ctx, page.Size); err != nil {
		return nil, nil, err
	}
	entry := &page.entry
	if entry.Packed == nil {
		if entry, err = w.cache.Cached(page.key); entry == nil || !page.Describes(entry) {
			return nil, nil, err
		}
		page.entry.Packed = entry.Packed
	}
	response, damage = cache.Unpack(entry)
	return response, damage, nil
}

// cachingFetch is one task's fetch in a run that keeps its pages.
type cachingFetch struct {
	worker *worker
	task   *Task
	// sent has the request's headers as the middleware left them.
	sent atomic.Pointer[http.Header]
}

func (f *cachingFetch) sentHeader() http.Header {
	if sent := f.sent.Load(); sent != nil {
		return *sent
	}
	return nil
}

// fetch asks for a page that is in the cache only if it has changed. If it has not, the result holds the cached page, and
// the cache's entry is returned too.
func (f *cachingFetch) fetch(ctx context.Context) (_ fetched, unchanged *crawl.CachedResponse) {
	w, r := f.worker, f.task.Request
	if r.Target().Method != http.MethodGet {
		return f.send(ctx, nil), nil
	}
	page, damage, err := w.findCached(ctx, r)
	if err != nil {
		return cacheFailure(ctx, err), nil
	}
	if page == nil || damage != nil || len(page.Conditions()) == 0 {
		return f.send(ctx, nil), nil
	}
	result := f.send(ctx, page)
	fresh := result.Response
	if fresh == nil || fresh.Status != http.StatusNotModified {
		return result, nil
	}
	if page.IsConfirmedBy(fresh.Header, f.sentHeader()) {
		stored, _, err := w.unpack(ctx, page)
		if err != nil {
			return cacheFailure(ctx, err), nil
		}
		if stored != nil {
			stored.Request, stored.Private, page.entry.Unchanged = r, fresh.Private, true
			result.Response = stored
			return result, &page.entry
		}
	}
	sleep(ctx, f.task.delay)
	again := f.send(ctx, nil)
	again.Cookies = append(result.Cookies, again.Cookies...)
	return again, nil
}

// send makes the task's request: a conditional one if page is not nil and suits it.
func (f *cachingFetch) send(ctx context.Context, page *cachedPage) fetched {
	call := f.worker.pageCall(f.task)
	var conditions http.Header
	if page != nil {
		conditions = page.Conditions()
		call.Header = conditions.Clone()
	}
	call.BeforeSend = func(header http.Header) {
		f.sent.Store(&header)
		if page != nil && !page.Suits(header) {
			for name := range conditions {
				header.Del(name)
			}
		}
	}
	return f.worker.sender.sendQueued(ctx, f.task, call)
}

func cacheFailure(ctx context.Context, err error) fetched {
	failure := &fetch.Error{Category: crawl.Network, Reason: err.Error(), Temporary: true}
	if ctx.Err() == nil { // or the run is ending, and has given up waiting for the budget
		failure = &fetch.Error{Fatal: err}
	}
	return fetched{Result: fetch.Result{Err: failure}}
}
