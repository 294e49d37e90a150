package browser

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/network"

	"github.com/dogged-crawler/dogged/internal/fetch"
)

// cookieSync keeps a page's document.cookie in step with the crawl's jar, which alone is sent to hosts.
type cookieSync struct {
	tab     *tab
	network fetch.PageNetwork
	url     string

	mu     sync.Mutex
	synced []string // NAME=VALUE of those that the two agree on
}

func (c *cookieSync) markSynced(pair string) {
	name, _, _ := strings.Cut(pair, "=")
	c.synced = append(slices.DeleteFunc(c.synced, func(old string) bool { return strings.HasPrefix(old, name+"=") }), pair)
}

// copyToBrowser shows the page's scripts what is new in the jar.
func (c *cookieSync) copyToBrowser() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, pair := range c.network.Cookies() {
		if name, value, _ := strings.Cut(pair, "="); !slices.Contains(c.synced, pair) {
			c.markSynced(pair)
			cookie := &network.CookieParam{Name: name, Value: value, URL: c.url, Path: "/", Secure: strings.HasPrefix(name, "__")}
			_, err := callWithTimeout(c.tab, network.SetCookies,
				network.SetCookiesParams{Cookies: []*network.CookieParam{cookie}})
			if errors.Is(err, context.DeadlineExceeded) {
				return err // any other error is for a cookie that a browser would not have taken
			}
		}
	}
	return nil
}

// copyToJar puts in the jar what they have set.
func (c *cookieSync) copyToJar() {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A tab that fails at this fails its page.
	found, _ := callWithTimeout(c.tab, network.GetCookies, network.GetCookiesParams{URLs: []string{c.url}})
	var lines []string
	for _, cookie := range found.Cookies {
		line := cookie.Name + "=" + cookie.Value
		if slices.Contains(c.synced, line) {
			continue
		}
		c.markSynced(line)
		line += "; Path=" + cookie.Path
		if strings.HasPrefix(cookie.Domain, ".") {
			line += "; Domain=" + cookie.Domain
		}
		if !cookie.Session {
			line += "; Expires=" + time.Unix(int64(cookie.Expires), 0).UTC().Format(http.TimeFormat)
		}
		if cookie.Secure {
			line += "; Secure"
		}
		lines = append(lines, line)
	}
	c.network.SetCookies(lines)
}
