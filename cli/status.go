package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

func (cmds *storeCommands) statusCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "status [CRAWL]",
		Short:   "Show how far a crawl has come, also while it runs",
		Example: cmds.examples(`status`, `status suppliers --json`),
		Args:    argsBetween(0, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
		RunE: func(_ *cobra.Command, args []string) error {
			return cmds.stores.withCrawl(args, func(c openedCrawl) error {
				status, err := c.status()
				for i, g := range status.Growing {
					status.Growing[i].Sweep = cmds.hints.dropPattern(c.name, g.Pattern)
				}
				coverage, coverageErr := c.Coverage()
				switch err = cmp.Or(err, coverageErr); {
				case err != nil:
					return err
				case asJSON:
					return rawjson.NewEncoder(cmds.stdout).Encode(struct {
						*crawl.Status
						*crawl.Coverage
					}{status, coverage})
				}
				defer printCoverage(cmds.stdout, coverage)
				return cmds.printStatus(status)
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

func (c openedCrawl) status() (*crawl.Status, error) {
	status, err := c.Status(time.Now())
	resolveFeedNames(status, c.store)
	return status, err
}

func resolveFeedNames(status *crawl.Status, at *store.Store) {
	for i := range status.Feeds {
		status.Feeds[i].Name = feed.ResolveName(at.Home(), status.Feeds[i].Name)
	}
}

func (cmds *storeCommands) printStatus(s *crawl.Status) error {
	const maxLines = 5
	w := tabwriter.NewWriter(cmds.stdout, 0, 0, 2, ' ', 0)
	row := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%s\t%s\n", label, human.Printable(fmt.Sprintf(format, args...)))
	}
	q := s.Requests
	row("Crawl", "%s (spider %s, window %s)", s.Crawl, s.Spider, s.Window)
	if s.State == crawl.Interrupted || s.State == crawl.Stopped {
		row("State", "%s; run its crawl command to carry on", s.State)
	} else {
		row("State", "%s", s.State)
	}
	row("Requests", "%s done, %s pending, %s in flight, %s failed, %s dropped",
		human.Number(q.Done), human.Number(q.Pending), human.Number(q.InFlight), human.Number(q.Failed), human.Number(q.Dropped))
	if q.Loading {
		row("Seeds", "%s", "a list is loaded only in part, so more requests are to come")
	}
	row("Links", "%s discovered, %s accepted, %s out of scope",
		human.Number(q.Discovered), human.Number(q.Accepted), human.Number(q.OutOfScope))
	row("Items", "%s stored, %s", human.Number(s.Items.Distinct()), human.Plural(s.Items.Duplicates, "duplicate"))
	if s.Items.Revisions > 0 {
		row("Revisions", "%s, from pages that were run again", human.Number(s.Items.Revisions))
	}
	if s.Items.Withdrawn > 0 {
		row("Withdrawn", "%s, which their pages no longer give", human.Plural(s.Items.Withdrawn, "item"))
	}
	if q.Cached > 0 {
		row("Cache", "%s, %s of them unchanged", human.Plural(q.Cached, "page"), human.Number(q.NotModified))
	}
	if q.Failed > 0 {
		row("Failures", "%s; see %s", failureList(s.Failures), cmds.hints.commandLine("requests", s.Crawl, "--state", "failed"))
	}
	if q.Repeating > 0 && q.Dropped > 0 {
		row("Repeating", "%s dropped; see %s", human.Plural(q.Repeating, "link"), cmds.hints.listRepeating(s.Crawl))
	}
	if q.Unread > 0 {
		row("Not HTML", "%s not read; see %s", human.Plural(q.Unread, "page"), cmds.hints.listUnread(s.Crawl))
	}
	for _, g := range s.Growing {
		row("Growing", "%s keeps growing the queue, lately by %.200s", g.Pattern, g.Latest)
		row("", "To drop it: %s", g.Sweep)
	}
	for _, p := range s.Paused[:min(len(s.Paused), maxLines)] {
		row("Paused", "%s until %s: %s", p.Host, human.Clock(p.Until), p.Reason)
	}
	if len(s.Paused) > 0 {
		row("", "to lift a pause: %s", cmds.hints.commandLine("unpause", s.Crawl))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Counters))[:min(len(s.Counters), 4*maxLines)] {
		row("Counter", "%s = %s", name, human.Number(s.Counters[name]))
	}
	for _, f := range s.Feeds {
		switch {
		case f.Error != "":
			row("Feed", "%s is %s behind: %s", f.Name, human.Plural(f.Lag, "item"), f.Error)
		case f.Lag == 0:
			row("Feed", "%s is up to date", f.Name)
		default:
			row("Feed", "%s is %s behind", f.Name, human.Plural(f.Lag, "item"))
		}
	}
	for _, worker := range s.Workers {
		text := fmt.Sprintf("run %d, %s: %s, %s done, %s in flight",
			worker.Run, worker, worker.State, human.Number(worker.Done), human.Number(worker.InFlight))
		if worker.Hosts > 0 {
			text += ", " + human.Plural(worker.Hosts, "host")
		}
		row("Worker", "%s", text)
	}
	for i := max(0, len(s.Runs)-maxLines); i < len(s.Runs); i++ {
		run := s.Runs[i]
		text := run.Outcome
		if run.Ended != nil {
			text += " after " + human.RoundDuration(run.Ended.Sub(run.Started)).String()
		}
		if run.Reason != "" {
			text += ": " + run.Reason
		}
		if run.SpiderChanged {
			text += "; the spider had changed (version " + run.Version + ")"
		}
		row(fmt.Sprintf("Run %d", i+1), "%s, %s", human.Clock(run.Started), text)
	}
	return w.Flush()
}
