//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
)

func TestARefreshThatIsKilledListsExactlyWhatChanged(t *testing.T) {
	t.Parallel()
	onBothStores(t, killARefresh)
}

func killARefresh(u user) {
	const suppliers, closed = 600, 35
	responses := make(responseSignal)
	site := u.site(testsite.Config{
		Suppliers: suppliers, Closed: closed, Latency: 2 * time.Millisecond, OnResponse: responses.notify,
	})
	args := crawlSuppliers(site, "--cache", "-o", "all.jsonl", "-o", "{window}.json")
	u.run(0, args...)
	u.nextEdition(site)
	u.wantText(u.run(0, "dogged", "refresh", "--reason", "a new edition"), "window 2")
	site.Reset()
	p := u.start(args...)
	responses.await(200, p)
	if p.kill() != -1 {
		u.Fatal("it ended by itself")
	}
	u.wantText(u.run(1, "dogged", "refresh"), "not finished", "--force")
	u.run(0, args...)

	var want []string
	unchanged := 0
	for id := 1; id <= suppliers; id++ {
		switch {
		case id%closed == 0:
			want = append(want, fmt.Sprintf("removed,S%d,555-%04d-0", id, id))
		case id%10 == 0:
			want = append(want, fmt.Sprintf("changed,S%d,555-%04d-1", id, id))
		default:
			unchanged++
		}
	}
	u.run(0, "dogged", "export", "--changes", "-o", "changes.jsonl")
	if got := u.column("changes.jsonl", "_change", "id", "phone"); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		u.Errorf("got %q", got)
	}
	if stats, q := site.Stats(), u.status().Requests; q.NotModified != int64(unchanged) || stats.NotModified < unchanged {
		u.Errorf("%d unchanged: %+v, %+v", unchanged, q, stats)
	}
	if n := len(u.column("all.jsonl", "id")); n != 2*suppliers-suppliers/closed {
		u.Errorf("the feed has %d records", n)
	}
	u.run(0, "dogged", "verify")
}

func TestPruningFreesDiskSpace(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	args := crawlSuppliers(u.site(testsite.Config{Suppliers: 1000}), "--name", "s", "-o", "all.csv")
	size := func() int64 {
		info, err := os.Stat(u.dir + "/.dogged/s.db")
		u.must(err)
		return info.Size()
	}
	for _, label := range []string{"mon", "tue", "wed"} {
		u.run(0, append(args, "--window", label)...)
	}
	before, feed := size(), u.read("all.csv")
	u.wantText(u.run(0, "dogged", "prune", "--keep", "1"), "mon, tue")
	if after := size(); after > before*2/3 { // the items were stored once, and stay
		t.Errorf("from %d bytes to %d", before, after)
	}
	u.run(0, args...)
	u.wantText(u.run(0, "dogged", "verify"), "2000 of its records have been pruned")
	u.wantText(u.run(2, append(args, "--window", "mon")...), "was pruned")
	u.run(0, "dogged", "export", "--history", "-o", "left.jsonl")
	if !slices.Equal(u.read("all.csv"), feed) {
		t.Error("the feed changed")
	}
	u.wantDistinct("left.jsonl", "id", 1000)
}

// nextEdition changes every tenth supplier.
func (u user) nextEdition(site *testsite.Site) {
	response, err := http.Post(site.URL()+"_edition", "", nil)
	u.must(err)
	u.must(response.Body.Close())
}
