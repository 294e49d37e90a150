package cookie

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Stored is a cookie, with its row in the store. The row's key need not be [Cookie.Key]: release 0.1.0 has a row for each
// host that set the cookie.
type Stored struct {
	Cookie
	Row crawl.Cookie
	// Site is the cookie's registrable domain. Only for a Scrapy spider's cookie is that not the row's site.
	Site string
}

// FromRow returns the cookie that a row holds, if it holds one.
func FromRow(row crawl.Cookie) (_ Stored, ok bool) {
	if isScrapyRow(row) {
		return fromScrapy(row)
	}
	u, ok := sourceURL(row)
	if !ok || IsLoginRecord(row) {
		return Stored{}, false
	}
	c, ok := Parse(u, row.Line, row.SetAt, row.SetAt)
	return Stored{c, row, row.Site}, ok
}

// SiteOfRow returns the [Stored.Site] of a row's cookie, or the row's own site if it holds none.
func SiteOfRow(row crawl.Cookie) string {
	c, _ := FromRow(row)
	return cmp.Or(c.Site, row.Site)
}

func sourceURL(row crawl.Cookie) (_ weburl.URL, ok bool) {
	return weburl.URL(row.URL), weburl.HasScheme(row.URL) && strings.Count(row.URL, "/") >= len("///")
}

// IsLoginRecord reports whether a row is one that the engine keeps under [crawl.LoginCookieSite]. The cookies of a host that
// is really named "login" are under that site too.
func IsLoginRecord(row crawl.Cookie) bool {
	if row.Site != crawl.LoginCookieSite {
		return false
	}
	u, ok := sourceURL(row)
	return !ok || Site(u.Name()) != row.Site || !strings.Contains(row.Key, ";")
}

// Replay returns the cookies that rows amount to at the time now, in the order they were set. It also returns the rows that
// have expired, were replaced or hold no valid cookie. Removals and the engine's login records are in neither list.
func Replay(rows []crawl.Cookie, now time.Time) (live []Stored, dead []crawl.Cookie) {
	newestFirst := slices.SortedFunc(slices.Values(rows), func(a, b crawl.Cookie) int { return b.SetAt.Compare(a.SetAt) })
	seen := make(map[string]bool, len(rows))
	for _, row := range newestFirst {
		if row.IsRemoval() || IsLoginRecord(row) {
			continue
		}
		c, ok := FromRow(row)
		isReplaced := seen[c.Key()] && !isScrapyRow(row) // each of Scrapy's jars can have a cookie with that key
		if ok && !isReplaced && !c.Expired(now) {
			live = append(live, c)
		} else {
			dead = append(dead, row)
		}
		if ok {
			seen[c.Key()] = true
		}
	}
	slices.Reverse(live)
	return live, dead
}
