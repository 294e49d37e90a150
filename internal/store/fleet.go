package store

import (
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
)

const (
	// checkPeersEvery is how often a worker looks for peers that are dead or have too little to do.
	checkPeersEvery = 50 * time.Millisecond
	// rebalanceEvery is how often it evens out the numbers of hosts.
	rebalanceEvery = time.Second
	// enoughHosts caps the count of a worker's hosts, since a worker that has this many needs no more.
	enoughHosts = 2000
	// maxMovedHosts is how many hosts one transaction moves.
	maxMovedHosts = 500
)

// balancer does one worker's part in spreading the hosts over a fleet, as part of a commit.
//
// A host belongs to one worker, which alone claims its requests, so that the host's limits hold across the fleet.
// It passes to another worker only when the first has nothing in flight there, or has ended.
type balancer struct {
	*tx
	batch *crawl.Batch
	times *balanceTimes
	// moving are the hosts that are being handed over, between any two workers.
	moving []*host
}

// balanceTimes are when a run last checked its peers, and when it last evened out the hosts.
type balanceTimes struct{ checkedPeers, rebalanced time.Time }

// prefetch reads the hosts that are being handed over, and takes in the requests that peers have added at this run's hosts.
func (b *balancer) prefetch() {
	b.SQL(selectHost + "WHERE heir > 0 AND " + inCrawl("heir")).
		Later(func(r *sqldb.Row) { b.moving = append(b.moving, b.hosts.scan(r)) })
	b.SQL(selectHost + "WHERE run = ? AND news_place > 0 LIMIT ?").Int64(b.run).Int(maxMovedHosts).Later(func(r *sqldb.Row) {
		h := b.hosts.scan(r)
		b.hosts.arrivals[h], h.newHead, h.dirty = h.newHead, crawl.QueueEntry{}, true
	})
}

// step completes the handovers that can be completed, and returns the names of the hosts that this run begins to hand over.
func (b *balancer) step() (handedOver []string) {
	me := b.workers.get(b.run)
	if b.batch.Final {
		me.state, me.hosts = closing, 0
	}
	for _, h := range b.moving {
		if b.hosts.isOurs(h) && !b.hasRequestInFlight(h) {
			b.hosts.handTo(h, b.workers.get(h.successor))
		}
	}
	if !b.batch.Idle && !b.batch.Final && b.now.Sub(b.times.checkedPeers).Abs() < checkPeersEvery {
		return nil
	}
	b.times.checkedPeers = b.now
	takeOver(b.tx, b.workers.expiredPeers())
	b.hosts.flush()
	if me.state != closing {
		b.SQL("SELECT count(*) FROM (SELECT 1 FROM hosts WHERE run = ? AND rank IS NOT NULL LIMIT ?) AS waiting").
			Int64(b.run).Int(enoughHosts).Later(func(r *sqldb.Row) { me.hosts = r.Int64() })
	}
	for _, h := range b.orphans() {
		b.hosts.assign(h)
	}
	return b.shedSurplus(me)
}

func (b *balancer) hasRequestInFlight(h *host) bool {
	return b.SQL("SELECT id FROM requests WHERE state = :in_flight AND run = ? AND host = ? LIMIT 1").
		Int64(b.run).Int64(h.id).Number() != 0
}

// selectHostsWithWork selects those of the runs from ?1 to ?2.
const selectHostsWithWork = selectHost + "WHERE run BETWEEN ?1 AND ?2 AND rank IS NOT NULL ORDER BY run, rank, turn, id LIMIT ?3"

// orphans returns some hosts that have work and no worker. Their runs lie in the gaps between the ids of the live workers.
func (b *balancer) orphans() (hosts []*host) {
	from := b.BaseID
	readGap := func(to int64) {
		if from <= to {
			b.SQL(selectHostsWithWork).Int64(from).Int64(to).Int(maxMovedHosts).
				Later(func(r *sqldb.Row) { hosts = append(hosts, b.hosts.scan(r)) })
		}
	}
	for _, w := range b.workers.all {
		if w.state != closing {
			readGap(w.run - 1)
			from = w.run + 1
		}
	}
	readGap(b.BaseID + driver.IDsPerCrawl - 1)
	b.Wait()
	return hosts
}

// shedSurplus begins to hand some of this worker's hosts to peers that have fewer, and returns their names.
func (b *balancer) shedSurplus(me *worker) (names []string) {
	incoming := map[int64]int64{} // by run: hosts on their way to it, less those on their way from it
	for _, h := range b.moving {
		if h.successor != 0 {
			incoming[h.successor]++
			incoming[h.run]--
		}
	}
	rebalancing := b.now.Sub(b.times.rebalanced).Abs() >= rebalanceEvery
	if rebalancing {
		b.times.rebalanced = b.now
	}
	// Nothing is fetched from a host while it moves. So a host moves at once only if this worker is at capacity
	// and the peer is less busy. Otherwise it moves only now and then, to even out a large difference.
	nextSuccessor := func() *worker {
		peer := b.workers.leastLoaded(incoming)
		if peer == nil {
			return nil
		}
		mine, theirs := me.hosts+incoming[me.run], peer.hosts+incoming[peer.run]
		if b.batch.AtCapacity && mine > theirs+1 && peer.inFlight < me.inFlight || rebalancing && mine > 3*theirs/2+1 {
			return peer
		}
		return nil
	}
	if nextSuccessor() == nil {
		return nil
	}
	var ours []*host
	b.SQL(selectHostsWithWork).Int64(b.run).Int64(b.run).Int(maxMovedHosts).
		Each(func(r *sqldb.Row) { ours = append(ours, b.hosts.scan(r)) })
	for _, h := range ours {
		if successor := nextSuccessor(); successor != nil && b.hosts.isOurs(h) && h.successor == 0 {
			h.successor, h.newHead, h.dirty = successor.run, crawl.QueueEntry{}, true
			incoming[successor.run]++
			incoming[me.run]--
			names = append(names, h.Name)
		}
	}
	return names
}
