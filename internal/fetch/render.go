package fetch

import (
	"context"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// PageNetwork is the only network access that a page in the browser has. The engine provides it, so that the requests of a
// page's scripts obey the crawl's scope, pace and guards. It is safe for concurrent use.
type PageNetwork interface {
	// Fetch sends a request that the page made. After a [BlockedError], rendering continues without the response.
	// The response counts against the run's memory budget until ctx ends.
	Fetch(ctx context.Context, r *crawl.Request, isScript bool) (*crawl.Response, error)
	// Cookies returns the cookies that the page's scripts may read, as Set-Cookie lines.
	Cookies() []string
	// SetCookies stores the cookies that the scripts have set, given as Set-Cookie lines.
	SetCookies(lines []string)
	// Storage returns what a login has left in the browser, as its [crawl.StorageHeader] had it, or "".
	Storage() string
	// SaveScreenshot saves a PNG file as a download is saved.
	SaveScreenshot(ctx context.Context, png []byte) (*crawl.File, error)
	// Timeout is how long the page may take to render.
	Timeout() time.Duration
}

// NavigationError ends a render because the page sent the browser to another URL.
type NavigationError struct {
	To       weburl.URL
	Fragment string
}

func (e NavigationError) Error() string { return "it went on to " + string(e.To) }

// BlockedError means that a page's request is not allowed, or has failed in a way that a retry would not fix.
type BlockedError struct{ Err error }

func (e BlockedError) Error() string { return e.Err.Error() }
