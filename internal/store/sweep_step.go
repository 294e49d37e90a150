package store

import (
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// sweepStep is the transaction of one step of a sweep.
type sweepStep struct {
	*tx
	id int64
}

// run carries out the decisions, and returns those that took effect. It asks again about a request that has changed since it
// was read.
func (t sweepStep) run(decided []crawl.Swept, ask func([]*crawl.Request) []crawl.Swept) []crawl.Swept {
	done, stale := t.apply(decided)
	if len(stale) > 0 {
		var fresh []*crawl.Request
		t.SQL(selectBrief + "WHERE r.id = ANY(?1)").Int64s(stale).Each(func(r *sqldb.Row) { fresh = append(fresh, scanBrief(r)) })
		more, _ := t.apply(ask(fresh))
		done = append(done, more...)
	}
	undone := map[int64]bool{}
	for _, s := range done {
		earlier := s.Request.Sweep
		// The earlier sweep is ended, since if it were continued it would skip what is being put back.
		if earlier != 0 && s.Retry && !undone[earlier] {
			undone[earlier] = true
			t.SQL("UPDATE sweeps SET ended = active WHERE crawl = :crawl AND id = ? AND ended = 0").Int64(earlier).Exec()
		}
	}
	if len(done) > 0 {
		t.sweeps++
		t.workers.wakeAll()
	}
	return done
}

// apply leaves a request alone if it has changed since it was read, and returns its id in stale.
func (t sweepStep) apply(decided []crawl.Swept) (done []crawl.Swept, stale []int64) {
	done = make([]crawl.Swept, 0, len(decided))
	for _, s := range decided {
		change, state := t.statementFor(s)
		change.OnChange(func(changed bool) {
			if r := s.Request; !changed {
				stale = append(stale, r.ID)
			} else if done = append(done, s); state != r.State {
				t.counts.addRequest(r, r.State, -1)
				t.counts.addRequest(r, state, 1)
			}
		})
	}
	t.Wait()
	return done, stale
}

// statementFor returns the statement for a decision, and the state in which it leaves the request.
func (t sweepStep) statementFor(s crawl.Swept) (sqldb.Query, crawl.State) {
	const (
		set       = "UPDATE requests SET rank = ?5"
		swept     = set + ", sweep = ?6, updated = ?7, reason = '', category = ''"
		unchanged = " WHERE id = ?1 AND state + 0 = ?2 AND updated = ?3 AND rank = ?4"
	)
	r, priority := s.Request, s.Request.Priority
	if s.Priority != nil {
		priority = *s.Priority
	}
	bind := func(text string) sqldb.Query {
		return t.SQL(text).Int64(r.ID).Int(int(r.State)).Time(r.Updated).Rank(r.Priority).Rank(priority)
	}
	switch h := t.hosts.get(hostOf(r)); {
	case s.Drop:
		h.dirty = true
		return bind(swept + ", state = :dropped" + unchanged).Int64(t.id).Time(t.now), crawl.Dropped
	case s.Retry:
		// A request that was pending, or that a sweep dropped, keeps its position, so undoing a drop restores the order.
		original := t.hosts.get(weburl.URL(r.URL).Host())
		keepsPosition := r.State == crawl.Pending || r.State == crawl.Dropped && r.Sweep != 0
		h.dirty = true
		t.hosts.resetHead(original)
		const afresh = `, state = :pending, status = 0, host = ?8, place = CASE WHEN ?9 = 1 THEN place ELSE ?10 END,
			not_before = CASE WHEN state = :dropped THEN not_before ELSE 0 END, attempts = 0,
			refusals = 0, refused_at = 0, crashes = 0, kills = 0, marked_by = 0, hops = 0, hop_url = NULL, hop_key = NULL`
		return bind(swept + afresh + unchanged).
			Int64(t.id).Time(t.now).Int64(original.id).Bool(keepsPosition).Int64(t.nextPosition()), crawl.Pending
	default:
		t.hosts.resetHead(h)
		return bind(set + unchanged), r.State
	}
}
