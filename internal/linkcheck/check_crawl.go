package linkcheck

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// checkCrawl is the stored crawl that holds a check's requests. Each check is one window, and only the latest window is kept.
// Two things carry over between checks: the hosts' pauses and paces, and the crawl's state, which caches successful results. A
// recursive check uses a separate crawl, named after its inputs.
type checkCrawl struct {
	*store.Crawl
	store   *store.Store
	tempDir string // the folder of a temporary store, which close removes

	window         string
	resumed, begun bool
	cache          map[weburl.URL]*fetchResult
	stale          []string
}

// resumeWithin is how long after its start an unfinished check can be resumed. Later, the pages that it read are too old.
const resumeWithin = 24 * time.Hour

func openCheckCrawl(in *inputs, notify func(string)) (*checkCrawl, error) {
	at, err := store.Locate(in.options.Web.Store)
	if err != nil {
		return nil, err
	}
	name := "check"
	if in.options.recursive {
		var starts []string
		for _, u := range in.urls {
			starts = append(starts, string(u))
		}
		for _, s := range in.sources {
			if len(s.pages)+len(s.sitemaps) > 0 {
				starts = append(starts, s.name)
			}
		}
		name += "-" + weburl.CustomKey(strings.Join(slices.Sorted(slices.Values(starts)), " ")).String()[:8]
	}
	cc := &checkCrawl{
		store: at.Sub("check"), window: optionsHash(in.options) + rand.Text(), cache: map[weburl.URL]*fetchResult{},
	}
	if err := cc.acquire(name, in.options, notify); err != nil {
		return nil, errors.Join(err, cc.close(false))
	}
	return cc, nil
}

// optionsHash hashes the options that decide which pages are read. The hash is stored at the start of the window's label, and a
// check is resumed only if its hash is the same.
func optionsHash(o *Options) string {
	return weburl.CustomKey(fmt.Sprint(o.ignore, o.Web.MaxDepth, o.Web.IgnoreRobots, o.Web.Insecure)).String()[:8]
}

// acquire opens the crawl for this check alone, decides whether to resume the previous check, and loads the cache.
func (cc *checkCrawl) acquire(name string, o *Options, notify func(string)) (err error) {
	var status *crawl.Status
	if cc.Crawl, err = cc.store.OpenForRun(name, store.Options{}); err == nil {
		status, err = cc.Status(time.Now())
	}
	if err == nil && len(status.Workers) > 0 && cc.store.Shared() {
		err = crawl.Busyf("another check is using it")
	}
	if err != nil && (!cc.store.Shared() || errors.As(err, new(crawl.BusyError))) {
		return cc.useTempStore(name, o, err, notify)
	}
	if err != nil {
		return err
	}
	if runs := status.Runs; o.recursive && !o.fresh && len(runs) > 0 && runs[len(runs)-1].Outcome != crawl.Finished {
		first := runs[slices.IndexFunc(runs, func(r crawl.Run) bool { return r.Window == runs[len(runs)-1].Window })]
		cc.resumed = time.Since(first.Started) < resumeWithin && strings.HasPrefix(first.Window, optionsHash(o))
		if cc.resumed {
			cc.window = first.Window
			notify(fmt.Sprintf("Resuming the check that was not finished, with %s; --fresh starts again.",
				human.Plural(status.Requests.Done, "answer")))
		}
	}
	return cc.loadCache(cc.Crawl, o)
}

// useTempStore switches to a temporary store, so that a check can still run if the real store is read-only or another check is
// using it. It still loads the real store's cache if it can.
func (cc *checkCrawl) useTempStore(name string, o *Options, cause error, notify func(string)) (err error) {
	if errors.As(cause, new(crawl.BusyError)) {
		cause = errors.New("another check is using it")
	} else if err, ok := errors.AsType[*crawl.RemedyError](cause); ok {
		cause = err.Err // the check carries on, so the remedy does not apply
	}
	notify(fmt.Sprintf("Nothing will be remembered in %s: %s.", cc.store, cause))
	if other, err := cc.store.Open(name); err == nil {
		_, _ = cc.loadCache(other, o), other.Close() // without the cache, the URLs are simply requested again
	}
	if cc.Crawl != nil {
		_ = cc.Close()
	}
	cc.Crawl = nil
	cc.tempDir, err = os.MkdirTemp("", "dogged-check-")
	if err == nil {
		cc.store, err = store.Locate(cc.tempDir)
	}
	if err == nil {
		cc.Crawl, err = cc.store.OpenForRun(name, store.Options{})
	}
	return err
}

// loadCache loads the remembered successes that are still valid, and lists the expired or unreadable entries in stale.
func (cc *checkCrawl) loadCache(from *store.Crawl, o *Options) error {
	now := time.Now()
	return from.EachState(func(name string, value []byte) {
		fetched := &fetchResult{}
		if json.Unmarshal(value, fetched) != nil || !now.Before(fetched.Until) || now.Before(fetched.Checked) {
			cc.stale = append(cc.stale, name)
		} else if !o.fresh && now.Sub(fetched.Checked) < o.remember {
			cc.cache[weburl.URL(name)] = fetched
		}
	})
}

// begin starts a run with the given seeds, after ending this check's previous run, if any.
func (cc *checkCrawl) begin(seeds []*crawl.Request) (*crawl.RunStart, error) {
	if cc.begun {
		if err := cc.End(time.Now(), crawl.Stopped, "has more to ask for"); err != nil {
			return nil, err
		}
	}
	start, err := cc.Begin(&crawl.RunSpec{
		Now: time.Now(), Spider: "dogged-check", Version: "1",
		KeyRule: weburl.FirstKeyRule, Window: cc.window, Seeds: seeds, Exclusive: true,
	})
	if err != nil {
		return nil, err
	}
	if !cc.begun {
		cc.begun, err = true, cmp.Or(cc.ForgetState(cc.stale), cc.pruneAndRetry())
	}
	return start, err
}

// pruneAndRetry removes the windows of earlier checks. In a resumed check, it also makes the failed requests pending again.
func (cc *checkCrawl) pruneAndRetry() error {
	coverage, err := cc.Coverage()
	if err != nil {
		return err
	}
	var earlier []string
	for _, w := range coverage.Windows {
		if !w.Pruned && w.Label != cc.window {
			earlier = append(earlier, w.Label)
		}
	}
	if len(earlier) > 0 {
		err = cc.Prune(earlier, false)
	}
	if err == nil && cc.resumed {
		retryFailed := sweep.NewPlan([]*sweep.Rule{{Action: sweep.Action{Retry: true}}})
		_, err = sweep.Requests(context.Background(), cc.Crawl, retryFailed, nil)
	}
	return err
}

func (cc *checkCrawl) close(finished bool) (err error) {
	if outcome := crawl.Stopped; cc.begun {
		if finished {
			outcome = crawl.Finished
		}
		err = cc.End(time.Now(), outcome, "")
	}
	if cc.Crawl != nil {
		err = cmp.Or(err, cc.Close())
	}
	return cmp.Or(err, os.RemoveAll(cc.tempDir))
}
