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

// checkCrawl is the crawl in which a check works. Each check is a window of it, and
// only the latest is kept. Its hosts' pauses and paces last, and so does its state,
// which is the memory of successes. A recursive check has a crawl of its own.
type checkCrawl struct {
	*store.Crawl
	store   *store.Store
	tempDir string // the folder of a store that lasts for this check only

	window         string
	resumed, begun bool
	cache          map[weburl.URL]*fetchResult
	stale          []string
}

// resumeWithin is how long the pages that an unfinished check has read are still taken for the site.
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

// optionsHash stands for the options that decide which pages are read. A check is resumed only under the same.
func optionsHash(o *Options) string {
	return weburl.CustomKey(fmt.Sprint(o.ignore, o.Web.MaxDepth, o.Web.IgnoreRobots, o.Web.Insecure)).String()[:8]
}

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

// useTempStore works in a scratch store, so that neither a second check nor a read-only folder stands in the way.
func (cc *checkCrawl) useTempStore(name string, o *Options, cause error, notify func(string)) (err error) {
	if errors.As(cause, new(crawl.BusyError)) {
		cause = errors.New("another check is using it")
	}
	why, _, _ := strings.Cut(cause.Error(), ";")
	notify(fmt.Sprintf("Nothing will be remembered in %s: %s.", cc.store, why))
	if other, err := cc.store.Open(name); err == nil {
		_, _ = cc.loadCache(other, o), other.Close() // what cannot be recalled is asked for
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

// begin starts a run with more seeds.
func (cc *checkCrawl) begin(seeds []*crawl.Request) (*crawl.RunStart, error) {
	if cc.begun {
		if err := cc.End(time.Now(), crawl.Stopped, "has more to ask for"); err != nil {
			return nil, err
		}
	}
	start, err := cc.Begin(&crawl.RunSpec{
		Now: time.Now(), Spider: "dogged-check", Version: "1",
		KeyRule: weburl.KeyRule, Window: cc.window, Seeds: seeds, Exclusive: true,
	})
	if err != nil {
		return nil, err
	}
	if !cc.begun {
		cc.begun, err = true, cmp.Or(cc.ForgetState(cc.stale), cc.pruneAndRetry())
	}
	return start, err
}

// pruneAndRetry removes the earlier checks, and asks again for what had failed before a kill.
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
		err = cc.Prune(earlier)
	}
	if err == nil && cc.resumed {
		_, err = sweep.Requests(context.Background(), cc.Crawl, sweep.NewPlan([]*sweep.Rule{{Action: sweep.Action{Retry: true}}}), nil)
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
