package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// maxExamples is how many failures or hosts a summary names.
const maxExamples = 3

// summarise prints how a run ended, what failed, and what to type next. It reports whether the run fell short.
func (p *runPrinter) summarise(r *run.Report) (short bool) {
	say, q := p.display.printLine, r.Requests
	figures := fmt.Sprintf("%s done, %s failed, %s dropped",
		human.Number(q.Done), human.Number(q.Failed), human.Number(q.Dropped))
	if q.Left() > 0 {
		figures += ", " + human.Number(q.Left()) + " pending"
	}
	figures += "; " + human.Plural(r.Items.Distinct(), "item")
	if len(r.Outputs) > 0 && r.DeliveryErr == nil {
		figures += ", written to " + outputNames(r.Outputs)
	}
	switch took := human.RoundDuration(time.Since(p.started)); {
	case p.alreadyFinished && r.DeliveryErr == nil:
		say("Crawl %s is already finished, so nothing was fetched: %s.", r.Crawl, figures)
	case r.Ending == run.Finished:
		say("Finished in %v: %s.", took, figures)
	default:
		say("Stopped after %v (%s): %s.", took, r.Ending, figures)
	}
	for _, where := range r.PeerOutputs {
		say("%s.", where)
	}
	if r.Shortfall != "" {
		say("The crawl fell short: %s.", r.Shortfall)
	}
	if q.Failed > 0 {
		say("Failed: %s.", failureList(r.Failures))
		p.printExamples(r, crawl.Failed)
		say("  To list them:      %s", p.hints.commandLine("requests", r.Crawl, "--state", "failed"))
		say("  To try them again: %s, then the same crawl command", p.hints.commandLine("retry", r.Crawl))
	}
	if q.Dropped > 0 {
		say("Dropped: %s.", human.Number(q.Dropped))
		p.printExamples(r, crawl.Dropped)
	}
	p.printSkipped(r)
	if q.OutOfScope > 0 && q.Accepted == r.SeedsDone && r.Options.MaxDepth != options.Zero {
		say("No link was followed: %s out of scope.", human.Plural(q.OutOfScope, "link"))
	}
	if r.BadRows > 0 {
		say("Passed over: %s that gave no seed. The first are named above.", human.Plural(r.BadRows, "row"))
	}
	if q.TooLong > 0 {
		say("Not followed: %s longer than %s bytes (--max-url).",
			human.Plural(q.TooLong, "link"), human.Number(int64(r.Options.MaxURL)))
	}
	if len(r.Outputs) == 0 && r.Items.Stored > 0 {
		say("The items are in the store. To write them out: %s", p.hints.commandLine("export", r.Crawl, "-o", "items.jsonl"))
	}
	if q.NotModified > 0 && !p.alreadyFinished {
		say("Unchanged, and taken from the cache: %s.", human.Plural(q.NotModified, "page"))
	}
	if r.Removals.Count > 0 {
		say("Gone from the site, and passed on as removed: %s.", human.Plural(r.Removals.Count, "item"))
	}
	if r.Removals.AreInDoubt {
		say("This window has far fewer items than the one before. The others are removed only if the next lacks them too.")
	} else if r.Removals.Kept > 0 {
		say("Missing but not removed, because some pages failed, were dropped or were cut short: %s.",
			human.Plural(r.Removals.Kept, "item"))
	}
	p.printNextSteps(r)
	return r.Ending == run.Waiting || r.Shortfall != ""
}

// printSkipped points out the traps that the crawl met, and the pages that it could not read.
func (p *runPrinter) printSkipped(r *run.Report) {
	say, q := p.display.printLine, r.Requests
	if q.Repeating > 0 && q.Dropped > 0 {
		say("Stopped at %s whose URL keeps repeating itself, as /a/a/a/ does.", human.Plural(q.Repeating, "link"))
		say("  To list them:       %s", p.hints.listRepeating(r.Crawl))
		say("  To bring them back: %s", p.hints.retryRepeating(r.Crawl))
	}
	for _, g := range r.Growing[:min(len(r.Growing), maxExamples)] {
		p.warnOfGrowth(r.Crawl, g.Pattern)
	}
	if len(r.Growing) > maxExamples {
		say("To see all %d growing patterns: %s", len(r.Growing), p.hints.commandLine("status", r.Crawl))
	}
	for _, name := range slices.Sorted(maps.Keys(crawl.Notes)) {
		if n := r.Counters[name]; n > 0 {
			what, advice, _ := strings.Cut(crawl.Notes[name], ". ")
			say("%s", strings.TrimSuffix(fmt.Sprintf("%s: %s. %s.", what, human.Number(n), advice), " ."))
		}
	}
	if q.Unread > 0 {
		say("Not read as HTML: %s, such as images or archives.", human.Plural(q.Unread, "page"))
		say("  To list them: %s", p.hints.listUnread(r.Crawl))
	}
}

func (p *runPrinter) printNextSteps(r *run.Report) {
	say := p.display.printLine
	switch {
	case r.DeliveryErr != nil:
		say("Nothing is lost: once the cause is mended, the same command delivers the rest.")
	case p.alreadyFinished:
		if r.Options.Window == "" {
			say("To crawl the site again: %s, then the same crawl command", p.hints.commandLine("refresh", r.Crawl))
		} else {
			say("To crawl the site again: the same command with a new --window")
		}
		say("To start afresh: %s, then the same crawl command with --overwrite", p.hints.commandLine("delete", r.Crawl))
	case r.Ending == run.Cancelled:
		say("Run the same command to carry on.")
	case r.Ending == run.PageLimit:
		say("To carry on, run the same command with a higher --max-pages, or with none.")
	case r.Ending == run.Waiting && len(r.Paused) > 0:
		for _, pause := range r.Paused[:min(len(r.Paused), maxExamples)] {
			say("  %s is paused until %s: %s", pause.Host, human.Clock(pause.Until), pause.Reason)
		}
		say("Run the same command after %s, or with a longer --patience.", human.Clock(r.Paused[0].Until))
		say("To try again sooner: %s, then the same crawl command", p.hints.commandLine("unpause", r.Crawl))
	case r.Ending == run.Waiting:
		say("The rest is held back by a Crawl-delay or a not-before time. Run the same command later, or with a longer --patience.")
		say("To read robots.txt again: %s", p.hints.commandLine("unpause", r.Crawl))
		say("To lift not-before times: %s", p.hints.commandLine("retry", r.Crawl, "--state", "pending"))
	}
}

func (p *runPrinter) printExamples(r *run.Report, state crawl.State) {
	enough, shown := errors.New("enough"), 0
	// The examples are optional, so an error here is ignored.
	_ = p.stores.withCrawl([]string{r.Crawl}, func(c openedCrawl) error {
		return c.EachRequest(crawl.Filter{States: []crawl.State{state}}, func(request *crawl.Request) error {
			p.display.printLine("  %.200s: %.300s", request.URL, request.Reason)
			shown++
			if shown == maxExamples {
				return enough
			}
			return nil
		})
	})
}

func failureList(failures map[crawl.Category]int64) string {
	var parts []string
	for _, category := range crawl.Categories {
		if n := failures[category]; n > 0 {
			parts = append(parts, human.Number(n)+" "+string(category))
		}
	}
	return strings.Join(parts, ", ")
}

func outputNames(specs []feed.Spec) string {
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = spec.String()
	}
	return strings.Join(names, ", ")
}
