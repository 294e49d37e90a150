package store

import (
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// A URL pattern that keeps growing the queue is kept among the window's counts, under this prefix. Its number is the id of
// its latest request. Once that request has left the queue, the pattern has come to an end or has been swept away.
const countGrowing = "growing:"

// maxGrowing bounds the patterns of a window, which every commit reads with the counts.
const maxGrowing = 50

// watchGrowth looks for growing patterns in the links that a page has just added to the queue. The evidence is kept in the
// run's memory, and only the patterns are stored. It need not be exact, so a transaction that is run again counts twice.
func (m *commit) watchGrowth(r *crawl.Request, added []*crawl.Request, items int) {
	if len(added) == 0 || r.Label == crawl.SitemapLabel {
		return
	}
	page := weburl.Discovery{Page: weburl.URL(r.URL), Depth: r.Depth, Items: items, ThisYear: m.now.Year()}
	page.Links = mapSlice(added, func(link *crawl.Request) weburl.URL { return weburl.URL(link.URL) })
	known := &m.before.Growing
	for _, pattern := range m.memory.growth.Observe(page) {
		isKnown := slices.ContainsFunc(*known, func(g crawl.GrowingPattern) bool { return g.Pattern == string(pattern) })
		if !isKnown && len(*known) < maxGrowing {
			*known = append(*known, crawl.GrowingPattern{Pattern: string(pattern)})
		}
	}
	for _, g := range *known {
		for _, link := range slices.Backward(added) {
			if weburl.Pattern(g.Pattern).Match(weburl.URL(link.URL)) {
				m.counts.set(countGrowing+g.Pattern, m.requests.byKey[link.Key].id)
				m.result.Growing = append(m.result.Growing, g.Pattern)
				break
			}
		}
	}
}

// keepStillGrowing leaves in a status only the patterns whose latest request is still in the queue, and gives each its example.
func keepStillGrowing(c sqldb.Conn, s *crawl.Status) {
	for i := range s.Growing {
		g := &s.Growing[i]
		c.SQL("SELECT url FROM requests WHERE id = ? AND state + 0 IN (:pending, :in_flight)").Int64(g.LatestID).
			Later(func(r *sqldb.Row) { g.Latest = r.Text() })
	}
	c.Wait()
	s.Growing = slices.DeleteFunc(s.Growing, func(g crawl.GrowingPattern) bool { return g.Latest == "" })
	slices.SortFunc(s.Growing, func(a, b crawl.GrowingPattern) int { return strings.Compare(a.Pattern, b.Pattern) })
}
