package crawl

import "time"

// RunSpec is what a run brings to its crawl.
type RunSpec struct {
	Now             time.Time
	Spider, Version string
	Digest          string // of the spider's definition
	// Window is the label of the window to resume or open. Empty means the newest.
	Window  string
	KeyRule int
	Seeds   []*Request
	// CrashLimit is how many runs may die handling a request alone before it
	// fails. Zero keeps no count of crashes.
	CrashLimit int
	// Exclusive keeps other workers out, and is refused if there are any.
	Exclusive bool
}

// RunStart is what a run finds when it begins.
type RunStart struct {
	Window        string
	FirstRun      bool   // this is the crawl's first run
	NewWindow     bool   // it is the first in its window
	Abandoned     string // the window that opening this one left unfinished
	SpiderChanged bool
	VersionBefore string
	Interrupted   bool  // the run before it died
	Recovered     int64 // requests that dead runs held, now pending again
	Peers         int   // workers that it joins
	Turn          int64 // the latest turn that any host has taken
	ScopeAdded    []string
}
