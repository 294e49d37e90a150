package crawl

import "context"

// Handler turns a page into links, items and changes of state. It may run more
// than once for a page, and for many pages at once. A link needs only its
// absolute URL and its label; the engine fills in the rest.
type Handler func(context.Context, *Response) (Yield, error)

// Yield is what a handler made of a page.
type Yield struct {
	Links        []*Request
	Items        []Item
	StateChanges []StateChange
	// Totals are how many items of each type the page says that the site has.
	Totals map[string]int64
}

// Outcome is all that one turn of a request changes. A store commits the whole
// of it or none.
type Outcome struct {
	// Request has its new state. Pending puts it back in the queue.
	Request *Request
	// ToBack gives a pending request a new place, behind its equals.
	ToBack bool
	// ResetRedirects says that the request has left its redirects behind.
	ResetRedirects bool
	// LoggedOut says that the site asked to log in. It is for the engine, and is not stored.
	LoggedOut bool
	Yield
	Cookies []Cookie
	Robots  *Robots
	Cached  *Cached
	// AddToScope is a URL that a seed redirected to, which joins the default scope.
	AddToScope string
	// OutOfScope and TooLong are links that were turned away, of which a label and a host are known.
	OutOfScope, TooLong []*Request
	// Replayed says that the request was not claimed: it is done or failed, and its page came from the cache.
	Replayed bool
}
