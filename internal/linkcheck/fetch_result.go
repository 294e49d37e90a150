package linkcheck

import (
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// fetchResult is the result of requesting one URL. A success is stored as JSON, so the tags must not change: as an item for
// this check, and in the crawl's state as a cache entry for later checks.
type fetchResult struct {
	URL   string              `json:"url"`
	Final string              `json:"final"`
	Code  int                 `json:"code"`
	Trail crawl.RedirectChain `json:"trail,omitzero"`
	// Read means that the URL was requested with GET, so Document holds all its anchors.
	Read     bool             `json:"read,omitempty"`
	Document *markup.Document `json:"document,omitempty"`
	// IsSource means that the links in Document are to be checked.
	IsSource bool      `json:"is_source,omitempty"`
	Private  bool      `json:"private,omitempty"`
	Checked  time.Time `json:"checked"`
	Until    time.Time `json:"until,omitzero"`

	failure   *crawl.Request // the failed, dropped or pending request; nil for a success
	indexOnce sync.Once
	anchors   anchors
}

func newFetchResult(r *crawl.Request) *fetchResult {
	fetched := &fetchResult{URL: r.URL, Final: r.Target().URL, Code: r.Status}
	if r.Hop != nil {
		fetched.Trail = r.Hop.Chain
	}
	return fetched
}

// lacksAnchor reports whether the anchor is known to be missing. If a redirect named its own fragment, a browser uses that
// fragment instead of the link's, so the link is not at fault and lacksAnchor returns false.
func (f *fetchResult) lacksAnchor(anchor string) bool {
	f.indexOnce.Do(func() { f.anchors = anchorsOf(f.Document) })
	return f.Trail.Fragment == "" && f.anchors.lacks(anchor)
}

// satisfies reports whether f is enough to check links with these anchors without another request. A nil f is never enough.
func (f *fetchResult) satisfies(anchors []string) bool {
	return f != nil && (f.Read || f.failure != nil || len(anchors) == 0)
}

// rank orders the results for one URL, which may have been requested as a source, with HEAD and with GET. The result with the
// highest rank is kept.
func (f *fetchResult) rank() int {
	switch {
	case f.IsSource:
		return 4
	case f.Read:
		return 3
	case f.failure == nil:
		return 1
	case f.failure.State == crawl.Dropped:
		return 0
	}
	return 2
}

func (f *fetchResult) redirectSuffix() string {
	if f.Final == f.URL {
		return ""
	}
	return " at " + f.Final
}
