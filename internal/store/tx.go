package store

import (
	"cmp"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// tx is a transaction that changes a crawl.
//
// A round trip for each row would cost more than the work. So a transaction reads what it will need in one go, keeps
// those rows up to date in memory, and writes most of them once, at the end. Each table below does that for one subject.
type tx struct {
	*txContext
	counts    *countTable
	workers   *workerTable
	hosts     *hostTable
	requests  *requestTable
	items     *itemTable
	responses *responseTable
	state     *stateTable
}

// txContext is what all the tables of a transaction share.
type txContext struct {
	sqldb.Conn
	owner *handle
	now   time.Time
	run   int64 // this process's, or 0 if it has none
	// crawlRow is the crawl's own row as the transaction has changed it, and stored is the row as it is in the database.
	crawlRow
	stored crawlRow
	// seeding is that of the current window.
	seeding seeding
}

type crawlRow struct {
	win                        int64 // the current window
	lastID, lastItem, lastTurn int64
	changeCounters
	// outcome is how the last worker to leave the crawl ended. It is Interrupted while any run has yet to end.
	outcome string
}

// changeCounters go up with each change of their kind. By them, a run notices what other processes have done.
type changeCounters struct{ sweeps, scopeChanges, cookies int64 }

// nextID numbers requests, hosts and feeds. Positions in the queue are made from the same numbers.
func (c *txContext) nextID() int64 {
	c.lastID++
	return c.lastID
}

func (c *txContext) shared() bool { return c.owner.db.Shared }

func newTx(c *txContext) *tx {
	t := &tx{txContext: c, counts: newCountTable(c), workers: &workerTable{txContext: c}}
	t.hosts = &hostTable{txContext: c, workers: t.workers, rows: rowCache[string, host]{}, arrivals: map[*host]crawl.QueueEntry{}}
	t.requests = &requestTable{txContext: c, hosts: t.hosts, counts: t.counts, byKey: rowCache[crawl.Key, knownRequest]{}}
	t.items = &itemTable{txContext: c, counts: t.counts, latest: rowCache[itemKey, observation]{}}
	t.items.contents = &contentTable{c, map[string]original{}, map[itemKey]bool{}}
	t.responses = &responseTable{txContext: c, counts: t.counts, owners: map[crawl.Key]*responseOwner{}}
	t.state = &stateTable{txContext: c, values: rowCache[string, stateValue]{}}
	return t
}

// change runs body as one transaction. Prefetch, if it is set, may add reads to the transaction's first round trip.
// If others have taken over from this process's run, body does not run, and the error is [crawl.ErrLeaseLost].
func (c *handle) change(mode driver.Mode, now time.Time, prefetch, body func(*tx)) error {
	var rejected error
	err := c.db.Do(mode, func(conn sqldb.Conn) {
		t := newTx(&txContext{Conn: conn, owner: c, now: now, run: c.run})
		rejected = ErrNoCrawl
		t.SQL(`SELECT win, last_place, last_item, last_turn, sweeps, widenings, cookies, outcome
			FROM crawls WHERE id = :crawl`).Later(func(r *sqldb.Row) {
			t.stored = crawlRow{
				r.Int64(), r.Int64(), r.Int64(), r.Int64(), changeCounters{r.Int64(), r.Int64(), r.Int64()}, r.Text(),
			}
			rejected = nil
		})
		t.SQL(selectSeeding + "(SELECT win FROM crawls WHERE id = :crawl)").Later(t.seeding.scan)
		t.workers.prefetch()
		if prefetch != nil {
			prefetch(t)
		}
		t.Wait()
		if c.run != 0 && t.workers.get(c.run) == nil {
			rejected = crawl.ErrLeaseLost
		}
		if rejected == nil && t.Err() == nil {
			t.crawlRow = t.stored
			body(t)
			t.flush()
		}
	})
	return cmp.Or(err, rejected)
}

// tryChange is change for a body that may return an error. What body has done by then is committed all the same.
func (c *handle) tryChange(mode driver.Mode, now time.Time, prefetch func(*tx), body func(*tx) error) error {
	var bodyErr error
	err := c.change(mode, now, prefetch, func(t *tx) { bodyErr = body(t) })
	return cmp.Or(err, bodyErr)
}

func (c *handle) write(body func(*tx)) error { return c.change(driver.Write, time.Now(), nil, body) }

// flush writes what the tables have changed in memory.
func (t *tx) flush() {
	t.counts.flush()
	t.hosts.flush()
	t.state.flush()
	t.workers.flush()
	if t.crawlRow != t.stored {
		t.SQL(`UPDATE crawls SET win = ?, last_place = ?, last_item = ?, last_turn = ?, sweeps = ?, widenings = ?, cookies = ?, outcome = ?
			WHERE id = :crawl`).Int64(t.win).Int64(t.lastID).Int64(t.lastItem).Int64(t.lastTurn).
			Int64(t.sweeps).Int64(t.scopeChanges).Int64(t.cookies).Text(t.outcome).Exec()
		t.stored = t.crawlRow
	}
}

// rowCache holds the rows that a transaction has looked for. A nil value is a row that is not there.
type rowCache[K comparable, V any] map[K]*V

// takeUnknown returns the keys that have not been looked for yet. The caller must look for them.
func (rows rowCache[K, V]) takeUnknown(keys []K) (unknown []K) {
	for _, key := range keys {
		if _, ok := rows[key]; !ok {
			rows[key] = nil
			unknown = append(unknown, key)
		}
	}
	return unknown
}

// load returns a row. If it was not prefetched, that costs a round trip.
func (rows rowCache[K, V]) load(c sqldb.Conn, key K, prefetch func([]K)) *V {
	if _, ok := rows[key]; !ok {
		prefetch([]K{key})
		c.Wait()
	}
	return rows[key]
}

func mapSlice[T, U any](all []T, f func(T) U) []U {
	results := make([]U, len(all))
	for i, v := range all {
		results[i] = f(v)
	}
	return results
}

func tagsOf(c sqldb.Conn, names []string) [][]byte {
	return mapSlice(names, func(name string) []byte { return c.Tag(name) })
}
