package engine

import (
	"context"
	"errors"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// handleFailure runs the spider's handler for a request that has failed for good.
func (w *worker) handleFailure(ctx context.Context, t *Task) {
	r, event := t.Request, failureHandled{ofTask: t.id()}
	target := r.Target()
	response := &crawl.Response{
		Request: r, URL: target.URL, Status: r.Status, Header: http.Header{}, Private: target.Private, Failed: true,
	}
	yield, err := w.runHandler(ctx, r, response)
	switch storeErr, isStoreErr := errors.AsType[*crawl.StoreError](err); {
	case err == nil:
		event.made = &crawl.Outcome{Request: r, Yield: yield}
		w.policy.admit(event.made, response)
	case isStoreErr:
		event.storeErr = storeErr
		r.State = crawl.Pending
	case ctx.Err() != nil: // the failure is committed only with its items
		r.State = crawl.Pending
	default:
		r.Reason = crawl.NewReason(r.Reason.String() + "; and then the spider's handling of that failed: " + err.Error())
	}
	t.loop.send(event)
}

// endOrHandleFailure ends an attempt, unless it has failed for good and the spider has a handler for such failures.
func (l *loop) endOrHandleFailure(a *attempt, o *crawl.Outcome) {
	if r := o.Request; r.State != crawl.Failed || r.Download || !l.config.HandlesFailure[r.Label] {
		l.end(a, o)
		return
	}
	a.outcome = o
	l.startTask(&Task{Request: o.Request, kind: failureTask})
}

func (l *loop) failureHandled(a *attempt, e failureHandled) {
	l.fail(e.storeErr)
	if o, made := a.outcome, e.made; made != nil {
		o.Yield, o.OutOfScope, o.TooLong, o.KeepsYield = made.Yield, made.OutOfScope, made.TooLong, true
	}
	l.end(a, a.outcome)
}
