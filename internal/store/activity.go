package store

import (
	"math/bits"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// recordActivity adds the requests that a commit has ended to the present stretch of time. A stretch is a second long at first,
// and doubles whenever the run's age does. So a run of a year has some 1,300 of them.
func (m *commit) recordActivity() {
	const stretchesPerDoubling = 64
	done, failed := max(m.counts.change(crawl.Done), 0), max(m.counts.change(crawl.Failed), 0)
	if done+failed == 0 {
		return
	}
	age := max(m.now.Sub(m.memory.began), 0)
	length := time.Second << bits.Len64(uint64(age/(2*stretchesPerDoubling*time.Second)))
	m.SQL(`INSERT INTO activity AS a VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (win, began, length) DO UPDATE SET done = a.done + ?4, failed = a.failed + ?5`).
		Int64(m.win).Time(m.now.Truncate(length)).Duration(length).Int64(done).Int64(failed).Exec()
}

// Activity returns the latest stretches of time in which the current window's requests have ended, oldest first.
func (c reports) Activity() ([]crawl.Activity, error) {
	const limit = 20_000
	if c.db.IsOutdated() {
		return nil, nil
	}
	all, err := sqldb.Read(c.db, func(conn sqldb.Conn, all *[]crawl.Activity) {
		conn.SQL("SELECT began, length, done, failed FROM activity WHERE win = ? ORDER BY began DESC LIMIT ?").
			Int64(currentWindow(conn)).Int(limit).Each(func(r *sqldb.Row) {
			*all = append(*all, crawl.Activity{Began: r.Time(), Length: r.Duration(), Done: r.Int64(), Failed: r.Int64()})
		})
	})
	slices.Reverse(all)
	return all, err
}
