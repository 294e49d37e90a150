package store

import (
	"bytes"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

// requestRow is how the request of an outcome is stored before the commit.
type requestRow struct {
	crawl.QueueEntry
	run, win int64
	// handled says that the handler's yield for this request has been committed before, so this outcome is a rerun.
	handled  bool
	state    crawl.State
	category crawl.Category
	status   int
}

func (m *commit) applyOutcome(o *crawl.Outcome) {
	r, row := *o.Request, m.rows[o.Request.ID]
	switch {
	case row == nil || row.win != m.win:
		return
	case o.Replayed && row.state != crawl.Done && row.state != crawl.Failed:
		return
	case !o.Replayed && (row.state != crawl.InFlight || row.run != m.run):
		return
	}
	delete(m.rows, r.ID)
	before, rerun, entry := r, row.handled, row.QueueEntry
	before.Category, before.Status = row.category, row.status
	handled := (r.State == crawl.Done || o.KeepsYield) && m.applyYield(&r, o, rerun)
	if rerun && !handled && r.State == crawl.Failed && r.Gone() {
		m.items.save(&r, nil, true)
	}
	if rerun && handled && o.Cached == nil && !o.Replayed { // otherwise a later replay would bring the older page back
		m.responses.remove(&r)
	}
	if o.ToBack {
		entry.Position = m.nextPosition()
	}
	m.requests.update(&r, entry, handled || rerun)
	if o.ResetRedirects {
		m.SQL("UPDATE requests SET hops = 0, hop_url = NULL, hop_key = NULL WHERE id = ?").Int64(r.ID).Exec()
	}
	m.counts.addRequest(&before, row.state, -1)
	if !m.replaceBySuccessor(&r, o.Successor) {
		m.counts.addRequest(&r, r.State, 1)
	}
	if r.State == crawl.Dropped {
		m.counts.addOutOfScope(o.OutOfScope)
	}
	for _, cookie := range o.Cookies {
		saveCookie(m.txContext, cookie)
	}
	if o.Cached != nil {
		m.responses.save(&r, o.Cached)
	}
	if o.Robots != nil {
		saveRobots(m.Conn, o.Robots)
	}
	if o.AddToScope != "" {
		addToScope(m.txContext, o.AddToScope)
	}
}

// replaceBySuccessor queues a request's successor in its place, and reports whether it did.
// The request's row stays, to hold its key.
func (m *commit) replaceBySuccessor(r, successor *crawl.Request) bool {
	if successor == nil || m.requests.byKey[successor.Key] != nil {
		return false
	}
	m.requests.enqueue(successor, m.SQL("SELECT parent FROM requests WHERE id = ?").Int64(r.ID).Number())
	m.SQL("UPDATE requests SET state = :reserved, parent = id, data = NULL WHERE id = ?").Int64(r.ID).Exec()
	return true
}

// applyYield stores what the handler made. If r turns out to redirect to another request's page, or the yield cannot
// be stored, it changes r to say so and returns false. A rerun adds nothing to the counts a second time.
func (m *commit) applyYield(r *crawl.Request, o *crawl.Outcome, rerun bool) bool {
	finalKey := r.Key
	if r.Hop != nil && r.State != crawl.Failed { // a failure has no page that could be another request's
		var duplicate bool
		if finalKey, duplicate = m.requests.finalKey(r); duplicate {
			r.Reason = crawl.NewReason("an alias: another request has the page that it redirects to")
			return false
		}
		if r.Hop.Duplicate { // the handler was skipped, but the request that had the page has since been redirected away
			r.State = crawl.Pending
			return false
		}
	}
	if err := m.state.apply(o.StateChanges, rerun); err != nil {
		r.State, r.Category, r.Reason = crawl.Failed, crawl.Parse, crawl.NewReason(err.Error())
		return false
	}
	if finalKey != r.Key {
		m.requests.reserveKey(finalKey, r)
	}
	for _, key := range o.Visited {
		m.requests.reserveKey(key, r)
	}
	if !rerun {
		m.noteConflictingData(r, o.Links)
	}
	var added []*crawl.Request
	for _, link := range o.Links {
		isNew := m.requests.enqueue(link, r.ID)
		if isNew || !rerun {
			m.counts.addDiscovered(link)
		}
		if isNew && link.State != crawl.Dropped {
			added = append(added, link)
		}
	}
	m.watchGrowth(r, added, len(o.Items))
	if o.Unread != "" {
		r.Reason = crawl.NewReason(crawl.UnreadNote + o.Unread)
		if !rerun {
			m.counts.add(countUnread, 1)
		}
	}
	if o.Partial {
		m.counts.add(countPartial, 1)
	}
	m.items.save(r, o.Items, rerun)
	for itemType, total := range o.Totals {
		// A replay's first total replaces the stored one, since a wrong total may be what the replay is meant to mend.
		m.counts.saveTotal(itemType, total, o.Replayed && !m.memory.hasTotal[itemType])
		m.memory.hasTotal[itemType] = true
	}
	if !rerun {
		m.counts.addDiscovered(slices.Concat(o.OutOfScope, o.TooLong)...)
		m.counts.addOutOfScope(o.OutOfScope)
		m.counts.add(countTooLong, int64(len(o.TooLong)))
	}
	return true
}

// noteConflictingData counts the links that will be taken for duplicates although they carry other data. Links to pages of r's
// own kind are left out, since a site's menu carries the data of whatever page it is on.
func (m *commit) noteConflictingData(r *crawl.Request, links []*crawl.Request) {
	var conflicts int64
	var ids []int64
	data, first := map[int64][]byte{}, map[crawl.Key][]byte{}
	for _, link := range links {
		known := m.requests.byKey[link.Key]
		switch earlier, isRepeat := first[link.Key]; {
		case len(link.Data) == 0 || link.CustomKey || link.Label == r.Label || link.Label == crawl.StartLabel || link.SameDepth:
		case known != nil && data[known.id] == nil:
			ids, data[known.id] = append(ids, known.id), link.Data
		case !isRepeat:
			first[link.Key] = link.Data
		case !bytes.Equal(earlier, link.Data):
			conflicts++
		}
	}
	if len(ids) > 0 {
		m.SQL("SELECT id, data FROM requests WHERE id = ANY(?1)").Int64s(ids).Each(func(row *sqldb.Row) {
			if !bytes.Equal(data[row.Int64()], row.Blob()) {
				conflicts++
			}
		})
	}
	if conflicts > 0 {
		m.state.count(crawl.NoteConflictingData, conflicts)
	}
}
