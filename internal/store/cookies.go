package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch/cookie"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

const (
	// A crawl keeps this many cookies, and this many bytes of them, over all its sites. A jar limits each site's.
	maxCookies, maxCookieBytes = 30_000, 32 << 20
	// tidyCookiesEvery is how many cookies are stored between two passes over all of them. A removal is kept for at least
	// as many, which gives the peers time to read it, and slower pages time to commit.
	tidyCookiesEvery = 2048
)

const selectCookie = "SELECT site, slot, url, line, set_at FROM cookies "

func scanCookie(r *sqldb.Row) crawl.Cookie {
	return crawl.Cookie{Site: r.Text(), Key: r.Text(), URL: r.Text(), Line: r.Text(), SetAt: r.Time()}
}

// Cookies returns a site's rows in the order they were set. Some may be removals, or have expired.
func (c *runner) Cookies(site string) ([]crawl.Cookie, error) {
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

// saveCookie stores a cookie unless a newer one has its key, since pages may commit in any order. Storing the
// same cookie again only raises its serial, which shows that its site is in use.
func saveCookie(t *txContext, c crawl.Cookie) {
	t.cookies++
	t.SQL(`INSERT INTO cookies VALUES (?, ?, :crawl + ?, ?, ?, ?, ?, ?) ON CONFLICT (site_tag, tag) DO UPDATE
		SET serial = excluded.serial, url = excluded.url, line = excluded.line, set_at = excluded.set_at
		WHERE excluded.set_at >= cookies.set_at`).
		Blob(t.Tag(c.Site)).Blob(t.Tag(c.Key)).Int64(t.cookies).Text(c.Site).
		Text(c.Key).Text(c.URL).Text(c.Line).Time(c.SetAt).Exec()
}

// readCookies returns the crawl's rows, from the one that was stored last. The latest are the first of them that were stored
// since the crawl's counter stood at n.
func readCookies(conn sqldb.Conn, n int64) (rows []crawl.Cookie, latest int) {
	conn.SQL("SELECT site, slot, url, line, set_at, serial FROM cookies WHERE " + inCrawl("serial") + " ORDER BY serial DESC").
		Each(func(r *sqldb.Row) {
			if rows = append(rows, scanCookie(r)); r.Int64() > conn.BaseID+n {
				latest++
			}
		})
	return rows, latest
}

func deleteCookie(t *txContext, c crawl.Cookie) {
	t.SQL("DELETE FROM cookies WHERE site_tag = ? AND tag = ?").Blob(t.Tag(c.Site)).Blob(t.Tag(c.Key)).Exec()
}

// tidyCookies deletes the rows that are of no more use, and keeps the rest within the crawl's limits. It does so now and
// then, and when a run ends.
func (m *commit) tidyCookies() {
	ending := m.batch.Final && m.cookies > 0
	if !ending && m.cookies/tidyCookiesEvery == m.stored.cookies/tidyCookiesEvery {
		return
	}
	rows, latest := readCookies(m.Conn, min(m.cookies-tidyCookiesEvery, m.stored.cookies))
	if ending && (len(m.workers.all) == 1 || m.before.Requests.Finished()) { // nobody is left who needs the removals
		latest = 0
	}
	live, dead := cookie.Replay(rows, m.now)
	for _, row := range rows[latest:] {
		if row.IsRemoval() && !cookie.IsLoginRecord(row) {
			dead = append(dead, row)
		}
	}
	for _, row := range append(dead, cookiesOverLimit(rows, live)...) {
		deleteCookie(m.txContext, row)
	}
}

// cookiesOverLimit returns the live cookies to evict: those of the sites that have been out of use for longest. The site
// that was used last is spared, since its jar knows better which of its cookies matter.
func cookiesOverLimit(newestFirst []crawl.Cookie, live []cookie.Stored) (evicted []crawl.Cookie) {
	bySite := map[string][]crawl.Cookie{}
	for _, c := range live {
		bySite[c.Row.Site] = append(bySite[c.Row.Site], c.Row)
	}
	count, size := 0, 0
	for _, row := range newestFirst {
		ofSite, first := bySite[row.Site], count == 0
		delete(bySite, row.Site)
		for _, c := range ofSite {
			count, size = count+1, size+len(c.Key)+len(c.URL)+len(c.Line)
		}
		if !first && (count > maxCookies || size > maxCookieBytes) {
			evicted = append(evicted, ofSite...)
		}
	}
	return evicted
}

// LiveCookies returns the cookies that the crawl has at the time now, by site and then in the order they were set.
func (c reports) LiveCookies(now time.Time) ([]cookie.Stored, error) {
	rows, err := sqldb.Read(c.db, func(conn sqldb.Conn, rows *[]crawl.Cookie) { *rows, _ = readCookies(conn, 0) })
	live, _ := cookie.Replay(rows, now)
	slices.SortStableFunc(live, func(a, b cookie.Stored) int { return cmp.Compare(a.Site, b.Site) })
	return live, err
}

// ClearCookies removes a site's cookies, and returns how many there were. With no site it removes all of them, and the
// records of logins too, so that the next run logs in. It refuses a crawl that is running, whose jars would store them again.
func (c *Crawl) ClearCookies(now time.Time, site string) (removed int, err error) {
	err = c.changeAlone(now, func(t *tx) error {
		rows, _ := readCookies(t.Conn, 0)
		if site != "" {
			rows = slices.DeleteFunc(rows, func(row crawl.Cookie) bool {
				return cookie.SiteOfRow(row) != site || cookie.IsLoginRecord(row)
			})
		}
		for _, row := range rows {
			deleteCookie(t.txContext, row)
		}
		live, _ := cookie.Replay(rows, now)
		removed = len(live)
		return nil
	})
	return removed, err
}
