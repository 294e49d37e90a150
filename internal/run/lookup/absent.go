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
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Absence says why a crawl has no request for a URL.
type Absence struct {
	// Rule is scope, robots, length, depth or spider if one of those keeps the URL out, and otherwise unknown.
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// explain says why the crawl has no request for u.
func (c *Crawl) explain(u weburl.URL) (Absence, error) {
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

// explainByLinks is for a URL that the crawl might accept.
// Links that are left out are not stored, but cached pages still have them.
func (c *Crawl) explainByLinks(u weburl.URL) (absence Absence, _ error) {
	status, err := c.store.Status(time.Now())
	if err != nil {
		return absence, err
	}
	q := status.Requests
	if q.Cached > 0 {
		absence, err = c.explainByCache(u)
	} else if isCut, depthErr := c.reachesDepthLimit(); isCut && q.OutOfScope > 0 {
		absence = Absence{"depth", fmt.Sprintf("probably it was not reached within depth %d (--max-depth)", c.rules.MaxDepth)}
	} else {
		err = depthErr
	}
	if absence.Rule == "" {
		absence = Absence{"unknown", "no link that the spider has followed in this window leads to it, unless a redirect only passed through it"}
		if !c.scope.Allows(u) {
			absence.Reason += ". Links are followed only within the host of each seed"
		}
	}
	if q.Left() > 0 {
		absence.Reason += ". It may yet be found, with " + human.Plural(q.Left(), "page") + " pending"
	}
	if q.Failed > 0 && absence.Rule == "unknown" {
		absence.Reason += ". The link may be on a page that has failed"
	}
	if c.rules.HaveChanged {
		absence.Reason += ". But the spider or its options have changed in this window, and pages that were done are not read again; " +
			"to apply the change, replay or refresh"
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
	atLimit := crawl.Filter{States: []crawl.State{crawl.Done}, Deadline: c.Deadline, Match: func(r *crawl.Request) bool {
		return r.Depth >= c.rules.MaxDepth
	}}
	err := c.store.EachRequest(atLimit, func(*crawl.Request) error { return errFound })
	if errors.Is(err, errFound) {
		return true, nil
	}
	return false, err
}

// explainByCache looks for cached pages that link to u, and returns an empty result if there is none. It prefers a page that
// could not follow the link to a page that chose not to, since the latter may have the link only in a menu.
func (c *Crawl) explainByCache(u weburl.URL) (absence Absence, _ error) {
	want := u.Canonical(&c.ignored)
	isWanted := func(link weburl.URL) bool { return link.Canonical(&c.ignored) == want }
	fetched := crawl.Filter{States: []crawl.State{crawl.Done, crawl.Failed}, Deadline: c.Deadline}
	err := c.store.EachRequest(fetched, func(r *crawl.Request) error {
		page, err := c.cachedPage(r)
		if page == nil || err != nil {
			return err
		}
		document := extract.New(page)
		defer document.Release()
		links := document.Links(extract.Hyperlinks.All(document.Root()), "", slices.Contains(c.rules.Rendered, r.Label))
		if !slices.ContainsFunc(links, isWanted) {
			return nil
		}
		found, isDecisive := c.explainLink(r, u)
		if isDecisive || absence.Rule == "" {
			absence = Absence{found.Rule, r.URL + " links to it, but " + found.Reason}
		}
		if isDecisive {
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		return absence, nil
	}
	return absence, err
}

// explainLink says why a page's link to u was not followed.
func (c *Crawl) explainLink(page *crawl.Request, u weburl.URL) (_ Absence, isDecisive bool) {
	switch limit := c.rules.MaxDepth; {
	case !c.scope.AllowsFrom(weburl.URL(page.Target().URL), u):
		return Absence{"scope", "links are followed only within the host of each seed"}, false
	case page.State == crawl.Failed:
		return Absence{"spider", "has failed: " + page.Reason.String()}, true
	case limit >= 0 && page.Depth >= limit:
		return Absence{"depth", fmt.Sprintf("is at the greatest depth, %d (--max-depth)", limit)}, true
	case c.rules.ObeysNofollow:
		return Absence{"spider", "the spider does not follow that link, or it has nofollow; try the spider on that page, with --cached"}, false
	}
	return Absence{"spider", "the spider does not follow that link; try the spider on that page, with --cached"}, false
}
