package store

import (
	"cmp"
	"maps"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// tx is a transaction that changes a crawl. A round trip for each row would cost
// more than the work, so it reads what it will need in one go, keeps that up to
// date in memory, and writes the counts, hosts and state once, at the end.
type tx struct {
	conn
	owner *Crawl
	now   time.Time
	run   int64
	seen  runMemory

	crawlRow
	stored crawlRow

	counts  map[string]int64
	tallies map[tallyKey]*crawl.Tally
	fills   map[fillKey]int64

	// In these, nil is a row that was looked for and is not there.
	hosts     map[string]*host
	keys      map[crawl.Key]*knownRequest
	items     map[itemKey]*observation
	responses map[crawl.Key]*response
	state     map[string]*stateValue

	workers  []*worker
	arrivals map[*host]crawl.QueueEntry
	nextDue  time.Time
}

// crawlRow is the crawl's own row.
type crawlRow struct {
	win, lastID, lastItem, lastTurn int64
	changeCounters
	outcome string // of the last run that ended the crawl's running, or Interrupted since
}

// changeCounters are counters by which a run notices what other processes have done.
type changeCounters struct{ sweeps, scopeChanges, cookies int64 }

// runMemory is what a run remembers from one commit to the next.
type runMemory struct {
	changeCounters
	win              int64 // which cannot change while the run lives
	balanced, evened time.Time
	totalled         map[string]bool // the types whose total it has read
}

// change runs body as one transaction. Ahead, if set, may send reads of its own with the first ones.
func (c *Crawl) change(mode driver.Mode, now time.Time, ahead, body func(*tx)) error {
	var refusal error
	err := c.transact(mode, func(w conn) {
		t := &tx{
			conn: w, owner: c, now: now, run: c.run,
			counts: map[string]int64{}, tallies: map[tallyKey]*crawl.Tally{}, fills: map[fillKey]int64{},
			hosts: map[string]*host{}, keys: map[crawl.Key]*knownRequest{}, items: map[itemKey]*observation{},
			responses: map[crawl.Key]*response{}, state: map[string]*stateValue{}, arrivals: map[*host]crawl.QueueEntry{},
		}
		refusal = ErrNoCrawl
		t.SQL(`SELECT win, last_place, last_item, last_turn, sweeps, widenings, cookies, outcome
			FROM crawls WHERE id = :crawl`).Later(func(r *sqldb.Row) {
			t.stored = crawlRow{r.Int64(), r.Int64(), r.Int64(), r.Int64(), changeCounters{r.Int64(), r.Int64(), r.Int64()}, r.Text()}
			refusal = nil
		})
		t.readWorkers()
		if ahead != nil {
			ahead(t)
		}
		t.Wait()
		if c.run != 0 && t.worker(c.run) == nil {
			refusal = crawl.ErrLeaseLost
		}
		if refusal == nil && t.Err() == nil {
			t.crawlRow = t.stored
			body(t)
			t.settle()
		}
	})
	if err != nil {
		return err
	}
	return refusal
}

// changeOrRefuse is change for a body that may refuse. What it has done by then is committed all the same.
func (c *Crawl) changeOrRefuse(mode driver.Mode, now time.Time, ahead func(*tx), body func(*tx) error) error {
	var refusal error
	err := c.change(mode, now, ahead, func(t *tx) { refusal = body(t) })
	return cmp.Or(err, refusal)
}

func (c *Crawl) write(body func(*tx)) error { return c.change(driver.Write, time.Now(), nil, body) }

// remember gives the transaction its own copy of what the run has seen, since it may yet be rolled back.
func (t *tx) remember() {
	t.seen = t.owner.memory
	t.seen.totalled = maps.Clone(t.seen.totalled)
}

// settle writes what has been gathered.
func (t *tx) settle() {
	t.saveCounts()
	t.saveHosts()
	t.saveState()
	t.saveWorkers()
	if t.crawlRow != t.stored {
		t.SQL(`UPDATE crawls SET win = ?, last_place = ?, last_item = ?, last_turn = ?, sweeps = ?, widenings = ?, cookies = ?, outcome = ?
			WHERE id = :crawl`).Int64(t.win).Int64(t.lastID).Int64(t.lastItem).Int64(t.lastTurn).
			Int64(t.sweeps).Int64(t.scopeChanges).Int64(t.cookies).Text(t.outcome).Exec()
		t.stored = t.crawlRow
	}
}

// nextID numbers requests, hosts and feeds, and places in the queue.
func (t *tx) nextID() int64 {
	t.lastID++
	return t.lastID
}

// missing returns the keys that have not been looked for, and notes that they now are.
func missing[K comparable, V any](rows map[K]*V, keys []K) (unknown []K) {
	for _, key := range keys {
		if _, ok := rows[key]; !ok {
			rows[key] = nil
			unknown = append(unknown, key)
		}
	}
	return unknown
}

// need returns a row, which it has read now if nothing did so ahead.
func need[K comparable, V any](t *tx, rows map[K]*V, key K, read func([]K)) *V {
	if _, ok := rows[key]; !ok {
		read([]K{key})
		t.Wait()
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
