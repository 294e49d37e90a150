package linkcheck

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/frontier"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// pace is quicker than a crawl's, since a check asks most hosts for little.
var pace = frontier.Policy{Concurrency: 4, Delay: 50 * time.Millisecond}

const maxURL = 8 << 10

// web asks hosts, through the engine, and keeps what they answered.
type web struct {
	*inputs
	hooks   Hooks
	access  *runner.Access
	client  *fetch.Client
	maxBody int64
	budget  *frontier.Budget
	scope   *weburl.Scope // of recursion

	ledger          *ledger // nil until something is asked
	answers         map[weburl.URL]*answer
	pagesLeft       bool
	paused          []crawl.Pause
	stopped         error // why the asking ended early
	asked, recalled int
}

func newWeb(in *inputs, hooks Hooks) (_ *web, err error) {
	w := &web{inputs: in, hooks: hooks, answers: map[weburl.URL]*answer{}, scope: weburl.Scope{Folders: true}.With(in.urls...)}
	options := in.Web
	if in.offline { // it needs no secret and no proxy
		options = runner.Options{MaxBody: options.MaxBody}
	}
	if !in.recursive {
		options.MaxDepth, options.IgnoreRobots = 0, true
	}
	if w.access, err = runner.NewAccess(options, pace, in.hosts); err != nil {
		return nil, err
	}
	for name := range options.Headers {
		if fetch.IsCredential(name) && len(in.hosts) == 0 {
			return nil, fmt.Errorf("the header %s would go to every host that is linked to; say which it is for, as in -H 'example.com=%[1]s: …'", name)
		}
	}
	w.client = w.access.Client(hooks.Network, nil)
	// With no patience at all, a dropped HEAD would cost a host its GET.
	w.maxBody, w.budget = w.client.MaxBody, frontier.NewBudget(max(options.Patience, time.Second/2), time.Now())
	return w, nil
}

func (w *web) close() error {
	w.client.Close()
	if w.ledger == nil {
		return nil
	}
	return w.ledger.close(w.stopped == nil && !w.pagesLeft)
}

func (w *web) open() (err error) {
	if w.ledger == nil {
		w.ledger, err = openLedger(w.inputs, w.hooks.Notice)
	}
	return err
}

// readPages reads the URLs that were named, and those in local sitemaps.
func (w *web) readPages(ctx context.Context, lists, listed []weburl.URL) (pages []*source, err error) {
	var seeds []*crawl.Request
	origins := map[weburl.URL]bool{}
	for i, u := range slices.Concat(w.urls, lists, listed) {
		label := asInput
		if i >= len(w.urls)+len(lists) {
			label = asListed
		}
		if seeds = append(seeds, request(label, http.MethodGet, u, true)); i >= len(w.urls) {
			origins[weburl.URL(u.Origin()+"/")] = true
		}
	}
	w.scope = w.scope.With(slices.Collect(maps.Keys(origins))...)
	if err := w.open(); err != nil {
		return nil, err
	}
	if err := w.ask(ctx, seeds, true); err != nil {
		return nil, err
	}
	read := map[string]bool{}
	for _, u := range slices.Sorted(maps.Keys(w.answers)) {
		a := w.answers[u]
		if r := a.failure; r != nil && r.State == crawl.Dropped && r.Label != asTarget {
			if slices.Contains(w.urls, u) {
				return nil, fmt.Errorf("%s cannot be read: %s; see --ignore-robots and --ignore", u, r.Reason)
			}
			delete(w.answers, u) // robots.txt keeps it from being read, and not from being checked
		} else if a.IsSource && !read[a.Final] {
			read[a.Final] = true
			pages = append(pages, &source{name: a.Final, url: weburl.URL(a.Final), private: a.Private, document: &document{Document: a.Document}})
		}
	}
	return pages, nil
}

// need is what all the links to one URL need of it.
type need struct {
	anchors []string
	private bool
}

// askForTargets asks for whatever the sources link to, and is neither known nor remembered to work.
func (w *web) askForTargets(ctx context.Context, sources []*source) error {
	needs := map[weburl.URL]*need{}
	var urls []weburl.URL
	for _, s := range sources {
		for _, p := range s.places {
			if p.url == "" || len(p.url) > maxURL {
				continue
			}
			n := needs[p.url]
			if n == nil {
				n, urls = &need{}, append(urls, p.url)
				needs[p.url] = n
			}
			if n.private = n.private || s.url == "" || s.private; p.anchor != "" {
				n.anchors = append(n.anchors, p.anchor)
			}
		}
	}
	if len(urls) == 0 {
		return nil
	}
	if err := w.open(); err != nil {
		return err
	}
	var seeds []*crawl.Request
	recalled := map[weburl.URL]*answer{}
	for _, u := range urls {
		n, method := needs[u], http.MethodHead
		if len(n.anchors) > 0 {
			method = http.MethodGet
		}
		suffices := func(a *answer) bool { return a != nil && (a.Read || a.failure != nil || method == http.MethodHead) }
		if a := w.ledger.memory[u]; suffices(w.answers[u]) {
			continue
		} else if suffices(a) && !slices.ContainsFunc(n.anchors, a.lacks) {
			recalled[u] = a
		} else {
			seeds = append(seeds, request(asTarget, method, u, n.private))
		}
	}
	err := w.ask(ctx, seeds, false)
	maps.Copy(w.answers, recalled)
	w.recalled = len(recalled)
	return err
}

// ask runs the engine until the seeds, and all that they lead to, are answered or not worth waiting for.
func (w *web) ask(ctx context.Context, seeds []*crawl.Request, readingPages bool) error {
	if len(seeds) == 0 {
		return nil
	}
	l := w.ledger
	found, err := l.begin(seeds)
	if err != nil {
		return err
	}
	config := w.access.Engine(w.client, l.at, l.Crawl, found)
	config.Handler, config.Wanted, config.Frontier.Budget = w.handle, wanted, w.budget
	config.Scope = &weburl.Scope{Hosts: []weburl.HostGlob{"*"}} // the handler keeps recursion in bounds
	config.Check = &engine.Check{
		Exempts: func(r *crawl.Request) bool { return r.Label == asTarget },
		Accepts: func(r *crawl.Request, status int) bool { return w.accepts(status, r.URL, r.Target().URL) },
		Ignores: func(u weburl.URL) bool { return w.ignore.match(string(u)) },
	}
	stopWatching := w.watch(readingPages)
	err = engine.Run(ctx, config)
	stopWatching()
	if w.stopped = context.Cause(ctx); errors.Is(w.stopped, context.Canceled) {
		w.stopped = errors.New("the check was stopped")
	}
	return cmp.Or(err, w.gather())
}

func (w *web) watch(readingPages bool) (stop func()) {
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(200 * time.Millisecond):
			}
			if s, err := w.ledger.Status(time.Now()); err == nil { // the run meets any error too
				w.hooks.Progress(Progress{readingPages, s.Requests.Accepted - s.Requests.Left(), s.Requests.Accepted, s.Paused})
			}
		}
	})
	return func() {
		close(done)
		watching.Wait()
	}
}

// gather reads the answers from the store, which also has those from before a kill.
func (w *web) gather() error {
	l := w.ledger
	clear(w.answers)
	w.pagesLeft, w.asked = false, 0
	keep := func(a *answer) {
		worth := func(a *answer) int {
			return slices.Index([]bool{a.IsSource, a.Read, a.failure != nil && a.failure.State != crawl.Dropped, a.failure == nil, true}, true)
		}
		if old := w.answers[weburl.URL(a.URL)]; old == nil || worth(a) < worth(old) {
			w.answers[weburl.URL(a.URL)] = a
		}
	}
	for after := int64(0); ; {
		records, err := l.Records(after, math.MaxInt64)
		if err != nil {
			return err
		}
		if len(records) == 0 {
			break
		}
		for _, record := range records {
			a := &answer{}
			if err := json.Unmarshal(record.Fields, a); err != nil {
				return err
			}
			keep(a)
			after, w.asked = record.Seq, w.asked+1
		}
	}
	status, err := l.Status(time.Now())
	if err != nil {
		return err
	}
	w.paused = status.Paused
	return l.EachRequest(crawl.Filter{States: []crawl.State{crawl.Pending, crawl.Failed, crawl.Dropped}}, func(r *crawl.Request) error {
		a := answerTo(r)
		if a.failure = r; r.Status != 0 || r.Attempts > 0 {
			w.asked++
		}
		keep(a)
		w.pagesLeft = w.pagesLeft || r.State == crawl.Pending && r.Label != asTarget
		return nil
	})
}
