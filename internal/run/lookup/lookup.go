// Package lookup works on a stored crawl by URLs, without its spider.
// It finds a URL's request, says why there is none, and adds one.
package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/fetch/cache"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Crawl is a stored crawl with the rules of its latest run.
type Crawl struct {
	// Deadline, unless zero, is when a search of all requests gives up with [os.ErrDeadlineExceeded].
	Deadline time.Time

	store *store.Crawl
	// rules and scope are nil for a Scrapy spider, and for a crawl that only release 0.1.0 has run.
	rules   *crawl.Rules
	scope   *weburl.Scope
	ignored weburl.IgnoredParams
}

// New reads a crawl's rules.
func New(stored *store.Crawl) (_ *Crawl, err error) {
	c := &Crawl{store: stored}
	if c.ignored.KeyRule, err = stored.KeyRule(); err != nil {
		return nil, err
	}
	if c.rules, err = stored.Rules(); c.rules == nil {
		return c, err
	}
	r := c.rules
	scope := weburl.Scope{Paths: r.Paths, Exclude: r.Exclude, Folders: r.Folders, SameHostLinks: r.SameHostLinks}
	for _, host := range r.Hosts {
		scope.Hosts = append(scope.Hosts, weburl.HostGlob(host))
	}
	var starts []weburl.URL
	for _, u := range r.StartURLs {
		starts = append(starts, weburl.URL(u))
	}
	c.scope, c.ignored.Globs = scope.With(starts...), r.IgnoreParams
	return c, err
}

// parse returns the URL that a user has typed. It keeps a hash route if that makes a page of its own.
func parse(text string, keepsRoute bool) (weburl.URL, error) {
	u, user, err := weburl.Parse(text)
	switch {
	case err != nil:
		return "", crawl.Usagef("%.200q is no URL; one starts with https:// or http://", secret.MaskURL(text))
	case user != nil:
		return "", crawl.Usagef("%s has a password, which is never stored; leave it out, and give the crawl --auth", secret.MaskURL(text))
	case keepsRoute:
		u += weburl.URL(weburl.Route(text))
	}
	return u, nil
}

var errFound = errors.New("found")

// find returns the current window's request that has fetched a URL, or will, or nil if there is none.
func (c *Crawl) find(text string) (_ *crawl.History, u weburl.URL, err error) {
	if u, err = parse(text, c.rules != nil && len(c.rules.Rendered) > 0); err != nil {
		return nil, u, err
	}
	page, file := crawl.Request{URL: string(u)}, crawl.Request{URL: string(u), Download: true}
	engine.Identify(&page, &c.ignored)
	engine.Identify(&file, &c.ignored)
	users, err := c.store.KeyUsers([]crawl.Key{page.Key, file.Key})
	id := cmp.Or(users[page.Key], users[file.Key])
	if id == 0 && err == nil { // it may have a body or a key of its own, or be where a redirect has stopped
		isFor := func(r *crawl.Request) bool { return r.URL == string(u) || r.Hop != nil && r.Hop.URL == string(u) }
		err = c.store.EachRequest(crawl.Filter{Match: isFor, Deadline: c.Deadline}, func(r *crawl.Request) error {
			id = r.ID
			return errFound
		})
	}
	if id == 0 {
		return nil, u, err
	}
	history, err := c.store.History(id)
	return history, u, err
}

// Cached returns the page that the cache has for a URL, with its request.
func (c *Crawl) Cached(text string) (*crawl.Response, error) {
	history, u, err := c.find(text)
	if err != nil || history == nil {
		return nil, cmp.Or(err, fmt.Errorf("the crawl has no request for %s; the why command tells the reason", u))
	}
	page, err := c.cachedPage(history.Request)
	if page == nil && err == nil {
		err = fmt.Errorf("%s is %s, and not in the cache; pages are kept only by a crawl with --cache", u, history.State)
	}
	return page, err
}

func (c *Crawl) cachedPage(r *crawl.Request) (*crawl.Response, error) {
	cached, err := c.store.Cached(r.Key)
	if cached == nil {
		return nil, err
	}
	page, err := cache.Unpack(cached)
	if err == nil {
		page.Request = r
	}
	return page, err
}
