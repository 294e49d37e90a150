package crawl

// History is all that a crawl has on one request.
type History struct {
	*Request
	// Chain has the pages that led to the request, from the nearest to a seed. ChainIsCut means that there are more.
	Chain      []*Request
	ChainIsCut bool
	// Items are the first of those that the request has given, and DuplicateItems counts the ones that other pages gave first.
	Items          []Record
	DuplicateItems int64
}

// HostHistory is what a host has served in the current window.
type HostHistory struct {
	// ServedURLs are a few of its pages that a GET has fetched. There may be none even if Done is not zero.
	ServedURLs []string
	// UntriedURLs are a few of its pending GETs from well behind the head of the queue.
	UntriedURLs []string
	// Done and Left count its requests that are done, and those that are pending or in flight.
	Done, Left int64
}
