// Package run assembles a run from a spider and its options. The command line and the library both start here.
//
// [Run] takes these steps:
//
//  1. Check the spider, options, seeds and outputs, before anything is stored (plan.go).
//  2. Open the crawl and record the run. The store recovers the requests that dead runs had claimed.
//  3. Open the feeds, which deliver committed items in the background.
//  4. Start to load the seed lists into the queue (loader.go).
//  5. Build the HTTP client and the handler, and run the engine, which commits the rest of the seeds (access.go, crawl.go).
//  6. Close the feeds, record how the run ended, and return a [Report] (report.go).
//
// A worker that has lost its lease starts again at step 2. [Replay] has cached pages handled in place of steps 4 and 5,
// and [Try] crawls a single page in a temporary store.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/fetch/download"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Hooks let the caller observe or adjust a run. All are optional.
type Hooks struct {
	// Stdout receives the feed named "-". The default is [os.Stdout].
	Stdout io.Writer
	// OnStart is called before anything is fetched. The function that it returns is called when the run ends.
	// [StartInfo.Status] may be used only between those two calls.
	OnStart func(*StartInfo) (ended func())
	// OnGrowth is called once for each URL pattern that keeps growing the queue. The default logs a warning.
	OnGrowth func(crawlName, pattern string)
	// ItemsFile is the path of an extra feed, which receives the window's items as JSON Lines.
	ItemsFile string
	// RetryFailed makes the failed requests pending before anything is fetched.
	RetryFailed bool
	// Pacer, if set, is the address of the job server's [pacer.Server].
	Pacer string
	// Command is the command line of the run, with its secrets hidden, for the dashboard to show. It is empty for a job.
	Command string
	// OnScreenshot is given a PNG of each rendered page as it was read, or as it failed.
	OnScreenshot func([]byte)
	// Network replaces the system's network, in tests.
	Network fetch.Network
}

// StartInfo describes the state in which a run found its crawl.
type StartInfo struct {
	crawl.RunStart
	Replay  bool                          // the run is a replay
	Loading bool                          // seeds are still to be loaded from a list
	Waits   bool                          // the run stays up when the queue is empty
	Scope   string                        // the scope, described for the user
	Status  func() (*crawl.Status, error) // reads the crawl's current status
}

// Run starts or resumes a spider's crawl. It returns when the crawl is finished, cannot go further for now, or ctx ends.
func Run(ctx context.Context, s *spider.Spider, given options.Options, hooks Hooks) (*Report, error) {
	p, err := newPlan(s, given)
	if err == nil {
		err = p.prepareForWeb(s)
	}
	if err != nil {
		return nil, &crawl.UsageError{Err: err}
	}
	r := &runner{plan: p, spider: s, hooks: hooks}
	return r.runAndRejoin(ctx, r.runEngine)
}

// runner carries out a plan.
type runner struct {
	*plan
	spider    *spider.Spider
	hooks     Hooks
	replaying bool
	outside   OutsideCrawler // nil unless another program takes the place of the engine
	// wrapHandler, if set, wraps the handler before the engine gets it. Try uses it to record the page.
	wrapHandler func(crawl.Handler) crawl.Handler

	// These are set once, by runAndRejoin.
	location *store.Store
	giveUp   <-chan struct{} // closed a few seconds after the run is asked to stop
	loader   *seedLoader

	// These are set again each time that the process joins the crawl.
	openCrawl *store.Crawl
	start     *crawl.RunStart
	files     *download.Saver
	outputs   []feed.Spec
	removals  crawl.Removals
}

// runAndRejoin carries out task in a run. It begins another run if requests are added or retried just as the first ends,
// or if the worker loses its lease and its peers take over.
func (r *runner) runAndRejoin(ctx context.Context, task func(context.Context) error) (*Report, error) {
	location, err := store.Locate(r.Store)
	if err != nil {
		return nil, err
	}
	if r.s3 != nil {
		defer r.s3.Close()
	}
	giveUp, stop := store.AfterGrace(ctx)
	defer stop()
	r.location, r.giveUp = location, giveUp
	r.loader = &seedLoader{lists: r.lists, sizes: localSeedSizes, log: r.Log, prepare: r.prepareSeed}
	if location.Shared() {
		r.loader.sizes = sharedSeedSizes
	}
	for {
		report, err := r.runOnce(ctx, task)
		if err == nil && report.Ending == lateWork {
			continue
		}
		if !errors.Is(err, crawl.ErrLeaseLost) || r.outside != nil { // an outside crawler cannot give up the pages that it holds
			return report, err
		}
		if err := r.checkRejoin(); err != nil {
			return nil, err
		}
		r.Log.Warn("this worker was silent for longer than its lease, so others took over its work; it joins again")
	}
}

// checkRejoin returns an error if the crawl was deleted, or moved on to another window, while this worker was
// unresponsive. Joining again would then recreate the crawl, or work on a window that the user did not ask for.
func (r *runner) checkRejoin() error {
	c, err := r.location.Open(r.Name)
	if errors.Is(err, store.ErrNoCrawl) {
		return fmt.Errorf("crawl %q was deleted while this worker was silent", r.Name)
	}
	if err != nil {
		return err
	}
	defer c.Close()
	status, err := c.Status(time.Now())
	if err == nil && r.start != nil && status.Window != r.start.Window {
		err = fmt.Errorf("crawl %q went on to window %s while this worker was silent; run the command again to work that",
			r.Name, status.Window)
	}
	return err
}

// runOnce opens the crawl, records the start of a run, carries out task, and records the run's end.
func (r *runner) runOnce(ctx context.Context, task func(context.Context) error) (_ *Report, err error) {
	s := r.spider
	r.openCrawl, err = r.location.OpenForRun(r.Name, store.Options{Lease: r.Lease, GiveUp: r.giveUp, Log: r.Log})
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, r.openCrawl.Close()) }()
	rule, err := r.openCrawl.KeyRule()
	if err != nil {
		return nil, err
	}
	if rule != 0 {
		r.ignoredParams.KeyRule = min(rule, weburl.KeyRule) // Begin refuses a crawl with a later rule than this dogged knows
	}
	digest := s.Digest()
	if r.outside != nil {
		digest = crawl.ScrapyDigest
	}
	r.start, err = r.openCrawl.Begin(&crawl.RunSpec{
		Now: time.Now(), Spider: s.Name, Version: s.Version, KeyRule: r.ignoredParams.KeyRule, Exclusive: r.replaying,
		Digest: digest, Window: r.Window, Seeds: r.identifiedSeeds(), CrashLimit: max(r.MaxCrashes, 0),
	})
	if err != nil {
		return nil, err
	}
	r.files = download.New(download.Config{
		Destination: r.Files, Crawl: r.Name, Spool: r.location.PartsFolder(r.Name),
		MaxSize: int64(r.MaxFile), S3: r.s3, Shared: r.location.Shared(),
	})
	deliveryErr, err := r.runWithFeeds(ctx, task)
	if err != nil {
		_ = r.openCrawl.End(time.Now(), crawl.Stopped, "could not go on") // the error that led here is the one to report
		return nil, err
	}
	return r.finish(ctx, deliveryErr)
}

func (r *runner) status() (*crawl.Status, error) { return r.openCrawl.Status(time.Now()) }

// runWithFeeds carries out task while the feeds deliver what it commits. DeliveryErr says why a destination is behind, and
// err why the run could not continue.
func (r *runner) runWithFeeds(ctx context.Context, task func(context.Context) error) (deliveryErr, err error) {
	if r.hooks.RetryFailed {
		retry := sweep.NewPlan([]*sweep.Rule{{Action: sweep.Action{Retry: true}}})
		retry.Reason = "its job was retried"
		if _, err := sweep.Requests(context.WithoutCancel(ctx), r.openCrawl, retry, nil); err != nil {
			return nil, err
		}
	}
	if r.outside != nil {
		r.feeds, err = r.outside.Prepare(r.openCrawl, r.start)
	} else if err = r.checkLabels(); err == nil && !r.replaying {
		err = cmp.Or(r.openCrawl.SaveRules(r.rules()), r.openCrawl.SaveInvocation(r.invocation()))
	}
	if err != nil {
		return nil, err
	}
	config := &feed.Config{
		Store: r.openCrawl, Home: r.location.Home(), Types: r.spider.Types, Overwrite: r.Overwrite,
		Stdout: cmp.Or[io.Writer](r.hooks.Stdout, os.Stdout), S3: r.s3, Log: r.Log, SkipBacklog: r.giveUp,
		CABundle: r.CABundle,
	}
	if r.outputs, err = feed.ForRun(r.feeds, config, r.Name, r.start.Window); err != nil {
		return nil, err
	}
	if r.hooks.ItemsFile != "" {
		r.outputs = append(r.outputs, feed.WindowFile(r.hooks.ItemsFile, r.start.Window))
	}
	feeds, err := feed.Open(r.outputs, config)
	if err != nil {
		return nil, err
	}
	for _, u := range r.start.ScopeAdded {
		r.scope = r.scope.With(weburl.URL(u))
	}
	if err := r.loader.findPending(r.openCrawl); err != nil {
		return nil, errors.Join(err, feeds.Close())
	}
	if r.hooks.OnStart != nil {
		defer r.hooks.OnStart(&StartInfo{
			RunStart: *r.start, Replay: r.replaying, Loading: len(r.loader.pending) > 0,
			Waits: r.Wait, Scope: r.scope.String(), Status: r.status,
		})()
	}
	if err = task(ctx); err == nil && slices.ContainsFunc(r.outputs, feed.Spec.NeedsRemovals) {
		r.removals, err = r.openCrawl.LogRemovals()
	}
	deliveryErr = errors.Join(feeds.Close(), r.files.UploadError())
	// No later run continues the extra feed, so its cursor must not keep the window from being pruned.
	if r.hooks.ItemsFile != "" && err == nil {
		err = r.openCrawl.ForgetFeed(config.StoredName(r.outputs[len(r.outputs)-1]))
	}
	return deliveryErr, err
}

// checkLabels returns an error if pending requests have a label for which the spider no longer has a handler.
func (r *runner) checkLabels() error {
	labels, err := r.openCrawl.Labels()
	for _, l := range labels {
		if l.Pending > 0 && !l.Download && l.Name != crawl.SitemapLabel && !slices.Contains(r.spider.Labels, l.Name) {
			err = errors.Join(err, crawl.Usagef("%d pending requests have the label %q, for which the spider has no handler; "+
				"add one, or drop them with: sweep requests --name %s --label %q --drop", l.Pending, l.Name, r.Name, l.Name))
		}
	}
	return err
}
