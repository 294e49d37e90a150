// Package sqldb runs transactions on either database driver. It is what a crawl's store and the job queue share.
//
// A query reads as plain SQL, because errors are checked once, at the end of the transaction:
//
//	c.SQL("SELECT label FROM windows WHERE id = ?").Int64(id).Each(func(r *sqldb.Row) { label = r.Text() })
//
// Package driver describes the dialect.
package sqldb

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// DB is an open crawl or job queue. It is safe for concurrent use.
type DB struct {
	driver.Database
	// Shared says that processes on other machines may be using it too.
	Shared    bool
	Constants *Constants
}

// Conn is an open transaction. After its first error, every statement does nothing.
type Conn struct {
	driver.Session
	// BaseID is the crawl's own id, which a query writes as :crawl. The ids of its rows lie just above it.
	BaseID    int64
	constants *Constants
}

// Do runs body as one transaction. Body runs again if the connection is lost, and only its last run counts.
func (db *DB) Do(mode driver.Mode, body func(Conn)) error {
	return db.Transact(mode, func(s driver.Session) { body(Conn{s, db.ID(), db.Constants}) })
}

// Get is [DB.Do] for a body that fills in a result. Each run of body starts from an empty result.
func Get[T any](db *DB, mode driver.Mode, body func(Conn, *T)) (result T, err error) {
	err = db.Do(mode, func(c Conn) {
		result = *new(T)
		body(c, &result)
	})
	return result, err
}

// Read is [Get] on a read-only snapshot.
func Read[T any](db *DB, body func(Conn, *T)) (T, error) { return Get(db, driver.Read, body) }

// Tag returns the key by which a row is found when its name comes from a page, as a host's or an item's does.
// A tag is short enough for any index, and differs from crawl to crawl. Stores keep tags, so the rule never changes.
func (c Conn) Tag(parts ...string) []byte {
	const longest, hashed = 64, 0
	tag := binary.AppendUvarint(make([]byte, 0, longest), uint64(c.BaseID/driver.IDsPerCrawl)+1)
	for _, part := range parts {
		tag = append(binary.AppendUvarint(tag, uint64(len(part))), part...)
	}
	if len(tag) <= longest {
		return tag
	}
	sum := sha256.Sum256(tag)
	return append([]byte{hashed}, sum[:20]...)
}
