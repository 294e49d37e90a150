package engine_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/bridge"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/testkit/pgtest"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

func TestMain(m *testing.M) {
	if os.Getenv(childEnv) != "" {
		if err := visitAsChild(); err != nil {
			log.Fatal(err)
		}
		return
	}
	testnet.ForgetProxies()
	goleak.VerifyTestMain(withServer{m})
}

type withServer struct{ *testing.M }

func (m withServer) Run() int {
	defer pgtest.Done()
	return m.M.Run()
}

// world runs crawls with a real store and a real HTTP stack, but on an in-memory network and under a fake clock. So a wait
// of ten minutes takes no time.
type world struct {
	*testing.T
	net     *testnet.Web
	store   string
	options options.Options
	stop    func() // cancels the run that is under way

	report  *run.Report
	printed bytes.Buffer
}

// scenario runs body in a new world, once for each kind of store.
func scenario(t *testing.T, body func(w *world)) {
	t.Helper()
	pgtest.OnBothStores(t, func(t *testing.T, location string) { scenarioAt(t, location, body) })
}

func scenarioAt(t *testing.T, location string, body func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { body(&world{T: t, net: testnet.NewWeb(t), store: location}) })
}

func (w *world) host(name string, pages routes) { w.net.Host(name, pages) }

type routes = testnet.Routes

var (
	html    = testnet.HTML
	links   = testnet.Links
	respond = testnet.Respond
	stall   = testnet.Stall
	hangUp  = testnet.HangUp
	gzipped = testnet.Gzipped
)

func numbered(format string, n int) (refs []string) {
	for i := range n {
		refs = append(refs, fmt.Sprintf(format, i))
	}
	return refs
}

func redirectTo(location string) http.HandlerFunc {
	return respond(http.StatusFound, "Location", location)
}

func endlessBody(w http.ResponseWriter, _ *http.Request) {
	for err := error(nil); err == nil; {
		_, err = w.Write(make([]byte, 1<<16))
	}
}

// inSequence serves one request with each handler in order, and every later request with the last handler.
func inSequence(handlers ...http.HandlerFunc) http.HandlerFunc {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		h := handlers[0]
		if len(handlers) > 1 {
			handlers = handlers[1:]
		}
		mu.Unlock()
		h(w, r)
	}
}

// followAllSpider follows every link to any host, and emits an item with no key for each page.
func followAllSpider(start ...string) *dogged.Spider {
	return &dogged.Spider{
		Name: "test", Start: start, Scope: dogged.Scope{Hosts: []string{"*"}},
		Handlers: dogged.Handlers{"start": func(_ context.Context, p *dogged.Page) error {
			p.Follow("a", "start")
			return p.Emit("page", "", map[string]string{"url": p.URL})
		}},
	}
}

func (w *world) compile(spider *dogged.Spider) *spider.Spider {
	w.Helper()
	compiled, err := bridge.Compile(spider)
	w.must(err)
	return compiled
}

func (w *world) crawl(spider *dogged.Spider) *run.Report {
	w.Helper()
	return w.run(w.compile(spider))
}

// crawlExpectingError runs a crawl that must fail, and returns the error's text.
func (w *world) crawlExpectingError(spider *dogged.Spider) string {
	w.Helper()
	_, err := run.Run(w.Context(), w.compile(spider), options.Options{Store: w.store}, run.Hooks{Network: w.net})
	if err == nil {
		w.Fatal("the run did not fail")
	}
	return err.Error()
}

// crawlSite crawls from a bare URL, as `dogged crawl URL` does.
func (w *world) crawlSite(url string) *run.Report {
	w.Helper()
	return w.run(spider.ForURL(url, ""))
}

// run runs a spider, and then verifies the store.
func (w *world) run(spider *spider.Spider) *run.Report {
	w.Helper()
	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	w.stop = stop
	options := options.Options{Store: w.store, Name: "test", Output: []string{"-"}}.Merge(w.options)
	var err error
	w.report, err = run.Run(ctx, spider, options, run.Hooks{Network: w.net, Stdout: &w.printed})
	w.must(err)
	store := w.open()
	problems, err := store.Verify()
	w.must(err)
	w.must(store.Close())
	if len(problems) > 0 {
		w.Errorf("verify: %q", problems)
	}
	return w.report
}

func (w *world) open() *store.Crawl {
	w.Helper()
	location, err := store.Locate(w.store)
	w.must(err)
	c, err := location.Open("test")
	w.must(err)
	return c
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) request(url string) (found *crawl.Request) {
	w.Helper()
	store := w.open()
	defer store.Close()
	w.must(store.EachRequest(crawl.Filter{}, func(r *crawl.Request) error {
		if r.URL == "http://"+url {
			found = r
		}
		return nil
	}))
	if found == nil {
		w.Fatalf("%s is not in the store", url)
	}
	return found
}

// wantRequestState checks a stored request. Want is its state, category and attempts, as in "failed http 4", and reason is
// a part of its reason.
func (w *world) wantRequestState(url, want, reason string) {
	w.Helper()
	r := w.request(url)
	got := strings.Join(strings.Fields(fmt.Sprintln(r.State, r.Category, r.Attempts)), " ")
	if got != want || !strings.Contains(r.Reason.String(), reason) {
		w.Errorf("%s: %s (%s), want %s (%s)", url, got, r.Reason, want, reason)
	}
}

// wantNotStored checks that text appears neither in the feed nor anywhere in the store.
func (w *world) wantNotStored(text string) {
	w.Helper()
	if strings.Contains(w.printed.String(), text) {
		w.Errorf("%s is in the feed", text)
	}
	stored := w.stored()
	holds := func(text string) bool { // a dump has binary columns in hex
		return bytes.Contains(stored, []byte(text)) || bytes.Contains(stored, hex.AppendEncode(nil, []byte(text)))
	}
	if holds(text) || !holds("http://a.test/") {
		w.Errorf("the store has %s, or lacks the crawl", text)
	}
}

// stored returns the files of a SQLite store, or the dump of a schema.
func (w *world) stored() (all []byte) {
	if _, schema, ok := strings.Cut(w.store, "&schema="); ok {
		return pgtest.Shared(w).Dump(w, schema)
	}
	paths, _ := filepath.Glob(w.store + "/*")
	for _, path := range paths {
		data, _ := os.ReadFile(path) // it may be a folder
		all = append(all, data...)
	}
	return all
}

// values returns one field of every item, sorted.
func (w *world) values(field string) (all []string) {
	for line := range strings.Lines(w.printed.String()) {
		all = append(all, strings.TrimPrefix(gjson.Get(line, field).String(), "http://"))
	}
	slices.Sort(all)
	return all
}

func (w *world) wantPages(want ...string) {
	w.Helper()
	if got := w.values("url"); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		w.Errorf("pages %q, want %q", got, want)
	}
}

// hits returns the requests that the servers received for URLs that start with prefix. Requests for robots.txt are
// returned only if prefix ends in /robots.txt, and then no others are.
func (w *world) hits(prefix string) (hits []testnet.Hit) {
	for _, h := range w.net.Hits() {
		if strings.HasPrefix(h.URL, prefix) && strings.HasSuffix(h.URL, "/robots.txt") == strings.HasSuffix(prefix, "/robots.txt") {
			hits = append(hits, h)
		}
	}
	return hits
}

// wantRequests checks the URLs of w.hits(prefix), in order.
func (w *world) wantRequests(prefix string, want ...string) {
	w.Helper()
	var got []string
	for _, h := range w.hits(prefix) {
		got = append(got, h.URL)
	}
	if !slices.Equal(got, want) {
		w.Errorf("requests\n%q, want\n%q", got, want)
	}
}

func (w *world) wantBetween(what string, got, minimum, maximum time.Duration) {
	w.Helper()
	if got < minimum || got > maximum {
		w.Errorf("%s: %v, want %v to %v", what, got, minimum, maximum)
	}
}
