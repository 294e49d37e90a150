package store

import (
	"fmt"
	"math"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// enter begins a run in a window.
func (f *fixture) enter(window string) {
	check(f.store.End(f.now, crawl.Stopped, ""))
	check(f.store.Close())
	f.store = must(f.at.OpenForRun(f.name, Options{}))
	spec := f.start()
	spec.Window = window
	must(f.store.Begin(spec))
	f.commit(crawl.Batch{})
}

// give commits a page with an item for each key, and logs what that removes.
func (f *fixture) give(r *crawl.Request, keys ...string) {
	isReplay := r.State == crawl.Done
	outcome := done(r, crawl.Yield{Items: mapSlice(keys, func(key string) crawl.Item {
		return crawl.Item{Type: "t", Key: key, Fields: []byte("{}")}
	})})
	outcome.Replayed = isReplay
	f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{outcome}})
	must(f.store.LogRemovals())
}

// readAll gives the key, the window and any change of each record.
func readAll(read func(after, through int64) ([]crawl.Record, error)) (all []string) {
	for records := must(read(0, 99)); len(records) > 0; records = must(read(records[len(records)-1].Seq, 99)) {
		for _, r := range records {
			all = append(all, fmt.Sprint(r.Key, r.Window, r.Change))
		}
	}
	return all
}

func comesBackInAReplay(f *fixture) {
	r := f.claim(1)[0]
	f.give(r, "a")
	f.give(r)
	f.give(r, "a")
	equal(f, "changes", readAll(f.store.Changes), []string{"a1added", "a1removed", "a1added"})
	equal(f, "latest", readAll(f.store.Latest), []string{"a1"})
}

func comesBackInAnOldWindow(f *fixture) {
	f.give(f.claim(1)[0], "a", "b")
	f.enter("2")
	f.enter("3")
	f.give(f.claim(1)[0], "b")
	f.enter("2")
	f.give(f.claim(1)[0], "a", "b")
	equal(f, "changes", readAll(f.store.Changes), []string{"a1added", "b1added", "a3removed", "a2added"})
	equal(f, "latest", readAll(f.store.Latest), []string{"b3", "a2"})
}

func TestChangesEndWithTheLog(t *testing.T) {
	f := newFixture(t, must(Locate(t.TempDir())))
	f.restart()
	defer f.store.Close()
	equal(f, "changes", len(must(f.store.Changes(0, math.MaxInt64))), 0)
}

func TestAPruneThatWasCutShortHidesNoRemoval(t *testing.T) {
	f := newFixture(t, must(Locate(t.TempDir())))
	f.restart()
	defer func() { check(f.store.Close()) }()
	for _, key := range []string{"a", "b"} {
		if key == "b" {
			f.enter("2")
		}
		home := f.claim(1)[0]
		home.Depth = 0
		f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{done(home, crawl.Yield{Links: []*crawl.Request{request("/" + key), request("/dead")}})}})
		pages := f.claim(2)
		f.give(pages[0], key)
		pages[1].State, pages[1].Category, pages[1].Status = crawl.Failed, crawl.HTTP, 404
		f.commit(crawl.Batch{Outcomes: []*crawl.Outcome{{Request: pages[1]}}})
	}
	check(f.store.write(func(t *tx) { t.SQL(markPruned).Text("1").Int64(t.win).Exec() }))
	equal(f, "removals", must(f.store.LogRemovals()).Count, 1)
}
