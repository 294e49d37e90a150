package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Robots returns the stored robots.txt of an origin, or nil.
func (c *Crawl) Robots(origin string) (*crawl.Robots, error) {
	return gather(c, driver.WriterRead, func(r conn, robots **crawl.Robots) {
		r.SQL("SELECT body, fetched FROM robots WHERE crawl = :crawl AND tag = ?").Blob(r.Tag(origin)).
			Later(func(r *sqldb.Row) { *robots = &crawl.Robots{Origin: origin, Body: r.Blob(), FetchedAt: r.Time()} })
	})
}

func (t *tx) saveRobots(r *crawl.Robots) {
	t.SQL(`INSERT INTO robots VALUES (:crawl, ?, ?, ?) ON CONFLICT (crawl, tag) DO UPDATE
		SET fetched = excluded.fetched, body = excluded.body`).
		Blob(t.Tag(r.Origin)).Time(r.FetchedAt).Blob(r.Body).Exec()
}
