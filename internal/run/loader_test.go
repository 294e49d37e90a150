package run

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
)

func TestAnEarlyLinkGivesWayToALaterSeed(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		w.list("seeds.csv", numberedSeeds("a.test", 6)...)
		w.pages = map[string]string{"a.test/0": plainLink("/other") + plainLink("/5"), "a.test/5": plainLink("/deeper")}
		result := w.crawl("s", overlapping, 0)
		if hits := w.web.Hits(); hits[0].At >= 3*time.Second || hits[3].At >= 5*time.Second {
			w.Errorf("the crawl waited for the load: %v", hits)
		}
		w.want("items", result.items, "a.test/0 seed row0", "a.test/1 seed row1", "a.test/2 seed row2", "a.test/3 seed row3",
			"a.test/4 seed row4", "a.test/5 seed row5", "a.test/other link link", "a.test/deeper link link")
		if q := result.Requests; len(w.fetched()) != 8 || q.Accepted != 8 || q.Discovered != 9 || result.SeedsDone != 6 {
			w.Errorf("%+v, with %d at depth 0", q, result.SeedsDone)
		}
	})
}

// Each random site has links of both priorities, redirects, and seeds that come twice.
func TestACrawlDuringALoadIsAsACrawlAfterIt(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		rounds, sizes := uint64(16), reordering
		if strings.Contains(w.store, "://") {
			rounds, sizes = 4, overlapping
		}
		for round := range rounds {
			random := rand.New(rand.NewPCG(round, 1))
			path := func() string { return fmt.Sprint("/", random.IntN(30)) }
			w.pages = map[string]string{}
			var urls []string
			for range 24 {
				urls = append(urls, "a.test"+path())
				page := plainLink(path())
				switch random.IntN(8) {
				case 0:
					page = "->" + path()
				case 1:
					page += urgentLink(path())
				}
				w.pages["a.test"+path()] = page
			}
			w.list("seeds.csv", urls[:18]...)
			w.list("more.csv", urls[18:]...)
			w.start(fmt.Sprintf("[{file: seeds.csv}, {file: more.csv, priority: %d}]", []int{0, 0, -1, 2}[round%4]))
			maxPages := []int{0, 0, 9}[round%3]
			want, wantFetched := w.crawl(fmt.Sprint("after", round), loadFirst, maxPages), w.fetched()
			got := w.crawl(fmt.Sprint("during", round), sizes, maxPages)
			w.want(fmt.Sprint("requests of round ", round), w.fetched(), wantFetched...)
			w.want(fmt.Sprint("items of round ", round), got.items, want.items...)
			if got.Requests != want.Requests || got.Ending != want.Ending || len(want.items) == 0 {
				w.Errorf("round %d: %q with %+v, want %q with %+v", round, got.Ending, got.Requests, want.Ending, want.Requests)
			}
		}
	})
}

func TestALaterSeedIsNotDroppedAsATrap(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		const page, trap = "a.test/x/x/x/x/x/x/x/x/", "a.test/x/x/x/x/x/x/x/x/x/"
		w.pages = map[string]string{page: plainLink("x/")}
		w.list("seeds.csv", page)
		if q := w.crawl("link", overlapping, 0).Requests; q.Repeating != 1 {
			w.Fatalf("the link is no trap: %+v", q)
		}
		w.list("seeds.csv", page, "a.test/1", "a.test/2", trap)
		if result := w.crawl("seed", overlapping, 0); result.SeedsDone != 4 || result.Requests.Repeating != 0 {
			w.Errorf("%+v", result.Requests)
		}
	})
}

func TestARedirectToALaterSeedIsItsAlias(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		w.list("seeds.csv", "a.test/old", "b.test/1", "b.test/2", "b.test/3", "b.test/4", "a.test/new")
		w.pages = map[string]string{"a.test/old": "->/new"}
		result := w.crawl("s", overlapping, 0)
		slices.Sort(result.items)
		w.want("items", result.items,
			"a.test/new seed row5", "b.test/1 seed row1", "b.test/2 seed row2", "b.test/3 seed row3", "b.test/4 seed row4")
		if hit := w.web.Hits()[2]; hit.URL != "b.test/2" || hit.At >= 6*time.Second {
			w.Errorf("the other host waited too: %v", hit)
		}
	})
}

func TestOtherHostsDoNotOvertakeARequestThatWaitsForTheLoad(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		w.list("seeds.csv", append([]string{"a.test/0"}, numberedSeeds("b.test", 7)...)...)
		w.pages = map[string]string{"a.test/0": urgentLink("/link")}
		w.crawl("priority", overlapping, 0)
		w.want("with a higher priority", w.fetched()[:3], "a.test/0", "a.test/link", "b.test/0")

		w.pages = map[string]string{"a.test/0": plainLink("/link")}
		result := w.crawl("limit", overlapping, 3)
		w.want("under a page limit", w.fetched(), "a.test/0", "b.test/0", "a.test/link")
		if result.Ending != PageLimit || result.Requests.Accepted != 9 {
			w.Errorf("the load did not go on to its end: %q with %+v", result.Ending, result.Requests)
		}
	})
}

func TestALinkToTheHostOfALaterSeedStaysOutOfScope(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		w.list("seeds.csv", "a.test/0", "a.test/1", "a.test/2", "a.test/3", "b.test/")
		w.pages = map[string]string{
			"a.test/0": plainLink("http://b.test/") + plainLink("http://b.test/x"), "b.test/": plainLink("/y"),
		}
		w.want("items", w.crawl("s", overlapping, 0).items[4:], "b.test/ seed row4", "b.test/y link link")
	})
}

func TestAWindowStaysOpenWhileItsSeedsAreHalfLoaded(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		urls := numberedSeeds("a.test", 10)
		w.list("seeds.csv", urls...)
		ctx, stop := context.WithTimeout(w.Context(), 5500*time.Millisecond)
		defer stop()
		first := w.run(ctx, "s", overlapping, 0)
		w.must(first.err)
		if q := first.Requests; first.Ending != Cancelled || q.Done != 4 || q.Left() != 0 {
			w.Fatalf("%q with %+v", first.Ending, q)
		}
		w.withCrawl("s", func(c *store.Crawl) {
			if _, err := c.Refresh(time.Now(), "", false); err == nil {
				w.Fatal("the window counted as finished")
			}
		})
		began := time.Now()
		if second := w.crawl("s", overlapping, 0); second.State != crawl.Finished || time.Since(began) >= 7*time.Second {
			w.Errorf("%s after %v", second.State, time.Since(began))
		}
		w.want("requests", w.fetched(), urls...)

		w.withCrawl("s", func(c *store.Crawl) {
			_, err := c.Refresh(time.Now(), "", false)
			w.must(err)
		})
		w.pages = map[string]string{"a.test/0": plainLink("/link")}
		w.crawl("s", overlapping, 0)
		w.want("the next window's requests", w.fetched(), append(urls, "a.test/link")...)
	})
}

func TestALoadOutOfOrderCanBeStoppedAnywhere(t *testing.T) {
	inLoadWorld(t, t.TempDir(), func(w *loadWorld) {
		urls := numberedSeeds("a.test", 200)
		w.list("seeds.csv", slices.Concat(urls, urls[150:])...)
		w.pages = map[string]string{"a.test/0": plainLink("/link") + plainLink("/199")}
		var result loadResult
		var items []string
		for runs := 0; result.Report == nil || result.Ending != Finished; runs++ {
			ctx, stop := context.WithTimeout(w.Context(), 60500*time.Millisecond)
			result = w.run(ctx, "s", reordering, 0)
			stop()
			if w.must(result.err); runs == 20 {
				w.Fatal("the load makes no progress")
			}
			items = append(items, result.items...)
		}
		w.want("requests", w.fetched(), append(urls, "a.test/link")...)
		for i, u := range urls {
			w.want("item", items[i:i+1], fmt.Sprintf("%s seed row%d", u, i))
		}
		if q := w.crawl("s", reordering, 0).Requests; q.Accepted != 201 || q.Discovered != 202 {
			w.Errorf("%+v", q)
		}
	})
}

func TestABrokenRowLateInAListStopsTheRunAndLosesNothing(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		urls := numberedSeeds("a.test", 6)
		w.pages = map[string]string{"a.test/0": plainLink("/5") + plainLink("/link")}
		w.list("seeds.csv", append(urls[:4:4], `a.test/4,"unclosed`, urls[5])...)
		first := w.run(w.Context(), "s", overlapping, 0)
		if first.err == nil || !strings.Contains(first.err.Error(), "line 6 opens a quote") {
			w.Fatalf("error %v", first.err)
		}
		w.want("before the row", w.fetched(), urls[:4]...)
		w.list("seeds.csv", urls...)
		w.want("once it is mended", w.crawl("s", overlapping, 0).items,
			"a.test/4 seed row4", "a.test/5 seed row5", "a.test/link link link")
	})
}

func TestLinksGoOnWhenAHalfLoadedListIsTakenOutOfTheSpider(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		w.list("seeds.csv", numberedSeeds("a.test", 6)...)
		w.pages = map[string]string{"a.test/0": plainLink("/link")}
		ctx, stop := context.WithTimeout(w.Context(), 3500*time.Millisecond)
		defer stop()
		w.must(w.run(ctx, "s", overlapping, 0).err)
		w.start("http://a.test/0")
		if result := w.crawl("s", overlapping, 0); result.Ending != Finished {
			w.Errorf("%q", result.Ending)
		}
		w.want("requests", w.fetched(), "a.test/0", "a.test/1", "a.test/link")
	})
}

// Release 0.1.0 recorded only the number of rows, and queued each seed at the back. So does a batch that no load has announced.
func TestALoadThatAnOlderReleaseBeganIsContinued(t *testing.T) {
	onBothStoresWhileLoading(t, func(w *loadWorld) {
		urls := numberedSeeds("a.test", 8)
		w.list("seeds.csv", urls...)
		w.pages = map[string]string{"a.test/0": plainLink("/link") + plainLink("/7")}
		r := w.runner("s", 0)
		_, err := r.runAndRejoin(w.Context(), func(context.Context) error {
			buffer := newSeedBuffer(loadFirst, 0)
			for row := range r.lists[0].Rows(0) {
				if buffer.add(r.loader.seedOf(row, 0, "")); buffer.rows == 3 {
					break
				}
			}
			batch := buffer.take()
			batch.ListID = r.lists[0].ID
			_, err := r.openCrawl.AddSeeds(batch)
			return err
		})
		w.must(err)
		resumed := time.Since(w.web.Began)
		if result := w.crawl("s", overlapping, 0); result.SeedsDone != 8 || w.web.Hits()[2].At-resumed >= time.Second {
			w.Errorf("%d at depth 0; %v", result.SeedsDone, w.web.Hits())
		}
		w.want("requests", w.fetched(), append(urls, "a.test/link")...)
	})
}

func TestAFleetCrawlsDuringALoad(t *testing.T) {
	inLoadWorld(t, pgtest.Store(t), func(w *loadWorld) {
		var urls []string
		for i := range 12 {
			urls = append(urls, fmt.Sprintf("%c.test/%d", 'a'+i%3, i))
		}
		w.list("seeds.csv", urls...)
		w.pages = map[string]string{"a.test/0": plainLink("/9") + plainLink("/link"), "b.test/1": plainLink("/10")}
		var workers sync.WaitGroup
		for i := range 3 {
			workers.Go(func() {
				time.Sleep(time.Duration(i) * 1300 * time.Millisecond)
				ctx, stop := context.WithCancel(w.Context())
				defer stop()
				if i == 0 { // the worker that began the load leaves it to the others
					time.AfterFunc(5500*time.Millisecond, stop)
				}
				if result := w.run(ctx, "s", overlapping, 0); result.err != nil || i > 0 && result.Ending != Finished {
					w.Errorf("worker %d: %+v, %v", i, result.Report, result.err)
				}
			})
		}
		workers.Wait()
		if first := w.web.Hits()[0]; first.At >= 3*time.Second {
			w.Errorf("the fleet waited for the load: %v", first)
		}
		urls = append(urls, "a.test/link")
		w.want("requests", slices.Sorted(slices.Values(w.fetched())), slices.Sorted(slices.Values(urls))...)
		if result := w.crawl("s", overlapping, 0); result.SeedsDone != 12 || result.Requests.Discovered != 15 {
			w.Errorf("%+v, with %d at depth 0", result.Requests, result.SeedsDone)
		}
	})
}

func TestFetchingStartsAfterTheFirstRows(t *testing.T) {
	inLoadWorld(t, t.TempDir(), func(w *loadWorld) {
		wantFirstFetchAfter := func(name string, sizes seedSizes, rows time.Duration) {
			began := time.Since(w.web.Began)
			w.crawl(name, sizes, 1)
			if got := (w.web.Hits()[0].At - began) / time.Second; got != rows {
				w.Errorf("%s: the first fetch came after %d rows, want %d", name, got, rows)
			}
			w.web.ForgetHits()
		}
		w.list("seeds.csv", numberedSeeds("a.test", 20)...)
		w.list("more.csv", numberedSeeds("b.test", 3)...)
		smallBatches := seedSizes{first: 10, batch: 1, inOrder: math.MaxInt64}
		wantFirstFetchAfter("one", smallBatches, 10)
		w.start("[{file: more.csv}, {file: seeds.csv}]")
		wantFirstFetchAfter("two", smallBatches, 10)

		const rowsInBatch = 140
		long := strings.Repeat("x", maxBatchBytes/rowsInBatch)
		w.start(`{range: 1..200, url: "http://a.test/${n}", body: ` + long + "}")
		wantFirstFetchAfter("long", localSeedSizes, rowsInBatch)
	})
}
