package store

import "github.com/dogged-crawler/dogged/internal/crawl"

// taken is how many of the window's requests are done, failed or in flight.
func (m *commit) taken() int64 {
	q := m.before.Requests
	return q.Done + q.Failed + q.InFlight + m.counts[crawl.Done.String()] +
		m.counts[crawl.Failed.String()] + m.counts[crawl.InFlight.String()]
}

func (m *commit) claim() {
	m.receipt.Claimed = make(map[int64]*crawl.Request, len(m.wanted))
	var ids []int64
	for _, id := range m.batch.Claims {
		r := m.wanted[id]
		if r == nil || m.receipt.Claimed[id] != nil {
			continue
		}
		h := m.host(r.Host)
		if !m.ours(h) || h.successor != 0 {
			continue
		}
		if limit := m.batch.MaxPages; limit > 0 && m.taken() >= limit {
			m.receipt.QueueChanged = true // it is still pending, and the run has struck it from what it read ahead
			break
		}
		m.counts[crawl.Pending.String()]--
		m.counts[crawl.InFlight.String()]++
		if k := m.keys[r.Key]; k != nil {
			r.Depth = k.depth
		}
		if r.Hop != nil {
			_, r.Hop.Duplicate = m.finalKey(r)
		}
		r.State = crawl.InFlight
		h.dirty = true
		m.receipt.Claimed[id] = r
		ids = append(ids, id)
	}
	if len(ids) > 0 {
		m.SQL("UPDATE requests SET state = :in_flight, run = ?2 WHERE id = ANY(?1)").Int64s(ids).Int64(m.run).Exec()
	}
}
