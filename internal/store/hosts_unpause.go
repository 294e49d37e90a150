package store

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// longAgo is the earliest time that the store can tell from no time at all.
//
// As the end of a host's pause, it marks a host that was unpaused. A run has its hosts in memory and would write the old pause
// back, so it looks for this mark whenever the crawl's count of sweeps has gone up.
var longAgo = time.UnixMicro(1)

// Unpause lifts the pause of each host that match accepts, forgets its pace, and has its robots.txt read again. The crawl may
// be running. Lifted is called for each of those hosts that had a pause, a pace or a Crawl-delay, with the state that it had.
func (c *Crawl) Unpause(match func(host string) bool, lifted func(crawl.Host)) error {
	for after := int64(-1); ; {
		page, err := sqldb.Read(c.db, func(conn sqldb.Conn, page *[]*host) {
			conn.SQL(selectHost + "WHERE " + inCrawl("id") + " AND id > ? ORDER BY id LIMIT ? + 0").Int64(after).Int(pageSize).
				Later(func(r *sqldb.Row) { *page = append(*page, scanHost(r)) })
		})
		if err != nil || len(page) == 0 {
			return err
		}
		var names []string
		for _, h := range page {
			if after = h.id; match(h.Name) {
				names = append(names, h.Name)
			}
		}
		if len(names) == 0 {
			continue
		}
		var before []crawl.Host
		err = c.change(driver.BackgroundWrite, time.Now(), func(t *tx) { t.hosts.prefetch(names) },
			func(t *tx) { before = unpauseHosts(t, names) })
		if err != nil {
			return err
		}
		for _, h := range before {
			lifted(h)
		}
	}
}

// unpauseHosts returns the earlier state of the hosts that something was holding back.
func unpauseHosts(t *tx, names []string) (before []crawl.Host) {
	var origins []string
	for _, name := range names {
		for _, scheme := range []string{"http://", "https://"} {
			if u, _, err := weburl.Parse(scheme + name); err == nil {
				origins = append(origins, u.Origin())
			}
		}
		if h := t.hosts.get(name); h.PausedUntil.After(t.now) || h.Pace > 0 || h.CrawlDelay > 0 {
			before = append(before, h.Host)
			h.Unpause()
			h.PausedUntil, h.dirty = longAgo, true
		}
	}
	t.SQL("UPDATE robots SET fetched = ?2 WHERE crawl = :crawl AND tag = ANY(?1)").
		Blobs(tagsOf(t.Conn, origins)).Time(longAgo).Exec()
	t.sweeps++
	t.workers.wakeAll()
	return before
}

// ReleaseDeferred makes due the requests that wait for the pause of another host, as a page does whose login or scripts met
// one. A request whose host is still paused will be put off again.
func (c *Crawl) ReleaseDeferred() error {
	return c.write(func(t *tx) {
		t.SQL(`UPDATE requests SET not_before = ? WHERE win = ? AND state = :pending AND not_before > 0
			AND category = '' AND reason LIKE ?`).Time(longAgo).Int64(t.win).Text(storedWaitForHost + "%").Exec()
		t.sweeps++
		t.workers.wakeAll()
	})
}

// takeUnpaused returns the names of the hosts that are marked as unpaused, and removes the mark from those that are this run's.
func (t *hostTable) takeUnpaused() (names []string) {
	t.SQL(selectHost + "INDEXED BY hosts_paused WHERE paused_until > 0 AND paused_until = ? AND " + inCrawl("id + 0")).
		Time(longAgo).Each(func(r *sqldb.Row) {
		h := t.scan(r)
		names = append(names, h.Name)
		if t.isOurs(h) {
			h.PausedUntil, h.unpaused, h.dirty = time.Time{}, true, true
		}
	})
	return names
}
