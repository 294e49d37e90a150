// Package crawl defines the plain types that dogged's other packages pass to each other. It has almost no behaviour and
// imports no other package of dogged, so it is a good place to start reading.
//
// A crawl is a named queue of requests in a store, together with the items that they have produced. A [Window] is one pass
// over the site, and a [Run] is one process's time on a crawl. On PostgreSQL several runs can work on a crawl at once.
// They form a fleet, in which each live run is a [Worker] and the others are its peers.
//
// The types follow the life of a page. A run claims a [Request] and fetches a [Response]. A [Handler] turns the response
// into a [Yield] of links and items. The engine wraps the yield in an [Outcome], and the store commits a [Batch] of
// outcomes in one transaction. Each committed [Item] becomes a [Record] in the crawl's log, from which every [Feed] reads.
package crawl

import (
	"encoding/hex"
	"net/http"
	"strings"
	"time"
)

// StartLabel is the label under which start URLs reach their handler.
const StartLabel = "start"

// SitemapLabel is the label of a request for a sitemap, or for an RSS or Atom feed, that lists seeds. Dogged handles these
// requests itself, so the spider has no handler for the label.
const SitemapLabel = "_sitemap"

// Key identifies a request within a window. A second request with the same key is a duplicate, and is not queued.
type Key [16]byte

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// State is the stage that a request has reached. Stores keep the numbers, so they must never change.
type State int

// A run claims a Pending request, which makes it InFlight. From there the request returns to Pending or reaches one of the
// three final states.
const (
	Pending  State = iota // waiting in the queue
	InFlight              // claimed by a run
	Done                  // fetched and handled
	Failed                // given up because of an error
	Dropped               // given up on purpose, for example by robots.txt, a handler or a sweep
)

// StateNames gives the name that users see for each State.
var StateNames = []string{"pending", "in_flight", "done", "failed", "dropped"}

func (s State) String() string { return StateNames[s] }

// Request is one row of the queue. The first group of fields describes what to fetch, and is set when the request is
// accepted. The second group records the work done on the request.
type Request struct {
	ID  int64 // assigned by the store
	Key Key
	// CustomKey means that Key is not the usual hash of the method, URL and body: the spider chose it, or the request is a
	// download. The URL that such a request is redirected to is not checked for duplicates.
	CustomKey bool
	// Download means that the body is saved to a file. Label is then the type of the item that records the file.
	Download bool
	URL      string // as the spider asked for it, before any redirect; it has a fragment only for a [Request.Route]
	Method   string
	Body     []byte
	Header   http.Header
	// Secrets maps a header's name to the environment variable that holds its value. The values are never stored.
	Secrets  map[string]string
	Label    string // selects the handler
	Data     []byte // JSON that the spider passes on to the handler
	Priority int    // higher goes first
	Depth    int    // the number of links from a seed
	Referrer string // the URL of the page that linked here; empty for a seed
	// SameDepth gives a link the depth of its page instead of one more, as for the URLs in a sitemap. It is not stored.
	SameDepth bool
	// Order is where a new request goes among those of its priority. It is not stored.
	Order Order
	// Private allows the request to reach a private address. It is set on seeds, and on the links of a private page.
	Private bool

	Host          string // the name and port in whose queue the request waits; a redirect can change it
	Hop           *Hop   // nil until the request is redirected
	State         State
	NotBefore     time.Time // the request is not claimed before this time
	Attempts      int       // attempts used so far; a redirect or a rate limit uses none
	RateLimits    int       // the first rate limit, plus each later one that came while the host served other requests
	RateLimitedAt time.Time // when the request was first rate-limited
	Crashes       int       // how many runs died while they had the request claimed
	Status        int       // the HTTP status of the last response, or 0
	Category      Category  // the kind of the last failure, or empty
	Reason        Reason
	Updated       time.Time // when an outcome, a drop or a retry last changed the request
	Sweep         int64     // the ID of the sweep that put the request in its state, or 0
}

// Gone reports whether the last response was a 404 or a 410.
func (r *Request) Gone() bool { return r.Status == http.StatusNotFound || r.Status == http.StatusGone }

// Hop is the point that a request has reached by following redirects. Each redirect is committed and queued like a
// request, so that the scope, robots.txt and the new host's limits apply to it.
type Hop struct {
	Count     int    // redirects followed so far
	URL       string // the URL to fetch next
	Key       Key    // the key of a request for URL
	Get       bool   // a redirect turned the request into a GET with no body
	Private   bool   // URL may be at a private address
	Duplicate bool   // another request owned Key when this one was claimed, so the handler is skipped
	Chain     RedirectChain
}

// RedirectChain records the details of the redirects that a request has followed.
type RedirectChain struct {
	// Statuses has the HTTP status of each redirect, in order. A page that redirects by a refresh counts as 200.
	Statuses []int `json:"statuses,omitempty"`
	// Fragment is the last URL fragment that any of the redirects gave.
	Fragment string `json:"fragment,omitempty"`
	// Route is the hash route in Fragment, if the page is rendered.
	Route string `json:"route,omitempty"`
	// Session is the Unix time, in microseconds, of the login under which the redirects were given. It is 0 without a login.
	Session int64 `json:"session,omitempty"`
}

// Target is what to send for a request's next fetch.
type Target struct {
	URL, Method string
	Body        []byte
	Private     bool // URL may be at a private address
}

// Target returns what to send next: the original request, as changed by the redirects so far.
func (r *Request) Target() Target {
	switch {
	case r.Hop == nil:
		url, _, _ := strings.Cut(r.URL, "#")
		return Target{url, r.Method, r.Body, r.Private}
	case r.Hop.Get:
		return Target{r.Hop.URL, http.MethodGet, nil, r.Hop.Private}
	default:
		return Target{r.Hop.URL, r.Method, r.Body, r.Hop.Private}
	}
}

// Route returns the hash route of a page that is rendered, such as "#/about", or "". It is not sent, and outlasts redirects.
func (r *Request) Route() string {
	if r.Hop != nil && r.Hop.Chain.Route != "" {
		return r.Hop.Chain.Route
	}
	if hash := strings.IndexByte(r.URL, '#'); hash >= 0 {
		return r.URL[hash:]
	}
	return ""
}
