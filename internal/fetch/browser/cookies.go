package browser

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/network"

	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/cookie"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// cookieSync keeps a page's document.cookie in step with the crawl's jar. Only the jar's cookies are sent to hosts.
type cookieSync struct {
	tab     *tab
	network fetch.PageNetwork
	url     string

	mu sync.Mutex
	// These are what each side had when it was last looked at, by key. Only changes are copied, so a cookie that one side
	// rejects is not deleted from the other.
	inJar, inBrowser map[string]cookie.Cookie
}

// copyToBrowser shows the page's scripts what has changed in the jar.
func (c *cookieSync) copyToBrowser() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	var current []cookie.Cookie
	for _, line := range c.network.Cookies() {
		// The browser's protocol carries only UTF-8.
		if parsed, ok := cookie.Parse(weburl.URL(c.url), line, now, now); ok && utf8.ValidString(line) {
			parsed.Expires = time.Time{} // the tab's cookies last only as long as the page
			current = append(current, parsed)
		}
	}
	changed := cookieChanges(&c.inJar, current)
	if len(changed) == 0 {
		return nil
	}
	for _, change := range changed {
		if err := c.setInBrowser(change); errors.Is(err, context.DeadlineExceeded) {
			return err // any other error means that the browser rejects this cookie
		}
	}
	found, err := c.readBrowser()
	if c.inBrowser == nil {
		c.inBrowser = map[string]cookie.Cookie{}
	}
	taken := cookiesByKey(found)
	for _, change := range changed {
		delete(c.inBrowser, change.Key())
		if kept, ok := taken[change.Key()]; ok {
			c.inBrowser[change.Key()] = kept
		}
	}
	return err
}

func (c *cookieSync) setInBrowser(change cookie.Cookie) error {
	param := &network.CookieParam{Name: change.Name, Value: change.Value, URL: c.url, Path: change.Path, Secure: change.Secure}
	if strings.HasPrefix(change.Domain, ".") {
		param.Domain = change.Domain
	}
	if !change.Expires.IsZero() { // it is a deletion
		param.Expires = 1
	}
	_, err := callWithTimeout(c.tab, network.SetCookies, network.SetCookiesParams{Cookies: []*network.CookieParam{param}})
	return err
}

// copyToJar stores what the page's scripts have set or deleted.
func (c *cookieSync) copyToJar() {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, err := c.readBrowser()
	if err != nil {
		return // a tab that fails here also fails to render the page
	}
	var lines []string
	for _, change := range cookieChanges(&c.inBrowser, found) {
		lines = append(lines, change.Line(time.Now()))
	}
	c.network.SetCookies(lines)
}

func (c *cookieSync) readBrowser() (cookies []cookie.Cookie, err error) {
	found, err := callWithTimeout(c.tab, network.GetCookies, network.GetCookiesParams{URLs: []string{c.url}})
	for _, f := range found.Cookies {
		read := cookie.Cookie{Name: f.Name, Value: f.Value, Domain: strings.Trim(f.Domain, "[]"), Path: f.Path, Secure: f.Secure}
		if !f.Session {
			read.Expires = time.Unix(int64(f.Expires), 0)
		}
		cookies = append(cookies, read)
	}
	return cookies, err
}

// cookieChanges returns the cookies that differ from those known, and makes current the known ones. A cookie that is gone is
// returned as an expired one.
func cookieChanges(known *map[string]cookie.Cookie, current []cookie.Cookie) (changed []cookie.Cookie) {
	before := *known
	*known = cookiesByKey(current)
	for _, c := range current {
		if before[c.Key()] != c {
			changed = append(changed, c)
		}
		delete(before, c.Key())
	}
	for _, gone := range before {
		gone.Expires = time.Unix(1, 0)
		changed = append(changed, gone)
	}
	return changed
}

func cookiesByKey(cookies []cookie.Cookie) map[string]cookie.Cookie {
	byKey := make(map[string]cookie.Cookie, len(cookies))
	for _, c := range cookies {
		byKey[c.Key()] = c
	}
	return byKey
}
