// Package storetest is the one suite that every kind of store must pass.
package storetest

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

// Crawl is a store's crawl, owned for a run.
type Crawl interface {
	engine.Store
	feed.Store
	sweep.Store
	Begin(*crawl.Start) (*crawl.Resumption, error)
	End(now time.Time, outcome, reason string) error
	Status(now time.Time) (*crawl.Status, error)
	State(name string) ([]byte, error)
	EachRequest(crawl.Filter, func(*crawl.Request) error) error
	Coverage() (*crawl.Coverage, error)
	Verify() ([]string, error)
	Close() error
}

// Opener opens one crawl as often as it is called: for a run, or as another process would.
type Opener func(own bool) (Crawl, error)

// Run runs the suite, with a new crawl for each test.
func Run(t *testing.T, newCrawl func(*testing.T) Opener) {
	t.Run("sweeps, kills and a crawl agree with a model", func(t *testing.T) { checkSweeps(t, newCrawl) })
	for name, test := range map[string]func(*fixture){
		"a request comes back as it was stored":       roundTrip,
		"a page commits once":                         commitsOnce,
		"a page run again revises only what changed":  revises,
		"a claim is conditional":                      claimsOnce,
		"a dead run's claims return to their places":  reclaims,
		"a page that kills runs alone fails":          failsKiller,
		"the cookie set last stands":                  keepsLastCookie,
		"retry reaches only what matches, in pages":   retries,
		"a held-back request arrives when it is due":  promotes,
		"a crawl is refused to a different spider":    refusesOtherSpider,
		"a shorter route lowers a waiting page depth": lowersDepth,
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{T: t, open: newCrawl(t), now: time.Unix(1e9, 0).UTC()}
			f.restart()
			test(f)
			if problems := must(f.store.Verify()); len(problems) > 0 {
				t.Errorf("verify: %q", problems)
			}
			check(f.store.Close())
		})
	}
}

type fixture struct {
	*testing.T
	open  Opener
	store Crawl
	now   time.Time
}

const host = "a.test:80"

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func equal[T any](f *fixture, what string, got, want T) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func request(path string) *crawl.Request {
	r := &crawl.Request{URL: "http://a.test" + path, Label: "start", Depth: 1}
	engine.Identify(r, nil)
	return r
}

// restart begins a run, without ending the one before.
func (f *fixture) restart() *crawl.Resumption {
	if f.store != nil {
		check(f.store.Close())
	}
	f.store = must(f.open(true))
	return must(f.store.Begin(&crawl.Start{Now: f.now, Spider: "s", Version: "7", Seeds: []*crawl.Request{request("/")}, CrashLimit: 3}))
}

func (f *fixture) commit(b crawl.Batch) *crawl.Receipt {
	b.Now = f.now
	return must(f.store.Commit(&b))
}

// claim takes the first n requests.
func (f *fixture) claim(n int) (claimed []*crawl.Request) {
	var ids []int64
	for _, ticket := range must(f.store.Tickets(host, n)) {
		ids = append(ids, ticket.ID)
	}
	receipt := f.commit(crawl.Batch{Claims: ids})
	for _, id := range ids {
		claimed = append(claimed, receipt.Claimed[id])
	}
	return claimed
}

func done(r *crawl.Request, yield crawl.Yield) *crawl.Outcome {
	r.State = crawl.Done
	return &crawl.Outcome{Request: r, Yield: yield}
}

// discover has the first page lead to links.
func (f *fixture) discover(links ...*crawl.Request) *crawl.Receipt {
	return f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{done(f.claim(1)[0], crawl.Yield{Links: links})}})
}

func (f *fixture) status() *crawl.Status { return must(f.store.Status(f.now)) }

func roundTrip(f *fixture) {
	want := request("/" + string(slices.Repeat([]byte("x"), 8000)))
	want.Method, want.Body, want.Data, want.Label = "POST", []byte("\x00\xff"), []byte(`{"a":1}`), "é'\""
	want.Header, want.Secrets = map[string][]string{"A": {"b"}}, map[string]string{"X": "Y"}
	want.Priority, want.Private, want.OwnKey = -3, true, true
	f.discover(want)
	got := f.claim(1)[0]
	want.ID, want.State, want.Referrer, want.Updated = got.ID, crawl.InFlight, "http://a.test/", f.now
	equal(f, "request", got, want)
}

func commitsOnce(f *fixture) {
	item := crawl.Item{Type: "t", Key: "k\x00\xff", Fields: []byte(`{"n":9007199254740993}`)}
	outcome := done(f.claim(1)[0], crawl.Yield{
		Links:   []*crawl.Request{request("/"), request("/a"), request("/a")},
		Items:   []crawl.Item{item, {Type: "t", Key: item.Key, Fields: []byte(`{}`)}},
		Changes: []crawl.Change{{Name: "n", Add: 2}, {Name: "s", Value: []byte(`"v"`)}},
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
	before := must(f.store.Tickets(host, 9))
	f.claim(2)
	found := f.restart()
	equal(f, "found", []bool{found.Fresh, found.Interrupted, found.Recovered == 2}, []bool{false, true, true})
	equal(f, "queue", must(f.store.Tickets(host, 9)), before)
	check(f.store.End(f.now, crawl.Stopped, ""))
	s := f.status()
	equal(f, "states", []string{s.State, s.Runs[0].Outcome, s.Runs[1].Outcome}, []string{crawl.Stopped, crawl.Interrupted, crawl.Stopped})
}

func failsKiller(f *fixture) {
	for crashes := range 8 {
		r := f.claim(1)[0]
		if equal(f, "crashes", r.Crashes, crashes); crashes >= 3 && crashes != 4 && crashes != 5 {
			f.commit(crawl.Batch{Marks: []int64{r.ID}})
		}
		f.restart()
	}
	equal(f, "failures", f.status().Failures, map[crawl.Category]int64{crawl.Crash: 1})
}

func keepsLastCookie(f *fixture) {
	f.discover(request("/1"), request("/2"))
	cookies := []crawl.Cookie{
		{Site: "a.test", Slot: "s", Line: "s=\xff", SetAt: f.now.Add(time.Microsecond)},
		{Site: "a.test", Slot: "s", Line: "s=old", SetAt: f.now},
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
		r.State, r.Category, r.Reason, r.Attempts = crawl.Failed, crawl.Categories[i%2], "why", 4
		outcomes = append(outcomes, &crawl.Outcome{Request: r})
	}
	f.commit(crawl.Batch{Outcomes: outcomes})
	plan := &sweep.Plan{States: []crawl.State{crawl.Failed}, Decide: func(r *crawl.Request, _ time.Time) crawl.Decision {
		return crawl.Decision{Retry: r.Category == crawl.Categories[0]}
	}}
	equal(f, "retried", must(sweep.Run(f.Context(), f.store, plan, nil)).Changed, n/2)
	equal(f, "noticed", []bool{f.commit(crawl.Batch{}).Swept, f.commit(crawl.Batch{}).Swept}, []bool{true, false})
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
	receipt := f.discover(later)
	equal(f, "next due", receipt.NextDue, later.NotBefore)
	equal(f, "due early", len(receipt.Arrivals)+len(must(f.store.Tickets(host, 9))), 0)
	f.now = later.NotBefore
	receipt = f.commit(crawl.Batch{})
	equal(f, "arrival", []crawl.Ticket{receipt.Arrivals[0].First}, must(f.store.Tickets(host, 9)))
}

func refusesOtherSpider(f *fixture) {
	if _, err := f.store.Begin(&crawl.Start{Now: f.now, Spider: "other"}); err == nil {
		f.Error("another spider was let in")
	}
	if _, err := f.store.Begin(&crawl.Start{Now: f.now, Spider: "s", KeyRule: 9}); err == nil {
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
		outcome := done(r, crawl.Yield{Items: items, Changes: []crawl.Change{{Name: "n", Add: 1}}})
		outcome.Replayed = i > 0
		f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{outcome}})
	}
	var log []string
	for _, record := range must(f.store.Records(0, 9)) {
		log = append(log, fmt.Sprint(record.Key, record.Revision))
	}
	equal(f, "log", log, []string{"same1", "changed1", "gone1", "changed2"})
	equal(f, "counters", f.status().Counters, map[string]int64{"n": 1})
	equal(f, "coverage", must(f.store.Coverage()).Types, []crawl.TypeCoverage{{Type: "t", Items: 2, Fields: []crawl.FieldCoverage{{Field: "v", Fill: 0.5}}}})
}
