package engine

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"testing/iotest"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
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
	var isLoginPage bool
	if !part.Complete() {
		save := func(response *crawl.Response, body io.Reader) error {
			if body, isLoginPage = w.peekForLogin(ctx, response, body); isLoginPage {
				return nil
			}
			return part.Write(response, body)
		}
		result = w.sender.sendQueued(ctx, t, fetch.Call{Request: r, Jar: t.jar, Header: part.Header(), Stream: save})
		t.reportDeletedCookies(result.Response)
	}
	if isLoginPage {
		outcome := loggedOut(r)
		outcome.Cookies = result.Cookies
		t.Fetched()
		t.loop.send(handled{ofTask: t.id(), outcome: outcome})
		return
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

// peekForLogin reports whether a download is answered with a page that asks to log in. It returns a reader for the whole body.
func (w *worker) peekForLogin(ctx context.Context, response *crawl.Response, body io.Reader) (io.Reader, bool) {
	const maxLoginPage = 1 << 20
	if w.policy.Login == nil || !extract.IsHTML(response.Header, nil) {
		return body, false
	}
	page := *response
	var err error
	if page.Body, err = io.ReadAll(io.LimitReader(body, maxLoginPage)); err != nil {
		// The error is repeated, so that a cut file does not pass for a whole one.
		return io.MultiReader(bytes.NewReader(page.Body), iotest.ErrReader(err)), false
	}
	return io.MultiReader(bytes.NewReader(bytes.Clone(page.Body)), body), w.showsLoggedOut(ctx, &page)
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
	return w.policy.outcomeOf(ctx, r, page)
}
