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

// cookieSync keeps a page's document.cookie in step with the crawl's jar. Only the jar's cookies are sent to hosts.
type cookieSync struct {
	tab     *tab
	network fetch.PageNetwork
	url     string

	mu     sync.Mutex
	synced []string // NAME=VALUE of each cookie that both the browser and the jar have
}

func (c *cookieSync) markSynced(pair string) {
	name, _, _ := strings.Cut(pair, "=")
	c.synced = append(slices.DeleteFunc(c.synced, func(old string) bool { return strings.HasPrefix(old, name+"=") }), pair)
}

// copyToBrowser makes the jar's new cookies visible to the page's scripts.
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
				return err // any other error means that the browser rejects this cookie
			}
		}
	}
	return nil
}

// copyToJar stores the cookies that the page's scripts have set.
func (c *cookieSync) copyToJar() {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The error is ignored, because a tab that fails here also fails to render the page.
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
