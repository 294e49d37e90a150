package run

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider/seed"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

func TestMain(m *testing.M) {
	defer pgtest.Done()
	m.Run()
}

const loadingSpider = `
name: s
start: %s
pages:
  start:
    follow:
      - {css: a.plain, as: link, data: {from: {value: link}}}
      - {css: a.urgent, as: link, data: {from: {value: link}}, priority: 1}
    items: {type: seed, fields: {from: {value: "${from}"}}}
  link:
    follow: a.plain
    items: {type: link, fields: {from: {value: "${from}"}}}
`

var (
	// loadFirst loads everything before the crawl begins, which is what a crawl that overlaps its load must agree with.
	loadFirst = seedSizes{first: math.MaxInt64, batch: 1000, inOrder: math.MaxInt64}
	// overlapping has the crawl begin after two rows.
	overlapping = seedSizes{first: 2, batch: 2, inOrder: math.MaxInt64}
	// reordering also stores the seeds out of order.
	reordering = seedSizes{first: 2, batch: 2, inOrder: 2}
)

// loadWorld runs crawls under a fake clock, on which each row of a list takes a second to read and a page takes no time. So the
// crawl always gets as far ahead of the load as it is allowed to.
type loadWorld struct {
	*testing.T
	web           *testnet.Web
	folder, store string
	// pages has, by host and path, the body of a page or "->" and where it redirects. Any other page is empty.
	pages map[string]string
}

func onBothStoresWhileLoading(t *testing.T, body func(*loadWorld)) {
	pgtest.OnBothStores(t, func(t *testing.T, location string) { inLoadWorld(t, location, body) })
}

func inLoadWorld(t *testing.T, location string, body func(*loadWorld)) {
	synctest.Test(t, func(t *testing.T) {
		w := &loadWorld{T: t, web: testnet.NewWeb(t), folder: t.TempDir(), store: location}
		for _, host := range []string{"a.test", "b.test", "c.test"} {
			w.web.Host(host, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
				if to, ok := strings.CutPrefix(w.pages[host+r.URL.Path], "->"); ok {
					http.Redirect(out, r, to, http.StatusFound)
				} else {
					testnet.HTML(w.pages[host+r.URL.Path])(out, r)
				}
			}))
		}
		w.start("{file: seeds.csv}")
		body(w)
	})
}

func plainLink(to string) string  { return `<a class=plain href="` + to + `"></a>` }
func urgentLink(to string) string { return `<a class=urgent href="` + to + `"></a>` }

func (w *loadWorld) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *loadWorld) start(entries string) {
	w.must(os.WriteFile(filepath.Join(w.folder, "s.yaml"), fmt.Appendf(nil, loadingSpider, entries), 0o600))
}

// list writes a file of seeds, each of which has its row's number as its data.
func (w *loadWorld) list(file string, urls ...string) {
	text := "url,from\n"
	for i, u := range urls {
		text += fmt.Sprintf("http://%s,row%d\n", u, i)
	}
	w.must(os.WriteFile(filepath.Join(w.folder, file), []byte(text), 0o600))
}

// loadResult is what one run did.
type loadResult struct {
	*Report
	err   error
	items []string // as "URL type data"
}

// runner prepares a run that sends one request at a time.
func (w *loadWorld) runner(name string, maxPages int) *runner {
	s, err := spiderfile.Load(filepath.Join(w.folder, "s.yaml"))
	w.must(err)
	p, err := newPlan(s, options.Options{
		Store: w.store, Name: name, Output: []string{"-"}, Concurrency: 1, IgnoreRobots: true, MaxPages: maxPages,
		Delay: options.Zero, Log: slog.New(slog.DiscardHandler),
	})
	w.must(err)
	for _, list := range p.lists {
		rows := list.Rows
		list.Rows = func(skip int64) iter.Seq2[seed.Row, error] {
			return func(yield func(seed.Row, error) bool) {
				rows(skip)(func(row seed.Row, err error) bool {
					time.Sleep(time.Second)
					return yield(row, err)
				})
			}
		}
	}
	return &runner{plan: p, spider: s, hooks: Hooks{Network: w.web}}
}

func (w *loadWorld) run(ctx context.Context, name string, sizes seedSizes, maxPages int) (result loadResult) {
	var printed bytes.Buffer
	r := w.runner(name, maxPages)
	r.hooks.Stdout = &printed
	result.Report, result.err = r.runAndRejoin(ctx, func(ctx context.Context) error {
		r.loader.sizes = sizes
		return r.runEngine(ctx)
	})
	for line := range strings.Lines(printed.String()) {
		f := gjson.GetMany(line, "_url", "_type", "from")
		result.items = append(result.items, strings.TrimPrefix(fmt.Sprint(f[0], " ", f[1], " ", f[2]), "http://"))
	}
	return result
}

// crawl is a run that must succeed, and leave a sound store.
func (w *loadWorld) crawl(name string, sizes seedSizes, maxPages int) loadResult {
	w.Helper()
	result := w.run(w.Context(), name, sizes, maxPages)
	w.must(result.err)
	w.withCrawl(name, func(c *store.Crawl) {
		if problems, err := c.Verify(); len(problems) > 0 || err != nil {
			w.Errorf("verify: %q, %v", problems, err)
		}
	})
	return result
}

func (w *loadWorld) withCrawl(name string, use func(*store.Crawl)) {
	location, err := store.Locate(w.store)
	w.must(err)
	c, err := location.Open(name)
	w.must(err)
	defer c.Close()
	use(c)
}

// fetched returns the URLs that were asked for since the last call.
func (w *loadWorld) fetched() (urls []string) {
	for _, hit := range w.web.Hits() {
		urls = append(urls, hit.URL)
	}
	w.web.ForgetHits()
	return urls
}

func (w *loadWorld) want(what string, got []string, want ...string) {
	w.Helper()
	if !slices.Equal(got, want) {
		w.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func numberedSeeds(host string, n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf("%s/%d", host, i))
	}
	return urls
}
