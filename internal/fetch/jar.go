package fetch

import (
	"cmp"
	"hash/maphash"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch/cookie"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	// reportUseEvery is how often a jar in use has its rows stored again, because a full store evicts the sites whose rows
	// it has not seen for longest.
	reportUseEvery = time.Minute
	// maxRemembered is how many removals a jar remembers. It needs each only until its peers have heard of it.
	maxRemembered = 512
	// maxCookieLines is how many of a response's Set-Cookie lines are read, since each makes rows for the store.
	maxCookieLines = 1000
)

// Jar holds the cookies of one site. Each change is returned as a row for the store, to be committed with the page that
// caused it. A Jar is safe for concurrent use, and a nil Jar keeps nothing.
type Jar struct {
	site string

	mu        sync.Mutex
	cookies   []*jarCookie   // in the order of a Cookie header
	unsaved   []crawl.Cookie // the changes that have yet to be returned
	removedAt map[uint64]time.Time
	maxHeader int // see trimHeader

	lastSetAt, useReportedAt time.Time
	requests                 int64 // how many headers the jar has made
}

type jarCookie struct {
	cookie.Stored
	created  time.Time
	lastUsed int64 // the jar's count of requests when the cookie was last sent or set
}

// Site returns u's registrable domain, or its name if it has none. Cookies are grouped by site, because no cookie applies
// beyond its own.
func Site(u weburl.URL) string { return cookie.Site(u.Name()) }

// NewJar returns a site's jar, given its rows in the store.
func NewJar(site string, stored []crawl.Cookie) *Jar {
	j := &Jar{site: site, maxHeader: maxCookieHeader}
	if len(stored) == 0 {
		j.useReportedAt = time.Now()
		return j
	}
	for _, row := range stored {
		j.observe(row.SetAt)
	}
	live, dead := cookie.Replay(stored, time.Now())
	for _, row := range dead {
		j.saveRemoval(row)
	}
	for _, c := range live {
		j.cookies = append(j.cookies, &jarCookie{Stored: c, created: c.Row.SetAt})
	}
	slices.SortFunc(j.cookies, headerOrder)
	j.trimSite()
	return j
}

func headerOrder(a, b *jarCookie) int {
	return cmp.Or(cmp.Compare(len(b.Path), len(a.Path)), a.created.Compare(b.created))
}

// observe makes sure that whatever the jar sets from now on counts as later than at, whatever the clock says.
func (j *Jar) observe(at time.Time) {
	if at.After(j.lastSetAt) {
		j.lastSetAt = at
	}
}

// Add applies a row that a peer has stored, unless the jar knows of a later change to the same cookie.
func (j *Jar) Add(row crawl.Cookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.observe(row.SetAt)
	if row.IsRemoval() {
		j.remember(row)
		j.cookies = slices.DeleteFunc(j.cookies, func(c *jarCookie) bool {
			return c.Row.Key == row.Key && c.Row.SetAt.Before(row.SetAt)
		})
		return
	}
	c, ok := cookie.FromRow(row)
	if !ok || !row.SetAt.After(j.removedAt[hashKey(row.Key)]) {
		return
	}
	if old := j.find(c.Cookie); old == nil || row.SetAt.After(old.Row.SetAt) {
		j.put(c, old)
		j.trimSite()
	}
	// A worker that no longer visits the site has no page to commit evictions with. The peers that do visit make their own.
	j.unsaved = j.unsaved[:min(len(j.unsaved), maxRemembered)]
}

// Accept applies the Set-Cookie lines of a response from u, and returns the rows to store.
func (j *Jar) Accept(u weburl.URL, lines []string) []crawl.Cookie {
	return j.accept(u, lines, "", false)
}

// AcceptFromScript is Accept for the cookies that a script on the page u has set. Those cannot replace an HttpOnly cookie.
func (j *Jar) AcceptFromScript(u weburl.URL, lines []string) []crawl.Cookie {
	return j.accept(u, lines, "", true)
}

// Preset applies each Set-Cookie line, unless a cookie of that name already goes with requests for u. These cookies are not
// stored, since the next run may have other values for them.
func (j *Jar) Preset(u weburl.URL, lines []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	now := time.Now().Truncate(time.Microsecond)
	for _, line := range lines {
		c, ok := cookie.Parse(u, line, now, now)
		if ok && !slices.ContainsFunc(j.matching(u), func(sent *jarCookie) bool { return sent.Name == c.Name }) {
			j.put(cookie.Stored{Cookie: c, Row: crawl.Cookie{Site: j.site, Key: c.Key()}}, nil)
			j.trimSite()
		}
	}
}

// receive takes in the response to a request for u, to which the jar gave the header sent. It returns the rows to store.
// If the server refused the request for cookies that have now been evicted, the error says to send it again.
func (j *Jar) receive(u weburl.URL, sent string, response *http.Response) (rows []crawl.Cookie, resend *Error) {
	if j.shrinkIfRefused(u, len(sent), response.StatusCode) {
		resend = &Error{Category: crawl.HTTP, Reason: StatusText(response.StatusCode), Stage: Reading, Resend: true}
	}
	return j.accept(u, response.Header["Set-Cookie"], response.Header.Get("Date"), false), resend
}

func (j *Jar) accept(u weburl.URL, lines []string, serverDate string, fromScript bool) (rows []crawl.Cookie) {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.cookies) > 0 && time.Since(j.useReportedAt) >= reportUseEvery {
		j.useReportedAt = time.Now()
		for _, c := range j.cookies {
			if !c.Row.SetAt.IsZero() { // a preset cookie has no time, and is not stored
				j.unsaved = append(j.unsaved, c.Row)
			}
		}
	}
	if len(lines) > 0 {
		now := time.Now().Truncate(time.Microsecond)
		serverNow, err := http.ParseTime(serverDate)
		if err != nil {
			serverNow = now
		}
		url := u.Origin() + u.Path()
		j.dropExpired(now)
		for _, line := range lines[:min(len(lines), maxCookieLines)] {
			if c, ok := cookie.Parse(u, line, now, serverNow); ok && j.maySet(u, c, fromScript) {
				j.set(c, url, now)
			}
		}
		j.trimHeader(u, litterSize)
	}
	rows, j.unsaved = j.unsaved, nil
	return rows
}

// maySet keeps a script from replacing an HttpOnly cookie, and an insecure page from replacing or hiding a Secure one.
func (j *Jar) maySet(u weburl.URL, c cookie.Cookie, fromScript bool) bool {
	if old := j.find(c); fromScript && (c.HTTPOnly || old != nil && old.HTTPOnly) {
		return false
	}
	return !slices.ContainsFunc(j.cookies, func(old *jarCookie) bool {
		return old.Secure && old.Name == c.Name && old.MatchesPath(c.Path) && !cookie.IsSecure(u) &&
			(old.MatchesHost(strings.TrimPrefix(c.Domain, ".")) || c.MatchesHost(strings.TrimPrefix(old.Domain, ".")))
	})
}

func (j *Jar) find(c cookie.Cookie) *jarCookie {
	for _, old := range j.cookies {
		if old.Name == c.Name && old.Path == c.Path && old.Domain == c.Domain {
			return old
		}
	}
	return nil
}

// set applies a cookie that came from url.
func (j *Jar) set(c cookie.Cookie, url string, now time.Time) {
	j.lastSetAt = j.lastSetAt.Add(time.Microsecond)
	j.observe(now)
	row, old := crawl.Cookie{Site: j.site, Key: c.Key(), URL: url, Line: c.Line(now), SetAt: j.lastSetAt}, j.find(c)
	if old != nil && old.Row.Key != row.Key {
		j.saveRemoval(old.Row)
	}
	if c.Expired(now) {
		j.cookies = slices.DeleteFunc(j.cookies, func(c *jarCookie) bool { return c == old })
		j.saveRemoval(row) // even if the jar has no such cookie, since a peer may
		return
	}
	j.unsaved = append(j.unsaved, row)
	j.put(cookie.Stored{Cookie: c, Row: row}, old)
	j.trimSite()
}

// put adds a cookie in place of old, which may be nil. As in Chromium, a cookie keeps its place in the header only if its
// value stays the same.
func (j *Jar) put(c cookie.Stored, old *jarCookie) {
	added := &jarCookie{Stored: c, created: c.Row.SetAt, lastUsed: j.requests}
	if old != nil && old.Value == c.Value {
		added.created = old.created
	}
	j.cookies = slices.DeleteFunc(j.cookies, func(c *jarCookie) bool { return c == old })
	i, _ := slices.BinarySearchFunc(j.cookies, added, headerOrder)
	j.cookies = slices.Insert(j.cookies, i, added)
}

// remove takes the cookies that match out of the jar, and out of the store.
func (j *Jar) remove(match func(*jarCookie) bool) {
	j.cookies = slices.DeleteFunc(j.cookies, func(c *jarCookie) bool {
		gone := match(c)
		if gone {
			j.saveRemoval(c.Row)
		}
		return gone
	})
}

func (j *Jar) dropExpired(now time.Time) { j.remove(func(c *jarCookie) bool { return c.Expired(now) }) }

func (j *Jar) saveRemoval(row crawl.Cookie) {
	removal := row.Removal()
	j.observe(removal.SetAt)
	j.remember(removal)
	j.unsaved = append(j.unsaved, removal)
}

// remember notes a removal, so that a peer's older row cannot bring the cookie back.
func (j *Jar) remember(removal crawl.Cookie) {
	if j.removedAt == nil || len(j.removedAt) >= maxRemembered {
		j.removedAt = map[uint64]time.Time{}
	}
	if key := hashKey(removal.Key); removal.SetAt.After(j.removedAt[key]) {
		j.removedAt[key] = removal.SetAt
	}
}

var keySeed = maphash.MakeSeed()

// hashKey shortens a row's key, which can take kilobytes.
func hashKey(key string) uint64 { return maphash.String(keySeed, key) }

// matching returns the cookies that go with a request for u.
func (j *Jar) matching(u weburl.URL) (cookies []*jarCookie) {
	name, path := u.Name(), u.Path()
	for _, c := range j.cookies {
		if c.MatchesHost(name) && c.MatchesPath(path) && (!c.Secure || cookie.IsSecure(u)) {
			cookies = append(cookies, c)
		}
	}
	return cookies
}

// header returns the Cookie header for a request.
func (j *Jar) header(u weburl.URL) string {
	if j == nil {
		return ""
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.cookies) == 0 {
		return ""
	}
	j.requests++
	j.dropExpired(time.Now())
	var pairs []string
	for _, c := range j.trimHeader(u, litterSize) {
		c.lastUsed = j.requests
		pairs = append(pairs, c.Pair())
	}
	return strings.Join(pairs, "; ")
}

// ForScripts returns the cookies that a script on the page u may read, as Set-Cookie lines.
func (j *Jar) ForScripts(u weburl.URL) (lines []string) {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	now := time.Now()
	for _, c := range j.matching(u) {
		if !c.HTTPOnly && !c.Expired(now) {
			lines = append(lines, c.Line(now))
		}
	}
	return lines
}
