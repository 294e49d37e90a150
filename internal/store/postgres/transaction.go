package postgres

import (
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/sys/pgurl"
)

// transaction is the state of one call of Transact, kept across its retries.
type transaction struct {
	*conn
	mode    driver.Mode
	body    func(driver.Session)
	timeout time.Duration
	// inDoubtSerial is the receipt serial of a COMMIT that may have been sent but got no reply, or zero.
	inDoubtSerial int64
	// lockTimedOut means that the last try timed out waiting for the crawl's lock.
	lockTimedOut bool
}

// settingsSQL configures one transaction. Most settings force index scans: each query has one right plan, which uses an
// index, but the planner would not choose it if its statistics date from when the table was empty.
const settingsSQL = `SELECT set_config('search_path', convert_from(?1, 'UTF8'), true),
	set_config('enable_seqscan', 'off', true),
	set_config('enable_bitmapscan', 'off', true), set_config('enable_sort', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
	set_config('join_collapse_limit', '1', true),
	set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true),
	set_config('max_parallel_workers_per_gather', '0', true), set_config('statement_timeout', '0', true),
	set_config('idle_in_transaction_session_timeout', ?2::text, true), set_config('lock_timeout', ?3::text, true),
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END,
	` + pgurl.NoTransactionTimeout

// terminateStalledSQL ends the session of a writer that holds the crawl's lock and has frozen in the middle of sending or
// reading. None of the server's timeouts covers that case.
const terminateStalledSQL = `SELECT pg_terminate_backend(a.pid) FROM pg_locks l JOIN pg_stat_activity a ON a.pid = l.pid
	WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 1 AND l.classid::bigint << 32 | l.objid::bigint = ?1
	AND a.datname = current_database() AND a.usename = current_user AND a.wait_event_type = 'Client'
	AND a.state_change < clock_timestamp() - ?2 * interval '1 millisecond'`

func (tx *transaction) writes() bool {
	return tx.mode == driver.Write || tx.mode == driver.BulkWrite || tx.mode == driver.BackgroundWrite
}

func (tx *transaction) try() error {
	finished := false
	defer func() {
		if !finished { // after an error or a panic, closing the connection is the only sure rollback
			tx.close()
		}
	}()
	tx.begin()
	if !tx.alreadyCommitted() && tx.err == nil {
		tx.body(tx.conn)
		tx.writeReceipt()
	}
	tx.Prepare("COMMIT").Exec(nil)
	tx.Wait()
	pgErr, _ := errors.AsType[*pgconn.PgError](tx.err)
	tx.lockTimedOut = pgErr != nil && pgErr.Code == "55P03"
	if timedOut(tx.err) {
		tx.timeout *= 2
	}
	finished = tx.err == nil
	return tx.err
}

func (tx *transaction) begin() {
	d := tx.db
	tx.open(tx.timeout)
	begin, idleTimeout, lockTimeout := "BEGIN ISOLATION LEVEL READ COMMITTED", d.StallTimeout, 2*d.StallTimeout
	if tx.mode == driver.Read || tx.mode == driver.WriterRead {
		begin, idleTimeout, lockTimeout = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", time.Minute, 0
	}
	tx.Prepare(begin).Exec(nil)
	set := tx.Prepare(settingsSQL)
	set.Text(quoteIdentifier(d.server.schema))
	set.Int64(idleTimeout.Milliseconds())
	set.Int64(lockTimeout.Milliseconds())
	set.Exec(nil)
	if !tx.writes() {
		return
	}
	if tx.lockTimedOut {
		end := tx.Prepare(terminateStalledSQL)
		end.Int64(d.server.lockKey(d.crawl))
		end.Int64(d.StallTimeout.Milliseconds())
		end.Exec(nil)
	}
	// The lock is taken with Query, so that its result is awaited and COMMIT is never sent before the lock is held.
	lock := tx.Prepare("SELECT pg_advisory_xact_lock(?)")
	lock.Int64(d.server.lockKey(d.crawl))
	lock.Query(func(driver.Row) bool { return false })
	tx.wrote = false
}

// alreadyCommitted reports whether an earlier try, whose COMMIT got no reply, did commit. This try holds the crawl's lock,
// so the earlier one has ended and its receipt is either visible or gone for good.
func (tx *transaction) alreadyCommitted() (committed bool) {
	if tx.inDoubtSerial == 0 {
		return false
	}
	query := tx.Prepare("SELECT serial FROM receipts WHERE handle = ?")
	query.Int64(tx.db.handleID)
	query.Query(func(r driver.Row) bool {
		committed = r.Int64(0) == tx.inDoubtSerial
		return false
	})
	tx.Wait()
	if tx.err == nil && !committed {
		tx.inDoubtSerial = 0
	}
	return committed
}

// writeReceipt records the transaction's serial, so that alreadyCommitted can find out whether it committed. It first
// delivers all pending results, because the body does not run again if the COMMIT succeeds and only its reply is lost.
func (tx *transaction) writeReceipt() {
	if !tx.writes() {
		return
	}
	if tx.resultsPending {
		tx.Wait()
	}
	// Work on the schema itself (crawl 0) is safe to repeat, so it needs no receipt.
	if d := tx.db; tx.wrote && tx.err == nil && d.crawl != 0 {
		d.serial++
		tx.inDoubtSerial = d.serial
		insert := tx.Prepare(`INSERT INTO receipts VALUES (?, ?, now())
			ON CONFLICT (handle) DO UPDATE SET serial = ?2, made = now()`)
		insert.Int64(d.handleID)
		insert.Int64(d.serial)
		insert.Exec(nil)
	}
}
