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

// defaultPace is faster than a crawl's, because a check sends only a few requests to most hosts.
var defaultPace = frontier.HostLimits{Concurrency: 4, Delay: 50 * time.Millisecond}

const (
	maxURL = 8 << 10
	// headStart is how long pages are read before any target is requested. Most sites are fully read by then, so the checker
	// knows which targets need a GET for their anchors. The limit keeps a slow site from delaying the other hosts.
	headStart = 2 * time.Second
)

var errStopped = errors.New("the check was stopped")

// remoteChecker requests remote pages and targets through the engine, and holds the results.
type remoteChecker struct {
	options *Options
	inputs  *inputs
	hooks   Hooks
	access  *run.Access
	client  *fetch.Client
	maxBody int64
	budget  *frontier.Budget
	scope   *weburl.Scope // limits recursion
	// resolveLinks is nil during headStart. Once it is set, the handler calls it on each page that it reads, so that the page's
	// targets are requested at once.
	resolveLinks func(*source)

	crawl           *checkCrawl // nil until the first request is needed
	results         map[weburl.URL]*fetchResult
	returnedPages   map[string]bool // the final URLs of the pages that newPages has returned
	pagesLeft       bool
	disallowedPages int64 // pages that robots.txt disallows
	repeatingPages  int64 // pages whose URL keeps repeating itself
	paused          []crawl.Pause
	stopCause       error // why the engine was stopped early, or nil
	requested       int
	remembered      map[weburl.URL]*fetchResult
}

func newRemoteChecker(in *inputs, hooks Hooks) (_ *remoteChecker, err error) {
	rc := &remoteChecker{
		options: in.options, inputs: in, hooks: hooks, results: map[weburl.URL]*fetchResult{},
		returnedPages: map[string]bool{}, scope: weburl.Scope{Folders: true}.With(in.urls...),
	}
	o := in.options.Web
	if in.options.offline { // an offline check must not fail for a missing secret or a bad proxy
		o = options.Options{MaxBody: o.MaxBody}
	}
	if !in.options.recursive {
		o.MaxDepth, o.IgnoreRobots = 0, true
	}
	if rc.access, err = run.NewAccess(o, defaultPace, in.hosts); err != nil {
		return nil, err
	}
	for name := range o.Headers {
		if secret.IsName(name) && len(in.hosts) == 0 {
			return nil, fmt.Errorf("the header %s would go to every host that is linked to; say which it is for, as in -H 'example.com=%[1]s: …'", name)
		}
	}
	rc.client = rc.access.NewClient(hooks.Network, nil)
	// The budget has a minimum. With none, a host that hangs up on a HEAD would never be tried with GET.
	rc.maxBody, rc.budget = rc.client.MaxBody, frontier.NewBudget(max(o.Patience, time.Second/2), time.Now())
	return rc, nil
}

func (rc *remoteChecker) close() error {
	rc.client.Close()
	if rc.crawl == nil {
		return nil
	}
	return rc.crawl.close(!rc.pagesLeft && !errors.Is(rc.stopCause, errStopped))
}

func (rc *remoteChecker) openCrawl() (err error) {
	if rc.crawl == nil {
		rc.crawl, err = openCheckCrawl(rc.inputs, rc.hooks.Notify)
	}
	return err
}

// startReading fetches the URLs that the user named, and the sitemaps and pages that local sitemaps list. It starts no new
// request after headStart.
func (rc *remoteChecker) startReading(ctx context.Context, sitemaps, listed []weburl.URL) error {
	var seeds []*crawl.Request
	for _, u := range slices.Concat(rc.inputs.urls, sitemaps) {
		seeds = append(seeds, newRequest(labelInput, http.MethodGet, u, true))
	}
	for _, u := range listed {
		seeds = append(seeds, newRequest(labelListed, http.MethodGet, u, true))
	}
	origins := map[weburl.URL]bool{}
	for _, u := range slices.Concat(sitemaps, listed) {
		origins[weburl.URL(u.Origin()+"/")] = true
	}
	rc.scope = rc.scope.With(slices.Collect(maps.Keys(origins))...)
	if err := rc.openCrawl(); err != nil {
		return err
	}
	early, cancel := context.WithTimeout(ctx, headStart)
	defer cancel()
	return rc.runEngine(ctx, early, seeds)
}

// newPages returns the sources that have been read since it was last called.
func (rc *remoteChecker) newPages() (pages []*source, _ error) {
	for _, u := range slices.Sorted(maps.Keys(rc.results)) {
		fetched := rc.results[u]
		if r := fetched.failure; r != nil && r.State == crawl.Dropped && r.Label != labelTarget {
			if slices.Contains(rc.inputs.urls, u) {
				return nil, fmt.Errorf("%s cannot be read: %s; see --ignore-robots and --ignore", u, r.Reason)
			}
			delete(rc.results, u) // robots.txt forbids reading the page, but a link to it is still checked
		} else if fetched.IsSource && !rc.returnedPages[fetched.Final] {
			rc.returnedPages[fetched.Final] = true
			pages = append(pages, fetched.asSource())
		}
	}
	return pages, nil
}

// requirements is what the links to one URL, taken together, require of the request for it.
type requirements struct {
	anchors []string
	private bool
}

// planRequests looks at the sources' remote targets that have no sufficient result in this check yet. It returns the cached
// results for those that are remembered to work, and requests for the rest.
func (rc *remoteChecker) planRequests(sources []*source) (requests []*crawl.Request, remembered map[weburl.URL]*fetchResult) {
	needs := map[weburl.URL]*requirements{}
	var urls []weburl.URL
	for _, s := range sources {
		for _, occ := range s.occurrences {
			if occ.url == "" || len(occ.url) > maxURL {
				continue
			}
			if needs[occ.url] == nil {
				needs[occ.url] = &requirements{}
				urls = append(urls, occ.url)
			}
			n := needs[occ.url]
			n.private = n.private || s.url == "" || s.private
			if occ.anchor != "" {
				n.anchors = append(n.anchors, occ.anchor)
			}
		}
	}
	remembered = map[weburl.URL]*fetchResult{}
	for _, u := range urls {
		switch n, cached := needs[u], rc.crawl.cache[u]; {
		case rc.results[u].satisfies(n.anchors):
		case cached.satisfies(n.anchors) && !slices.ContainsFunc(n.anchors, cached.lacksAnchor):
			remembered[u] = cached
		case len(n.anchors) > 0:
			requests = append(requests, newRequest(labelTarget, http.MethodGet, u, n.private))
		default:
			requests = append(requests, newRequest(labelTarget, http.MethodHead, u, n.private))
		}
	}
	return requests, remembered
}

// fetchTargets requests the sources' remote targets, and continues with any pages that are still unread.
func (rc *remoteChecker) fetchTargets(ctx context.Context, sources []*source) (err error) {
	isRemote := func(occ occurrence) bool { return occ.url != "" }
	hasRemoteLinks := func(s *source) bool { return slices.ContainsFunc(s.occurrences, isRemote) }
	if rc.crawl == nil && !slices.ContainsFunc(sources, hasRemoteLinks) {
		return nil
	}
	if err := rc.openCrawl(); err != nil {
		return err
	}
	seeds, remembered := rc.planRequests(sources)
	if len(seeds) > 0 || rc.pagesLeft {
		err = rc.runEngine(ctx, ctx, seeds)
	}
	rc.remembered = remembered
	return err
}

// runEngine runs the engine until the seeds, and all the requests that they lead to, are finished or would take too long to
// wait for. When until ends, the requests in flight are finished first. When ctx ends, the engine stops at once.
func (rc *remoteChecker) runEngine(ctx, until context.Context, seeds []*crawl.Request) error {
	cc := rc.crawl
	start, err := cc.begin(seeds)
	if err != nil {
		return err
	}
	config := rc.access.EngineConfig(rc.client, cc.store, cc.Crawl, start)
	config.Handler, config.NeedsBody, config.Frontier.Budget = rc.handle, needsBody, rc.budget
	config.Scope = &weburl.Scope{Hosts: []weburl.HostGlob{"*"}} // the handler enforces the scope of recursion
	config.Overrides, config.Abort = overrides{rc.options}, ctx
	stopWatching := rc.reportProgress()
	err = engine.Run(until, config)
	stopWatching()
	rc.stopCause = context.Cause(ctx)
	if errors.Is(rc.stopCause, context.Canceled) {
		rc.stopCause = errStopped
	}
	return cmp.Or(err, rc.loadResults())
}

func (rc *remoteChecker) reportProgress() (stop func()) {
	return background.Every(200*time.Millisecond, func() {
		if s, err := rc.crawl.Status(time.Now()); err == nil { // on an error, the engine will meet it too and report it
			rc.hooks.Progress(Progress{s.Requests.Accepted - s.Requests.Left(), s.Requests.Accepted, s.Paused})
		}
	})
}

// loadResults reloads the results from the store, which also has the results from before a kill.
func (rc *remoteChecker) loadResults() error {
	cc := rc.crawl
	clear(rc.results)
	rc.pagesLeft, rc.requested = false, 0
	keep := func(fetched *fetchResult) {
		if old := rc.results[weburl.URL(fetched.URL)]; old == nil || fetched.rank() > old.rank() {
			rc.results[weburl.URL(fetched.URL)] = fetched
		}
	}
	for after := int64(0); ; {
		records, err := cc.Records(after, math.MaxInt64)
		if err != nil {
			return err
		}
		if len(records) == 0 {
			break
		}
		for _, record := range records {
			fetched := &fetchResult{}
			if err := json.Unmarshal(record.Fields, fetched); err != nil {
				return err
			}
			keep(fetched)
			after, rc.requested = record.Seq, rc.requested+1
		}
	}
	status, err := cc.Status(time.Now())
	if err != nil {
		return err
	}
	rc.paused = status.Paused
	var failed []string
	rc.disallowedPages, rc.repeatingPages = 0, 0
	notDone := crawl.Filter{States: []crawl.State{crawl.Pending, crawl.Failed, crawl.Dropped}}
	err = cc.EachRequest(notDone, func(r *crawl.Request) error {
		fetched := newFetchResult(r)
		fetched.failure = r
		keep(fetched)
		if r.Status != 0 || r.Attempts > 0 {
			rc.requested++
		}
		switch isPage := r.Label != labelTarget; {
		case r.State == crawl.Failed:
			failed = append(failed, r.URL)
		case r.State == crawl.Pending && isPage:
			rc.pagesLeft = true
		case isPage && r.Reason.Text == crawl.RepeatingReason:
			rc.repeatingPages++
		case isPage && !rc.options.ignores(fetched.Final):
			rc.disallowedPages++
		}
		return nil
	})
	return cmp.Or(err, cc.ForgetState(failed)) // an earlier success must not outlive a failure
}
