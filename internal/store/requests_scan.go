package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// selectBrief reads what a filter may look at, which takes a third of the time.
const selectBrief = `SELECT r.id, r.state, r.url, r.label, r.data, r.rank, r.depth, r.attempts, r.status, r.category,
	r.reason, r.updated, r.sweep, r.download, r.hop_url FROM requests r `

func scanBrief(r *sqldb.Row) *crawl.Request {
	request := &crawl.Request{
		ID: r.Int64(), State: crawl.State(r.Int()), URL: r.Text(),
		Label: r.Text(), Data: r.Blob(), Priority: r.Priority(), Depth: r.Int(),
		Attempts: r.Int(), Status: r.Int(), Category: crawl.Category(r.Text()),
		Reason: crawl.Reason{Text: r.Text()}, Updated: r.Time(), Sweep: r.Int64(),
		Download: r.Bool(),
	}
	request.Reason = decodeReason(request, request.Reason.Text)
	if to := r.Text(); to != "" {
		request.Hop = &crawl.Hop{URL: to}
	}
	return request
}

// pageSize keeps every transaction of a long scan short: a long reader makes
// the log grow, and a long writer holds up the crawl.
const pageSize = 500

// page returns, in brief, at most limit of a window's requests in the states, with ids in (after, last].
func (c conn) page(win int64, states []crawl.State, after, last int64, limit int) crawl.RequestPage {
	const mostBytes = 8 << 20
	mask, where := sqldb.StateMask(states, len(crawl.StateNames)), "WHERE r.id > ?1 AND r.id <= ?2 AND "+sqldb.InStates("?4")+" "
	page, size := crawl.RequestPage{After: after, Through: min(last, after+20*pageSize)}, 0
	text := selectBrief + "NOT INDEXED " + where + "AND r.win + 0 = ?3 "
	if mask == 1<<crawl.Failed {
		text, page.Through = selectBrief+"INDEXED BY requests_failed "+where+"AND r.win = ?3 AND r.state = :failed ", last
	}
	c.SQL(text + "ORDER BY r.id LIMIT ?5 + 0").
		Int64(after).Int64(page.Through).Int64(win).Int(mask).Int(limit).While(func(row *sqldb.Row) bool {
		r := scanBrief(row)
		page.Requests = append(page.Requests, r)
		size += len(r.URL) + len(r.Data)
		full := len(page.Requests) == limit || size > mostBytes
		if full {
			page.Through = r.ID
		}
		return !full
	})
	c.Wait()
	return page
}

// extent is the current window, and the ids that its requests lie within: (first, last].
type extent struct{ win, first, last int64 }

func (c conn) extent() (e extent) {
	c.SQL("SELECT c.win, w.first_place, c.last_place FROM crawls c CROSS JOIN windows w ON w.id = c.win WHERE c.id = :crawl").
		Each(func(r *sqldb.Row) { e = extent{r.Int64(), r.Int64(), r.Int64()} })
	return e
}

// EachRequest visits the current window's matching requests in the order they
// were accepted, outside any transaction. It leaves out those accepted after it began, so it always ends.
func (c *Crawl) EachRequest(f crawl.Filter, visit func(*crawl.Request) error) error {
	e, err := read(c, func(r conn, e *extent) { *e = r.extent() })
	for page := (crawl.RequestPage{Through: e.first}); err == nil && page.Through < e.last; {
		after := page.Through
		page, err = read(c, func(r conn, page *crawl.RequestPage) {
			*page = r.page(e.win, f.States, after, e.last, pageSize)
			var ids []int64
			for _, brief := range page.Requests {
				if f.Match == nil || f.Match(brief) {
					ids = append(ids, brief.ID)
				}
			}
			whole := r.requests(ids)
			page.Requests = mapSlice(ids, func(id int64) *crawl.Request { return whole[id] })
		})
		for i := 0; err == nil && i < len(page.Requests); i++ {
			err = visit(page.Requests[i])
		}
	}
	return err
}
