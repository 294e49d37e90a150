package store

import (
	"os"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// selectBrief reads only the columns that a [crawl.Filter] may look at, in a third of the time that all of them take.
const selectBrief = `SELECT r.id, r.state, r.url, r.label, r.data, r.rank, r.depth, r.attempts, r.status, r.category,
	r.reason, r.updated, r.sweep, r.download, r.hop_url FROM requests r `

func scanBrief(r *sqldb.Row) *crawl.Request {
	request := &crawl.Request{
		ID: r.Int64(), State: crawl.State(r.Int()), URL: r.Text(),
		Label: r.Text(), Data: r.Blob(), Priority: r.Priority(), Depth: r.Int(),
		Attempts: r.Int(), Status: r.Int(), Category: crawl.Category(r.Text()),
	}
	request.Reason = decodeReason(request, r.Text())
	request.Updated, request.Sweep, request.Download = r.Time(), r.Int64(), r.Bool()
	if to := r.Text(); to != "" {
		request.Hop = &crawl.Hop{URL: to}
	}
	return request
}

// pageSize keeps every transaction of a long scan short. A long reader makes
// SQLite's write-ahead log grow, and a long writer holds up the crawl.
const pageSize = 500

// readPage returns at most limit of a window's requests that are in the states and have ids in (after, last].
// They have only the fields of selectBrief.
func readPage(c sqldb.Conn, win int64, states []crawl.State, after, last int64, limit int) crawl.RequestPage {
	const maxBytes = 8 << 20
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
		full := len(page.Requests) == limit || size > maxBytes
		if full {
			page.Through = r.ID
		}
		return !full
	})
	c.Wait()
	return page
}

// idRange is the current window, with the ids that its requests lie within: (first, last].
type idRange struct{ win, first, last int64 }

func readIDRange(c sqldb.Conn) (ids idRange) {
	c.SQL("SELECT c.win, w.first_place, c.last_place FROM crawls c CROSS JOIN windows w ON w.id = c.win WHERE c.id = :crawl").
		Each(func(r *sqldb.Row) { ids = idRange{r.Int64(), r.Int64(), r.Int64()} })
	return ids
}

// ofWindow turns the current window's range into that of any window. It is empty if there is no such window.
func (ids idRange) ofWindow(c sqldb.Conn, label string) (found idRange) {
	c.SQL(`SELECT w.id, w.first_place, coalesce((SELECT min(first_place) FROM windows WHERE ` + inCrawl("id") + ` AND id > w.id), ?)
		FROM windows w WHERE ` + inCrawl("w.id") + " AND w.label = ?").Int64(ids.last).Text(label).
		Each(func(r *sqldb.Row) { found = idRange{r.Int64(), r.Int64(), r.Int64()} })
	return found
}

// only narrows the range to one request, unless id is 0.
func (ids idRange) only(id int64) idRange {
	if id != 0 {
		ids.first = min(max(ids.first, id-1), ids.last)
		ids.last = max(min(ids.last, id), ids.first)
	}
	return ids
}

// EachRequest visits a window's matching requests in the order they were accepted. Visit runs outside
// any transaction. Requests that are accepted after the call began are left out, so it always ends.
func (c reports) EachRequest(f crawl.Filter, visit func(*crawl.Request) error) error {
	scan, err := c.ScanRequests(f, 0)
	for err == nil && scan.Fraction() < 1 {
		var requests []*crawl.Request
		requests, err = scan.Next()
		for i := 0; err == nil && i <= len(requests); i++ {
			if !f.Deadline.IsZero() && time.Now().After(f.Deadline) {
				err = os.ErrDeadlineExceeded
			} else if i < len(requests) {
				err = visit(requests[i])
			}
		}
	}
	return err
}

// RequestScan goes through a window's requests in short steps, in the order they were accepted.
type RequestScan struct {
	// After is the id up to which the scan has come.
	After  int64
	db     *sqldb.DB
	filter crawl.Filter
	span   idRange
}

// ScanRequests begins a scan of the requests that exist now and whose ids are above after.
func (c reports) ScanRequests(f crawl.Filter, after int64) (*RequestScan, error) {
	span, err := sqldb.Read(c.db, func(conn sqldb.Conn, span *idRange) {
		if *span = readIDRange(conn); f.Window != "" {
			*span = span.ofWindow(conn, f.Window)
		}
		*span = span.only(f.ID)
	})
	return &RequestScan{max(after, span.first), c.db, f, span}, err
}

// Fraction says how far the scan has come, from 0 to 1.
func (s *RequestScan) Fraction() float64 {
	if s.After >= s.span.last {
		return 1
	}
	return float64(s.After-s.span.first) / float64(s.span.last-s.span.first)
}

// Next takes a step, and returns the matching requests in it. There may be none although the scan is not at its end.
func (s *RequestScan) Next() ([]*crawl.Request, error) {
	page, err := sqldb.Read(s.db, func(conn sqldb.Conn, page *crawl.RequestPage) {
		*page = readPage(conn, s.span.win, s.filter.States, s.After, s.span.last, pageSize)
		if s.filter.Match != nil {
			page.Requests = slices.DeleteFunc(page.Requests, func(r *crawl.Request) bool { return !s.filter.Match(r) })
		}
		if !s.filter.Brief {
			ids := mapSlice(page.Requests, func(r *crawl.Request) int64 { return r.ID })
			full := readRequests(conn, ids)
			page.Requests = mapSlice(ids, func(id int64) *crawl.Request { return full[id] })
		}
	})
	if err == nil {
		s.After = page.Through
	}
	return page.Requests, err
}

// WholeRequests returns the requests of a brief scan with all their fields, except for any that have been pruned meanwhile.
func (c reports) WholeRequests(brief []*crawl.Request) ([]*crawl.Request, error) {
	ids := mapSlice(brief, func(r *crawl.Request) int64 { return r.ID })
	return sqldb.Read(c.db, func(conn sqldb.Conn, whole *[]*crawl.Request) {
		byID := readRequests(conn, ids)
		*whole = slices.DeleteFunc(mapSlice(ids, func(id int64) *crawl.Request { return byID[id] }),
			func(r *crawl.Request) bool { return r == nil })
	})
}
