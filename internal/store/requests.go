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
	CASE WHEN r.sweep = 0 THEN r.reason ELSE (SELECT s.reason FROM sweeps s WHERE s.crawl = :crawl AND s.id = r.sweep) END,
	r.updated, r.sweep, r.hops, r.hop_url, r.hop_key, r.hop_get, r.hop_private, r.hop_trail FROM requests r `

func scanKey(r *row) (k crawl.Key) {
	copy(k[:], r.blob())
	return k
}

func scanRequest(r *row) *crawl.Request {
	request := &crawl.Request{
		ID: r.int64(), Key: scanKey(r), CustomKey: r.bool(), Download: r.bool(), URL: r.text(), Method: r.text(), Body: r.blob(),
		Header: fromJSON[http.Header](r), Secrets: fromJSON[map[string]string](r), Label: r.text(), Data: r.blob(),
		Priority: r.priority(), Depth: r.int(), Referrer: r.text(), Private: r.bool(),
		State: crawl.State(r.int()), NotBefore: r.time(), Attempts: r.int(), RateLimits: r.int(), RateLimitedAt: r.time(),
		Crashes: r.int(), Status: r.int(), Category: crawl.Category(r.text()),
		Reason: r.text(), Updated: r.time(), Sweep: r.int64(),
	}
	if hops := r.int(); hops > 0 {
		request.Hop = &crawl.Hop{Count: hops, URL: r.text(), Key: scanKey(r), Get: r.bool(), Private: r.bool()}
		r.c.Fail(json.Unmarshal(r.blob(), &request.Hop.Chain))
	}
	if request.Sweep != 0 && request.State == crawl.Dropped {
		request.Reason = sweepReason("dropped", request.Sweep, request.Reason)
	} else if request.Sweep != 0 {
		request.Reason = sweepReason("retried", request.Sweep, request.Reason)
	}
	request.Host = hostOf(request)
	return request
}

func hostOf(r *crawl.Request) string { return weburl.URL(r.Target().URL).Host() }

func sweepReason(deed string, sweep int64, reason string) string {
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
