package fetch

import (
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// maxCookieSize is the length of the longest Set-Cookie line that is kept, as in browsers.
const maxCookieSize = 4096 + 1024

// Jar holds the cookies of one site. The standard library's jar cannot list its cookies, so the store keeps the Set-Cookie
// lines instead, and a restart replays them.
type Jar struct {
	site string

	mu        sync.Mutex
	jar       *cookiejar.Jar // nil while there are no cookies
	lastSetAt time.Time
	setAt     map[string]time.Time // by cookie key; see set
	httpOnly  map[string]bool      // by escaped name
}

// Site returns u's registrable domain, or its name if it has none. Cookies are grouped by site, because no cookie applies
// beyond its own.
func Site(u weburl.URL) string {
	name := strings.TrimSuffix(u.Name(), ".")
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil {
		return site
	}
	return name
}

// NewJar returns a site's jar, given its stored cookies in the order they were set.
func NewJar(site string, stored []crawl.Cookie) *Jar {
	j := &Jar{site: site}
	for _, cookie := range stored {
		j.Add(cookie)
	}
	return j
}

// Add replays a stored cookie, unless the jar has a newer cookie with the same key.
func (j *Jar) Add(cookie crawl.Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if cookie.SetAt.After(j.setAt[cookie.Key]) {
		j.set(weburl.URL(cookie.URL), cookie.Line, cookie.SetAt)
	}
}

// Accept applies the Set-Cookie lines of a response from u, and returns the cookies to store.
func (j *Jar) Accept(u weburl.URL, lines []string) (cookies []crawl.Cookie) {
	if j == nil || len(lines) == 0 {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, line := range lines {
		at := time.Now().Truncate(time.Microsecond)
		if !at.After(j.lastSetAt) {
			at = j.lastSetAt.Add(time.Microsecond)
		}
		if key := j.set(u, line, at); key != "" {
			cookies = append(cookies, crawl.Cookie{Site: j.site, Key: key, URL: u.Origin() + u.Path(), Line: line, SetAt: at})
		}
	}
	return cookies
}

// set applies one Set-Cookie line and returns the cookie's key, or "" if the line is invalid. A later cookie with the same
// key replaces this cookie.
func (j *Jar) set(u weburl.URL, line string, at time.Time) string {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, ok := strings.Cut(pair, "=")
	if name = strings.TrimSpace(name); !ok || name == "" || len(line) > maxCookieSize || !httpguts.ValidHeaderFieldValue(pair) {
		return ""
	}
	// net/http rejects some names and values that browsers send back unchanged, such as JSON. Escaping them gets them
	// through the jar.
	cookie, err := http.ParseSetCookie(url.QueryEscape(name) + "=" + url.QueryEscape(strings.TrimSpace(value)) + ";" + attributes)
	if err != nil {
		return ""
	}
	if cookie.MaxAge > 0 { // Max-Age counts from when the cookie was set, not from a replay
		const maxAgeSeconds = 400 * 24 * 3600
		cookie.Expires, cookie.MaxAge = at.Add(time.Duration(min(cookie.MaxAge, maxAgeSeconds))*time.Second), 0
	}
	if j.jar == nil {
		j.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // New never fails
		j.setAt, j.httpOnly = map[string]time.Time{}, map[string]bool{}
	}
	j.jar.SetCookies(jarURL(u), []*http.Cookie{cookie})
	if at.After(j.lastSetAt) {
		j.lastSetAt = at
	}
	if !strings.HasPrefix(cookie.Path, "/") {
		cookie.Path = path.Dir(u.Path())
	}
	// The key includes the name of the host that set the cookie. Otherwise a cookie that the jar rejected could replace
	// another host's cookie in the store.
	key := strings.Join([]string{u.Name(), cookie.Domain, cookie.Path, cookie.Name}, ";")
	j.setAt[key], j.httpOnly[cookie.Name] = at, cookie.HttpOnly
	return key
}

// jarURL converts u for the jar. The path stays escaped, because browsers match cookie paths in that form.
func jarURL(u weburl.URL) *url.URL {
	return &url.URL{Scheme: u.Scheme(), Host: u.Authority(), Path: u.Path()}
}

func (j *Jar) header(u weburl.URL) string { return strings.Join(j.pairs(u, true), "; ") }

// ForScripts returns the cookies that a script on a page may read, each as NAME=VALUE.
func (j *Jar) ForScripts(u weburl.URL) []string { return j.pairs(u, false) }

func (j *Jar) pairs(u weburl.URL, withHTTPOnly bool) (pairs []string) {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.jar == nil {
		return nil
	}
	for _, cookie := range j.jar.Cookies(jarURL(u)) {
		if withHTTPOnly || !j.httpOnly[cookie.Name] {
			name, _ := url.QueryUnescape(cookie.Name) // set escaped the name and the value
			value, _ := url.QueryUnescape(cookie.Value)
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}
