package sqlite

import (
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// Begin records a run, takes back the requests of one that died, and adds the
// seeds that are new. Only the crawl's owner may call it.
func (c *Crawl) Begin(s *crawl.Start) (*crawl.Resumption, error) {
	var found crawl.Resumption
	var refusal error
	err := c.change(s.Now, func(t *tx) {
		if found.Fresh = t.win == 0; found.Fresh {
			t.sql("UPDATE crawl SET spider = ?, key_rule = ?").text(s.Spider).int(s.KeyRule).exec()
		}
		if refusal = c.belongsTo(t, s); refusal != nil {
			return
		}
		found.Interrupted, found.Recovered = t.lastRunIsOpen(), t.reclaim(s.CrashLimit)
		if refusal = t.enter(s.Window, &found); refusal != nil {
			return
		}
		for r := range t.sql("SELECT version, digest FROM runs ORDER BY id DESC LIMIT 1").rows() {
			found.VersionBefore = r.text()
			found.SpiderChanged = found.VersionBefore != s.Version || r.text() != s.Digest
		}
		t.sql("UPDATE windows SET version = ? WHERE id = ?").text(s.Version).int64(t.win).exec()
		t.sql("INSERT INTO runs (win, version, digest, changed, started) VALUES (?, ?, ?, ?, ?)").
			int64(t.win).text(s.Version).text(s.Digest).bool(found.SpiderChanged).time(s.Now).exec()
		c.run, c.sweeps, c.totalled = t.db.LastInsertRowID(), t.sweeps, map[string]bool{}
		for _, seed := range s.Seeds {
			if t.enqueue(seed, 0) {
				t.countDiscovered(seed)
			}
		}
		for r := range t.sql("SELECT url FROM widened").rows() {
			found.Widened = append(found.Widened, r.text())
		}
		found.Turn = t.lastTurn
	})
	if err != nil {
		return nil, err
	}
	return &found, refusal
}

func (c *Crawl) belongsTo(t *tx, s *crawl.Start) error {
	for r := range t.sql("SELECT spider, key_rule FROM crawl").rows() {
		if spider := r.text(); spider != s.Spider {
			return crawl.Usagef("crawl %q belongs to spider %q, not %q; choose another --name", c.name, spider, s.Spider)
		}
		if rule := r.int(); rule != s.KeyRule {
			return fmt.Errorf("crawl %q tells URLs apart by rule %d and this dogged by rule %d; use the dogged that began it",
				c.name, rule, s.KeyRule)
		}
	}
	return nil
}

// reclaim frees the requests in flight, whose run must be dead since we own the
// crawl, and returns how many are pending again. They keep their places.
func (t *tx) reclaim(crashLimit int) (freed int64) {
	var ids []int64
	for r := range t.sql("SELECT id FROM requests INDEXED BY requests_held WHERE state = 1").rows() {
		ids = append(ids, r.int64())
	}
	for _, id := range ids {
		if crashLimit > 0 {
			t.sql("UPDATE requests SET crashes = crashes + 1, kills = kills + (marked_by = run) WHERE id = ?").int64(id).exec()
		}
		r := t.request(id)
		if r == nil {
			return 0
		}
		t.tally(r, r.State, -1)
		r.State = crawl.Pending
		if kills := t.sql("SELECT kills FROM requests WHERE id = ?").int64(id).number(); crashLimit > 0 && kills >= int64(crashLimit) {
			r.State, r.Category, r.Status = crawl.Failed, crawl.Crash, 0
			r.Reason = fmt.Sprintf("the process died %d times while it handled this page alone", kills)
		} else {
			freed++
		}
		t.tally(r, r.State, 1)
		t.update(r, t.sql("SELECT place FROM requests WHERE id = ?").int64(id).number(), false)
		t.touched[t.hostID(r.Host)] = true
	}
	return freed
}

// End records that the run ended of its own accord. It must hold no claims. If
// it worked an older window, the newest is the current one again.
func (c *Crawl) End(now time.Time, outcome, reason string) error {
	return c.change(now, func(t *tx) {
		t.sql("UPDATE runs SET ended = ?, outcome = ?, reason = ? WHERE id = ?").
			time(now).text(outcome).text(reason).int64(c.run).exec()
		t.switchTo(t.newestWindow())
	})
}
