package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// Robots returns the stored robots.txt of an origin, or nil.
func (c *Crawl) Robots(origin string) (*crawl.Robots, error) {
	return gather(c, driver.WriterRead, func(r conn, robots **crawl.Robots) {
		r.sql("SELECT body, fetched FROM robots WHERE crawl = :crawl AND tag = ?").blob(r.tag(origin)).
			later(func(r *row) { *robots = &crawl.Robots{Origin: origin, Body: r.blob(), FetchedAt: r.time()} })
	})
}

func (t *tx) saveRobots(r *crawl.Robots) {
	t.sql(`INSERT INTO robots VALUES (:crawl, ?, ?, ?) ON CONFLICT (crawl, tag) DO UPDATE
		SET fetched = excluded.fetched, body = excluded.body`).
		blob(t.tag(r.Origin)).time(r.FetchedAt).blob(r.Body).exec()
}
