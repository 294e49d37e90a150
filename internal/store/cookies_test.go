package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func (f *fixture) cookieRow(site, line string) crawl.Cookie {
	f.now = f.now.Add(time.Millisecond)
	name, _, _ := strings.Cut(line, "=")
	return crawl.Cookie{Site: site, Key: name, URL: "http://" + site + "/", Line: line, SetAt: f.now}
}

// commitCookies commits an attempt that set some cookies, and leaves its request pending.
func (f *fixture) commitCookies(rows ...crawl.Cookie) {
	r := f.claim(1)[0]
	r.State = crawl.Pending
	f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{{Request: r, Cookies: rows}}})
}

func (f *fixture) cookieKeys(site string) []string {
	return mapSlice(must(f.store.Cookies(site)), func(c crawl.Cookie) string { return c.Key })
}

func withCookieCrawl(t *testing.T, test func(f *fixture)) {
	pgtest.OnBothStores(t, func(t *testing.T, location string) { withCookieCrawlAt(t, location, test) })
}

func withCookieCrawlAt(t *testing.T, location string, test func(f *fixture)) {
	f := newFixture(t, must(Locate(location)))
	f.restart()
	f.commitCookies(crawl.Cookie{Site: crawl.LoginCookieSite, Key: "login", SetAt: f.now})
	test(f)
	check(f.store.Close())
}

func TestARemovalBeatsASlowerPageAndLeavesWithTheRun(t *testing.T) {
	withCookieCrawl(t, func(f *fixture) {
		gone := f.cookieRow("a.test", "gone=1")
		f.commitCookies(gone.Removal(), f.cookieRow("a.test", "brief=1; Max-Age=60"), f.cookieRow("a.test", "kept=1"))
		f.commitCookies(gone)
		f.now = f.now.Add(time.Hour)
		equal(f, "live cookies", len(must(f.store.LiveCookies(f.now))), 1)
		f.commit(crawl.Batch{Final: true})
		equal(f, "rows", f.cookieKeys("a.test"), []string{"kept"})
		equal(f, "login records", f.cookieKeys(crawl.LoginCookieSite), []string{"login"})
	})
}

func TestRemovalsDoNotPileUpDuringARun(t *testing.T) {
	withCookieCrawl(t, func(f *fixture) {
		for page := range 5 {
			var rows []crawl.Cookie
			for i := range tidyCookiesEvery / 2 {
				rows = append(rows, f.cookieRow("a.test", fmt.Sprintf("c%d.%d=1", page, i)).Removal())
			}
			f.commitCookies(rows...)
		}
		if n := len(f.cookieKeys("a.test")); n < tidyCookiesEvery || n > 2*tidyCookiesEvery {
			f.Errorf("%d removals are kept", n)
		}
	})
}

func TestAFullStoreEvictsTheSitesThatAreOutOfUse(t *testing.T) {
	withCookieCrawlAt(t, t.TempDir(), func(f *fixture) {
		const sites, size = 40, maxCookieBytes / 32
		session := f.cookieRow("a.test", "session=1")
		f.commitCookies(session)
		for i := range sites {
			f.commitCookies(f.cookieRow(fmt.Sprintf("s%d.test", i), "a=1"+strings.Repeat(" ", size)))
		}
		f.commitCookies(session) // as its jar does while it is in use
		f.commit(crawl.Batch{Final: true})
		equal(f, "live cookies", len(must(f.store.LiveCookies(f.now))), 32)
		for site, want := range map[string]int{"a.test": 1, "s0.test": 0, "s39.test": 1, crawl.LoginCookieSite: 1} {
			equal(f, "rows of "+site, len(f.cookieKeys(site)), want)
		}
	})
}
