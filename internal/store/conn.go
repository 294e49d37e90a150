package store

import (
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// conn is a transaction with the crawl's own ways to read.
type conn struct{ sqldb.Conn }

func (c *Crawl) transact(mode driver.Mode, body func(conn)) error {
	return c.db.Do(mode, func(c sqldb.Conn) { body(conn{c}) })
}

func gather[T any](c *Crawl, mode driver.Mode, body func(conn, *T)) (T, error) {
	return sqldb.Get(c.db, mode, func(c sqldb.Conn, result *T) { body(conn{c}, result) })
}

func read[T any](c *Crawl, body func(conn, *T)) (T, error) { return gather(c, driver.Read, body) }
