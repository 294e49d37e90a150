package store

import (
	"cmp"
	"maps"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// contentTable keeps a page's item out of the log if another page of the window has the same content.
//
// The first page with a content is the original, and later ones are copies. But pages are not committed in the same order in
// every window, and an item must not move from URL to URL for that reason. So a page that was a copy last time is taken for one
// again, even if it comes first. If the window ends with no original for it, it is fetched once more. If the window is
// abandoned before that, as under --max-pages, the page does not count as a copy in the next.
type contentTable struct {
	*txContext
	originals map[string]original // by digest
	wasCopy   map[itemKey]bool
}

// hasOriginal is the SQL condition that the window of row c of contents has an original with c's content.
const hasOriginal = "(SELECT 1 FROM contents o WHERE o.win = c.win AND o.is_copy = 0 AND o.digest = c.digest LIMIT 1) IS NOT NULL"

func (t *contentTable) prefetchOutcomes(win int64, outcomes []*crawl.Outcome) {
	for _, o := range outcomes {
		for _, item := range o.Items {
			if item.Digest == nil {
				continue
			}
			t.SQL("SELECT c.is_copy = 1 AND " + hasOriginal +
				" FROM contents c WHERE c.tag = ? AND c.win < ? ORDER BY c.win DESC LIMIT 1").
				Blob(t.Tag(item.Type, item.Key)).Int64(win).Later(func(r *sqldb.Row) { t.wasCopy[keyOf(item)] = r.Bool() })
			t.SQL(`SELECT c.request, (SELECT url FROM requests WHERE id = c.request) FROM contents c
				WHERE c.win = ? AND c.is_copy = 0 AND c.digest = ?`).Int64(win).Blob(item.Digest).
				Later(func(r *sqldb.Row) { t.originals[string(item.Digest)] = original{r.Int64(), r.Text()} })
		}
	}
}

type original struct {
	request int64
	url     string
}

// forget drops what was noted of a page that is to be run again.
func (t *contentTable) forget(r *crawl.Request) {
	t.SQL("DELETE FROM contents WHERE request = ?").Int64(r.ID).Exec()
	maps.DeleteFunc(t.originals, func(_ string, o original) bool { return o.request == r.ID })
}

// isCopy notes the content of a page, and reports whether the page is a copy. If so, it says that in the request's reason.
func (t *contentTable) isCopy(r *crawl.Request, item crawl.Item, rerun bool) bool {
	first, found := t.originals[string(item.Digest)]
	isCopy := found || t.wasCopy[keyOf(item)] && !rerun
	if isCopy {
		r.Reason = crawl.NewReason("a copy: it has the same content as " + cmp.Or(first.url, "another page"))
	} else {
		t.originals[string(item.Digest)] = original{r.ID, r.URL}
	}
	t.SQL("INSERT INTO contents VALUES (?, ?, ?, ?, ?)").
		Int64(r.ID).Int64(t.win).Blob(t.Tag(item.Type, item.Key)).Blob(item.Digest).Bool(isCopy).Exec()
	return isCopy
}

// requeueCopiesWithoutOriginal makes one copy pending again for each content that has no original. Call it only when the window
// has nothing else left to do, since until then an original may yet come.
func (m *commit) requeueCopiesWithoutOriginal() {
	ids := m.SQL(`SELECT min(c.request) FROM contents c WHERE c.win = ?1 AND c.is_copy = 1 AND NOT (` + hasOriginal + `)
		AND (SELECT state FROM requests WHERE id = c.request) = :done GROUP BY c.digest ORDER BY 1 LIMIT ?2 + 0`).
		Int64(m.win).Int(pageSize).Numbers()
	requests := readRequests(m.Conn, ids)
	for _, id := range ids {
		r := requests[id]
		m.items.contents.forget(r)
		m.counts.add(countDuplicates, -1)
		m.counts.addRequest(r, crawl.Done, -1)
		r.State, r.Attempts, r.Reason = crawl.Pending, 0, crawl.Reason{}
		m.counts.addRequest(r, crawl.Pending, 1)
		m.requests.update(r, crawl.QueueEntry{ID: id, Priority: r.Priority, Position: m.nextPosition()}, true)
	}
}
