package fetch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// middlewareGrace is how long middleware has to return once its request's context has ended.
const middlewareGrace = time.Second

// Supervise wraps the user's middleware, so that a request ends at its timeout, or at a stop, even if the middleware
// ignores its context and blocks.
func Supervise(middleware []Middleware, log *slog.Logger) []Middleware {
	if len(middleware) == 0 {
		return nil
	}
	outermost := func(next http.RoundTripper) http.RoundTripper {
		return RoundTripFunc(func(r *http.Request) (*http.Response, error) { return superviseRoundTrip(next, r, log) })
	}
	return slices.Concat([]Middleware{outermost}, middleware, []Middleware{refuseAbandoned})
}

// supervision is shared by the two ends of the middleware that one request passes through.
type supervision struct{ abandoned atomic.Bool }

type supervisionKey struct{}

func superviseRoundTrip(next http.RoundTripper, r *http.Request, log *slog.Logger) (*http.Response, error) {
	type result struct {
		response *http.Response
		err      error
	}
	ctx, s, url := r.Context(), &supervision{}, r.URL.Scheme+"://"+r.URL.Host+r.URL.EscapedPath() // a query may hold a token
	returned, abandoned := make(chan result), make(chan struct{})
	go func() {
		out := result{err: errors.New("the middleware ended its goroutine")}
		defer func() {
			if p := recover(); p != nil {
				out.err = &Error{Category: crawl.Parse, Reason: fmt.Sprintf("panic: %v", p)}
				log.Error("the spider panicked", "url", url, "panic", p, "stack", string(debug.Stack()))
			}
			select {
			case returned <- out:
			case <-abandoned:
				if out.response != nil && out.response.Body != nil {
					_ = out.response.Body.Close()
				}
			}
		}()
		out.response, out.err = next.RoundTrip(r.WithContext(context.WithValue(ctx, supervisionKey{}, s)))
	}()
	select {
	case out := <-returned:
		return out.response, out.err
	case <-ctx.Done():
	}
	select {
	case out := <-returned:
		return out.response, out.err
	case <-time.After(middlewareGrace):
		s.abandoned.Swap(true)
		close(abandoned)
		log.Warn("middleware has not returned although its request has ended; it is left running", "url", url)
		return nil, ctx.Err()
	}
}

// refuseAbandoned keeps middleware that wakes up too late from reaching the client, which has finished with the request.
func refuseAbandoned(next http.RoundTripper) http.RoundTripper {
	return RoundTripFunc(func(r *http.Request) (*http.Response, error) {
		s, ok := r.Context().Value(supervisionKey{}).(*supervision)
		if ok && s.abandoned.Load() {
			return nil, context.Canceled
		}
		if ok {
			// The write makes what the client noted while it was sending visible to whoever abandons the request later.
			defer s.abandoned.CompareAndSwap(false, false)
		}
		return next.RoundTrip(r)
	})
}
