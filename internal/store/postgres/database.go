package postgres

import (
	"sync/atomic"
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/pgurl"
)

// database is a handle on one crawl. Each of its connections is opened on first use.
type database struct {
	server *Server
	driver.Options
	crawl                   int64
	isOutdated              bool
	reader, writer, renewer *conn

	// handleID and serial identify this handle's last commit in the receipts table; see writeReceipt. The writer's lock
	// guards serial.
	handleID, serial int64
	// reached means that a connection has succeeded at least once, and down that an outage has been logged.
	reached, down atomic.Bool
}

func (d *database) ID() int64              { return d.crawl }
func (d *database) IsOutdated() bool       { return d.isOutdated }
func (*database) Locked() bool             { return false }
func (*database) Check() ([]string, error) { return nil, nil }

// firstTimeout is how long a transaction's first try waits for a reply before it reconnects. The timeout doubles each time
// it expires, so work that is merely slow still finishes.
//
// A command, which has no GiveUp, gets no timeout, because its user can interrupt it. A run needs one: if it waited for
// ever, it would keep its lease and so its hosts.
func (d *database) firstTimeout(mode driver.Mode) time.Duration {
	switch {
	case mode == driver.LeaseWrite:
		return max(2*d.StallTimeout, time.Second)
	case d.GiveUp == nil:
		return 0
	}
	return max(4*d.StallTimeout, 2*time.Second)
}

// Transact retries while the database is down, provided that it has been reached before.
func (d *database) Transact(mode driver.Mode, body func(driver.Session)) error {
	c := map[driver.Mode]*conn{driver.Read: d.reader, driver.WriterRead: d.reader, driver.LeaseWrite: d.renewer}[mode]
	if c == nil {
		c = d.writer
	}
	c.lock()
	defer c.unlock()
	tx := transaction{conn: c, mode: mode, body: body, timeout: d.firstTimeout(mode)}
	if mode == driver.LeaseWrite {
		return tx.try()
	}
	var giveUpTimer <-chan time.Time
	for wait := time.Duration(0); ; wait = min(2*wait+20*time.Millisecond, time.Second) {
		err := tx.try()
		if err == nil {
			if d.down.Swap(false) {
				d.Log.Info("the store is back")
			}
			return nil
		}
		if !d.isRetryable(err) {
			return d.wrapError(err)
		}
		if (wait > 100*time.Millisecond || timedOut(err)) && !d.down.Swap(true) {
			d.Log.Warn("waiting for the store; nothing is lost", "store", d.server.String(), "error", pgurl.Cause(err))
		}
		if giveUpTimer == nil && d.GiveUp == nil {
			giveUpTimer = time.After(time.Minute)
		}
		select {
		case <-time.After(wait):
			continue
		case <-d.GiveUp:
		case <-giveUpTimer:
		}
		return d.wrapError(err)
	}
}

// Shrink makes the space of deleted rows reusable. It does not return the space to the system, because VACUUM FULL would
// block every crawl.
func (d *database) Shrink() error {
	c := d.writer
	c.lock()
	defer c.unlock()
	c.open(0)
	if !c.pooled { // VACUUM runs outside a transaction, so only the session can lift the server's time limits
		c.execScript(`SELECT set_config(name, '0', false) FROM pg_settings
			WHERE name IN ('statement_timeout', 'transaction_timeout')`)
	}
	for _, table := range []string{"requests", "items", "duplicates", "responses"} {
		c.execScript("VACUUM (SKIP_LOCKED) " + quoteIdentifier(d.server.schema) + "." + table)
	}
	if c.err != nil {
		c.close()
	}
	return d.wrapError(c.err)
}

func (d *database) Size() (size int64, err error) {
	err = d.Transact(driver.Read, func(r driver.Session) {
		r.Prepare(`SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
			WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace`).
			Query(func(row driver.Row) bool {
				size = row.Int64(0)
				return false
			})
	})
	return size, err
}

func (d *database) Close() error {
	d.writer.lock()
	if d.serial > 0 && d.writer.pg != nil {
		cleanup := transaction{conn: d.writer, mode: driver.LeaseWrite, timeout: time.Second, body: func(w driver.Session) {
			remove := w.Prepare("DELETE FROM receipts WHERE handle = ?")
			remove.Int64(d.handleID)
			remove.Exec(nil)
		}}
		_ = cleanup.try() // if this fails, OpenForRun removes the receipt once it is old
	}
	d.writer.unlock()
	for _, c := range []*conn{d.reader, d.writer, d.renewer} {
		c.lock()
		c.close()
		c.unlock()
	}
	return nil
}
