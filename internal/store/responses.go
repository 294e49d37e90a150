package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// responseTable is a transaction's view of the cache of pages, which holds the latest response for each request key.
type responseTable struct {
	*txContext
	counts *countTable
	owners map[crawl.Key]*responseOwner
}

// responseOwner is the request that last fetched a cached page.
type responseOwner struct{ win, request int64 }

func responseTag(c sqldb.Conn, key crawl.Key) []byte { return c.Tag(string(key[:])) }

func (t *responseTable) prefetch(outcomes []*crawl.Outcome) {
	var tags [][]byte
	for _, o := range outcomes {
		if o.Cached != nil {
			tags = append(tags, responseTag(t.Conn, o.Request.Key))
		}
	}
	if len(tags) > 0 {
		t.SQL("SELECT tag, win, request FROM responses WHERE tag = ANY(?1)").Blobs(tags).Later(func(r *sqldb.Row) {
			tag := r.Blob() // a key is short enough to be the end of its tag, unhashed
			t.owners[crawl.Key(tag[len(tag)-len(crawl.Key{}):])] = &responseOwner{r.Int64(), r.Int64()}
		})
	}
}

func (t *responseTable) save(r *crawl.Request, c *crawl.CachedResponse) {
	old, tag := t.owners[r.Key], responseTag(t.Conn, r.Key)
	if old != nil && old.win > t.win { // an older window that is resumed leaves the newer one's pages alone
		return
	}
	if old == nil || old.request != r.ID {
		t.counts.add(countCached, 1)
	}
	if c.Unchanged {
		t.counts.add(countNotModified, 1)
	}
	if c.Unchanged && old != nil {
		t.SQL("UPDATE responses SET win = ?, request = ?, fetched = ? WHERE tag = ?").
			Int64(t.win).Int64(r.ID).Time(t.now).Blob(tag).Exec()
		return
	}
	if old != nil {
		t.SQL("DELETE FROM responses WHERE tag = ?").Blob(tag).Exec()
	}
	t.SQL("INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?)").
		Blob(tag).Int64(t.win).Int64(r.ID).Time(t.now).Text(c.URL).Int(c.Status).Bool(c.Private).Blob(c.Packed).Exec()
}

func (t *responseTable) remove(r *crawl.Request) {
	if t.SQL("DELETE FROM responses WHERE request = ?").Int64(r.ID).Changed() {
		t.counts.add(countCached, -1)
	}
}

// Cached returns the latest response that was kept for a request's key, or nil.
func (c reports) Cached(key crawl.Key) (*crawl.CachedResponse, error) {
	return sqldb.Read(c.db, func(conn sqldb.Conn, cached **crawl.CachedResponse) {
		conn.SQL("SELECT request, url, status, private, packed FROM responses WHERE tag = ?").
			Blob(responseTag(conn, key)).Later(func(r *sqldb.Row) {
			*cached = &crawl.CachedResponse{
				Request: r.Int64(), URL: r.Text(), Status: r.Int(), Private: r.Bool(), Packed: r.Blob(),
			}
		})
	})
}
