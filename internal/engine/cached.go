package engine

import (
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/cache"
)

// fetchPage asks for a page that is in the cache only if it has changed. If it
// has not, the result has the stored page, and the entry is returned too.
func (e *engine) fetchPage(j *attempt) (fetched, *crawl.Cached) {
	r := j.request
	call := fetch.Call{Request: r, Jar: j.jar, NeedsBody: e.NeedsBody}
	var entry *crawl.Cached
	var stored *crawl.Response
	if target := r.Target(); e.Cache && target.Method == http.MethodGet {
		var err error
		if entry, err = e.Store.Cached(r.Key); err != nil {
			return fetched{Result: fetch.Result{Err: &fetch.Error{Fatal: err}}}, nil
		}
		if entry != nil && entry.URL == target.URL {
			if stored, err = cache.Unpack(entry); err == nil { // a damaged entry is simply fetched again
				call.Header = cache.ConditionalHeaders(stored.Header)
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
