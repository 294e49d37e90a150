package crawl

// Order is where a new request goes among those of its priority. Each kind goes before all requests of the later kinds.
type Order uint8

const (
	// FirstInFirstOut is the order of dogged's own spiders.
	FirstInFirstOut Order = iota
	// LastInFirstOut is the order of Scrapy's links.
	LastInFirstOut
	// AfterLinks is the order of Scrapy's start requests, which are first in, first out among themselves.
	AfterLinks
)

// Position returns the position in the queue of a request, given a positive number that grows with each request.
func (o Order) Position(n int64) int64 {
	const middle = 1 << 62
	switch o {
	case LastInFirstOut:
		return middle - n
	case AfterLinks:
		return middle + n
	}
	return n
}
