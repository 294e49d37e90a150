package store

import (
	"encoding/json"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// A sweep's reason is kept with the sweep, since a million copies would cost time and room.
const selectRequest = `SELECT r.id, r.key, r.own_key, r.download, r.url, r.method, r.body, r.header, r.secrets, r.label, r.data,
	r.rank, r.depth, (SELECT coalesce(p.hop_url, p.url) FROM requests p WHERE p.id = r.parent), r.private,
	r.state, r.not_before, r.attempts, r.refusals, r.refused_at, r.crashes, r.status, r.category,
	CASE WHEN r.sweep = 0 THEN r.reason ELSE (SELECT s.reason FROM sweeps s WHERE s.crawl = :crawl AND s.id = r.sweep) END,
	r.updated, r.sweep, r.hops, r.hop_url, r.hop_key, r.hop_get, r.hop_private, r.hop_trail FROM requests r `

func scanKey(r *sqldb.Row) (k crawl.Key) {
	copy(k[:], r.Blob())
	return k
}

func scanRequest(r *sqldb.Row) *crawl.Request {
	request := &crawl.Request{
		ID: r.Int64(), Key: scanKey(r), CustomKey: r.Bool(), Download: r.Bool(), URL: r.Text(), Method: r.Text(), Body: r.Blob(),
		Header: fromJSON[http.Header](r), Secrets: fromJSON[map[string]string](r), Label: r.Text(), Data: r.Blob(),
		Priority: r.Priority(), Depth: r.Int(), Referrer: r.Text(), Private: r.Bool(),
		State: crawl.State(r.Int()), NotBefore: r.Time(), Attempts: r.Int(), RateLimits: r.Int(), RateLimitedAt: r.Time(),
		Crashes: r.Int(), Status: r.Int(), Category: crawl.Category(r.Text()),
		Reason: crawl.Reason{Text: r.Text()}, Updated: r.Time(), Sweep: r.Int64(),
	}
	request.Reason = decodeReason(request, request.Reason.Text)
	if hops := r.Int(); hops > 0 {
		request.Hop = &crawl.Hop{Count: hops, URL: r.Text(), Key: scanKey(r), Get: r.Bool(), Private: r.Bool()}
		r.JSON(&request.Hop.Chain)
	}
	if request.Sweep != 0 && request.State == crawl.Dropped {
		request.Reason.Text = sweep.Explain("dropped", request.Sweep, request.Reason.Text)
	} else if request.Sweep != 0 {
		request.Reason.Text = sweep.Explain("retried", request.Sweep, request.Reason.Text)
	}
	request.Host = hostOf(request)
	return request
}

func hostOf(r *crawl.Request) string { return weburl.URL(r.Target().URL).Host() }

func (c conn) requests(ids []int64) map[int64]*crawl.Request {
	all := make(map[int64]*crawl.Request, len(ids))
	c.SQL(selectRequest + "WHERE r.id = ANY(?1)").Int64s(ids).Each(func(row *sqldb.Row) {
		r := scanRequest(row)
		all[r.ID] = r
	})
	return all
}

// reserved is the state of a row that is no request, and only holds the key of the URL at which its parent's redirects ended.
const reserved = crawl.Dropped + 1

// stringMap is what the JSON columns hold: strings only, so encoding cannot fail.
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
