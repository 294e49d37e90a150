// Package crawl holds the plain types that the other packages pass to each
// other. It has no behaviour to speak of and imports nothing of ours.
package crawl

import (
	"encoding/hex"
	"net/http"
	"time"
)

// StartLabel is the label under which start URLs reach their handler.
const StartLabel = "start"

// SitemapLabel is that of a sitemap or feed which seeds come from. The spider has no handler for it.
const SitemapLabel = "_sitemap"

// Key identifies a request within a window.
type Key [16]byte

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// State is where a request stands. Stores keep the numbers, so they never change.
type State int

// A request goes from Pending to InFlight, and from there back or to an end.
const (
	Pending State = iota
	InFlight
	Done
	Failed
	Dropped
)

// StateNames gives the name that users see for each State.
var StateNames = []string{"pending", "in_flight", "done", "failed", "dropped"}

func (s State) String() string { return StateNames[s] }

// Request is one row of the queue. The first group of fields is fixed when the
// request is accepted; the rest changes as it is worked on.
type Request struct {
	ID        int64
	Key       Key
	CustomKey bool // Key is the user's, so the URL that it ends at is not deduplicated
	Download  bool // its body goes to a file, and Label is the type of the item that records it
	URL       string
	Method    string
	Body      []byte
	Header    http.Header
	Secrets   map[string]string // header name to the environment variable that holds its value
	Label     string
	Data      []byte // JSON
	Priority  int
	Depth     int
	Referrer  string
	// SameDepth says, of a link, that its page only lists it, and so adds nothing to its depth. It is not stored.
	SameDepth bool
	Private   bool // may reach a private address: the user named it, or a private host did

	Host          string // the name and port that it waits for
	Hop           *Hop   // nil until it is redirected
	State         State
	NotBefore     time.Time
	Attempts      int
	RateLimits    int       // rate-limit answers that singled this request out
	RateLimitedAt time.Time // the first of them
	Crashes       int       // runs that died while holding it
	Status        int       // of the last answer, if there was one
	Category      Category
	Reason        Reason
	Updated       time.Time
	Sweep         int64 // the sweep that put it in this state, if one did
}

// Gone reports whether the last answer said that there is no such page.
func (r *Request) Gone() bool { return r.Status == http.StatusNotFound || r.Status == http.StatusGone }

// Hop is where redirects have taken a request so far.
type Hop struct {
	Count     int
	URL       string
	Key       Key
	Get       bool // a redirect turned the request into a GET with no body
	Private   bool
	Duplicate bool // when it was claimed, another request owned Key
	Chain     RedirectChain
}

// RedirectChain is what the redirects said.
type RedirectChain struct {
	// Statuses has that of each hop. A page that refreshes to another has its 200.
	Statuses []int `json:"statuses,omitempty"`
	// Fragment is the last that a redirect named.
	Fragment string `json:"fragment,omitempty"`
}

// Target is what is sent for a request now.
type Target struct {
	URL, Method string
	Body        []byte
	Private     bool
}

// Target applies the redirects so far to what the spider asked for.
func (r *Request) Target() Target {
	switch {
	case r.Hop == nil:
		return Target{r.URL, r.Method, r.Body, r.Private}
	case r.Hop.Get:
		return Target{r.Hop.URL, http.MethodGet, nil, r.Hop.Private}
	default:
		return Target{r.Hop.URL, r.Method, r.Body, r.Hop.Private}
	}
}
