package crawl

import "context"

// Handler turns a page into links, items and changes to the spider's state. It may run more than once for a page, and for
// many pages at once. A link needs only an absolute URL and a label; the engine fills in the other fields.
type Handler func(context.Context, *Response) (Yield, error)

// Yield is everything that a handler produced from one page.
type Yield struct {
	Links        []*Request
	Items        []Item
	StateChanges []StateChange
	// Totals gives, by item type, how many items the page says that the whole site has.
	Totals map[string]int64
	// Unread is the media type of a page that some of the spider's rules could not read, such as an image.
	Unread string
	// Partial means that the page was cut short, so that Links may lack some of what it lists.
	Partial bool
	// Warnings say what of the page could not be read, although it did not fail. They are shown, and are not stored.
	Warnings []string
}

// These two texts are stored with requests, and users select requests by them, so they never change.
const (
	// UnreadNote begins the reason of a done request with [Yield.Unread], and is followed by the media type.
	UnreadNote = "not read as HTML: "
	// RepeatingReason is the reason of a link that was dropped because it leads further into a URL such as /a/a/a/.
	RepeatingReason = "its URL keeps repeating itself"
)

// Outcome is everything that one attempt at a request changes. The store commits all of an outcome or none of it.
type Outcome struct {
	// Request is the request in its new state. If that state is Pending, the request goes back into the queue.
	Request *Request
	// ToBack moves a pending request behind the other requests of its priority. Otherwise it keeps its position.
	ToBack bool
	// ResetRedirects discards the request's stored [Hop], so that the next attempt starts from the original URL.
	ResetRedirects bool
	// LoggedOut means that the site asked for a login. Only the engine reads it, and it is not stored.
	LoggedOut bool
	Yield
	// KeepsYield stores the yield although the request is not done, as Scrapy keeps what a callback gave before it raised.
	KeepsYield bool
	// Successor is a retry or a redirect that is a request of its own. Unless it is a duplicate, it takes the place of this
	// request, which is then no longer listed or counted.
	Successor *Request
	// Visited are the keys of requests that were made as a part of this page. From now on they count as duplicates.
	Visited []Key
	Cookies []Cookie        // the cookies that were set during the attempt
	Robots  *Robots         // set if the attempt fetched a robots.txt
	Cached  *CachedResponse // set if the response is to be kept in the cache
	// AddToScope is a URL that a seed redirected to. From now on the default scope includes it, as if it were a start URL.
	AddToScope string
	// OutOfScope and TooLong are the links that were rejected, by the scope or depth limit and by the limit on a URL's
	// length. The store only counts them, by label and by host.
	OutOfScope, TooLong []*Request
	// Replayed means that the page came from the cache, in a replay. Its request is already done or failed, and was not claimed.
	Replayed bool
}
