package sqlite

import (
	"net/http"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const selectRequest = `SELECT r.id, r.key, r.own_key, r.download, r.url, r.method, r.body, r.header, r.secrets, r.label, r.data,
	r.priority, r.depth, (SELECT coalesce(p.hop_url, p.url) FROM requests p WHERE p.id = r.parent), r.private,
	r.state, r.not_before, r.attempts, r.refusals, r.refused_at, r.crashes, r.status, r.category, r.reason, r.updated,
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
		Crashes: r.int(), Status: r.int(), Category: crawl.Category(r.text()), Reason: r.text(), Updated: r.time(),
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

// pageSize keeps every transaction of a long scan short: a long reader makes
// the log grow, and a long writer holds up the crawl.
const pageSize = 500

// page returns what matches among the next requests with ids in (after, last],
// and the id to go on after.
func (c *conn) page(f crawl.Filter, after, last int64) (matches []*crawl.Request, next int64) {
	const where = "WHERE r.id > ?1 AND r.id <= ?2 AND "
	text := selectRequest + "NOT INDEXED " + where + "r.win = (SELECT win FROM crawl) AND (1 << r.state) & ?3 ORDER BY r.id"
	states := 1<<len(crawl.StateNames) - 1
	if len(f.States) > 0 {
		states = 0
		for _, state := range f.States {
			states |= 1 << state
		}
	}
	upTo := min(last, after+20*pageSize)
	if states == 1<<crawl.Failed {
		text = selectRequest + "INDEXED BY requests_failed " + where + "r.win = (SELECT win FROM crawl) AND r.state = 3 AND ?3 ORDER BY r.id"
		upTo = last
	}
	seen := 0
	for row := range c.sql(text).int64(after).int64(upTo).int(states).rows() {
		r := scanRequest(row)
		if (len(f.Labels) == 0 || slices.Contains(f.Labels, r.Label)) &&
			(len(f.Categories) == 0 || slices.Contains(f.Categories, r.Category)) &&
			(f.Before.IsZero() || r.Updated.Before(f.Before)) && (f.Match == nil || f.Match(r)) {
			matches = append(matches, r)
		}
		if seen++; seen == pageSize {
			return matches, r.ID
		}
	}
	return matches, upTo
}

// scan gives visit the matching requests a page at a time, outside any
// transaction. It leaves out those accepted after it began, so it always ends.
func (c *Crawl) scan(f crawl.Filter, visit func([]*crawl.Request) error) error {
	var after, last int64
	r := c.reader
	if err := r.read(func() { last = r.sql("SELECT last_place FROM crawl").number() }); err != nil {
		return err
	}
	for after < last {
		var matches []*crawl.Request
		if err := r.read(func() { matches, after = r.page(f, after, last) }); err != nil {
			return err
		}
		if len(matches) > 0 {
			if err := visit(matches); err != nil {
				return err
			}
		}
	}
	return nil
}

// EachRequest visits the current window's matching requests in the order they were accepted.
func (c *Crawl) EachRequest(f crawl.Filter, visit func(*crawl.Request) error) error {
	return c.scan(f, func(page []*crawl.Request) error {
		for _, r := range page {
			if err := visit(r); err != nil {
				return err
			}
		}
		return nil
	})
}

// Retry sends the matching failed requests to the back of the queue as if they
// were new, and returns how many there were. A crawl may be running.
func (c *Crawl) Retry(now time.Time, f crawl.Filter, reason string) (retried int64, err error) {
	f.States = []crawl.State{crawl.Failed}
	err = c.scan(f, func(page []*crawl.Request) error {
		return c.change(now, func(t *tx) {
			for _, r := range page {
				host := t.hostID(weburl.URL(r.URL).Host())
				if t.sql(`UPDATE requests SET state = 0, host = ?, place = ?, updated = ?, reason = ?, category = '',
					status = 0, not_before = 0, attempts = 0, refusals = 0, refused_at = 0, crashes = 0, kills = 0,
					marked_by = 0, hops = 0, hop_url = NULL, hop_key = NULL WHERE id = ? AND state = 3 AND updated = ?`).
					int64(host).int64(t.nextPlace()).time(now).text(reason).int64(r.ID).time(r.Updated).exec() {
					t.tally(r, -1)
					t.counts[crawl.Pending.String()]++
					t.touched[host] = true
					retried++
				}
			}
			t.sweeps++
		})
	})
	return retried, err
}
