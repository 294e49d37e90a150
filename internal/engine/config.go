package engine

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/download"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Store is what the engine needs of a crawl whose run has begun.
type Store interface {
	frontier.Source
	Commit(*crawl.Batch) (*crawl.CommitResult, error)
	Cookies(site string) ([]crawl.Cookie, error)
	Robots(origin string) (*crawl.Robots, error)
	// Cached is called by workers.
	Cached(crawl.Key) (*crawl.Cached, error)
}

// Config sets a run up.
type Config struct {
	Store    Store
	Client   *fetch.Client
	Frontier frontier.Config
	Handler  crawl.Handler
	// NeedsBody, if set, says from an answer's header whether the handler needs its body.
	NeedsBody func(*crawl.Request, http.Header) bool
	Log       *slog.Logger
	// Files keeps downloads.
	Files *download.Saver
	// Cache keeps each page in the store, and asks for one that is there only if it has changed.
	Cache bool
	// Login, if set, is how the run gets a session before it fetches anything else.
	Login Login
	// Renderer, if set, runs the scripts of some pages.
	Renderer Renderer
	// Check is set if the run checks links.
	Check *Check

	Scope        *weburl.Scope
	IgnoreParams []string
	RobotsName   string // the name that robots.txt knows us by

	Concurrency  int
	Retries      func(host string) int
	MaxRedirects int
	MaxURL       int
	MaxDepth     int   // negative for no limit
	MaxPages     int64 // zero for no limit
	// IsolateAfter is how many runs must die holding a request before it is handled
	// alone. Zero means never.
	IsolateAfter int
	// Lease is how long the run's claims are sure to be its own after a commit. Zero means for ever.
	Lease time.Duration
}
