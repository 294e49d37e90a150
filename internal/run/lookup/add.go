package lookup

import (
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// CheckLabel returns an error unless requests with a label can be added to the crawl.
func (c *Crawl) CheckLabel(label string) error {
	switch {
	case c.rules == nil:
		return crawl.Usagef("the crawl has not stored its rules; run its crawl command once. A Scrapy spider's crawl cannot be added to")
	case !slices.Contains(c.rules.Labels, label):
		return crawl.Usagef("no page is labelled %q; name one with --as: %s", label, suggest.Hint(label, c.rules.Labels))
	}
	return nil
}

// Seed returns the request for a URL, with a label that has been checked.
// As the user has named it, it may be at a private address.
func (c *Crawl) Seed(text, label string) (_ *crawl.Request, inScope bool, _ error) {
	u, err := parse(text, slices.Contains(c.rules.Rendered, label))
	if err != nil {
		return nil, false, err
	} else if len(u) > c.rules.MaxURL {
		return nil, false, crawl.Usagef("%.60s… is longer than %d bytes; crawl with a higher --max-url", u, c.rules.MaxURL)
	}
	r := &crawl.Request{URL: string(u), Label: label, Private: true}
	engine.Identify(r, &c.ignored)
	return r, c.scope.AllowsFrom(u, u), nil
}
