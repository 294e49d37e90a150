// Package engine runs a crawl: it claims requests, fetches and handles them, and commits the outcomes.
//
// Two types share the work. The loop (loop.go) is one goroutine. It owns the frontier, the session and the
// next transaction, and commits together whatever is ready, so the busier the crawl, the less each page pays for
// a sync. The worker (worker.go) does the slow part of each attempt, on many goroutines, and never writes to the store.
//
// The worker has no reference to the loop. It is given a [Task], and reports back in the typed events of events.go.
// Both decide what becomes of a request by one policy (policy.go).
package engine

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/engine/pacer"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/download"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Config sets a run up.
type Config struct {
	Store    Store
	Frontier frontier.Config
	Rules
	WorkerConfig

	// RobotsName is the name by which a robots.txt addresses us.
	RobotsName  string
	Concurrency int
	// MaxPages stops the run when the window has this many requests done or failed. Zero means no limit.
	MaxPages int64
	// Wait keeps the run going when it has nothing to do.
	Wait bool
	// IsolateAfter is how many runs must die holding a request before it is handled alone. Zero means never.
	IsolateAfter int
	// Lease is how long after a commit the run's claims are sure to be its own. Zero means for ever.
	Lease time.Duration
	// Seeds, if set, delivers the seeds that are still to be loaded. The run commits them between its pages, and does not
	// run out of work before the channel is closed.
	Seeds <-chan *crawl.SeedBatch
	// Pacer, if set, has the run share the pace and the pauses of its hosts with other processes.
	Pacer *pacer.Client
	// Abort, if set, cancels the requests in flight when it ends. The end of the run's own context lets them finish.
	Abort context.Context
}

// Rules decide what becomes of a request and its links.
type Rules struct {
	Scope        *weburl.Scope
	IgnoreParams *weburl.IgnoredParams
	Retries      func(host string) int
	MaxRedirects int
	MaxURL       int
	MaxDepth     int // negative for no limit
	// Login, if set, is how the run gets a session before it fetches anything else.
	Login Login
	// Overrides, if set, make the run differ from a crawl.
	Overrides Overrides
	Log       *slog.Logger
}

// WorkerConfig is what requests are fetched and handled with.
type WorkerConfig struct {
	Client  *fetch.Client
	Handler crawl.Handler
	Limits  HandlerLimits
	// Accepts has, by label, the statuses other than 2xx whose pages go to the handler.
	Accepts map[string][]int
	// HandlesFailure has the labels for which the handler is also called when a request has failed for good.
	HandlesFailure map[string]bool
	// PresetCookies are Set-Cookie lines for every host in scope. Each applies unless the host has a cookie of that name.
	PresetCookies []string
	// NeedsBody, if set, says from a response's header whether the handler has any use for the body.
	NeedsBody func(*crawl.Request, http.Header) bool
	// TextOnly says that the handler has no use for more than the first bytes of an image, an archive or the like.
	TextOnly bool
	// KeepsNoBody says that nothing refers to a response's body once the handler has returned without an error.
	// The memory is then used again.
	KeepsNoBody bool
	// Files saves downloads.
	Files *download.Saver
	// Cache keeps each page in the store, and asks for a page that is there only if it has changed.
	Cache bool
	// Renderer, if set, runs the scripts of some pages.
	Renderer Renderer
	// Pages, if set, fetches and handles the pages in place of Client and Handler, as another process might.
	// It brings its own cookies, cache, rendering and handling of <meta> refreshes, so a Login does not reach its pages.
	// Client is still used for robots.txt and downloads.
	Pages PageWorker
}

// Store is what the engine needs of a crawl whose run has begun.
type Store interface {
	frontier.Source
	cacheReader
	historyReader
	Commit(*crawl.Batch) (*crawl.CommitResult, error)
	Cookies(site string) ([]crawl.Cookie, error)
	Robots(origin string) (*crawl.Robots, error)
}

// cacheReader and historyReader are the only parts of the store that the worker can reach.
type (
	cacheReader interface {
		Cached(crawl.Key) (*crawl.CachedResponse, error)
	}
	historyReader interface {
		HostHistory(*crawl.Request) (crawl.HostHistory, error)
	}
)

// Login gets a session from a site.
type Login interface {
	// Do logs in, with a function that sends a request and follows its redirects. Again says that the crawl has logged in before.
	// Skipped says that the site showed no form, because the crawl was still logged in.
	Do(again bool, send func(*crawl.Request) (*crawl.Response, error)) (skipped bool, err error)
	// ShowsForm reports whether a page has the form that Do looks for.
	ShowsForm(*crawl.Response) bool
	// IsLoginURL reports whether a URL is that of the login page.
	IsLoginURL(weburl.URL) bool
	// Covers reports whether the session applies to a URL.
	Covers(weburl.URL) bool
	// IsSessionExpired reports whether a response's status, or its redirect to a URL, means that the session has ended.
	IsSessionExpired(r *crawl.Request, status int, to weburl.URL) bool
}

// Renderer runs the scripts of pages. It has no network of its own.
type Renderer interface {
	Renders(label string) bool
	// Tabs is how many pages it can take at once.
	Tabs() int
	// Render returns the page as its scripts left it. Its error may be a [fetch.NavigationError] or a [fetch.Error].
	Render(ctx context.Context, page *crawl.Response, network fetch.PageNetwork) (*crawl.Response, error)
}

// Overrides are the ways in which a run that is not a crawl, such as a link check, may treat its requests differently.
// They must be safe for concurrent use.
type Overrides interface {
	// ObeysRobots reports whether robots.txt applies to a request.
	ObeysRobots(*crawl.Request) bool
	// FollowsRedirect reports whether a redirect may be followed. If not, its request is dropped.
	FollowsRedirect(to weburl.URL) bool
	// OnStatus returns the outcome of a response other than 2xx, or nil for the usual one.
	OnStatus(r *crawl.Request, status int, rateLimited bool) *crawl.Outcome
	// OnFailure returns the outcome of an attempt that has failed, or nil for the usual one.
	OnFailure(r *crawl.Request, reason string) *crawl.Outcome
}

type noOverrides struct{}

func (noOverrides) ObeysRobots(*crawl.Request) bool                   { return true }
func (noOverrides) FollowsRedirect(weburl.URL) bool                   { return true }
func (noOverrides) OnStatus(*crawl.Request, int, bool) *crawl.Outcome { return nil }
func (noOverrides) OnFailure(*crawl.Request, string) *crawl.Outcome   { return nil }
