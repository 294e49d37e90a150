package linkcheck

import (
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// fetchResult is what asking for a URL brought. The store keeps a success as JSON:
// as an item for this check, and as state for later ones.
type fetchResult struct {
	URL   string              `json:"url"`
	Final string              `json:"final"`
	Code  int                 `json:"code"`
	Trail crawl.RedirectChain `json:"trail,omitzero"`
	// Read says that it was asked for with GET, so that Document has whatever anchors there are.
	Read     bool             `json:"read,omitempty"`
	Document *markup.Document `json:"document,omitempty"`
	// IsSource says that the links of Document are to be checked.
	IsSource bool      `json:"is_source,omitempty"`
	Private  bool      `json:"private,omitempty"`
	Checked  time.Time `json:"checked"`
	Until    time.Time `json:"until,omitzero"`

	failure   *crawl.Request // nil for a success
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

// lacksAnchor goes by the anchor that a redirect named, if one did, as a browser does. That one is not the link's fault.
func (f *fetchResult) lacksAnchor(anchor string) bool {
	f.indexOnce.Do(func() { f.anchors = anchorsOf(f.Document) })
	return f.Trail.Fragment == "" && f.anchors.lacks(anchor)
}

// satisfies reports whether there is no need to ask again for links with these anchors.
func (f *fetchResult) satisfies(anchors []string) bool {
	return f != nil && (f.Read || f.failure != nil || len(anchors) == 0)
}

// rank ranks the answers to one URL, which may have been asked for as a source, by HEAD and by GET.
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
