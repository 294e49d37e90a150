package engine

import (
	"errors"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/download"
)

// lastUploadWait is the longest that a run with nothing else to do waits to try a bucket again.
const lastUploadWait = 5 * time.Second

// visitFile downloads a file, from wherever an earlier turn left off. The file is
// whole and durable under its name before its item is committed. It runs in a worker.
func (e *engine) visitFile(j *attempt) {
	e.mark(j)
	r := j.request
	part, err := e.Files.Open(r)
	if err != nil {
		e.post(func() { e.end(e.judgeError(j, fetched{Result: fetch.Result{Err: &fetch.Error{Fatal: err}}})) })
		return
	}
	defer part.Close()
	var result fetched
	if !part.Complete() {
		result = e.fetch(j, fetch.Call{Request: r, Jar: j.jar, Header: part.Header(), Stream: part.Write})
		if !part.Complete() {
			e.post(e.unfinishedFile(j, part, result))
			return
		}
	}
	e.post(func() { e.finish(j, frontier.Report{Signal: result.answer}) })
	outcome, err := e.publish(r, part)
	outcome.Cookies = result.Cookies
	e.post(func() {
		e.halt(err)
		e.end(e.judgeSession(j, outcome))
	})
}

// unfinishedFile returns what the loop is to do about a turn that brought no whole file.
func (e *engine) unfinishedFile(j *attempt, part *download.Part, result fetched) func() {
	if result.Response != nil && part.DiscardIfRangeRejected(result.Response.Status) {
		result.Response, result.Err = nil, download.BadRangeError()
	}
	advanced := part.MadeProgress()
	return func() {
		if advanced && result.Err != nil && result.Err.Temporary {
			j.request.Attempts-- // a long download may be cut any number of times, as long as it gets on
		}
		outcome := e.judgeSession(j, e.judge(j, result))
		if state := outcome.Request.State; state == crawl.Failed || state == crawl.Dropped {
			e.Files.Discard(j.request)
		}
		outcome.Request.Attempts = max(outcome.Request.Attempts, 0)
		e.end(outcome)
	}
}

// publish gives a whole file its name, and has the handler make its item.
func (e *engine) publish(r *crawl.Request, part *download.Part) (*crawl.Outcome, error) {
	file, err := part.Publish(e.work)
	if down, ok := errors.AsType[*download.DownError](err); ok {
		outcome := deferred(r, down.Error())
		r.NotBefore = time.Now().Add(min(max(time.Since(down.Since), time.Second), 30*time.Second))
		return outcome, nil
	} else if err != nil {
		return released(r), err
	}
	return e.handle(r, &crawl.Response{Request: r, URL: r.Target().URL, Status: http.StatusOK, File: file})
}
