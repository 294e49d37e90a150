package lookup

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/robots"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Absence says why a crawl has no request for a URL.
type Absence struct {
	// Rule is scope, robots, length, depth or spider if one of those keeps the URL out, and otherwise unknown.
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Explain is for a URL for which Find has found nothing.
func (c *Crawl) Explain(u weburl.URL) (Absence, error) {
	if c.rules == nil {
		return Absence{"unknown", "the crawl has not stored its rules. Run its crawl command once, unless it is a Scrapy spider's"}, nil
	}
	if reason := c.scope.Explain(u); reason != "" {
		return Absence{"scope", reason}, nil
	}
	if len(u) > c.rules.MaxURL {
		return Absence{"length", fmt.Sprintf("it is longer than %d bytes (--max-url)", c.rules.MaxURL)}, nil
	}
	file, err := c.store.Robots(u.Origin())
	if file != nil && !c.rules.IgnoreRobots && !robots.Parse(file.Body, options.RobotsName).Allows(u.PathAndQuery()) {
		return Absence{"robots", "the host's robots.txt disallows it"}, nil
	} else if err != nil {
		return Absence{}, err
	}
	return c.explainByLinks(u)
}

// explainByLinks is for a URL that the crawl would accept. Links that are left out are not stored, but cached pages still have them.
func (c *Crawl) explainByLinks(u weburl.URL) (Absence, error) {
	status, err := c.store.Status(time.Now())
	if err != nil {
		return Absence{}, err
	}
	q, limit := status.Requests, c.rules.MaxDepth
	var linking *crawl.Request
	if q.Cached > 0 {
		if linking, err = c.findLinkTo(u); err != nil {
			return Absence{}, err
		}
	}
	isCutByDepth, err := c.reachesDepthLimit()
	switch {
	case linking != nil && linking.State == crawl.Failed:
		return Absence{"spider", fmt.Sprintf("%s links to it, but has failed: %s", linking.URL, linking.Reason)}, nil
	case linking != nil && limit >= 0 && linking.Depth >= limit:
		return Absence{"depth", fmt.Sprintf("%s links to it, but is at the greatest depth, %d (--max-depth)", linking.URL, limit)}, nil
	case linking != nil:
		return Absence{"spider", fmt.Sprintf("%s links to it, but the spider does not follow that link; try the spider on that page, with --cached", linking.URL)}, nil
	}
	absence := Absence{"unknown", "it is in scope, but no link that the spider has followed leads to it"}
	if q.Cached == 0 && isCutByDepth && q.OutOfScope > 0 {
		absence = Absence{"depth", fmt.Sprintf("it is in scope, but was not reached within depth %d (--max-depth), where the crawl left links out", limit)}
	}
	if q.Left()+q.Failed > 0 {
		absence.Reason += fmt.Sprintf(". The link may be on one of the %d pending and %d failed pages", q.Left(), q.Failed)
	}
	if q.Cached == 0 {
		absence.Reason += ". After a crawl with --cache, this command finds the pages that link to it"
	}
	return absence, err
}

func (c *Crawl) reachesDepthLimit() (bool, error) {
	if c.rules.MaxDepth < 0 {
		return false, nil
	}
	atLimit := crawl.Filter{States: []crawl.State{crawl.Done}, Match: func(r *crawl.Request) bool { return r.Depth >= c.rules.MaxDepth }}
	err := c.store.EachRequest(atLimit, func(*crawl.Request) error { return errFound })
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}

// findLinkTo returns the first request whose cached page links to u, or nil.
func (c *Crawl) findLinkTo(u weburl.URL) (linking *crawl.Request, _ error) {
	want := u.Canonical(&c.ignored)
	isWanted := func(link weburl.URL) bool { return link.Canonical(&c.ignored) == want }
	err := c.store.EachRequest(crawl.Filter{States: []crawl.State{crawl.Done, crawl.Failed}}, func(r *crawl.Request) error {
		page, err := c.cachedPage(r)
		if page == nil || err != nil {
			return err
		}
		document := extract.New(page)
		defer document.Release()
		links := document.Links(extract.Hyperlinks.All(document.Root()), "", slices.Contains(c.rules.Rendered, r.Label))
		if slices.ContainsFunc(links, isWanted) {
			linking = r
			return errFound
		}
		return nil
	})
	if linking != nil {
		return linking, nil
	}
	return nil, err
}
