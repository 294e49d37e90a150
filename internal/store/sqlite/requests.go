package sqlite

import (
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// reasonOf is kept with the sweep if one gave it, since a million copies would cost time and room.
const reasonOf = `iif(r.sweep = 0, r.reason, (SELECT format('%s by sweep %d%s', iif(r.state = 4, 'dropped', 'retried'), id,
	iif(reason = '', '', ': ' || reason)) FROM sweeps WHERE id = r.sweep))`

const selectRequest = `SELECT r.id, r.key, r.own_key, r.download, r.url, r.method, r.body, r.header, r.secrets, r.label, r.data,
	r.priority, r.depth, (SELECT coalesce(p.hop_url, p.url) FROM requests p WHERE p.id = r.parent), r.private,
	r.state, r.not_before, r.attempts, r.refusals, r.refused_at, r.crashes, r.status, r.category,
	` + reasonOf + `, r.updated, r.sweep,
	r.hops, r.hop_url, r.hop_key, r.hop_get, r.hop_private FROM requests r `

func scanRequest(r *row) *crawl.Request {
	key := func() (k crawl.Key) {
		copy(k[:], r.blob())
		return k
	}
	request := &crawl.Request{
		ID: r.int64(), Key: key(), OwnKey: r.bool(), Download: r.bool(), URL: r.text(), Method: r.text(), Body: r.blob(),
		Header: fromJSON[http.Header](r), Secrets: fromJSON[map[string]string](r), Label: r.text(), Data: r.blob(),
		Priority: r.int(), Depth: r.int(), Referrer: r.text(), Private: r.bool(),
		State: crawl.State(r.int()), NotBefore: r.time(), Attempts: r.int(), Refusals: r.int(), RefusedAt: r.time(),
		Crashes: r.int(), Status: r.int(), Category: crawl.Category(r.text()), Reason: r.text(), Updated: r.time(), Sweep: r.int64(),
	}
	if hops := r.int(); hops > 0 {
		request.Hop = &crawl.Hop{Count: hops, URL: r.text(), Key: key(), Get: r.bool(), Private: r.bool()}
	}
	request.Host = weburl.URL(request.Target().URL).Host()
	return request
}

func (c *conn) request(id int64) (request *crawl.Request) {
	for r := range c.sql(selectRequest + "WHERE r.id = ?").int64(id).rows() {
		request = scanRequest(r)
	}
	return request
}

// selectBrief reads what a filter may look at, which takes a third of the time.
const selectBrief = `SELECT r.id, r.state, r.url, r.label, r.data, r.priority, r.depth, r.attempts, r.status, r.category,
	r.reason, r.updated, r.sweep, r.download, r.hop_url FROM requests r `

func scanBrief(r *row) *crawl.Request {
	request := &crawl.Request{
		ID: r.int64(), State: crawl.State(r.int()), URL: r.text(), Label: r.text(), Data: r.blob(), Priority: r.int(), Depth: r.int(),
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

// page visits some of a window's requests in the states, with ids in (after,
// last], until visit returns false. It returns the id to go on after.
func (c *conn) page(win int64, states []crawl.State, after, last int64, visit func(*crawl.Request) bool) (next int64) {
	mask := 0
	for _, state := range states {
		mask |= 1 << state
	}
	if mask == 0 {
		mask = 1<<len(crawl.StateNames) - 1
	}
	const where = "WHERE r.id > ?1 AND r.id <= ?2 AND r.win = ?3 AND (1 << r.state) & ?4 "
	text, upTo := selectBrief+"NOT INDEXED "+where+"ORDER BY r.id", min(last, after+20*pageSize)
	if mask == 1<<crawl.Failed {
		text, upTo = selectBrief+"INDEXED BY requests_failed "+where+"AND r.state = 3 ORDER BY r.id", last
	}
	for row := range c.sql(text).int64(after).int64(upTo).int64(win).int(mask).rows() {
		if r := scanBrief(row); !visit(r) {
			return r.ID
		}
	}
	return upTo
}

// extent returns the current window, and the ids that its requests lie within: (first, last].
func (c *conn) extent() (win, first, last int64) {
	for r := range c.sql("SELECT win, first_place, last_place FROM crawl JOIN windows ON id = win").rows() {
		win, first, last = r.int64(), r.int64(), r.int64()
	}
	return win, first, last
}

// EachRequest visits the current window's matching requests in the order they
// were accepted, outside any transaction. It leaves out those accepted after it began, so it always ends.
func (c *Crawl) EachRequest(f crawl.Filter, visit func(*crawl.Request) error) error {
	var win, after, last int64
	r := c.reader
	err := r.read(func() { win, after, last = r.extent() })
	for err == nil && after < last {
		var matches []*crawl.Request
		err = r.read(func() {
			after = r.page(win, f.States, after, last, func(brief *crawl.Request) bool {
				if f.Match == nil || f.Match(brief) {
					matches = append(matches, r.request(brief.ID))
				}
				return len(matches) < pageSize
			})
		})
		for i := 0; err == nil && i < len(matches); i++ {
			err = visit(matches[i])
		}
	}
	return err
}
