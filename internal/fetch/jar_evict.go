package fetch

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

// A browser evicts the cookies that were used least recently. That would cost a crawl its session: when every page sets a
// cookie with a new name, all of them go with every request, and the session's cookie is the oldest. So the jar first evicts
// litter, which it knows by the newer cookies that look like it, as seen_18 and seen_19 look like seen_17.

const (
	// A site with more than maxSiteCookies is cut down to keptSiteCookies, as in Chromium.
	maxSiteCookies, keptSiteCookies = 180, 150
	maxSiteBytes                    = 128 << 10

	// maxCookieHeader leaves room for the other headers within the 8 KiB that most servers allow. A refusal can lower a
	// site's limit, unless the header was within minCookieHeader, which every server allows.
	maxCookieHeader, minCookieHeader = 7 << 10, 2 << 10
	// litterSize is how many bytes of newer look-alikes make a cookie litter.
	litterSize = 1 << 10
	// largeValue is the size from which a value is more likely data than an identifier.
	largeValue = 256
	// minPieceSize is the least size of the pieces into which sites split a value that is too large for one cookie.
	minPieceSize = 2 << 10
)

func countOne(*jarCookie) int { return 1 }

func headerSize(c *jarCookie) int { return len(c.Name) + len(c.Value) + len("=; ") }

func storedSize(c *jarCookie) int { return len(c.Row.Key) + len(c.Row.URL) + len(c.Row.Line) }

func totalSize(cookies []*jarCookie, size func(*jarCookie) int) (total int) {
	for _, c := range cookies {
		total += size(c)
	}
	return total
}

// Size returns how many bytes the jar's cookies take in the store. They take about twice as many in memory.
func (j *Jar) Size() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return totalSize(j.cookies, storedSize)
}

// trimSite keeps the jar within a site's limits.
func (j *Jar) trimSite() {
	if len(j.cookies) > maxSiteCookies {
		j.evict(j.cookies, countOne, keptSiteCookies, 0)
	}
	if totalSize(j.cookies, storedSize) > maxSiteBytes {
		j.evict(j.cookies, storedSize, maxSiteBytes*keptSiteCookies/maxSiteCookies, 0)
	}
}

// trimHeader returns the cookies for u, after evicting until they fit in the jar's limit for a header. It spares those with
// fewer than minNewer bytes of newer look-alikes, because some sites need, and accept, a larger header.
func (j *Jar) trimHeader(u weburl.URL, minNewer int) []*jarCookie {
	cookies := j.matching(u)
	if totalSize(cookies, headerSize) <= j.maxHeader {
		return cookies
	}
	j.evict(cookies, headerSize, j.maxHeader, minNewer)
	return j.matching(u)
}

// shrinkIfRefused lowers the limit for a header if a status may mean that the one sent was too large. It reports whether
// the header for u is shorter now.
func (j *Jar) shrinkIfRefused(u weburl.URL, sent, status int) bool {
	const nginxHeaderTooLarge = 494
	certain := status == http.StatusRequestHeaderFieldsTooLarge || status == nginxHeaderTooLarge
	if sent <= minCookieHeader || !certain && status != http.StatusBadRequest && status != http.StatusRequestEntityTooLarge {
		return false
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.maxHeader = min(j.maxHeader, sent*3/4)
	minNewer := litterSize // a 400 has many other causes, so it may cost the site only its litter
	if certain {
		minNewer = 0
	}
	return totalSize(j.trimHeader(u, minNewer), headerSize) < sent
}

// evict removes some of the candidates, until their sizes add up to no more than limit. Those with the most newer
// look-alikes go first, and none goes that has less of them than minNewer. Among equals the larger goes first, and then the
// one that was used least recently.
func (j *Jar) evict(candidates []*jarCookie, size func(*jarCookie) int, limit, minNewer int) {
	order := slices.SortedFunc(slices.Values(candidates), func(a, b *jarCookie) int {
		return cmp.Or(cmp.Compare(a.lastUsed, b.lastUsed), a.Row.SetAt.Compare(b.Row.SetAt))
	})
	newer := newerLookAlikes(order, size)
	slices.SortStableFunc(order, func(a, b *jarCookie) int {
		return cmp.Or(cmp.Compare(newer[b], newer[a]), cmp.Compare(size(b)/largeValue, size(a)/largeValue))
	})
	evicted, total := map[*jarCookie]bool{}, totalSize(order, size)
	for _, c := range order {
		if total <= limit || newer[c] < minNewer {
			break
		}
		evicted[c], total = true, total-size(c)
	}
	j.remove(func(c *jarCookie) bool { return evicted[c] })
}

// newerLookAlikes returns, for each cookie, the total size of the look-alikes that come after it.
func newerLookAlikes(oldestFirst []*jarCookie, size func(*jarCookie) int) map[*jarCookie]int {
	type family struct {
		oldest       *jarCookie // so far
		total, newer int        // the size of all its members so far, and of those that count against the oldest
	}
	families, newer := map[trait]family{}, make(map[*jarCookie]int, len(oldestFirst))
	for _, c := range slices.Backward(oldestFirst) {
		for _, shared := range traitsOf(c) {
			f := families[shared]
			if f.oldest == nil || !isPieceBefore(c, f.oldest) {
				f.newer = f.total
			}
			families[shared] = family{c, f.total + size(c), f.newer}
			newer[c] = max(newer[c], f.newer)
		}
	}
	return newer
}

// isPieceBefore reports whether c and next seem to be pieces of one value: c is large, and one response set both.
func isPieceBefore(c, next *jarCookie) bool {
	return len(c.Value) >= minPieceSize && c.Row.URL == next.Row.URL && next.Row.SetAt.Sub(c.Row.SetAt).Abs() < time.Millisecond
}

// trait is something that the cookies from one line of a site's code tend to share.
type trait struct {
	httpOnly, session, large, numbered, loginName bool
	// Only one of these is set.
	nameStart           string
	nameSize, valueSize int
}

// loginWords set the name of a session's cookie apart from random names that happen to be as long.
var loginWords = []string{"sess", "sid", "auth", "token", "login", "logged"}

func traitsOf(c *jarCookie) []trait {
	const startSize = 4
	digit := strings.IndexAny(c.Name, "0123456789")
	byStart := trait{httpOnly: c.HTTPOnly, session: c.Expires.IsZero(), large: len(c.Value) >= largeValue, numbered: digit >= 0}
	name := strings.ToLower(c.Name)
	byStart.loginName = slices.ContainsFunc(loginWords, func(word string) bool { return strings.Contains(name, word) })
	byNameSize, byValueSize := byStart, byStart
	byStart.nameStart = c.Name[:min(len(c.Name), startSize)]
	if byStart.numbered {
		byStart.nameStart = c.Name[:min(digit, startSize)]
	}
	byNameSize.nameSize, byValueSize.valueSize = len(c.Name), len(c.Value)
	if !byStart.large { // short values of one size are too common to mean anything
		return []trait{byStart, byNameSize}
	}
	return []trait{byStart, byNameSize, byValueSize}
}
