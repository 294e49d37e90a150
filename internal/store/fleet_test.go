package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func firstWorker(t *testing.T, location string) *fixture {
	t.Helper()
	return newFixture(t, must(Locate(location))).join(time.Hour)
}

// join returns another worker of the crawl.
func (f *fixture) join(lease time.Duration) *fixture {
	g := *f
	g.store = must(f.at.OpenForRun(f.name, Options{Lease: lease}))
	f.Cleanup(func() { check(g.store.Close()) })
	must(g.store.Begin(f.start()))
	g.commit(crawl.Batch{})
	return &g
}

// poll is an empty commit, late enough to balance the fleet.
func (f *fixture) poll(idle bool) *crawl.CommitResult {
	f.now = f.now.Add(time.Second)
	return f.commit(crawl.Batch{Idle: idle})
}

func (f *fixture) exec(sql string) {
	check(f.store.db.Do(driver.Write, func(w sqldb.Conn) { w.SQL(sql).Exec() }))
}

// freeze makes it seem that the worker has not renewed its lease for long.
func (f *fixture) freeze() {
	f.exec(fmt.Sprint("UPDATE leases SET term = 0 WHERE run = ", f.store.run))
}

func (f *fixture) hosts() (names []string) {
	check(f.store.EachHost(func(h crawl.Host) bool {
		names = append(names, h.Name)
		return true
	}))
	return names
}

func (f *fixture) claimAt(host string) *crawl.Request {
	id := must(f.store.QueueEntries(host, 1))[0].ID
	return f.commit(crawl.Batch{Claims: []int64{id}}).Claimed[id]
}

func TestAFrozenWorkerWritesNothingWhenItWakes(t *testing.T) {
	a := firstWorker(t, pgtest.Store(t))
	held := a.claim(1)[0]
	equal(a, "the feed's writer", must(a.store.TakeFeed("f")), crawl.ThisRun)
	b := a.join(time.Hour)
	b.poll(false)
	equal(a, "while it lives", []int{int(b.status().Requests.InFlight), len(b.status().Workers)}, []int{1, 2})
	equal(a, "the feed's writer", must(b.store.TakeFeed("f")), crawl.BusyRun)

	a.freeze()
	equal(a, "arrivals", len(b.poll(false).Arrivals), 1)
	equal(a, "the feed's writer", must(b.store.TakeFeed("f")), crawl.ThisRun)
	equal(a, "crashes", b.claim(1)[0].Crashes, 1)
	_, err := a.store.Commit(&crawl.Batch{Outcomes: []*crawl.Outcome{done(held, crawl.Yield{})}})
	for _, err := range []error{err, a.store.SaveFeed(&crawl.Feed{Name: "f"}), a.store.End(a.now, crawl.Finished, "")} {
		equal(a, "lost", errors.Is(err, crawl.ErrLeaseLost), true)
	}
	s := b.status()
	equal(a, "afterwards",
		fmt.Sprint(s.Requests.Done, len(s.Feeds), len(s.Workers), " ", s.Runs[0].Outcome, " ", s.Runs[1].Outcome),
		"0 0 1 interrupted running")
}

func TestALeaseIsKeptWhileTheLoopIsHeldUp(t *testing.T) {
	a := firstWorker(t, pgtest.Store(t))
	b := a.join(time.Second)
	// Each round waits for a renewal, with the crawl's lock taken; together they are longer than the lease.
	for range 7 {
		check(a.store.write(func(*tx) {
			for seen := b.store.lease.Renewed.Load(); seen == b.store.lease.Renewed.Load(); {
				b.status()
			}
		}))
		a.poll(false)
	}
	equal(a, "workers", len(a.status().Workers), 2)
}

func TestNobodyIsTakenForDeadJustAfterAnOutage(t *testing.T) {
	a := firstWorker(t, pgtest.Store(t))
	b := a.join(time.Hour)
	b.freeze()
	a.store.lease.Renewed.Store(new(time.Now().Add(-time.Hour)))
	equal(a, "before its own lease is renewed", a.poll(false).Workers, 2)
	a.store.lease.Renewed.Store(new(time.Now()))
	a.store.lease.SteadySince.Store(new(time.Now()))
	equal(a, "just after", a.poll(false).Workers, 2)
	a.store.lease.SteadySince.Store(new(time.Now().Add(-time.Hour)))
	equal(a, "a lease later", a.poll(false).Workers, 1)
}

func TestANewcomerGivesTheOthersTimeToRenew(t *testing.T) {
	a := newFixture(t, must(Locate(pgtest.Store(t)))).join(3 * time.Second)
	// A lease that is long overdue, as after an outage of the way to the database.
	a.exec("DO $$ BEGIN PERFORM pg_sleep_until(pg_postmaster_start_time() + interval '3 s'); END $$") // which alone would save it
	a.exec("UPDATE leases SET renewed = renewed - interval '1 hour'")
	equal(a, "workers", len(a.join(time.Hour).status().Workers), 2)
}

func TestAHostMovesOnlyWithNothingInFlight(t *testing.T) {
	a := firstWorker(t, pgtest.Store(t))
	a.discover(requestAt(1, "/1"), requestAt(1, "/2"), requestAt(2, "/1"), requestAt(2, "/2"))
	held := map[string]*crawl.Request{"h1.test:80": a.claimAt("h1.test:80"), "h2.test:80": a.claimAt("h2.test:80")}
	b := a.join(time.Hour)
	leaving := a.poll(false).HandedOver
	if len(leaving) != 1 {
		t.Fatalf("%q are leaving", leaving)
	}
	host := leaving[0]
	a.poll(false)
	equal(a, "claims on its way", []*crawl.Request{a.claimAt(host), b.claimAt(host)}, []*crawl.Request{nil, nil})

	pause := crawl.Host{Name: host, PausedUntil: a.now.Add(time.Minute), PauseReason: "429"}
	a.commit(crawl.Batch{Outcomes: []*crawl.Outcome{done(held[host], crawl.Yield{})}, Hosts: []crawl.Host{pause}})
	equal(a, "arrival", b.poll(false).Arrivals[0].Host, pause)
	a.commit(crawl.Batch{Hosts: []crawl.Host{{Name: host}}}) // it is no longer a's to say
	equal(a, "afterwards", fmt.Sprint(len(a.hosts()), b.hosts(), a.claimAt(host) == nil, len(a.status().Paused)),
		fmt.Sprint(1, leaving, true, 1))
	equal(a, "claimed", b.claimAt(host) != nil, true)
}

func TestAFleetIsQuietOnlyWhenNoWorkerCanAddToIt(t *testing.T) {
	a := firstWorker(t, pgtest.Store(t))
	b := a.join(time.Hour)
	first := a.claim(1)[0]
	equal(a, "with a page in flight elsewhere", b.poll(true).AllIdle, false)
	a.commit(crawl.Batch{
		Outcomes: []*crawl.Outcome{done(first, crawl.Yield{Links: []*crawl.Request{requestAt(1, "/"), requestAt(2, "/")}})},
	})
	equal(a, "before the other has heard of its request", a.poll(true).AllIdle, false)
	result := b.poll(true)
	equal(a, "as it hears", fmt.Sprint(result.AllIdle, len(result.Arrivals)), "false 1")
	equal(a, "when both have given up", []bool{b.poll(true).AllIdle, a.poll(true).AllIdle}, []bool{true, true})
	b.commit(crawl.Batch{Final: true})
	result = a.poll(true)
	equal(a, "when one leaves its hosts", fmt.Sprint(result.AllIdle, len(a.hosts())), "false 2")
}

func TestWhatNeedsACrawlToItselfIsRefused(t *testing.T) {
	a := firstWorker(t, pgtest.Store(t))
	other := must(a.at.OpenForRun(a.name, Options{}))
	defer other.Close()
	begin := func(change func(*crawl.RunSpec)) error {
		start := a.start()
		change(start)
		_, err := other.Begin(start)
		return err
	}
	_, err := other.Refresh(a.now, "", true)
	for want, err := range map[string]error{
		"is running, in process": err,
		"is working window 1":    begin(func(s *crawl.RunSpec) { s.Window = "2" }),
		"stop it or wait":        begin(func(s *crawl.RunSpec) { s.Exclusive = true }),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	a.freeze()
	check(begin(func(s *crawl.RunSpec) { s.Window, s.Exclusive = "2", true }))
	if _, err := a.store.Begin(a.start()); err == nil || !strings.Contains(err.Error(), "replayed") {
		t.Errorf("joining a replay: %v", err)
	}
}

func TestTenWorkersStartTogetherAndNoItemIsSkipped(t *testing.T) {
	const workers, hosts, pages = 10, 20, 10
	for kind, location := range map[string]func(testing.TB) string{"direct": pgtest.Store, "pooled": pgtest.PooledStore} {
		t.Run(kind, func(t *testing.T) {
			f := newFixture(t, must(Locate(location(t))))
			var fleet sync.WaitGroup
			var mu sync.Mutex
			var log []int64 // as a feed sees it, with a cursor that never looks back
			for range workers {
				fleet.Go(func() {
					w := f.join(time.Hour)
					for quiet := false; !quiet; {
						quiet = w.work(hosts, pages)
						mu.Lock()
						for _, r := range must(w.store.Records(append([]int64{0}, log...)[len(log)], 1<<30)) {
							log = append(log, r.Seq)
						}
						mu.Unlock()
					}
				})
			}
			fleet.Wait()
			w := f.join(time.Hour)
			equal(f, "requests, and items seen", []int64{w.status().Requests.Done, int64(len(log))},
				[]int64{hosts*pages + 1, hosts*pages + 1})
			equal(f, "problems", must(w.store.Verify()), nil)
		})
	}
}

// work does a page of each of its hosts. Every page links to all, in an order
// of its own, which is what makes plain inserts deadlock.
func (f *fixture) work(hosts, pages int) (quiet bool) {
	var batch crawl.Batch
	for _, host := range f.hosts() {
		if r := f.claimAt(host); r != nil {
			yield := crawl.Yield{Items: []crawl.Item{{Type: "t", Key: r.URL, Fields: []byte("{}")}}}
			for _, i := range rand.Perm(hosts * pages) {
				if r.URL != "http://a.test/" || i < hosts {
					yield.Links = append(yield.Links, requestAt(i%hosts, fmt.Sprint("/", i)))
				}
			}
			batch.Outcomes = append(batch.Outcomes, done(r, yield))
		}
	}
	if len(batch.Outcomes) > 0 {
		f.commit(batch)
		return false
	}
	return f.poll(true).AllIdle && f.status().Requests.Left() == 0
}

func TestAWriterThatStopsDoesNotStopTheFleet(t *testing.T) {
	server := pgtest.Shared(t)
	var stall atomic.Bool
	stalled := make(chan struct{})
	proxy := server.Proxy(t, func() pgtest.Fault {
		if stall.Swap(false) {
			close(stalled)
			return pgtest.Stall
		}
		return pgtest.None
	})
	location := pgtest.Fresh(proxy)
	a := newFixture(t, must(Locate(location))).join(time.Second)
	direct := *a
	direct.at = must(Locate(strings.Replace(location, proxy, server.Address(), 1)))
	b := direct.join(time.Second)

	var stopped sync.WaitGroup
	holding, wake := make(chan struct{}), make(chan struct{})
	stopped.Go(func() { // between two round trips
		check(a.store.write(func(t *tx) {
			t.sweeps++
			select {
			case holding <- struct{}{}:
				<-wake
			case <-wake:
			}
		}))
	})
	<-holding
	b.poll(false)
	close(wake)
	stopped.Wait()

	stall.Store(true)
	stopped.Go(func() { // in the middle of one
		check(a.store.write(func(t *tx) {
			t.sweeps++
			addToScope(t.txContext, strings.Repeat("x", 5000))
		}))
	})
	<-stalled
	b.poll(false)
	stopped.Wait()
	check(b.store.write(func(t *tx) { equal(a, "each took effect once", t.sweeps, 2) }))
}
