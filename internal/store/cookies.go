package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

const selectCookie = "SELECT site, slot, url, line, set_at FROM cookies "

func scanCookie(r *sqldb.Row) crawl.Cookie {
	return crawl.Cookie{Site: r.Text(), Key: r.Text(), URL: r.Text(), Line: r.Text(), SetAt: r.Time()}
}

// Cookies returns a site's cookies in the order they were set.
func (c *Crawl) Cookies(site string) ([]crawl.Cookie, error) {
	return gather(c, driver.WriterRead, func(r conn, cookies *[]crawl.Cookie) {
		r.SQL(selectCookie + "WHERE site_tag = ? ORDER BY set_at").Blob(r.Tag(site)).
			Later(func(r *sqldb.Row) { *cookies = append(*cookies, scanCookie(r)) })
	})
}

// cookiesAfter returns those that were stored since the crawl's count of them stood at n.
func (t *tx) cookiesAfter(n int64) (cookies []crawl.Cookie) {
	t.SQL(selectCookie + "WHERE serial > :crawl + ? AND serial <= :crawl + ? ORDER BY serial").Int64(n).Int64(t.cookies).
		Each(func(r *sqldb.Row) { cookies = append(cookies, scanCookie(r)) })
	return cookies
}

// saveCookie keeps the cookie that was set last, in whatever order their pages commit.
func (t *tx) saveCookie(c crawl.Cookie) {
	t.cookies++
	t.SQL(`INSERT INTO cookies VALUES (?, ?, :crawl + ?, ?, ?, ?, ?, ?) ON CONFLICT (site_tag, tag) DO UPDATE
		SET serial = excluded.serial, url = excluded.url, line = excluded.line, set_at = excluded.set_at
		WHERE excluded.set_at > cookies.set_at`).
		Blob(t.Tag(c.Site)).Blob(t.Tag(c.Key)).Int64(t.cookies).Text(c.Site).
		Text(c.Key).Text(c.URL).Text(c.Line).Time(c.SetAt).Exec()
}
