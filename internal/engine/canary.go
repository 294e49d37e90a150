package engine

import (
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

const maxRecentCanaries = 3

// canaries are a few pages that were fetched in a session, on which the session can be checked. They belong to the loop.
type canaries struct {
	recent []*crawl.Request
	// private is how many at the front of recent are likely to need a login.
	private int
	// first is the run's first page. That is usually a start URL, which still works where the recent ones worked only once.
	first *crawl.Request
}

// add keeps the latest pages, and prefers those that are private.
func (c *canaries) add(r *crawl.Request, private bool) {
	if !private && c.private == maxRecentCanaries {
		return
	}
	canary := copyRequest(r)
	if c.first == nil {
		c.first = canary
	}
	at := c.private
	if private {
		at, c.private = 0, min(c.private+1, maxRecentCanaries)
	}
	c.recent = slices.Insert(c.recent, at, canary)
	c.recent = c.recent[:min(len(c.recent), maxRecentCanaries)]
}

// prefer has the next check begin with a canary that has proved the session alive.
func (c *canaries) prefer(canary *crawl.Request) {
	if at := c.index(canary); at >= 0 {
		c.recent = slices.Delete(c.recent, at, at+1)
		if at < c.private {
			c.private--
		}
	}
	c.add(canary, true)
}

func (c *canaries) index(r *crawl.Request) int {
	return slices.IndexFunc(c.recent, func(canary *crawl.Request) bool { return canary.ID == r.ID })
}

// copies returns the canaries for a worker, in the order to try them.
func (c *canaries) copies() (all []*crawl.Request) {
	for _, r := range c.recent {
		all = append(all, copyRequest(r))
	}
	if c.first != nil && c.index(c.first) < 0 {
		all = append(all, copyRequest(c.first))
	}
	return all
}

func copyRequest(r *crawl.Request) *crawl.Request {
	copied := new(*r)
	if r.Hop != nil {
		copied.Hop = new(*r.Hop)
	}
	return copied
}
