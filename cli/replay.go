package cli

import (
	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

func (cmds *spiderCommands) replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay SPIDER.yaml",
		Short: "Run a changed spider over the cached pages, with no network",
		Long: `Run a spider over the pages that --cache has kept in the current window, with no network.

An item that comes out differently gets a new revision. Links that are new wait for the next crawl command.
A page on which the spider fails is left as it was.`,
		Example: cmds.examples(`replay suppliers.yaml`, `replay suppliers.yaml --name suppliers -o suppliers.jsonl`),
		Args:    argsBetween(0, 1),

		ValidArgsFunction: cmds.spiders.complete,
	}
	flags := addCrawlFlags(command.Flags(), "max-depth", "max-url", "max-data", "overwrite", "s3-endpoint",
		"ca-bundle", "max-links", "max-nodes", "max-yield", "handler-timeout")
	cmds.logging.addFormat(command.Flags())
	command.RunE = func(_ *cobra.Command, args []string) error {
		return cmds.runSpider(args, flags, run.Replay, (*runPrinter).summariseReplay)
	}
	return command
}

func (p *runPrinter) summariseReplay(r *run.Report) (short bool) {
	say, replayed := p.display.printLine, r.Replayed
	say("Replayed %s of window %s: %s new or revised.",
		human.Plural(replayed.Pages, "page"), r.Window, human.Plural(r.Items.Stored-p.itemsBefore.Stored, "item"))
	if n := r.Items.Withdrawn - p.itemsBefore.Withdrawn; n > 0 {
		say("Withdrawn, since the spider no longer gives them: %s. Replaying one that does brings them back.",
			human.Plural(n, "item"))
	} else if n < 0 {
		say("Brought back: %s.", human.Plural(-n, "item"))
	}
	if replayed.Uncached > 0 {
		say("Passed over %s with nothing in the cache.", human.Plural(replayed.Uncached, "page"))
	}
	if replayed.Failed > 0 {
		say("The spider failed on %s, which stay as they were:", human.Plural(replayed.Failed, "page"))
		for _, request := range replayed.Failures {
			say("  %.200s: %.300s", request.URL, request.Reason)
		}
	}
	if left := r.Requests.Left(); left > 0 {
		say("Run the crawl command for the %s pending.", human.Plural(left, "request"))
	}
	if r.Shortfall != "" {
		say("The crawl fell short: %s.", r.Shortfall)
	}
	return replayed.Failed > 0 || r.Shortfall != ""
}
