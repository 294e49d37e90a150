package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Robots returns the stored robots.txt of an origin, or nil.
func (c *runner) Robots(origin string) (*crawl.Robots, error) {
	return sqldb.Get(c.db, driver.WriterRead, func(conn sqldb.Conn, robots **crawl.Robots) {
		conn.SQL("SELECT body, fetched FROM robots WHERE crawl = :crawl AND tag = ?").Blob(conn.Tag(origin)).
			Later(func(r *sqldb.Row) { *robots = &crawl.Robots{Origin: origin, Body: r.Blob(), FetchedAt: r.Time()} })
	})
}

func saveRobots(c sqldb.Conn, r *crawl.Robots) {
	c.SQL(`INSERT INTO robots VALUES (:crawl, ?, ?, ?) ON CONFLICT (crawl, tag) DO UPDATE
		SET fetched = excluded.fetched, body = excluded.body`).
		Blob(c.Tag(r.Origin)).Time(r.FetchedAt).Blob(r.Body).Exec()
}
