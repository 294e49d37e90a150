package sqlite

import "github.com/dogged-crawler/dogged/internal/crawl"

// Cookies returns a site's cookies in the order they were set.
func (c *Crawl) Cookies(site string) (cookies []crawl.Cookie, err error) {
	w := c.writer
	err = w.read(func() {
		for r := range w.sql("SELECT slot, url, line, set_at FROM cookies WHERE site = ? ORDER BY set_at").text(site).rows() {
			cookies = append(cookies, crawl.Cookie{Site: site, Slot: r.text(), URL: r.text(), Line: r.text(), SetAt: r.time()})
		}
	})
	return cookies, err
}

// saveCookie keeps the cookie that was set last, in whatever order their pages commit.
func (t *tx) saveCookie(c crawl.Cookie) {
	t.sql(`INSERT INTO cookies VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET url = excluded.url, line = excluded.line, set_at = excluded.set_at WHERE excluded.set_at > set_at`).
		text(c.Site).text(c.Slot).text(c.URL).text(c.Line).time(c.SetAt).exec()
}

// Robots returns the stored robots.txt of an origin, or nil.
func (c *Crawl) Robots(origin string) (robots *crawl.Robots, err error) {
	w := c.writer
	err = w.read(func() {
		for r := range w.sql("SELECT body, fetched FROM robots WHERE origin = ?").text(origin).rows() {
			robots = &crawl.Robots{Origin: origin, Body: r.blob(), FetchedAt: r.time()}
		}
	})
	return robots, err
}

func (t *tx) saveRobots(r *crawl.Robots) {
	t.sql("INSERT OR REPLACE INTO robots VALUES (?, ?, ?)").text(r.Origin).time(r.FetchedAt).blob(r.Body).exec()
}
