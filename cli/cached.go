package cli

import (
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run/lookup"
)

// cachedPage returns the page that --cached asks for.
func (a *app) cachedPage(url string, flags *crawlFlags) (page *crawl.Response, err error) {
	err = a.withLookup(strings.Fields(flags.cachedIn), func(_ openedCrawl, c *lookup.Crawl) (err error) {
		page, err = c.Cached(url)
		return err
	})
	return page, err
}
