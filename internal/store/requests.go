package store

import (
	"encoding/json"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// selectRequest reads the reason of a request that a sweep changed from the sweep's own row,
// since a million copies of it would cost time and room.
const selectRequest = `SELECT r.id, r.key, r.own_key, r.download, r.url, r.method, r.body, r.header, r.secrets, r.label, r.data,
	r.rank, r.depth, (SELECT coalesce(p.hop_url, p.url) FROM requests p WHERE p.id = r.parent), r.private,
	r.state, r.not_before, r.attempts, r.refusals, r.refused_at, r.crashes, r.status, r.category,
	CASE WHEN r.sweep = 0 THEN r.reason ELSE (SELECT s.reason FROM sweeps s WHERE s.crawl = :crawl AND s.id = r.sweep) END,
	r.updated, r.sweep, r.hops, r.hop_url, r.hop_key, r.hop_get, r.hop_private, r.hop_trail FROM requests r `

func scanRequest(r *sqldb.Row) *crawl.Request {
	request := &crawl.Request{
		ID: r.Int64(), Key: scanKey(r), CustomKey: r.Bool(), Download: r.Bool(), URL: r.Text(), Method: r.Text(), Body: r.Blob(),
		Header: fromJSON[http.Header](r), Secrets: fromJSON[map[string]string](r), Label: r.Text(), Data: r.Blob(),
		Priority: r.Priority(), Depth: r.Int(), Referrer: r.Text(), Private: r.Bool(),
		State: crawl.State(r.Int()), NotBefore: r.Time(), Attempts: r.Int(), RateLimits: r.Int(), RateLimitedAt: r.Time(),
		Crashes: r.Int(), Status: r.Int(), Category: crawl.Category(r.Text()),
	}
	reason := r.Text()
	request.Updated, request.Sweep = r.Time(), r.Int64()
	if hops := r.Int(); hops > 0 {
		request.Hop = &crawl.Hop{Count: hops, URL: r.Text(), Key: scanKey(r), Get: r.Bool(), Private: r.Bool()}
		r.JSON(&request.Hop.Chain)
	}
	switch {
	case request.Sweep == 0:
		request.Reason = decodeReason(request, reason)
	case request.State == crawl.Dropped:
		request.Reason.Text = sweep.Explain("dropped", request.Sweep, reason)
	default:
		request.Reason.Text = sweep.Explain("retried", request.Sweep, reason)
	}
	request.Host = hostOf(request)
	return request
}

func scanKey(r *sqldb.Row) (k crawl.Key) {
	copy(k[:], r.Blob())
	return k
}

// hostOf returns the host at which r waits, which is where its redirects have taken it.
func hostOf(r *crawl.Request) string { return weburl.URL(r.Target().URL).Host() }

// readRequest returns nil if there is no such request.
func readRequest(c sqldb.Conn, id int64) *crawl.Request { return readRequests(c, []int64{id})[id] }

func readRequests(c sqldb.Conn, ids []int64) map[int64]*crawl.Request {
	all := make(map[int64]*crawl.Request, len(ids))
	c.SQL(selectRequest + "WHERE r.id = ANY(?1)").Int64s(ids).Each(func(row *sqldb.Row) {
		r := scanRequest(row)
		all[r.ID] = r
	})
	return all
}

// dueAt is the FROM and WHERE for a host's requests that are due in window ?1, from a rank and a position on.
// The query must order them by rank and place.
func dueAt(host, rank, position string) string {
	return "FROM requests r INDEXED BY requests_due WHERE r.win = ?1 AND r.host = " + host +
		" AND r.state = :pending AND r.not_before = 0 AND (r.rank, r.place) >= (" + rank + ", " + position + ") "
}

// selectQueueEntries looks up each of the host's columns in a subquery, so that the requests come straight from their index.
var selectQueueEntries = func() string {
	of := func(column string) string { return "(SELECT " + column + " FROM hosts WHERE tag = ?2)" }
	return "SELECT r.id, r.rank, r.place " + dueAt(of("id"), of("rank"), of("place")) + "ORDER BY r.rank, r.place LIMIT ?3 + 0"
}()

// QueueEntries returns the first requests that are due at host, in order. They stay pending.
func (c *runner) QueueEntries(host string, limit int) ([]crawl.QueueEntry, error) {
	return sqldb.Get(c.db, driver.WriterRead, func(conn sqldb.Conn, entries *[]crawl.QueueEntry) {
		conn.SQL(selectQueueEntries).Int64(c.memory.win).Blob(conn.Tag(host)).Int(limit).
			Later(func(r *sqldb.Row) { *entries = append(*entries, scanQueueEntry(r)) })
	})
}

func scanQueueEntry(r *sqldb.Row) crawl.QueueEntry {
	return crawl.QueueEntry{ID: r.Int64(), Priority: r.Priority(), Position: r.Int64()}
}

// stringMap is what the JSON columns hold. It has only strings, so encoding it cannot fail.
type stringMap interface {
	~map[string]string | ~map[string][]string
}

func toJSON[T stringMap](v T) []byte {
	if len(v) == 0 {
		return nil
	}
	data, _ := json.Marshal(v)
	return data
}

func fromJSON[T stringMap](r *sqldb.Row) (v T) {
	r.JSON(&v)
	return v
}
