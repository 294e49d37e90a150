package sqlite

import "github.com/dogged-crawler/dogged/internal/crawl"

func (t *tx) saveResponse(r *crawl.Request, c *crawl.Cached) {
	var win, request int64
	for row := range t.sql("SELECT win, request FROM responses WHERE key = ?").blob(r.Key[:]).rows() {
		win, request = row.int64(), row.int64()
	}
	if win > t.win { // an older window that is resumed leaves the newer one's pages alone
		return
	}
	if request != r.ID {
		t.counts[countCached]++
	}
	if c.Unchanged {
		t.counts[countNotModified]++
		if t.sql("UPDATE responses SET win = ?, request = ?, fetched = ? WHERE key = ?").int64(t.win).int64(r.ID).time(t.now).blob(r.Key[:]).exec() {
			return
		}
	}
	t.sql("INSERT OR REPLACE INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?)").
		blob(r.Key[:]).int64(t.win).int64(r.ID).time(t.now).text(c.URL).int(c.Status).bool(c.Private).blob(c.Packed).exec()
}

// Cached returns the latest response that was kept for a request's key, or nil.
func (c *Crawl) Cached(key crawl.Key) (cached *crawl.Cached, err error) {
	r := c.reader
	err = r.read(func() {
		for row := range r.sql("SELECT request, url, status, private, packed FROM responses WHERE key = ?").blob(key[:]).rows() {
			cached = &crawl.Cached{Request: row.int64(), URL: row.text(), Status: row.int(), Private: row.bool(), Packed: row.blob()}
		}
	})
	return cached, err
}
