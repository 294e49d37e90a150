package linkcheck

import (
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
)

// answer is what asking for a URL brought. The store keeps a success as JSON:
// as an item for this check, and as state for later ones.
type answer struct {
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

	failure *crawl.Request // nil for a success
	indexed sync.Once
	anchors anchors
}

func answerTo(r *crawl.Request) *answer {
	a := &answer{URL: r.URL, Final: r.Target().URL, Code: r.Status}
	if r.Hop != nil {
		a.Trail = r.Hop.Chain
	}
	return a
}

// lacks goes by the anchor that a redirect named, if one did, as a browser does. That one is not the link's fault.
func (a *answer) lacks(anchor string) bool {
	a.indexed.Do(func() { a.anchors = anchorsOf(a.Document) })
	return a.Trail.Fragment == "" && a.anchors.lack(anchor)
}

// suffices reports whether there is no need to ask again for links with these anchors.
func (a *answer) suffices(anchors []string) bool {
	return a != nil && (a.Read || a.failure != nil || len(anchors) == 0)
}

// worth ranks the answers to one URL, which may have been asked for as a source, by HEAD and by GET.
func (a *answer) worth() int {
	switch {
	case a.IsSource:
		return 4
	case a.Read:
		return 3
	case a.failure == nil:
		return 1
	case a.failure.State == crawl.Dropped:
		return 0
	}
	return 2
}

func (a *answer) at() string {
	if a.Final == a.URL {
		return ""
	}
	return " at " + a.Final
}
