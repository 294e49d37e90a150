package sqlite

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/oslock"
)

// database is the SQLite file of one crawl, or of the job queue.
type database struct {
	name, base string
	// The reader has its own connection, so that it does not wait for the writer's syncs.
	reader, writer *conn
	// readOnly, if set, is why the file cannot be written. There is no writer then.
	readOnly       error
	isOutdated     bool
	lock           *os.File // nil unless this process holds the crawl's lock
	summaryDropped sync.Once
}

func (*database) ID() int64          { return 0 }
func (c *database) IsOutdated() bool { return c.isOutdated }

func (c *database) Transact(mode driver.Mode, body func(driver.Session)) error {
	switch {
	case mode == driver.Read, mode == driver.WriterRead && c.readOnly != nil:
		return c.reader.read(func() { body(c.reader) })
	case mode == driver.WriterRead: // the writer's connection has the pages cached
		return c.writer.read(func() { body(c.writer) })
	case c.readOnly != nil:
		return c.readOnly
	}
	c.dropSummary()
	switch mode {
	case driver.BackgroundWrite:
		defer c.yieldToRun()
	case driver.BulkWrite:
		return c.writer.writeInBulk(func() { body(c.writer) })
	}
	return c.writer.write(func() { body(c.writer) })
}

func (c *database) Locked() bool { return c.lock != nil || oslock.Held(c.base+lockSuffix) }

// yieldToRun pauses so that a run in another process gets a chance to write. SQLite does not queue writers: a waiting
// writer only polls, about every two milliseconds.
func (c *database) yieldToRun() {
	if c.lock == nil && c.Locked() {
		time.Sleep(3 * time.Millisecond)
	}
}

func (c *database) Check() (problems []string, err error) {
	err = c.Transact(driver.Read, func(s driver.Session) {
		s.Prepare("SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok' LIMIT 10").
			Query(func(r driver.Row) bool {
				problems = append(problems, "the database file: "+r.Text(0))
				return true
			})
	})
	return problems, err
}

func (c *database) Shrink() error {
	w := c.writer
	for more := true; more; {
		err := c.Transact(driver.BackgroundWrite, func(driver.Session) {
			w.Fail(w.db.Exec("PRAGMA incremental_vacuum(1000)"))
			more = w.queryInt("PRAGMA freelist_count") > 0
		})
		if err != nil {
			return err
		}
	}
	w.lock()
	defer w.unlock()
	if err := w.db.Exec("PRAGMA wal_checkpoint(PASSIVE)"); err != nil { // the file shrinks only at a checkpoint
		return w.wrapError("shrink", err)
	}
	return nil
}

// Size does not count the write-ahead log.
func (c *database) Size() (int64, error) {
	info, err := os.Stat(c.base + dbSuffix)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (c *database) closeOnError(err *error) {
	if *err != nil {
		_ = c.Close()
	}
}

func (c *database) Close() error {
	var errs []error
	for _, conn := range []*conn{c.reader, c.writer} {
		if conn != nil {
			errs = append(errs, conn.close())
		}
	}
	if c.lock != nil {
		errs = append(errs, c.lock.Close())
	}
	return errors.Join(errs...)
}
