package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// response says whose a cached page is.
type response struct{ win, request int64 }

func (c conn) responseTag(key crawl.Key) []byte { return c.Tag(string(key[:])) }

func (t *tx) readResponses(outcomes []*crawl.Outcome) {
	var keys []crawl.Key
	for _, o := range outcomes {
		if o.Cached != nil {
			keys = append(keys, o.Request.Key)
		}
	}
	if len(keys) > 0 {
		t.SQL("SELECT tag, win, request FROM responses WHERE tag = ANY(?1)").
			Blobs(mapSlice(keys, t.responseTag)).Later(func(r *sqldb.Row) {
			tag := r.Blob()
			t.responses[crawl.Key(tag[len(tag)-len(crawl.Key{}):])] = &response{r.Int64(), r.Int64()}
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
		t.SQL("UPDATE responses SET win = ?, request = ?, fetched = ? WHERE tag = ?").
			Int64(t.win).Int64(r.ID).Time(t.now).Blob(t.responseTag(r.Key)).Exec()
		return
	}
	if old != nil {
		t.SQL("DELETE FROM responses WHERE tag = ?").Blob(t.responseTag(r.Key)).Exec()
	}
	t.SQL("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?)").
		Blob(t.responseTag(r.Key)).Int64(t.win).Int64(r.ID).Time(t.now).
		Text(c.URL).Int(c.Status).Bool(c.Private).Blob(c.Packed).Exec()
}

// Cached returns the latest response that was kept for a request's key, or nil.
func (c *Crawl) Cached(key crawl.Key) (*crawl.Cached, error) {
	return read(c, func(r conn, cached **crawl.Cached) {
		r.SQL("SELECT request, url, status, private, packed FROM responses WHERE tag = ?").
			Blob(r.responseTag(key)).Later(func(r *sqldb.Row) {
			*cached = &crawl.Cached{Request: r.Int64(), URL: r.Text(), Status: r.Int(), Private: r.Bool(), Packed: r.Blob()}
		})
	})
}
