package postgres

import (
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dogged-crawler/dogged/internal/store/driver"
)

// attempt is a transaction, over as many tries as it takes.
type attempt struct {
	*conn
	mode     driver.Mode
	body     func(driver.Session)
	deadline time.Duration
	// doubt is the serial of a COMMIT that was sent and not answered.
	doubt int64
	// blocked says that the last try waited too long for the crawl's lock.
	blocked bool
}

// settings hold for one transaction. Each query has one right plan, which goes by
// an index; a planner that has last seen a table when it was empty would not take it.
const settings = `SELECT set_config('search_path', convert_from(?1, 'UTF8'), true),
	set_config('enable_seqscan', 'off', true),
	set_config('enable_bitmapscan', 'off', true), set_config('enable_sort', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
	set_config('join_collapse_limit', '1', true),
	set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true),
	set_config('max_parallel_workers_per_gather', '0', true), set_config('statement_timeout', '0', true),
	set_config('idle_in_transaction_session_timeout', ?2::text, true), set_config('lock_timeout', ?3::text, true),
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`

// unblock ends the session of a writer that holds the crawl's lock and has stopped
// halfway through what it was sending or reading, which no timeout of the server's covers.
const unblock = `SELECT pg_terminate_backend(a.pid) FROM pg_locks l JOIN pg_stat_activity a ON a.pid = l.pid
	WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 1 AND l.classid::bigint << 32 | l.objid::bigint = ?1
	AND a.datname = current_database() AND a.usename = current_user AND a.wait_event_type = 'Client'
	AND a.state_change < clock_timestamp() - ?2 * interval '1 millisecond'`

func (a *attempt) writes() bool { return a.mode == driver.Write || a.mode == driver.BackgroundWrite }

func (a *attempt) try() error {
	finished := false
	defer func() {
		if !finished { // after an error or a panic, closing is the one rollback that is sure to work
			a.close()
		}
	}()
	a.begin()
	if !a.tookEffect() && a.err == nil {
		a.body(a.conn)
		a.leaveReceipt()
	}
	a.Prepare("COMMIT").Exec(nil)
	a.Wait()
	refusal, _ := errors.AsType[*pgconn.PgError](a.err)
	a.blocked = refusal != nil && refusal.Code == "55P03"
	if timedOut(a.err) {
		a.deadline *= 2
	}
	finished = a.err == nil
	return a.err
}

func (a *attempt) begin() {
	d := a.db
	a.open(a.deadline)
	begin, idle, patience := "BEGIN ISOLATION LEVEL READ COMMITTED", d.Stall, 2*d.Stall
	if a.mode == driver.Read || a.mode == driver.WriterRead {
		begin, idle, patience = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", time.Minute, 0
	}
	a.Prepare(begin).Exec(nil)
	set := a.Prepare(settings)
	set.Text(quoteIdentifier(d.server.schema))
	set.Int64(idle.Milliseconds())
	set.Int64(patience.Milliseconds())
	set.Exec(nil)
	if !a.writes() {
		return
	}
	if a.blocked {
		end := a.Prepare(unblock)
		end.Int64(d.server.lockKey(d.crawl))
		end.Int64(d.Stall.Milliseconds())
		end.Exec(nil)
	}
	// Its result is awaited like a read's, so no COMMIT is on its way before the lock is held.
	lock := a.Prepare("SELECT pg_advisory_xact_lock(?)")
	lock.Int64(d.server.lockKey(d.crawl))
	lock.Query(func(driver.Row) bool { return false })
	a.wrote = false
}

// tookEffect settles a COMMIT whose reply was lost. The lock is held, so that transaction is over.
func (a *attempt) tookEffect() (did bool) {
	if a.doubt == 0 {
		return false
	}
	query := a.Prepare("SELECT serial FROM receipts WHERE handle = ?")
	query.Int64(a.db.handle)
	query.Query(func(r driver.Row) bool {
		did = r.Int64(0) == a.doubt
		return false
	})
	a.Wait()
	if a.err == nil && !did {
		a.doubt = 0
	}
	return did
}

// leaveReceipt first lets the body see all its results, since it does not run again if the COMMIT is lost.
func (a *attempt) leaveReceipt() {
	if !a.writes() {
		return
	}
	if a.awaited {
		a.Wait()
	}
	// Work on the schema itself can simply be done again.
	if d := a.db; a.wrote && a.err == nil && d.crawl != 0 {
		d.serial++
		a.doubt = d.serial
		insert := a.Prepare(`INSERT INTO receipts VALUES (?, ?, now())
			ON CONFLICT (handle) DO UPDATE SET serial = ?2, made = now()`)
		insert.Int64(d.handle)
		insert.Int64(d.serial)
		insert.Exec(nil)
	}
}
