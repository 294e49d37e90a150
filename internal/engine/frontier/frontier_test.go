package frontier

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// queue is a naive in-memory queue. It is both the frontier's source and the model that the frontier's choices are checked
// against.
type queue struct {
	hosts          map[string]*crawl.Host
	entries        map[string][]crawl.QueueEntry
	turn, position int64
}

func newQueue() *queue {
	return &queue{hosts: map[string]*crawl.Host{}, entries: map[string][]crawl.QueueEntry{}}
}

func (q *queue) QueueEntries(host string, limit int) ([]crawl.QueueEntry, error) {
	return slices.Clone(q.entries[host][:min(limit, len(q.entries[host]))]), nil
}

func (q *queue) Host(name string) (crawl.Host, error) { return crawl.Host{Name: name}, nil }

func (q *queue) waiting() (hosts []crawl.Host) {
	for name, h := range q.hosts {
		if entries := q.entries[name]; len(entries) > 0 {
			h.Priority = entries[0].Priority
			hosts = append(hosts, *h)
		}
	}
	slices.SortFunc(hosts, func(a, b crawl.Host) int { return cmp.Or(b.Priority-a.Priority, int(a.Turn-b.Turn)) })
	return hosts
}

func (q *queue) EachHost(visit func(crawl.Host) bool) error {
	slices.Values(q.waiting())(visit)
	return nil
}

func (q *queue) add(host string, priority int) []crawl.Arrival {
	if q.hosts[host] == nil {
		q.turn++
		q.hosts[host] = &crawl.Host{Name: host, Turn: q.turn}
	}
	q.position++
	entry := crawl.QueueEntry{ID: q.position, Priority: priority, Position: q.position}
	q.entries[host] = append(q.entries[host], entry)
	slices.SortStableFunc(q.entries[host], func(a, b crawl.QueueEntry) int { return b.Priority - a.Priority })
	q.hosts[host].Priority = q.entries[host][0].Priority
	return []crawl.Arrival{{Host: *q.hosts[host], First: entry}}
}

func (q *queue) commit(f *Frontier, now time.Time, claims ...*Slot) {
	for _, h := range f.ChangedHosts(now) {
		q.hosts[h.Name], q.turn = &h, max(q.turn, h.Turn)
	}
	for _, s := range claims {
		q.entries[s.host.Name] = slices.DeleteFunc(q.entries[s.host.Name], func(t crawl.QueueEntry) bool { return t.ID == s.ID })
	}
}

func TestOrderAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const perHost = 2
		now, q := time.Unix(1e9, 0), newQueue()
		config := Config{
			Limits: func(string) HostLimits { return HostLimits{Concurrency: perHost} }, Patience: time.Hour,
			MaxHosts: rapid.SampledFrom([]int{2, 8, 100}).Draw(t, "hosts in memory"),
		}
		f := New(q, config, now)
		var active []*Slot
		next := func(t *rapid.T) {
			var want int64
			for _, h := range q.waiting() {
				limit := perHost
				if h.Pauses > 0 {
					limit = 1
				}
				for _, s := range active {
					if s.host.Name == h.Name {
						limit--
					}
				}
				if limit > 0 && !h.PausedUntil.After(now) {
					want = q.entries[h.Name][0].ID
					break
				}
			}
			slot, _ := f.Next(now)
			if slot == nil && want == 0 {
				return
			}
			if slot == nil || slot.ID != want {
				t.Fatalf("got %+v, want request %d", slot, want)
			}
			q.commit(f, now, slot)
			if f.Begin(slot, now) != SendNow {
				t.Fatal("the slot did not begin")
			}
			active = append(active, slot)
			q.commit(f, now)
		}
		t.Repeat(map[string]func(*rapid.T){
			"next": next, "next again": next,
			"add": func(t *rapid.T) {
				for range rapid.IntRange(1, 5).Draw(t, "n") {
					host := fmt.Sprint(rapid.IntRange(0, 20).Draw(t, "host"))
					f.AddArrivals(q.add(host, rapid.IntRange(-1, 1).Draw(t, "priority")), now)
				}
			},
			"finish": func(t *rapid.T) {
				if len(active) == 0 {
					t.Skip()
				}
				signal := rapid.SampledFrom([]Signal{Served, Served, RobotsUnavailable}).Draw(t, "signal")
				f.Finish(active[0], Report{Signal: signal, RetryAfter: 2 * rescanInterval}, now)
				active = active[1:]
				q.commit(f, now)
			},
			"wait": func(*rapid.T) { now = now.Add(rescanInterval) },
			"sweep": func(t *rapid.T) {
				q.add(fmt.Sprint(rapid.IntRange(0, 20).Draw(t, "host")), 2)
				f.Turn = q.turn
				f.Reset(now)
			},
			"restart": func(*rapid.T) {
				config.Turn, active = q.turn, nil
				f = New(q, config, now)
			},
		})
	})
}

func TestMemoryHoldsABoundedSlice(t *testing.T) {
	now, q := time.Unix(1e9, 0), newQueue()
	f := New(q, Config{Limits: func(string) HostLimits { return HostLimits{Concurrency: 1} }, MaxHosts: 64}, now)
	for i := range 2000 {
		f.AddArrivals(q.add(fmt.Sprint(i%1000), 0), now)
	}
	for i := range int64(2000) {
		slot, _ := f.Next(now)
		if slot == nil || slot.ID != i+1 || len(f.hosts) > 2*64 {
			t.Fatalf("turn %d: got %+v with %d hosts in memory", i, slot, len(f.hosts))
		}
		q.commit(f, now, slot)
		f.Begin(slot, now)
		f.Finish(slot, Report{Signal: Served}, now)
	}
}

// busyHost returns a frontier with one host, which has just responded quickly and has both of its allowed requests in
// flight.
func busyHost(now time.Time) (*Frontier, *queue, []*Slot) {
	q := newQueue()
	for range 50 {
		q.add("a", 0)
	}
	f := New(q, Config{Limits: func(string) HostLimits { return HostLimits{Concurrency: 2} }, Patience: time.Hour}, now)
	var active []*Slot
	for i := range 12 {
		slot, _ := f.Next(now)
		q.commit(f, now, slot)
		f.Begin(slot, now)
		if i < 10 {
			f.Finish(slot, Report{Signal: Served}, now)
		} else {
			active = append(active, slot)
		}
	}
	return f, q, active
}

func TestAClaimAheadIsRequeuedWhenThingsChange(t *testing.T) {
	for name, change := range map[string]func(*Frontier, *queue, []*Slot, *time.Time){
		"a pause": func(f *Frontier, _ *queue, active []*Slot, now *time.Time) {
			f.Finish(active[0], Report{Signal: RateLimited}, *now)
		},
		"a higher priority": func(f *Frontier, q *queue, _ []*Slot, now *time.Time) { f.AddArrivals(q.add("a", 1), *now) },
		"a stall":           func(_ *Frontier, _ *queue, _ []*Slot, now *time.Time) { *now = now.Add(time.Second) },
	} {
		now := time.Unix(1e9, 0)
		f, q, active := busyHost(now)
		slot, _ := f.NextAhead(now)
		q.commit(f, now, slot)
		if f.Begin(slot, now) != HostBusy {
			t.Fatal("a third request began at a host that allows two")
		}
		change(f, q, active, &now)
		if f.Begin(slot, now) != Requeue {
			t.Errorf("it was kept after %s", name)
		}
	}
}

func TestABurstOfRateLimitsCountsOnce(t *testing.T) {
	now := time.Unix(1e9, 0)
	f, _, active := busyHost(now)
	for _, slot := range active {
		f.Finish(slot, Report{Signal: RateLimited}, now)
	}
	if h := f.hosts["a"]; h.Pauses != 1 || h.Slowdowns != 1 || f.NextWake().Sub(now) > 1250*time.Millisecond {
		t.Errorf("%+v", h.Host)
	}
}
