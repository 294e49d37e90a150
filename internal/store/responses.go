package store

import "github.com/dogged-crawler/dogged/internal/crawl"

// response says whose a cached page is.
type response struct{ win, request int64 }

func (c conn) responseTag(key crawl.Key) []byte { return c.tag(string(key[:])) }

func (t *tx) readResponses(outcomes []*crawl.Outcome) {
	var keys []crawl.Key
	for _, o := range outcomes {
		if o.Cached != nil {
			keys = append(keys, o.Request.Key)
		}
	}
	if len(keys) > 0 {
		t.sql("SELECT tag, win, request FROM responses WHERE tag = ANY(?1)").
			blobs(mapSlice(keys, t.responseTag)).later(func(r *row) {
			tag := r.blob()
			t.responses[crawl.Key(tag[len(tag)-len(crawl.Key{}):])] = &response{r.int64(), r.int64()}
		})
	}
}

func (t *tx) saveResponse(r *crawl.Request, c *crawl.Cached) {
	old := t.responses[r.Key]
	if old != nil && old.win > t.win { // an older window that is resumed leaves the newer one's pages alone
		return
	}
	if old == nil || old.request != r.ID {
		t.counts[countCached]++
	}
	if c.Unchanged {
		t.counts[countNotModified]++
	}
	if c.Unchanged && old != nil {
		t.sql("UPDATE responses SET win = ?, request = ?, fetched = ? WHERE tag = ?").
			int64(t.win).int64(r.ID).time(t.now).blob(t.responseTag(r.Key)).exec()
		return
	}
	if old != nil {
		t.sql("DELETE FROM responses WHERE tag = ?").blob(t.responseTag(r.Key)).exec()
	}
	t.sql("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?)").
		blob(t.responseTag(r.Key)).int64(t.win).int64(r.ID).time(t.now).
		text(c.URL).int(c.Status).bool(c.Private).blob(c.Packed).exec()
}

// Cached returns the latest response that was kept for a request's key, or nil.
func (c *Crawl) Cached(key crawl.Key) (*crawl.Cached, error) {
	return read(c, func(r conn, cached **crawl.Cached) {
		r.sql("SELECT request, url, status, private, packed FROM responses WHERE tag = ?").
			blob(r.responseTag(key)).later(func(r *row) {
			*cached = &crawl.Cached{Request: r.int64(), URL: r.text(), Status: r.int(), Private: r.bool(), Packed: r.blob()}
		})
	})
}
