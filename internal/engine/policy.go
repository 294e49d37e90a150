package engine

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// policy turns what happened to a request into its outcome, by the run's [Rules].
// The loop and the worker share it, and it is safe for concurrent use.
type policy struct {
	Rules
	// scope starts as the Scope of the rules, and grows when a start URL redirects.
	scope    atomic.Pointer[weburl.Scope]
	renderer Renderer // may be nil
	// loginStorage is what the last login has left in the browser's storage, if it was done by steps.
	loginStorage atomic.Pointer[string]
}

func newPolicy(rules Rules) *policy {
	p := &policy{Rules: rules}
	if p.Overrides == nil {
		p.Overrides = noOverrides{}
	}
	p.scope.Store(rules.Scope)
	return p
}

// addToScope makes u part of the scope, as if it were a start URL.
func (p *policy) addToScope(u weburl.URL) {
	for scope := p.scope.Load(); !scope.Allows(u) && !p.scope.CompareAndSwap(scope, scope.With(u)); {
		scope = p.scope.Load()
	}
}

func (p *policy) renders(r *crawl.Request) bool {
	return p.renderer != nil && !r.Download && p.renderer.Renders(r.Label)
}

func (p *policy) isSessionExpired(r *crawl.Request, status int, to weburl.URL) bool {
	return p.Login != nil && p.Login.IsSessionExpired(r, status, to)
}

// outcomeOf returns the outcome of a page whose handler has run. Its error is the store's; the handler's own is in the outcome.
func (p *policy) outcomeOf(ctx context.Context, r *crawl.Request, page HandledPage) (outcome *crawl.Outcome, storeErr error) {
	if r.Hop != nil && r.Hop.Duplicate && !errors.Is(page.Err, crawl.ErrLoggedOut) {
		page.Err = nil // the page is another request's, so only the session is of interest
	}
	switch err, isStoreErr := errors.AsType[*crawl.StoreError](page.Err); {
	case isStoreErr:
		outcome, storeErr = released(r), err
	case page.Err != nil && ctx.Err() != nil:
		outcome = released(r)
	case page.Err != nil:
		r.Status = page.Response.Status
		outcome = p.handlerFailed(r, page.Err)
	default:
		r.Status = page.Response.Status
		r.State, r.Category, r.Reason = crawl.Done, "", crawl.Reason{}
		r.Attempts++
		outcome = &crawl.Outcome{Request: r, Yield: page.Yield}
		p.admit(outcome, page.Response)
	}
	outcome.Cookies = page.Cookies
	if !outcome.ResetRedirects { // otherwise the response was not the request's own page
		outcome.Cached = page.Cached
	}
	return outcome, storeErr
}

func (p *policy) handlerFailed(r *crawl.Request, err error) *crawl.Outcome {
	switch {
	case errors.Is(err, crawl.ErrDrop):
		return dropped(r, err.Error())
	case errors.Is(err, crawl.ErrLoggedOut) && p.Login != nil:
		return loggedOut(r)
	case errors.As(err, new(crawl.LimitError)):
		return p.failed(r, crawl.Limit, err.Error(), false)
	}
	outcome := p.failed(r, crawl.Parse, err.Error(), errors.Is(err, crawl.ErrRetry))
	if r.State == crawl.Pending && r.Hop != nil && r.Method == http.MethodGet {
		resetRedirects(outcome) // the redirects may be what led to a block page
	}
	return outcome
}

// failed spends an attempt of r. If the failure is temporary and r has attempts left, it is queued again after a wait.
func (p *policy) failed(r *crawl.Request, category crawl.Category, reason string, temporary bool) *crawl.Outcome {
	if outcome := p.Overrides.OnFailure(r, reason); outcome != nil {
		return outcome
	}
	r.Attempts++
	r.State, r.Category, r.Reason = crawl.Failed, category, crawl.NewReason(reason)
	if temporary && r.Attempts <= p.Retries(r.Host) {
		r.State, r.NotBefore = crawl.Pending, time.Now().Add(frontier.Backoff(r.Attempts-1))
	}
	return &crawl.Outcome{Request: r, ToBack: r.State == crawl.Pending}
}

// released gives r back to the queue unchanged, at the position that it had.
func released(r *crawl.Request) *crawl.Outcome {
	r.State = crawl.Pending
	return &crawl.Outcome{Request: r}
}

// deferred sends r to the back of its paused host's queue, so that another
// request is the first to try the host again. It spends no attempt.
func deferred(r *crawl.Request, reason string) *crawl.Outcome {
	r.State, r.Category, r.Reason = crawl.Pending, "", crawl.NewReason(reason)
	r.Reason.Wait = crawl.WaitForHost
	return &crawl.Outcome{Request: r, ToBack: true}
}

// deferredByPause is deferred for a request whose login or scripts met a paused host, which need not be its own.
func deferredByPause(r *crawl.Request, paused *pausedError) *crawl.Outcome {
	if paused.host != r.Host {
		r.NotBefore = paused.Until
	}
	return deferred(r, paused.Error())
}

func dropped(r *crawl.Request, reason string) *crawl.Outcome {
	r.State, r.Category, r.Reason = crawl.Dropped, "", crawl.NewReason(reason)
	return &crawl.Outcome{Request: r}
}

// loggedOut is the outcome of a request that was asked to log in. The session reviews it before it is committed.
func loggedOut(r *crawl.Request) *crawl.Outcome {
	outcome := resetRedirects(released(r))
	outcome.LoggedOut = true
	return outcome
}

// resetRedirects takes an outcome's request back to its own URL.
func resetRedirects(o *crawl.Outcome) *crawl.Outcome {
	o.Request.Hop, o.Request.Host, o.ResetRedirects = nil, weburl.URL(o.Request.URL).Host(), true
	return o
}
