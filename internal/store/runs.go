package store

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/lease"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// Begin records a run, takes back the requests of those that died, and adds the
// seeds that are new. The crawl must have been opened with Own.
func (c *Crawl) Begin(s *crawl.RunSpec) (*crawl.RunStart, error) {
	c.lease.Release()
	c.run = 0
	if err := lease.WaitOneRenewal(c.db, readLeaseHolders); err != nil {
		return nil, err
	}
	var found *crawl.RunStart
	var last *tx
	err := c.changeOrRefuse(driver.Write, s.Now, nil, func(t *tx) error {
		last, found = t, &crawl.RunStart{FirstRun: t.win == 0}
		return t.begin(s, found)
	})
	if err != nil {
		return nil, err
	}
	c.run, c.memory = last.run, runMemory{changeCounters: last.changeCounters, win: last.win, totalled: map[string]bool{}}
	if c.db.Shared {
		c.lease.StartRenewing(c.run)
	}
	return found, nil
}

func (t *tx) begin(s *crawl.RunSpec, found *crawl.RunStart) error {
	if found.FirstRun {
		t.SQL("UPDATE crawls SET spider = ?, key_rule = ? WHERE id = :crawl").Text(s.Spider).Int(s.KeyRule).Exec()
	}
	if err := t.belongsTo(s); err != nil {
		return err
	}
	dead := slices.Clone(t.workers) // where a crawl has one owner, that is now us
	if t.owner.db.Shared {
		dead = t.deadByNow()
	}
	found.Recovered, found.Peers = t.takeOver(dead), len(t.workers)
	found.Interrupted = found.Peers == 0 && t.outcome == crawl.Interrupted
	switch {
	case slices.ContainsFunc(t.workers, func(w *worker) bool { return w.exclusive }):
		return t.busy("being replayed")
	case s.Exclusive && found.Peers > 0:
		return t.busy("running")
	}
	if err := t.enter(s.Window, found); err != nil {
		return err
	}
	t.record(s, found)
	t.insertSeeds(s.Seeds)
	found.ScopeAdded, found.Turn = t.widened(), t.lastTurn
	return nil
}

func (t *tx) belongsTo(s *crawl.RunSpec) (err error) {
	t.SQL("SELECT spider, key_rule FROM crawls WHERE id = :crawl").Each(func(r *sqldb.Row) {
		if spider, rule := r.Text(), r.Int(); spider != s.Spider {
			err = crawl.Usagef("crawl %q belongs to spider %q, not %q; choose another --name", t.owner.name, spider, s.Spider)
		} else if rule != s.KeyRule {
			err = fmt.Errorf("crawl %q tells URLs apart by rule %d and this dogged by rule %d; use the dogged that began it",
				t.owner.name, rule, s.KeyRule)
		}
	})
	return err
}

// record makes the transaction that of a new run.
func (t *tx) record(s *crawl.RunSpec, found *crawl.RunStart) {
	t.run, t.outcome = t.BaseID+1, crawl.Interrupted
	t.SQL("SELECT id, version, digest FROM runs WHERE " + inCrawl("id") + " ORDER BY id DESC LIMIT 1").Each(func(r *sqldb.Row) {
		t.run, found.VersionBefore = r.Int64()+1, r.Text()
		found.SpiderChanged = found.VersionBefore != s.Version || r.Text() != s.Digest
	})
	machine, _ := os.Hostname() // it only tells workers apart for people
	t.SQL("UPDATE windows SET version = ? WHERE id = ?").Text(s.Version).Int64(t.win).Exec()
	t.SQL(`INSERT INTO runs (id, win, version, digest, changed, started, machine, realm, pid)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`).
		Int64(t.run).Int64(t.win).Text(s.Version).Text(s.Digest).Bool(found.SpiderChanged).Time(s.Now).
		Text(machine).Text(lease.PIDNamespace()).Int(os.Getpid()).Exec()
	t.SQL("INSERT INTO workers (run, alone, crash_limit) VALUES (?, ?, ?)").Int64(t.run).Bool(s.Exclusive).Int(s.CrashLimit).Exec()
	t.workers = append(t.workers, &worker{run: t.run, exclusive: s.Exclusive, crashLimit: s.CrashLimit})
	if t.owner.db.Shared {
		t.owner.lease.Grant(t.Conn, t.run)
	}
}

// End records that the run ended of its own accord, unless it still holds claims
// and must look like one that died. If it was the last to work an older window,
// the newest is the current one again.
func (c *Crawl) End(now time.Time, outcome, reason string) error {
	return c.change(driver.Write, now, nil, func(t *tx) {
		me := t.worker(t.run)
		if me.inFlight > 0 {
			return
		}
		t.SQL("UPDATE runs SET ended = ?, outcome = ?, reason = ? WHERE id = ?").
			Time(now).Text(outcome).Text(reason).Int64(t.run).Exec()
		t.dismiss(me)
		if len(t.workers) == 0 || outcome == crawl.Finished {
			t.outcome = outcome
		}
		if len(t.workers) == 0 {
			t.switchTo(t.newestWindow())
		}
	})
}
