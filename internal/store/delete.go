package store

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/lease"
)

// Delete forgets a crawl that is not running. Its feeds stay.
func (s *Store) Delete(name string) error {
	if !s.Shared() {
		return s.folder.Delete(name)
	}
	c, err := s.Open(name)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := lease.WaitOneRenewal(c.db, readLeaseHolders); err != nil {
		return err
	}
	return c.changeOrRefuse(driver.BackgroundWrite, time.Now(), nil, func(t *tx) error {
		if err := t.alone(); err != nil {
			return err
		}
		t.settle()
		for table, id := range ownedBy {
			t.SQL("DELETE FROM " + table + " WHERE " + inCrawl(id)).Exec()
		}
		return nil
	})
}

// ownedBy gives, for each table, an indexed column that says which crawl a row belongs to.
var ownedBy = map[string]string{
	"crawls": "id", "windows": "id", "counts": "win", "tallies": "win", "fills": "win", "sweeps": "crawl", "runs": "id",
	"workers": "run", "leases": "run", "hosts": "id", "requests": "id",
	"items": "crawl", "duplicates": "request", "feeds": "id", "feed_writers": "crawl",
	"responses": "request", "spider_state": "crawl", "cookies": "serial", "robots": "crawl", "widened": "crawl",
}
