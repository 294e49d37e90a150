package engine

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/download"
)

// download fetches a file, from wherever an earlier attempt left off. The file
// is complete and durable under its name before its item is committed.
func (w *worker) download(ctx context.Context, t *Task) {
	t.BeginHandling(ctx)
	r := t.Request
	part, err := w.Files.Open(r)
	if err != nil {
		t.FetchFailed(fetch.Result{Err: &fetch.Error{Fatal: err}})
		return
	}
	defer part.Close()
	var result fetched
	if !part.Complete() {
		result = w.sender.sendQueued(ctx, t, fetch.Call{Request: r, Jar: t.jar, Header: part.Header(), Stream: part.Write})
	}
	if !part.Complete() {
		if result.Response != nil && part.DiscardIfRangeRejected(result.Response.Status) {
			result.Response, result.Err = nil, download.BadRangeError()
		}
		t.loop.send(fetchFailed{t.id(), result, part.MadeProgress()})
		return
	}
	t.loop.send(hostReleased{t.id(), result.signal})
	outcome, fatal := w.publish(ctx, r, part)
	outcome.Cookies = result.Cookies
	t.loop.send(handled{ofTask: t.id(), outcome: outcome, fatal: fatal})
}

// publish gives a complete file its name, and has the handler make its item. Its error is a reason to stop the run.
func (w *worker) publish(ctx context.Context, r *crawl.Request, part *download.Part) (*crawl.Outcome, error) {
	file, err := part.Publish(ctx)
	if down, ok := errors.AsType[*download.DownError](err); ok {
		r.NotBefore = time.Now().Add(min(max(time.Since(down.Since), time.Second), 30*time.Second))
		return deferred(r, down.Error()), nil
	} else if err != nil {
		return released(r), err
	}
	page := HandledPage{Response: &crawl.Response{Request: r, URL: r.Target().URL, Status: http.StatusOK, File: file}}
	page.Yield, page.Err = w.runHandler(ctx, r, page.Response)
	return w.policy.handled(ctx, r, page)
}
