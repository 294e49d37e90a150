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

// ledger is the crawl in which a check works. Each check is a window of it, and
// only the latest is kept. Its hosts' pauses and paces last, and so does its state,
// which is the memory of successes. A recursive check has a crawl of its own.
type ledger struct {
	*store.Crawl
	at      *store.Store
	scratch string // the folder of a store that lasts for this check only

	window         string
	resumed, begun bool
	memory         map[weburl.URL]*answer
	stale          []string
}

// resumeWithin is how long the pages that an unfinished check has read are still taken for the site.
const resumeWithin = 24 * time.Hour

func openLedger(in *inputs, notice func(string)) (*ledger, error) {
	at, err := store.Locate(in.Web.Store)
	if err != nil {
		return nil, err
	}
	name := "check"
	if in.recursive {
		var starts []string
		for _, u := range in.urls {
			starts = append(starts, string(u))
		}
		for _, s := range in.sources {
			if len(s.pages)+len(s.lists) > 0 {
				starts = append(starts, s.name)
			}
		}
		name += "-" + weburl.CustomKey(strings.Join(slices.Sorted(slices.Values(starts)), " ")).String()[:8]
	}
	l := &ledger{at: at.Sub("check"), window: rulesOf(in.Options) + rand.Text(), memory: map[weburl.URL]*answer{}}
	if err := l.own(name, in.Options, notice); err != nil {
		return nil, errors.Join(err, l.close(false))
	}
	return l, nil
}

// rulesOf stands for the options that decide which pages are read. A check is resumed only under the same.
func rulesOf(o *Options) string {
	return weburl.CustomKey(fmt.Sprint(o.ignore, o.Web.MaxDepth, o.Web.IgnoreRobots, o.Web.Insecure)).String()[:8]
}

func (l *ledger) own(name string, o *Options, notice func(string)) (err error) {
	var status *crawl.Status
	if l.Crawl, err = l.at.OpenForRun(name, store.Options{}); err == nil {
		status, err = l.Status(time.Now())
	}
	if err == nil && len(status.Workers) > 0 && l.at.Shared() {
		err = crawl.Busyf("another check is using it")
	}
	if err != nil && (!l.at.Shared() || errors.As(err, new(crawl.BusyError))) {
		return l.useTempStore(name, o, err, notice)
	}
	if err != nil {
		return err
	}
	if runs := status.Runs; o.recursive && !o.fresh && len(runs) > 0 && runs[len(runs)-1].Outcome != crawl.Finished {
		first := runs[slices.IndexFunc(runs, func(r crawl.Run) bool { return r.Window == runs[len(runs)-1].Window })]
		l.resumed = time.Since(first.Started) < resumeWithin && strings.HasPrefix(first.Window, rulesOf(o))
		if l.resumed {
			l.window = first.Window
			notice(fmt.Sprintf("Resuming the check that was not finished, with %s; --fresh starts again.",
				human.Plural(status.Requests.Done, "answer")))
		}
	}
	return l.recall(l.Crawl, o)
}

// useTempStore works in a scratch store, so that neither a second check nor a read-only folder stands in the way.
func (l *ledger) useTempStore(name string, o *Options, cause error, notice func(string)) (err error) {
	if errors.As(cause, new(crawl.BusyError)) {
		cause = errors.New("another check is using it")
	}
	why, _, _ := strings.Cut(cause.Error(), ";")
	notice(fmt.Sprintf("Nothing will be remembered in %s: %s.", l.at, why))
	if other, err := l.at.Open(name); err == nil {
		_, _ = l.recall(other, o), other.Close() // what cannot be recalled is asked for
	}
	if l.Crawl != nil {
		_ = l.Close()
	}
	l.Crawl = nil
	l.scratch, err = os.MkdirTemp("", "dogged-check-")
	if err == nil {
		l.at, err = store.Locate(l.scratch)
	}
	if err == nil {
		l.Crawl, err = l.at.OpenForRun(name, store.Options{})
	}
	return err
}

func (l *ledger) recall(from *store.Crawl, o *Options) error {
	now := time.Now()
	return from.EachState(func(name string, value []byte) {
		a := &answer{}
		if json.Unmarshal(value, a) != nil || !now.Before(a.Until) || now.Before(a.Checked) {
			l.stale = append(l.stale, name)
		} else if !o.fresh && now.Sub(a.Checked) < o.remember {
			l.memory[weburl.URL(name)] = a
		}
	})
}

// begin starts a run with more seeds.
func (l *ledger) begin(seeds []*crawl.Request) (*crawl.RunStart, error) {
	if l.begun {
		if err := l.End(time.Now(), crawl.Stopped, "has more to ask for"); err != nil {
			return nil, err
		}
	}
	found, err := l.Begin(&crawl.RunSpec{
		Now: time.Now(), Spider: "dogged-check", Version: "1",
		KeyRule: weburl.KeyRule, Window: l.window, Seeds: seeds, Exclusive: true,
	})
	if err != nil {
		return nil, err
	}
	if !l.begun {
		l.begun, err = true, cmp.Or(l.ForgetState(l.stale), l.tidy())
	}
	return found, err
}

// tidy removes the earlier checks, and asks again for what had failed before a kill.
func (l *ledger) tidy() error {
	coverage, err := l.Coverage()
	if err != nil {
		return err
	}
	var earlier []string
	for _, w := range coverage.Windows {
		if !w.Pruned && w.Label != l.window {
			earlier = append(earlier, w.Label)
		}
	}
	if len(earlier) > 0 {
		err = l.Prune(earlier)
	}
	if err == nil && l.resumed {
		_, err = sweep.Requests(context.Background(), l.Crawl, sweep.NewPlan([]*sweep.Rule{{Action: sweep.Action{Retry: true}}}), nil)
	}
	return err
}

func (l *ledger) close(finished bool) (err error) {
	if outcome := crawl.Stopped; l.begun {
		if finished {
			outcome = crawl.Finished
		}
		err = l.End(time.Now(), outcome, "")
	}
	if l.Crawl != nil {
		err = cmp.Or(err, l.Close())
	}
	return cmp.Or(err, os.RemoveAll(l.scratch))
}
