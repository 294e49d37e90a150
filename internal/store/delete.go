package store

import (
	"slices"
	"time"
)

// Delete removes a crawl that is not running. What its feeds have written stays.
func (s *Store) Delete(name string) error {
	if !s.Shared() {
		return s.folder.Delete(name)
	}
	c, err := s.Open(name)
	if err != nil {
		return err
	}
	defer c.Close()
	return c.changeAlone(time.Now(), func(t *tx) error {
		for table, id := range ownedBy {
			if !c.db.IsOutdated() || !slices.Contains([]string{"removals", "contents", "activity"}, table) {
				t.SQL("DELETE FROM " + table + " WHERE " + inCrawl(id)).Exec()
			}
		}
		return nil
	})
}

// ownedBy gives, for each table, an indexed column that says which crawl a row belongs to.
var ownedBy = map[string]string{
	"crawls": "id", "windows": "id", "counts": "win", "tallies": "win", "fills": "win", "sweeps": "crawl", "runs": "id",
	"workers": "run", "leases": "run", "hosts": "id", "requests": "id",
	"items": "crawl", "removals": "crawl", "contents": "request", "duplicates": "request", "feeds": "id", "feed_writers": "crawl",
	"responses": "request", "spider_state": "crawl", "cookies": "serial", "robots": "crawl", "widened": "crawl",
	"activity": "win",
}
