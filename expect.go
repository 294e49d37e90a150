package dogged

import "github.com/dogged-crawler/dogged/internal/spider"

// Expectations are checked when a window finishes. An empty queue does not prove that a crawl is complete, because a
// selector may have stopped matching. Shares are fractions from 0 to 1.
type Expectations struct {
	// MaxFailed is the largest share of requests that may fail, not counting 404 and 410. The default is 0.1.
	MaxFailed float64
	// Items has the expectations for each type of item, by the type's name.
	Items map[string]ItemExpectations
}

// ItemExpectations are the [Expectations] for one type of item.
type ItemExpectations struct {
	// Min is the minimum number of items.
	Min int
	// MaxDrop limits how far the number of items may fall from the window before: 0.2 allows 20% fewer. The default is no limit.
	MaxDrop float64
	// MinFill gives, by field, the minimum share of items in which that field is neither null nor empty.
	MinFill map[string]float64
	// Total requires at least as many items as the site says that it has. Some handler must call [Page.SetTotal].
	Total bool
}

// SetTotal records how many items of a type the site says that it has, as in "1,234 results". If several pages of a window
// give a total, the largest counts.
func (p *Page) SetTotal(itemType string, total int64) { p.builder.SetTotal(itemType, total) }

func (e Expectations) internal() spider.Expectations {
	items := map[string]spider.ItemExpectations{}
	for name, item := range e.Items {
		items[name] = spider.ItemExpectations(item)
	}
	return spider.Expectations{MaxFailed: e.MaxFailed, Items: items}
}
