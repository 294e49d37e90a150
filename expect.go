package dogged

import "github.com/dogged-crawler/dogged/internal/spider"

// Expectations are checked when a window finishes. An empty queue is no proof
// that a crawl is complete: a selector may have stopped matching. Shares are from 0 to 1.
type Expectations struct {
	// MaxFailed is the largest share of requests that may fail, 404 and 410 aside: 0.1.
	MaxFailed float64
	// Items are by type.
	Items map[string]ItemExpectations
}

// ItemExpectations are the [Expectations] for one type of item.
type ItemExpectations struct {
	// Min is the least number of items.
	Min int
	// MaxDrop is the largest share by which they may be fewer than in the window before. The default is any.
	MaxDrop float64
	// MinFill gives, for a field, the least share of items in which it is not null or empty.
	MinFill map[string]float64
	// Total asks for at least as many as the site says there are. Some page must call [Page.SetTotal].
	Total bool
}

// SetTotal notes how many items of a type the site says that it has. The largest
// that any page of a window gives is its total.
func (p *Page) SetTotal(itemType string, total int64) { p.builder.SetTotal(itemType, total) }

func (e Expectations) internal() spider.Expectations {
	items := map[string]spider.ItemExpectations{}
	for name, item := range e.Items {
		items[name] = spider.ItemExpectations(item)
	}
	return spider.Expectations{MaxFailed: e.MaxFailed, Items: items}
}
