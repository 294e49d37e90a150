package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

const selectCookie = "SELECT site, slot, url, line, set_at FROM cookies "

func scanCookie(r *row) crawl.Cookie {
	return crawl.Cookie{Site: r.text(), Key: r.text(), URL: r.text(), Line: r.text(), SetAt: r.time()}
}

// Cookies returns a site's cookies in the order they were set.
func (c *Crawl) Cookies(site string) ([]crawl.Cookie, error) {
	return gather(c, driver.WriterRead, func(r conn, cookies *[]crawl.Cookie) {
		r.sql(selectCookie + "WHERE site_tag = ? ORDER BY set_at").blob(r.tag(site)).
			later(func(r *row) { *cookies = append(*cookies, scanCookie(r)) })
	})
}

// cookiesAfter returns those that were stored since the crawl's count of them stood at n.
func (t *tx) cookiesAfter(n int64) (cookies []crawl.Cookie) {
	t.sql(selectCookie + "WHERE serial > :crawl + ? AND serial <= :crawl + ? ORDER BY serial").int64(n).int64(t.cookies).
		each(func(r *row) { cookies = append(cookies, scanCookie(r)) })
	return cookies
}

// saveCookie keeps the cookie that was set last, in whatever order their pages commit.
func (t *tx) saveCookie(c crawl.Cookie) {
	t.cookies++
	t.sql(`INSERT INTO cookies VALUES (?, ?, :crawl + ?, ?, ?, ?, ?, ?) ON CONFLICT (site_tag, tag) DO UPDATE
		SET serial = excluded.serial, url = excluded.url, line = excluded.line, set_at = excluded.set_at
		WHERE excluded.set_at > cookies.set_at`).
		blob(t.tag(c.Site)).blob(t.tag(c.Key)).int64(t.cookies).text(c.Site).
		text(c.Key).text(c.URL).text(c.Line).time(c.SetAt).exec()
}
