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
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// runner is what a run needs of its crawl: it begins and ends the run, reads the queue, and commits.
type runner struct {
	*handle
	memory runMemory
}

// Begin records a run, frees the requests of runs that died, and adds the seeds
// that are new. The crawl must have been opened with [Store.OpenForRun].
func (c *runner) Begin(spec *crawl.RunSpec) (*crawl.RunStart, error) {
	c.lease.Release()
	c.run = 0
	if err := lease.WaitOneRenewal(c.db, readLeaseHolders); err != nil {
		return nil, err
	}
	var start *crawl.RunStart
	var committed *tx
	err := c.tryChange(driver.Write, spec.Now, nil, func(t *tx) error {
		committed, start = t, &crawl.RunStart{FirstRun: t.win == 0}
		return beginRun(t, spec, start)
	})
	if err != nil {
		return nil, err
	}
	c.run = committed.run
	c.memory = runMemory{
		changeCounters: committed.changeCounters, win: committed.win, began: spec.Now,
		hasTotal: map[string]bool{}, growth: &weburl.Growth{},
	}
	if c.db.Shared {
		c.lease.StartRenewing(c.run)
	}
	return start, nil
}

func beginRun(t *tx, spec *crawl.RunSpec, start *crawl.RunStart) error {
	if start.FirstRun {
		t.SQL("UPDATE crawls SET spider = ?, key_rule = ? WHERE id = :crawl").Text(spec.Spider).Int(spec.KeyRule).Exec()
	}
	if err := checkSpider(t, spec); err != nil {
		return err
	}
	dead := slices.Clone(t.workers.all) // unless the store is shared, we hold the crawl's lock, so no other run is alive
	if t.shared() {
		dead = t.workers.dead()
	}
	start.Recovered = takeOver(t, dead)
	start.Peers = len(t.workers.all)
	start.Interrupted = start.Peers == 0 && t.outcome == crawl.Interrupted
	switch {
	case slices.ContainsFunc(t.workers.all, func(w *worker) bool { return w.exclusive }):
		return t.workers.busyError("being replayed")
	case spec.Exclusive && start.Peers > 0:
		return t.workers.busyError("running")
	case slices.ContainsFunc(t.workers.all, func(w *worker) bool {
		return t.SQL("SELECT knows_same_as FROM runs WHERE id = ?").Int64(w.run).Number() == 0
	}):
		return t.workers.busyError("being run by dogged 0.1.0")
	}
	if err := enterWindow(t, spec.Window, start); err != nil {
		return err
	}
	insertRun(t, spec, start)
	t.requests.insertSeeds(spec.Seeds)
	start.ScopeAdded, start.Turn = readAddedScope(t.Conn), t.lastTurn
	return nil
}

// checkSpider refuses a run of another spider than the crawl's, or of a dogged that makes keys by another rule.
func checkSpider(t *tx, spec *crawl.RunSpec) (err error) {
	t.SQL("SELECT spider, key_rule FROM crawls WHERE id = :crawl").Each(func(r *sqldb.Row) {
		if spider, rule := r.Text(), r.Int(); spider != spec.Spider {
			err = crawl.Usagef("crawl %q belongs to spider %q, not %q; choose another --name", t.owner.name, spider, spec.Spider)
		} else if rule != spec.KeyRule {
			err = fmt.Errorf("crawl %q tells URLs apart by rule %d and this dogged by rule %d; use the dogged that began it",
				t.owner.name, rule, spec.KeyRule)
		}
	})
	t.SQL("SELECT digest FROM runs WHERE " + inCrawl("id") + " ORDER BY id LIMIT 1").Each(func(r *sqldb.Row) {
		switch wasScrapy, isScrapy := r.Text() == crawl.ScrapyDigest, spec.Digest == crawl.ScrapyDigest; {
		case wasScrapy && !isScrapy:
			err = crawl.Usagef("crawl %q belongs to a Scrapy spider; carry it on with dogged scrapy, or choose another --name", t.owner.name)
		case isScrapy && !wasScrapy:
			err = crawl.Usagef("crawl %q belongs to a spider that is not a Scrapy spider; choose another --name", t.owner.name)
		}
	})
	return err
}

// insertRun stores a new run as a worker, and makes it the transaction's own.
func insertRun(t *tx, spec *crawl.RunSpec, start *crawl.RunStart) {
	t.run, t.outcome = t.BaseID+1, crawl.Interrupted
	t.SQL("SELECT id, version, digest FROM runs WHERE " + inCrawl("id") + " ORDER BY id DESC LIMIT 1").Each(func(r *sqldb.Row) {
		t.run, start.VersionBefore = r.Int64()+1, r.Text()
		start.SpiderChanged = start.VersionBefore != spec.Version || r.Text() != spec.Digest
	})
	machine, _ := os.Hostname() // it only helps people to tell workers apart
	t.SQL("UPDATE windows SET version = ? WHERE id = ?").Text(spec.Version).Int64(t.win).Exec()
	t.SQL(`INSERT INTO runs (id, win, version, digest, changed, started, machine, realm, pid, knows_same_as)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1)`).
		Int64(t.run).Int64(t.win).Text(spec.Version).Text(spec.Digest).Bool(start.SpiderChanged).Time(spec.Now).
		Text(machine).Text(lease.PIDNamespace()).Int(os.Getpid()).Exec()
	t.workers.add(spec.Exclusive, spec.CrashLimit)
}

// End records that the run has ended of its own accord. If it still holds claims, nothing is recorded, so that the next
// run takes it for dead and frees them. When the last worker leaves an older window, the newest becomes current again.
func (c *runner) End(now time.Time, outcome, reason string) error {
	return c.change(driver.Write, now, nil, func(t *tx) {
		me := t.workers.get(t.run)
		if me.inFlight > 0 {
			return
		}
		t.SQL("UPDATE runs SET ended = ?, outcome = ?, reason = ? WHERE id = ?").
			Time(now).Text(outcome).Text(reason).Int64(t.run).Exec()
		t.workers.remove(me)
		wasLast := len(t.workers.all) == 0
		if wasLast || outcome == crawl.Finished {
			t.outcome = outcome
		}
		if wasLast {
			switchWindow(t, newestWindow(t.Conn))
		}
	})
}
