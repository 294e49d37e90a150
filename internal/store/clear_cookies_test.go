package store

import (
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestOnlyClearingAllCookiesForgetsTheLogin(t *testing.T) {
	withCookieCrawl(t, func(f *fixture) {
		f.commitCookies(f.cookieRow("a.test", "a=1"), f.cookieRow("b.test", "b=1"))
		check(f.store.Close())
		f.store = must(f.at.Open(f.name))
		equal(f, "cleared for a host that is named as the records are", must(f.store.ClearCookies(f.now, crawl.LoginCookieSite)), 0)
		equal(f, "cleared for one site", must(f.store.ClearCookies(f.now, "a.test")), 1)
		equal(f, "the other site's", f.cookieKeys("b.test"), []string{"b"})
		equal(f, "login records", f.cookieKeys(crawl.LoginCookieSite), []string{"login"})
		equal(f, "cleared for all", must(f.store.ClearCookies(f.now, "")), 1)
		equal(f, "login records at the end", len(f.cookieKeys(crawl.LoginCookieSite)), 0)
	})
}
