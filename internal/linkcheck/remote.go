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
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/engine"
	"github.com/dogged-crawler/dogged/internal/engine/frontier"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/sys/background"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// pace is quicker than a crawl's, since a check asks most hosts for little.
var pace = frontier.Policy{Concurrency: 4, Delay: 50 * time.Millisecond}

const (
	maxURL = 8 << 10
	// headStart is how long pages are read before any target is asked for. Most sites are read
	// whole by then, so it is known which targets need a GET; a slow one holds up no other host.
	headStart = 2 * time.Second
)

var errStopped = errors.New("the check was stopped")

// web asks hosts, through the engine, and keeps what they answered.
type web struct {
	*inputs
	hooks   Hooks
	access  *run.Access
	client  *fetch.Client
	maxBody int64
	budget  *frontier.Budget
	scope   *weburl.Scope // of recursion
	// eager, once set, places the links of each page as it is read, so that they are asked for at once.
	eager func(*source)

	ledger    *ledger // nil until something is asked
	answers   map[weburl.URL]*answer
	read      map[string]bool // the pages that have been handed out as sources
	pagesLeft bool
	unread    int64 // pages that robots.txt disallows
	paused    []crawl.Pause
	stopped   error // why the asking ended early
	asked     int
	recalled  map[weburl.URL]*answer
}

func newWeb(in *inputs, hooks Hooks) (_ *web, err error) {
	w := &web{
		inputs: in, hooks: hooks, answers: map[weburl.URL]*answer{},
		read: map[string]bool{}, scope: weburl.Scope{Folders: true}.With(in.urls...),
	}
	o := in.Web
	if in.offline { // it needs no secret and no proxy
		o = options.Options{MaxBody: o.MaxBody}
	}
	if !in.recursive {
		o.MaxDepth, o.IgnoreRobots = 0, true
	}
	if w.access, err = run.NewAccess(o, pace, in.hosts); err != nil {
		return nil, err
	}
	for name := range o.Headers {
		if secret.IsName(name) && len(in.hosts) == 0 {
			return nil, fmt.Errorf("the header %s would go to every host that is linked to; say which it is for, as in -H 'example.com=%[1]s: …'", name)
		}
	}
	w.client = w.access.Client(hooks.Network, nil)
	// With no patience at all, a dropped HEAD would cost a host its GET.
	w.maxBody, w.budget = w.client.MaxBody, frontier.NewBudget(max(o.Patience, time.Second/2), time.Now())
	return w, nil
}

func (w *web) close() error {
	w.client.Close()
	if w.ledger == nil {
		return nil
	}
	return w.ledger.close(!w.pagesLeft && !errors.Is(w.stopped, errStopped))
}

func (w *web) open() (err error) {
	if w.ledger == nil {
		w.ledger, err = openLedger(w.inputs, w.hooks.Notice)
	}
	return err
}

// startReading begins on the URLs that were named, and those in local sitemaps.
func (w *web) startReading(ctx context.Context, lists, listed []weburl.URL) error {
	var seeds []*crawl.Request
	for _, u := range slices.Concat(w.urls, lists) {
		seeds = append(seeds, request(asInput, http.MethodGet, u, true))
	}
	for _, u := range listed {
		seeds = append(seeds, request(asListed, http.MethodGet, u, true))
	}
	origins := map[weburl.URL]bool{}
	for _, u := range slices.Concat(lists, listed) {
		origins[weburl.URL(u.Origin()+"/")] = true
	}
	w.scope = w.scope.With(slices.Collect(maps.Keys(origins))...)
	if err := w.open(); err != nil {
		return err
	}
	early, cancel := context.WithTimeout(ctx, headStart)
	defer cancel()
	return w.ask(ctx, early, seeds)
}

// newPages returns the sources that have been read since it was last called.
func (w *web) newPages() (pages []*source, _ error) {
	for _, u := range slices.Sorted(maps.Keys(w.answers)) {
		a := w.answers[u]
		if r := a.failure; r != nil && r.State == crawl.Dropped && r.Label != asTarget {
			if slices.Contains(w.urls, u) {
				return nil, fmt.Errorf("%s cannot be read: %s; see --ignore-robots and --ignore", u, r.Reason)
			}
			delete(w.answers, u) // robots.txt keeps it from being read, and not from being checked
		} else if a.IsSource && !w.read[a.Final] {
			w.read[a.Final] = true
			pages = append(pages, a.source())
		}
	}
	return pages, nil
}

// need is what all the links to one URL need of it.
type need struct {
	anchors []string
	private bool
}

// plan returns requests for what the sources link to and is not yet known, and what is remembered to work.
func (w *web) plan(sources []*source) (requests []*crawl.Request, recalled map[weburl.URL]*answer) {
	needs := map[weburl.URL]*need{}
	var urls []weburl.URL
	for _, s := range sources {
		for _, p := range s.places {
			if p.url == "" || len(p.url) > maxURL {
				continue
			}
			if needs[p.url] == nil {
				needs[p.url] = &need{}
				urls = append(urls, p.url)
			}
			n := needs[p.url]
			n.private = n.private || s.url == "" || s.private
			if p.anchor != "" {
				n.anchors = append(n.anchors, p.anchor)
			}
		}
	}
	recalled = map[weburl.URL]*answer{}
	for _, u := range urls {
		switch n, remembered := needs[u], w.ledger.memory[u]; {
		case w.answers[u].suffices(n.anchors):
		case remembered.suffices(n.anchors) && !slices.ContainsFunc(n.anchors, remembered.lacks):
			recalled[u] = remembered
		case len(n.anchors) > 0:
			requests = append(requests, request(asTarget, http.MethodGet, u, n.private))
		default:
			requests = append(requests, request(asTarget, http.MethodHead, u, n.private))
		}
	}
	return requests, recalled
}

// askForTargets asks for what the sources link to, and reads on in the pages that are left.
func (w *web) askForTargets(ctx context.Context, sources []*source) (err error) {
	isRemote := func(p place) bool { return p.url != "" }
	if w.ledger == nil && !slices.ContainsFunc(sources, func(s *source) bool { return slices.ContainsFunc(s.places, isRemote) }) {
		return nil
	}
	if err := w.open(); err != nil {
		return err
	}
	seeds, recalled := w.plan(sources)
	if len(seeds) > 0 || w.pagesLeft {
		err = w.ask(ctx, ctx, seeds)
	}
	w.recalled = recalled
	return err
}

// ask runs the engine until the seeds, and all that they lead to, are answered or not worth
// waiting for. When until ends it finishes what is in flight, and when ctx does it stops at once.
func (w *web) ask(ctx, until context.Context, seeds []*crawl.Request) error {
	l := w.ledger
	found, err := l.begin(seeds)
	if err != nil {
		return err
	}
	config := w.access.Engine(w.client, l.at, l.Crawl, found)
	config.Handler, config.NeedsBody, config.Frontier.Budget = w.handle, wanted, w.budget
	config.Scope = &weburl.Scope{Hosts: []weburl.HostGlob{"*"}} // the handler keeps recursion in bounds
	config.Overrides, config.Abort = overrides{w.Options}, ctx
	stopWatching := w.watch()
	err = engine.Run(until, config)
	stopWatching()
	w.stopped = context.Cause(ctx)
	if errors.Is(w.stopped, context.Canceled) {
		w.stopped = errStopped
	}
	return cmp.Or(err, w.gather())
}

func (w *web) watch() (stop func()) {
	return background.Every(200*time.Millisecond, func() {
		if s, err := w.ledger.Status(time.Now()); err == nil { // the run meets any error too
			w.hooks.Progress(Progress{s.Requests.Accepted - s.Requests.Left(), s.Requests.Accepted, s.Paused})
		}
	})
}

// gather reads the answers from the store, which also has those from before a kill.
func (w *web) gather() error {
	l := w.ledger
	clear(w.answers)
	w.pagesLeft, w.asked = false, 0
	keep := func(a *answer) {
		if old := w.answers[weburl.URL(a.URL)]; old == nil || a.worth() > old.worth() {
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
	var failed []string
	w.unread = 0
	notDone := crawl.Filter{States: []crawl.State{crawl.Pending, crawl.Failed, crawl.Dropped}}
	err = l.EachRequest(notDone, func(r *crawl.Request) error {
		a := answerTo(r)
		a.failure = r
		keep(a)
		if r.Status != 0 || r.Attempts > 0 {
			w.asked++
		}
		switch isPage := r.Label != asTarget; {
		case r.State == crawl.Failed:
			failed = append(failed, r.URL)
		case r.State == crawl.Pending && isPage:
			w.pagesLeft = true
		case isPage && !w.ignore.match(a.Final):
			w.unread++
		}
		return nil
	})
	return cmp.Or(err, l.ForgetState(failed)) // an earlier success must not outlive a failure
}
