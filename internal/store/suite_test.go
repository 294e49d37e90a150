package store

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/store/driver"
	"github.com/dogged-crawler/dogged/internal/store/sqldb"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

// TestSuite is the one suite that every kind of store must pass.
func TestSuite(t *testing.T) {
	for kind, location := range pgtest.StoreKinds {
		t.Run(kind, func(t *testing.T) { runSuite(t, must(Locate(location(t)))) })
	}
}

// runSuite gives each test its own crawl in one store, so a query that strays into another crawl fails too.
func runSuite(t *testing.T, at *Store) {
	for name, test := range map[string]func(*fixture){
		"a request comes back as it was stored":       roundTrip,
		"a page commits once":                         commitsOnce,
		"a page run again revises only what changed":  revises,
		"a replay is not cut short by its copies":     replaysCopies,
		"a removed item comes back in a replay":       comesBackInAReplay,
		"a removed item comes back in an old window":  comesBackInAnOldWindow,
		"a claim is conditional":                      claimsOnce,
		"a dead run's claims return to their places":  reclaims,
		"a page that kills runs alone fails":          failsKiller,
		"the cookie set last stands":                  keepsLastCookie,
		"retry reaches only what matches, in pages":   retries,
		"a held-back request arrives when it is due":  promotes,
		"a crawl is refused to a different spider":    refusesOtherSpider,
		"names from pages may be any bytes, and long": oddNames,
		"a crawl is deleted whole, and alone":         deletes,
		"verify finds damage":                         findsDamage,
		"a shorter route lowers a waiting page depth": lowersDepth,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, at)
			f.restart()
			test(f)
			if problems := must(f.store.Verify()); len(problems) > 0 {
				t.Errorf("verify: %q", problems)
			}
			check(f.store.Close())
		})
	}
}

func roundTrip(f *fixture) {
	want := request("/" + string(slices.Repeat([]byte("x"), 8000)))
	want.Method, want.Body, want.Data, want.Label = "POST", []byte("\x00\xff"), []byte(`{"a":1}`), "é'\""
	want.Header, want.Secrets = map[string][]string{"A": {"b"}}, map[string]string{"X": "Y"}
	want.Priority, want.Private, want.CustomKey = -3, true, true
	f.discover(want)
	got := f.claim(1)[0]
	want.ID, want.State, want.Referrer, want.Updated = got.ID, crawl.InFlight, "http://a.test/", f.now
	equal(f, "request", got, want)
}

func commitsOnce(f *fixture) {
	item := crawl.Item{Type: "t", Key: "k\x00\xff", Fields: []byte(`{"n":9007199254740993}`)}
	outcome := done(f.claim(1)[0], crawl.Yield{
		Links:        []*crawl.Request{request("/"), request("/a"), request("/a")},
		Items:        []crawl.Item{item, {Type: "t", Key: item.Key, Fields: []byte(`{}`)}},
		StateChanges: []crawl.StateChange{{Name: "n", Add: 2}, {Name: "s", Value: []byte(`"v"`)}},
	})
	f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{outcome, outcome}})
	f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{outcome}})
	f.restart()
	s := f.status()
	equal(f, "requests", s.Requests, crawl.RequestCounts{Discovered: 4, Accepted: 2, Pending: 1, Done: 1})
	equal(f, "items", s.Items, crawl.ItemCounts{Stored: 1, Duplicates: 1})
	equal(f, "counters", s.Counters, map[string]int64{"n": 2})
	equal(f, "state", string(must(f.store.State("s"))), `"v"`)
	equal(f, "records", must(f.store.Records(0, 9)), []crawl.Record{
		{Item: item, Seq: 1, URL: "http://a.test/", Window: "1", ObservedAt: f.now, Revision: 1, Version: "7"},
	})
}

func claimsOnce(f *fixture) {
	r := f.claim(1)[0]
	equal(f, "claimed again", len(f.commit(crawl.Batch{Claims: []int64{r.ID, 999}}).Claimed), 0)
	f.restart()
	f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{done(r, crawl.Yield{})}})
	equal(f, "done by a run that lost its claim", f.status().Requests.Done, 0)
}

func reclaims(f *fixture) {
	f.discover(request("/1"), request("/2"), request("/3"))
	before := must(f.store.QueueEntries(aHost, 9))
	f.claim(2)
	found := f.restart()
	equal(f, "found", []bool{found.FirstRun, found.Interrupted, found.Recovered == 2}, []bool{false, true, true})
	equal(f, "queue", must(f.store.QueueEntries(aHost, 9)), before)
	check(f.store.End(f.now, crawl.Stopped, ""))
	s := f.status()
	equal(f, "states", []string{s.State, s.Runs[0].Outcome, s.Runs[1].Outcome},
		[]string{crawl.Stopped, crawl.Interrupted, crawl.Stopped})
}

func failsKiller(f *fixture) {
	for crashes := range 8 {
		r := f.claim(1)[0]
		equal(f, "crashes", r.Crashes, crashes)
		if crashes >= 3 && crashes != 4 && crashes != 5 {
			f.commit(crawl.Batch{Handling: []int64{r.ID}})
		}
		f.restart()
	}
	equal(f, "failures", f.status().Failures, map[crawl.Category]int64{crawl.Crash: 1})
}

func keepsLastCookie(f *fixture) {
	f.discover(request("/1"), request("/2"))
	cookies := []crawl.Cookie{
		{Site: "a.test", Key: "s", Line: "s=\xff", SetAt: f.now.Add(time.Microsecond)},
		{Site: "a.test", Key: "s", Line: "s=old", SetAt: f.now},
	}
	for i, r := range f.claim(2) {
		outcome := done(r, crawl.Yield{})
		outcome.Cookies = cookies[i : i+1]
		f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{outcome}})
	}
	equal(f, "cookies", must(f.store.Cookies("a.test")), cookies[:1])
}

func retries(f *fixture) {
	const n = 600
	var links []*crawl.Request
	for i := range n {
		links = append(links, request(fmt.Sprint("/", i)))
	}
	f.discover(links...)
	var outcomes []*crawl.Outcome
	for i, r := range f.claim(n) {
		r.State, r.Category, r.Reason, r.Attempts = crawl.Failed, crawl.Categories[i%2], crawl.NewReason("why"), 4
		outcomes = append(outcomes, &crawl.Outcome{Request: r})
	}
	f.commit(crawl.Batch{Outcomes: outcomes})
	plan := &sweep.Plan{States: []crawl.State{crawl.Failed}, Decide: func(r *crawl.Request, _ time.Time) crawl.Decision {
		return crawl.Decision{Retry: r.Category == crawl.Categories[0]}
	}}
	equal(f, "retried", must(sweep.Requests(f.Context(), f.store, plan, nil)).Changed, n/2)
	equal(f, "noticed", []bool{f.commit(crawl.Batch{}).QueueChanged, f.commit(crawl.Batch{}).QueueChanged}, []bool{true, false})
	equal(f, "failures", f.status().Failures, map[crawl.Category]int64{crawl.Categories[1]: n / 2})
	listed := 0
	check(f.store.EachRequest(crawl.Filter{States: []crawl.State{crawl.Pending}}, func(r *crawl.Request) error {
		equal(f, "pending", fmt.Sprint(r.URL, r.Attempts), fmt.Sprint(links[2*listed].URL, 0))
		listed++
		return nil
	}))
	equal(f, "listed", listed, n/2)
}

func promotes(f *fixture) {
	later := request("/later")
	later.NotBefore = f.now.Add(time.Minute)
	result := f.discover(later)
	equal(f, "next due", result.NextDue, later.NotBefore)
	equal(f, "due early", len(result.Arrivals)+len(must(f.store.QueueEntries(aHost, 9))), 0)
	f.now = later.NotBefore
	result = f.commit(crawl.Batch{})
	equal(f, "arrival", []crawl.QueueEntry{result.Arrivals[0].First}, must(f.store.QueueEntries(aHost, 9)))
}

func refusesOtherSpider(f *fixture) {
	if _, err := f.store.Begin(&crawl.RunSpec{Now: f.now, Spider: "other"}); err == nil {
		f.Error("another spider was let in")
	}
	if _, err := f.store.Begin(&crawl.RunSpec{Now: f.now, Spider: "s", KeyRule: 9}); err == nil {
		f.Error("another key rule was let in")
	}
}

func lowersDepth(f *fixture) {
	far := request("/x")
	far.Depth = 5
	f.discover(far, request("/x"))
	equal(f, "depth", f.claim(1)[0].Depth, 1)
}

func revises(f *fixture) {
	item := func(key, value string) crawl.Item {
		return crawl.Item{Type: "t", Key: key, Fields: []byte(`{"v":` + value + `}`)}
	}
	r := f.claim(1)[0]
	for i, items := range [][]crawl.Item{
		{item("same", "1"), item("changed", "1"), item("gone", "1")},
		{item("same", "1"), item("changed", "null"), item("changed", "3")},
		{item("same", "1"), item("changed", "null")},
	} {
		outcome := done(r, crawl.Yield{Items: items, StateChanges: []crawl.StateChange{{Name: "n", Add: 1}}})
		outcome.Replayed = i > 0
		f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{outcome}})
	}
	var log []string
	for _, record := range must(f.store.Records(0, 9)) {
		log = append(log, fmt.Sprint(record.Key, record.Revision))
	}
	equal(f, "log", log, []string{"same1", "changed1", "gone1", "changed2"})
	equal(f, "counters", f.status().Counters, map[string]int64{"n": 1})
	equal(f, "coverage", must(f.store.Coverage()).Types, []crawl.TypeCoverage{
		{Type: "t", Items: 2, Fields: []crawl.FieldCoverage{{Field: "v", Fill: 0.5}}},
	})
}

func replaysCopies(f *fixture) {
	f.discover(request("/original"), request("/copy"))
	pages := f.claim(2)
	for i, digest := range []string{"old", "new"} {
		for _, r := range pages {
			outcome := done(r, crawl.Yield{Items: []crawl.Item{{Type: "t", Key: r.URL, Fields: []byte("{}"), Digest: []byte(digest)}}})
			outcome.Replayed = i > 0
			f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{outcome}})
		}
		equal(f, "pending", f.status().Requests.Pending, 0)
		equal(f, "items", f.status().Items, crawl.ItemCounts{Stored: 1, Duplicates: 1})
	}
}

// oddNames uses names that PostgreSQL would refuse as text, and that are too long for its indexes even when compressed.
func oddNames(f *fixture) {
	var long strings.Builder
	for long.Len() < 8000 {
		long.WriteString(strings.ToLower(rand.Text()))
	}
	odd := "\x00\xff" + long.String()
	link := &crawl.Request{URL: "http://" + long.String() + ".test/", Label: odd, Depth: 1}
	engine.Identify(link, nil)
	items := []crawl.Item{
		{Type: odd, Key: odd + "1", Fields: []byte(`{"\u0000` + long.String() + `":1}`)},
		{Type: odd, Key: odd + "2", Fields: []byte(`{}`)},
	}
	outcome := done(f.claim(1)[0], crawl.Yield{
		Links: []*crawl.Request{link}, Items: append(items, items...),
		StateChanges: []crawl.StateChange{{Name: odd, Add: 1}}, Totals: map[string]int64{odd: 2},
	})
	outcome.Cookies, outcome.AddToScope = []crawl.Cookie{{Site: odd, Key: odd, URL: odd, Line: odd, SetAt: f.now}}, link.URL
	outcome.Robots = &crawl.Robots{Origin: odd, Body: []byte(odd), FetchedAt: f.now}
	outcome.Cached = &crawl.CachedResponse{URL: odd, Packed: []byte(odd)}
	f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{outcome}})
	check(f.store.SaveFeed(&crawl.Feed{Name: odd, Error: odd}))
	equal(f, "scope", f.restart().ScopeAdded[0] == link.URL, true)
	equal(f, "tickets", len(must(f.store.QueueEntries(link.Host, 9))), 1)
	equal(f, "items", f.status().Items, crawl.ItemCounts{Stored: 2, Duplicates: 2})
	equal(f, "counter", f.status().Counters[odd], 1)
	equal(f, "total", *must(f.store.Coverage()).Types[0].Total, 2)
	for what, same := range map[string]bool{ // they are too long to print
		"item's key":   must(f.store.Records(0, 9))[1].Key == items[1].Key,
		"cookie":       must(f.store.Cookies(odd))[0] == outcome.Cookies[0],
		"robots.txt":   string(must(f.store.Robots(odd)).Body) == odd,
		"cached URL":   must(f.store.Cached(outcome.Request.Key)).URL == odd,
		"feed's error": must(f.store.Feeds())[0].Error == odd,
	} {
		equal(f, "the same "+what, same, true)
	}
}

func deletes(f *fixture) {
	other := newFixture(f.T, f.at)
	other.restart()
	oddNames(other)
	if err := f.at.Delete(other.name); err == nil || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) {
		f.Errorf("deleting a crawl that runs: %v", err)
	}
	id := other.store.db.ID()
	check(other.store.Close())
	check(f.at.Delete(other.name))
	names := must(f.at.Names())
	equal(f, "listed", []bool{slices.Contains(names, f.name), slices.Contains(names, other.name)}, []bool{true, false})
	if !f.at.Shared() {
		return
	}
	check(f.store.db.Do(driver.Read, func(r sqldb.Conn) {
		var tables []string
		r.SQL("SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() AND tablename NOT IN ('format', 'receipts')").
			Each(func(r *sqldb.Row) { tables = append(tables, r.Text()) })
		for _, table := range tables {
			equal(f, "rows left in "+table, r.SQL("SELECT count(*) FROM "+table+" WHERE "+ownedBy[table]+" - ? BETWEEN 0 AND ?").
				Int64(id).Int64(driver.IDsPerCrawl-1).Number(), 0)
		}
	}))
}

func findsDamage(f *fixture) {
	requests := " WHERE " + inCrawl("id")
	for damage, want := range map[string]string{
		"DELETE FROM requests" + requests:                       "the count of pending is 1, but there are 0",
		"UPDATE hosts SET rank = NULL, place = NULL" + requests: "waits at a host",
		"UPDATE requests SET state = 3" + requests:              "no category",
		"UPDATE requests SET state = 1, run = 7" + requests:     "held by a run that is over",
		"UPDATE requests SET parent = id" + requests:            "found on a page that is not done",
		"UPDATE tallies SET done = 1 WHERE " + inCrawl("win"):   "do not add up",
		"UPDATE crawls SET last_item = 1" + requests:            "does not end at the count",

		"INSERT INTO items VALUES (1, :crawl, ?, :crawl + 1, 1, 1, :crawl + 1, 0, 0, '', '', '', '[', 0)": "item 1 is not a JSON object",
	} {
		damaged := newFixture(f.T, f.at)
		damaged.restart()
		check(damaged.store.db.Do(driver.Write, func(w sqldb.Conn) {
			q := w.SQL(damage)
			if strings.Contains(damage, "?") {
				q.Blob(w.Tag())
			}
			q.Exec()
		}))
		if problems := must(damaged.store.Verify()); !strings.Contains(strings.Join(problems, "\n"), want) {
			f.Errorf("after %s: %q", damage, problems)
		}
		check(damaged.store.Close())
	}
}
