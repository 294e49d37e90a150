package crawl

import "time"

// RunSpec is what a run tells the store when it begins.
type RunSpec struct {
	Now             time.Time
	Spider, Version string // the spider's name and version
	Digest          string // a hash of the spider's definition, to notice when it has been edited
	// Window is the label of the window to resume or open. Empty means the newest window.
	Window string
	// KeyRule is the version of the algorithm that computes request keys. A crawl accepts only the version that it began with.
	KeyRule int
	// Seeds are queued unless the window already has them.
	Seeds []*Request
	// CrashLimit fails a request once this many runs have died while handling it alone. Zero means that crashes are not counted.
	CrashLimit int
	// Exclusive keeps other workers from joining, as a replay needs. The run cannot begin if the crawl already has a worker.
	Exclusive bool
}

// ScrapyDigest is the [RunSpec.Digest] of every run of a Scrapy spider, and of no other. Scrapy has its own keys and data for
// requests, so a crawl takes only the kind of spider that began it.
const ScrapyDigest = "scrapy"

// RunStart is the store's reply to a [RunSpec]: the state in which the run found its crawl.
type RunStart struct {
	Window        string   // the label of the window that the run works on
	FirstRun      bool     // this is the crawl's first run
	NewWindow     bool     // this is the window's first run
	Abandoned     string   // the label of the window that was left unfinished by opening this one, if any
	SpiderChanged bool     // the spider's version or digest differs from the previous run's
	VersionBefore string   // the spider's version in the previous run
	Interrupted   bool     // the previous run died, and no worker is left
	Recovered     int64    // requests that dead runs had claimed, and that are now pending again
	Peers         int      // how many workers the crawl already has
	Turn          int64    // the highest [Host.Turn] so far
	ScopeAdded    []string // every [Outcome.AddToScope] so far
}
