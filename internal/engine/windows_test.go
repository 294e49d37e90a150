package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/sweep"
)

// titleSpider follows every link, and emits an item for each page that has a title, with the page's path as its key.
func titleSpider() *dogged.Spider {
	spider := followAllSpider("http://a.test/")
	spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
		p.Follow("a", "start")
		if title := p.Text("title"); title != "" {
			return p.Emit("page", strings.TrimPrefix(p.URL, "http://a.test"), map[string]string{"title": title})
		}
		return nil
	}
	return spider
}

func title(text string) http.HandlerFunc { return html("<title>" + text + "</title>") }

func (w *world) view(view crawl.View) (records []string) {
	w.Helper()
	store := w.open()
	defer store.Close()
	v, err := store.View(view)
	w.must(err)
	all, err := v.Records(0, 1000)
	w.must(err)
	for _, r := range all {
		records = append(records, strings.TrimSpace(fmt.Sprint(r.Change, " ", r.Key, "@", r.Window)))
	}
	slices.Sort(records)
	return records
}

func TestWhenAnItemCountsAsRemoved(t *testing.T) {
	always := []string{"added /new@2", "changed /changed@2", "removed /emptied@1", "removed /gone@1"}
	for name, c := range map[string]struct {
		listing http.HandlerFunc
		more    []string
	}{
		"the listing no longer has it": {links(), []string{"removed /listed@1"}},
		"the listing still has it":     {links("/listed"), nil},
		"the listing fails":            {respond(500), nil},
		"the listing is not found":     {respond(404), nil},
		"the listing is dropped":       {redirectTo("/private"), nil},
	} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{
				"/robots.txt": html("User-agent: *\nDisallow: /private"),
				"/": inSequence(links("/same", "/changed", "/gone", "/emptied", "/list"),
					links("/same", "/changed", "/gone", "/emptied", "/list", "/new")),
				"/list": inSequence(links("/listed"), c.listing), "/changed": inSequence(title("a"), title("b")),
				"/gone": inSequence(title("a"), respond(410)), "/emptied": inSequence(title("a"), html("")), "*": title("a"),
			})
			w.crawl(titleSpider())
			w.options.Window = "2"
			w.crawl(titleSpider())
			if got := w.view(crawl.View{Changes: true}); !slices.Equal(got, slices.Concat(always, c.more)) {
				w.Errorf("%s: %q", name, got)
			}
		})
	}
}

// Most real sites have links that robots.txt disallows, or that redirect to another site.
func TestOnlyADropThatMayHideAPageHoldsUpRemovals(t *testing.T) {
	for name, c := range map[string]struct {
		home, listing http.HandlerFunc // in the second window and the third
		want          [2]int64         // the removals that each of those logs
	}{
		"links that were dropped before": {links("/private", "/away", "/list"), links("/1", "/2"), [2]int64{1, 0}},
		"a new link elsewhere":           {links("/private/new", "/list"), links("/1", "/2"), [2]int64{1, 0}},
		"a new link on the listing":      {links("/list"), links("/1", "/2", "/private/more"), [2]int64{0, 1}},
		"a page that was read before":    {links("/other", "/list"), links("/1", "/2"), [2]int64{0, 1}},
		"a new link below the listing":   {links("/list"), links("/1", "/2", "/more"), [2]int64{0, 1}},
		"the listing itself":             {links("/list", "/1", "/2"), redirectTo("/private"), [2]int64{0, 0}},
		"the item's own page":            {links("/list"), links("/1", "/2", "/3"), [2]int64{0, 0}},
	} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{
				"/robots.txt": html("User-agent: *\nDisallow: /private"), "/away": redirectTo("http://b.test/"),
				"/":      inSequence(links("/private", "/away", "/other", "/list"), c.home),
				"/other": inSequence(links(), redirectTo("/private")), "/more": links("/private/more"),
				"/list": inSequence(links("/1", "/2", "/3"), c.listing),
				"/3":    inSequence(title("a"), redirectTo("http://b.test/")), "*": title("a"),
			})
			spider := titleSpider()
			spider.Scope.Hosts = []string{"a.test"}
			w.crawl(spider)
			for i, want := range c.want {
				w.options.Window = fmt.Sprint(i + 2)
				w.crawl(spider)
				listed := len(w.view(crawl.View{Changes: true}))
				store := w.open()
				got, err := store.LogRemovals()
				w.must(errors.Join(err, store.Close()))
				if total := c.want[0] + int64(i)*c.want[1]; got.Count != want || got.Kept != 1-total || i == 0 && int64(listed) != want {
					w.Errorf("%s, window %d: %+v, and the view lists %d", name, i+2, got, listed)
				}
			}
		})
	}
}

func TestASeedThatMovesToADisallowedURLRemovesNothing(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/robots.txt": html("User-agent: *\nDisallow: /private"), "/old": links("/1"), "*": title("a")})
		for _, seed := range []string{"old", "private"} {
			spider := titleSpider()
			spider.Start, w.options.Window = append(spider.Start, "http://a.test/"+seed), seed
			w.crawl(spider)
		}
		if got := w.view(crawl.View{Changes: true}); got != nil {
			w.Errorf("%q", got)
		}
	})
}

func TestTheItemsOfADroppedListingOutlastAPrune(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/robots.txt": html("User-agent: *\nDisallow: /private"),
			"/":           links("/list"), "/list": inSequence(links("/1"), redirectTo("/private")), "/1": title("a"),
		})
		for _, w.options.Window = range []string{"1", "2", "3"} {
			w.crawl(titleSpider())
		}
		store := w.open()
		defer store.Close()
		w.must(store.Prune([]string{"1"}, true))
		if got, err := store.LogRemovals(); err != nil || got.Count != 0 || got.Kept != 1 {
			w.Errorf("%+v, %v", got, err)
		}
	})
}

func TestAnUnfinishedWindowIsAbandonedAndCanBeResumed(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/1", "/2"), "*": title("a")})
		for _, options := range []options.Options{{Window: "mon", MaxPages: 2}, {Window: "tue", MaxPages: 2}} {
			w.options = options
			w.crawl(titleSpider())
		}
		if got := w.view(crawl.View{Changes: true}); got != nil {
			w.Errorf("changes %q", got)
		}
		for _, label := range []string{"mon", "mon", ""} {
			w.options = options.Options{Window: label}
			w.crawl(titleSpider())
		}
		w.wantRequests("", "a.test/", "a.test/1", "a.test/", "a.test/1", "a.test/2", "a.test/2")
		for view, want := range map[crawl.View][]string{
			{}: {"/1@tue", "/2@tue"}, {Window: "mon"}: {"/1@mon", "/2@mon"},
			{History: true}: {"/1@mon", "/1@tue", "/2@mon", "/2@tue"},
		} {
			if got := w.view(view); !slices.Equal(got, want) {
				w.Errorf("%+v: %q", view, got)
			}
		}
	})
}

func TestExpectations(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/": inSequence(links(numbered("/%d", 10)...), links("/0", "/1", "/2", "/bad")), "/bad": respond(403), "*": title("a"),
		})
		spider := titleSpider()
		handler := spider.Handlers["start"]
		spider.Handlers["start"] = func(ctx context.Context, p *dogged.Page) error {
			p.SetTotal("page", int64(10-p.Depth))
			return handler(ctx, p)
		}
		spider.Expect = dogged.Expectations{MaxFailed: dogged.Zero, Items: map[string]dogged.ItemExpectations{
			"page": {Min: 10, Total: true, MaxDrop: 0.5, MinFill: map[string]float64{"title": 1}},
		}}
		if got := w.crawl(spider).Shortfall; got != "" {
			w.Errorf("the first window: %s", got)
		}
		w.options.Window = "2"
		spider.Expect.Items["page"].MinFill["phone"] = 0.25
		spider.Expect.Items["other"] = dogged.ItemExpectations{Total: true}
		const want = "1 of 5 requests failed, which is over 0%; other: no page gave the site's total; page: 3 items, and min is 10; " +
			"page: 3 items, and the site's total is 10; page: 3 items is 70% fewer than the 10 of window 1, and max_drop is 50%; " +
			"page: 0% of the items have a phone, and min_fill is 25%"
		if got := w.crawl(spider).Shortfall; got != want {
			w.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

func TestARunningCrawlPicksUpADropAtOnce(t *testing.T) {
	scenario(t, func(w *world) {
		var sweptAt time.Duration
		w.host("a.test", routes{
			"/": links(numbered("/%d", 50)...), "*": links("/49"),
			"/3": func(http.ResponseWriter, *http.Request) {
				store := w.open()
				defer store.Close()
				_, err := sweep.Requests(w.Context(), store, sweep.NewPlan([]*sweep.Rule{{Action: sweep.Action{Drop: true}}}), nil)
				if err != nil {
					w.Error(err)
				}
				sweptAt = time.Since(w.net.Began)
			},
		})
		if q := w.crawl(followAllSpider("http://a.test/")).Requests; q.Done != 5 || q.Dropped != 46 {
			w.Errorf("%+v", q)
		}
		w.wantBetween("time to end", time.Since(w.net.Began)-sweptAt, 0, time.Second)
	})
}

func TestAWindowThatSawNothingRemovesNothing(t *testing.T) {
	for name, home := range map[string]http.HandlerFunc{
		"a start URL that is gone": respond(404), "a listing that has moved": links("/moved"),
	} {
		scenario(t, func(w *world) {
			w.host("a.test", routes{"/": inSequence(links("/list"), home), "/list": links("/1"), "/1": title("a")})
			w.crawl(titleSpider())
			w.options.Window = "2"
			w.crawl(titleSpider())
			if got := w.view(crawl.View{Changes: true}); got != nil {
				w.Errorf("%s: %q", name, got)
			}
		})
	}
}

func (w *world) sweep(state crawl.State, d crawl.Decision) {
	w.Helper()
	store := w.open()
	defer store.Close()
	_, err := sweep.Requests(w.Context(), store, &sweep.Plan{
		States: []crawl.State{state}, Decide: func(*crawl.Request, time.Time) crawl.Decision { return d },
	}, nil)
	w.must(err)
}

func TestChangesSkipAnAbandonedWindowAndSurviveADrop(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{"/": links("/1", "/2"), "/1": title("a"), "/2": inSequence(title("a"), respond(404))})
		for _, w.options = range []options.Options{{Window: "mon"}, {Window: "tue", MaxPages: 1}, {Window: "wed"}} {
			w.crawl(titleSpider())
		}
		w.sweep(crawl.Failed, crawl.Decision{Drop: true})
		if got := w.view(crawl.View{Changes: true}); !slices.Equal(got, []string{"removed /2@mon"}) {
			w.Errorf("%q", got)
		}
	})
}

func TestAnItemIsWithdrawnOnlyIfNoRetriedPageEmitsIt(t *testing.T) {
	scenario(t, func(w *world) {
		w.host("a.test", routes{
			"/": links("/1", "/2", "/3"), "/1": inSequence(title("a"), title("a moved")),
			"/2": inSequence(title("moved sold"), title("")),
			"/3": inSequence(title("closed"), respond(404)),
		})
		spider := followAllSpider("http://a.test/")
		spider.Handlers["start"] = func(_ context.Context, p *dogged.Page) error {
			p.Follow("a", "start")
			for word := range strings.FieldsSeq(p.Text("title")) {
				_ = p.Emit("word", word, struct{}{})
			}
			return nil
		}
		w.options.Cache = true
		w.crawl(spider)
		w.sweep(crawl.Done, crawl.Decision{Retry: true})
		w.options.Cache = false
		r := w.crawl(spider)
		got := w.view(crawl.View{})
		if !slices.Equal(got, []string{"a@1", "moved@1"}) || r.Items.Withdrawn != 2 || r.Requests.Cached != 1 {
			w.Errorf("%q, %+v, %+v", got, r.Items, r.Requests)
		}
	})
}
