package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// A sweep's reason is kept with the sweep, since a million copies would cost time and room.
const selectRequest = `SELECT r.id, r.key, r.own_key, r.download, r.url, r.method, r.body, r.header, r.secrets, r.label, r.data,
	r.rank, r.depth, (SELECT coalesce(p.hop_url, p.url) FROM requests p WHERE p.id = r.parent), r.private,
	r.state, r.not_before, r.attempts, r.refusals, r.refused_at, r.crashes, r.status, r.category,
	CASE WHEN r.sweep = 0 THEN r.reason ELSE (SELECT s.reason FROM sweeps s WHERE s.crawl = :crawl AND s.id = r.sweep) END, r.updated, r.sweep,
	r.hops, r.hop_url, r.hop_key, r.hop_get, r.hop_private, r.hop_trail FROM requests r `

func scanKey(r *row) (k crawl.Key) {
	copy(k[:], r.blob())
	return k
}

func scanRequest(r *row) *crawl.Request {
	request := &crawl.Request{
		ID: r.int64(), Key: scanKey(r), OwnKey: r.bool(), Download: r.bool(), URL: r.text(), Method: r.text(), Body: r.blob(),
		Header: fromJSON[http.Header](r), Secrets: fromJSON[map[string]string](r), Label: r.text(), Data: r.blob(),
		Priority: r.priority(), Depth: r.int(), Referrer: r.text(), Private: r.bool(),
		State: crawl.State(r.int()), NotBefore: r.time(), Attempts: r.int(), Refusals: r.int(), RefusedAt: r.time(),
		Crashes: r.int(), Status: r.int(), Category: crawl.Category(r.text()), Reason: r.text(), Updated: r.time(), Sweep: r.int64(),
	}
	if hops := r.int(); hops > 0 {
		request.Hop = &crawl.Hop{Count: hops, URL: r.text(), Key: scanKey(r), Get: r.bool(), Private: r.bool()}
		r.c.Fail(json.Unmarshal(r.blob(), &request.Hop.Trail))
	}
	if request.Sweep != 0 && request.State == crawl.Dropped {
		request.Reason = sweptReason("dropped", request.Sweep, request.Reason)
	} else if request.Sweep != 0 {
		request.Reason = sweptReason("retried", request.Sweep, request.Reason)
	}
	request.Host = hostOf(request)
	return request
}

func hostOf(r *crawl.Request) string { return weburl.URL(r.Target().URL).Host() }

func sweptReason(deed string, sweep int64, reason string) string {
	if reason == "" {
		return fmt.Sprintf("%s by sweep %d", deed, sweep)
	}
	return fmt.Sprintf("%s by sweep %d: %s", deed, sweep, reason)
}

// maskOf has a bit for each of the states or, if there are none, for the first n.
func maskOf[S ~int](states []S, n int) (mask int) {
	for _, state := range states {
		mask |= 1 << state
	}
	return cmp.Or(mask, 1<<n-1)
}

// inStates is the condition that a row's state is in such a mask.
func inStates(mask string) string { return "(1 << CAST(state AS integer)) & " + mask + " <> 0" }

func (c conn) requests(ids []int64) map[int64]*crawl.Request {
	all := make(map[int64]*crawl.Request, len(ids))
	c.sql(selectRequest + "WHERE r.id = ANY(?1)").int64s(ids).each(func(row *row) {
		r := scanRequest(row)
		all[r.ID] = r
	})
	return all
}

// selectBrief reads what a filter may look at, which takes a third of the time.
const selectBrief = `SELECT r.id, r.state, r.url, r.label, r.data, r.rank, r.depth, r.attempts, r.status, r.category,
	r.reason, r.updated, r.sweep, r.download, r.hop_url FROM requests r `

func scanBrief(r *row) *crawl.Request {
	request := &crawl.Request{
		ID: r.int64(), State: crawl.State(r.int()), URL: r.text(), Label: r.text(), Data: r.blob(), Priority: r.priority(), Depth: r.int(),
		Attempts: r.int(), Status: r.int(), Category: crawl.Category(r.text()), Reason: r.text(), Updated: r.time(), Sweep: r.int64(),
		Download: r.bool(),
	}
	if to := r.text(); to != "" {
		request.Hop = &crawl.Hop{URL: to}
	}
	return request
}

// pageSize keeps every transaction of a long scan short: a long reader makes
// the log grow, and a long writer holds up the crawl.
const pageSize = 500

// page returns, in brief, at most limit of a window's requests in the states, with ids in (after, last].
func (c conn) page(win int64, states []crawl.State, after, last int64, limit int) crawl.Page {
	const mostBytes = 8 << 20
	mask, where := maskOf(states, len(crawl.StateNames)), "WHERE r.id > ?1 AND r.id <= ?2 AND "+inStates("?4")+" "
	page, size := crawl.Page{After: after, Through: min(last, after+20*pageSize)}, 0
	text := selectBrief + "NOT INDEXED " + where + "AND r.win + 0 = ?3 "
	if mask == 1<<crawl.Failed {
		text, page.Through = selectBrief+"INDEXED BY requests_failed "+where+"AND r.win = ?3 AND r.state = 3 ", last
	}
	c.sql(text + "ORDER BY r.id LIMIT ?5 + 0").int64(after).int64(page.Through).int64(win).int(mask).int(limit).while(func(row *row) bool {
		r := scanBrief(row)
		page.Requests, size = append(page.Requests, r), size+len(r.URL)+len(r.Data)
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
	c.sql("SELECT c.win, w.first_place, c.last_place FROM crawls c CROSS JOIN windows w ON w.id = c.win WHERE c.id = :crawl").
		each(func(r *row) { e = extent{r.int64(), r.int64(), r.int64()} })
	return e
}

// EachRequest visits the current window's matching requests in the order they
// were accepted, outside any transaction. It leaves out those accepted after it began, so it always ends.
func (c *Crawl) EachRequest(f crawl.Filter, visit func(*crawl.Request) error) error {
	e, err := read(c, func(r conn, e *extent) { *e = r.extent() })
	for page := (crawl.Page{Through: e.first}); err == nil && page.Through < e.last; {
		after := page.Through
		page, err = read(c, func(r conn, page *crawl.Page) {
			*page = r.page(e.win, f.States, after, e.last, pageSize)
			var ids []int64
			for _, brief := range page.Requests {
				if f.Match == nil || f.Match(brief) {
					ids = append(ids, brief.ID)
				}
			}
			whole := r.requests(ids)
			page.Requests = mapped(ids, func(id int64) *crawl.Request { return whole[id] })
		})
		for i := 0; err == nil && i < len(page.Requests); i++ {
			err = visit(page.Requests[i])
		}
	}
	return err
}
