package store

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// conn is a transaction on one crawl. Its first error sticks and turns the rest
// into nothing, so code inside one reads as plain SQL.
type conn struct {
	driver.Session
	BaseID int64
}

func (c *handle) transact(mode driver.Mode, body func(conn)) error {
	return c.db.Transact(mode, func(s driver.Session) { body(conn{s, c.db.ID()}) })
}

type transactor interface {
	transact(driver.Mode, func(conn)) error
}

// gather runs body, which fills in a result. A body that has to run again starts from an empty one.
func gather[T any](c transactor, mode driver.Mode, body func(conn, *T)) (result T, err error) {
	err = c.transact(mode, func(r conn) {
		result = *new(T)
		body(r, &result)
	})
	return result, err
}

func read[T any](c transactor, body func(conn, *T)) (T, error) { return gather(c, driver.Read, body) }

// inCrawl is the condition that an id is one of this crawl's.
func inCrawl(id string) string {
	return fmt.Sprintf("%s BETWEEN :crawl AND :crawl + %d", id, int64(driver.IDsPerCrawl-1))
}

// Tag is what a row is found by when its name comes from a page: short enough
// for any index, and different for each crawl.
func (c conn) Tag(parts ...string) []byte {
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

// maxID is the highest id that the crawl could ever give.
func (c conn) maxID() int64 { return c.BaseID + (driver.IDsPerCrawl - 1) }
