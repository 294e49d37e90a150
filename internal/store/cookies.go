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
	return sqldb.Get(c.db, driver.WriterRead, func(conn sqldb.Conn, cookies *[]crawl.Cookie) {
		conn.SQL(selectCookie + "WHERE site_tag = ? ORDER BY set_at").Blob(conn.Tag(site)).
			Later(func(r *sqldb.Row) { *cookies = append(*cookies, scanCookie(r)) })
	})
}

// cookiesSince returns the cookies that have been stored since the crawl's counter of them stood at n.
func cookiesSince(t *txContext, n int64) (cookies []crawl.Cookie) {
	t.SQL(selectCookie + "WHERE serial > :crawl + ? AND serial <= :crawl + ? ORDER BY serial").Int64(n).Int64(t.cookies).
		Each(func(r *sqldb.Row) { cookies = append(cookies, scanCookie(r)) })
	return cookies
}

// saveCookie stores a cookie unless a newer one has its key, since pages may commit in any order.
func saveCookie(t *txContext, c crawl.Cookie) {
	t.cookies++
	t.SQL(`INSERT INTO cookies VALUES (?, ?, :crawl + ?, ?, ?, ?, ?, ?) ON CONFLICT (site_tag, tag) DO UPDATE
		SET serial = excluded.serial, url = excluded.url, line = excluded.line, set_at = excluded.set_at
		WHERE excluded.set_at > cookies.set_at`).
		Blob(t.Tag(c.Site)).Blob(t.Tag(c.Key)).Int64(t.cookies).Text(c.Site).
		Text(c.Key).Text(c.URL).Text(c.Line).Time(c.SetAt).Exec()
}
