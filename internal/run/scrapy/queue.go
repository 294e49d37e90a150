package scrapy

import (
	"math"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/store"
)

// queue carries out the add-on's steps. It commits and claims as the engine does, but leaves the pacing to Scrapy.
type queue struct {
	store    *store.Crawl
	frontier *frontier.Frontier
	window   string
	claimed  map[int64]*crawl.Request
}

func newQueue(c *store.Crawl, start *crawl.RunStart) *queue {
	unlimited := func(string) frontier.HostLimits { return frontier.HostLimits{Concurrency: math.MaxInt} }
	return &queue{
		store: c, window: start.Window, claimed: map[int64]*crawl.Request{},
		frontier: frontier.New(c, frontier.Config{Limits: unlimited, Turn: start.Turn}, time.Now()),
	}
}

// step commits what has ended, and then claims more in a second transaction, so that new links count in the choice.
func (q *queue) step(s *step) (*stepped, error) {
	reply := &stepped{}
	batch, err := q.batchOf(s)
	if err != nil {
		return nil, err
	}
	if batch.Final || len(batch.Outcomes)+len(batch.Starts)+len(batch.State)+len(batch.Cookies) > 0 {
		if _, err := q.commit(batch, reply); err != nil || s.Final {
			return nil, err
		}
	}
	if err := q.claim(s, reply); err != nil {
		return nil, err
	}
	reply.Users, err = q.usersOf(s.Ask)
	return reply, err
}

func (q *queue) batchOf(s *step) (*crawl.Batch, error) {
	batch := &crawl.Batch{
		Starts: toRequests(s.Starts), State: q.stateChanges(s.State), Cookies: toCookieRows(s.Cookies, time.Now()),
		Final: s.Final, AtCapacity: s.Want == 0,
	}
	for _, p := range s.Pages {
		outcome, err := p.outcome(q.claimed[p.ID])
		if err != nil {
			return nil, err
		}
		delete(q.claimed, p.ID)
		batch.Outcomes = append(batch.Outcomes, outcome)
	}
	if s.Final {
		for _, r := range q.claimed {
			r.State = crawl.Pending
			batch.Outcomes = append(batch.Outcomes, &crawl.Outcome{Request: r})
		}
	}
	return batch, nil
}

func (q *queue) claim(s *step, reply *stepped) error {
	batch, now := &crawl.Batch{}, time.Now()
	var slots []*frontier.Slot
	for len(slots) < s.Want {
		slot, err := q.frontier.Next(now)
		if err != nil {
			return err
		} else if slot == nil {
			break
		}
		slots, batch.Claims = append(slots, slot), append(batch.Claims, slot.ID)
	}
	batch.AtCapacity, batch.Idle = len(slots) == s.Want, s.Idle && len(slots) == 0
	result, err := q.commit(batch, reply)
	if err != nil {
		return err
	}
	for _, slot := range slots {
		q.frontier.Cancel(slot, now) // the frontier only orders requests here, and need not know when one ends
		if r := result.Claimed[slot.ID]; r != nil {
			q.claimed[r.ID] = r
			reply.Claimed = append(reply.Claimed, claimed{r.ID, key(r.Key), r.Priority, r.Data})
		}
	}
	reply.AllIdle, reply.Totals = result.AllIdle, totalsOf(&result.Before)
	return nil
}

func (q *queue) commit(batch *crawl.Batch, reply *stepped) (*crawl.CommitResult, error) {
	batch.Now = time.Now()
	batch.Hosts = q.frontier.ChangedHosts(batch.Now)
	result, err := q.store.Commit(batch)
	if err != nil {
		return nil, err
	}
	q.frontier.HandOver(result.HandedOver)
	if q.frontier.AddArrivals(result.Arrivals, batch.Now); result.QueueChanged {
		q.frontier.Reset(batch.Now)
	}
	reply.Workers, reply.Cookies = result.Workers, append(reply.Cookies, fromCookieRows(result.Cookies)...)
	return result, nil
}

func (q *queue) usersOf(keys []key) (ids []int64, _ error) {
	if len(keys) == 0 {
		return nil, nil
	}
	users, err := q.store.KeyUsers(toKeys(keys))
	for _, k := range keys {
		ids = append(ids, users[crawl.Key(k)])
	}
	return ids, err
}
