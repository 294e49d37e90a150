package store

import (
	"fmt"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func TestMain(m *testing.M) {
	defer pgtest.Done()
	sweepSize = 100
	m.Run()
}

type fixture struct {
	*testing.T
	at    *Store
	name  string
	store *Crawl
	now   time.Time
}

var crawls atomic.Int64

func newFixture(t *testing.T, at *Store) *fixture {
	return &fixture{T: t, at: at, name: fmt.Sprint("c", crawls.Add(1)), now: time.Unix(1e9, 0).UTC()}
}

const aHost = "a.test:80"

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

func request(path string) *crawl.Request { return requestFor("http://a.test" + path) }

func requestAt(host int, path string) *crawl.Request {
	return requestFor(fmt.Sprintf("http://h%d.test%s", host, path))
}

func requestFor(url string) *crawl.Request {
	r := &crawl.Request{URL: url, Label: "start", Depth: 1}
	engine.Identify(r, nil)
	return r
}

// restart begins a run, without ending the one before.
func (f *fixture) restart() *crawl.RunStart {
	if f.store != nil {
		check(f.store.Close())
	}
	f.store = must(f.at.OpenForRun(f.name, Options{}))
	found := must(f.store.Begin(f.start()))
	f.commit(crawl.Batch{}) // as a run does, which gives it the hosts that have no worker
	return found
}

func (f *fixture) start() *crawl.RunSpec {
	return &crawl.RunSpec{Now: f.now, Spider: "s", Version: "7", Seeds: []*crawl.Request{request("/")}, CrashLimit: 3}
}

func (f *fixture) commit(b crawl.Batch) *crawl.CommitResult {
	b.Now = f.now
	return must(f.store.Commit(&b))
}

// claim takes the first n requests.
func (f *fixture) claim(n int) (claimed []*crawl.Request) {
	var ids []int64
	for _, entry := range must(f.store.QueueEntries(aHost, n)) {
		ids = append(ids, entry.ID)
	}
	result := f.commit(crawl.Batch{Claims: ids})
	for _, id := range ids {
		claimed = append(claimed, result.Claimed[id])
	}
	return claimed
}

func done(r *crawl.Request, yield crawl.Yield) *crawl.Outcome {
	r.State = crawl.Done
	return &crawl.Outcome{Request: r, Yield: yield}
}

// discover has the first page lead to links.
func (f *fixture) discover(links ...*crawl.Request) *crawl.CommitResult {
	return f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{done(f.claim(1)[0], crawl.Yield{Links: links})}})
}

func (f *fixture) status() *crawl.Status { return must(f.store.Status(f.now)) }
