package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/bridge"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/runner"
	"github.com/dogged-crawler/dogged/internal/spiderfile"
	"github.com/dogged-crawler/dogged/internal/suggest"
)

func (a *app) crawlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "crawl URL|SPIDER.yaml",
		Short: "Start a crawl, or carry on with it",
		Long: `Start a crawl, or carry on with it: after a crash, a kill or Ctrl-C, run the same command again.

A URL is crawled on its host, at or below its folder, and gives an item for each HTML page.
Ctrl-C finishes the pages in flight. A second one exits at once.`,
		Example: a.examples(
			`crawl https://example.com/docs/ -o pages.jsonl`,
			`crawl suppliers.yaml -a url=http://127.0.0.1:8000/ -o suppliers.csv`,
			`crawl shop.yaml --delay 1s --delay 'img.example.com=0' -o 'shop.csv#meta=false'`),
		Args: takes(0, 1),
	}
	if len(a.spiders) > 0 {
		command.Use = "crawl [" + strings.Join(a.spiderNames(), "|") + "|URL|SPIDER.yaml]"
	}
	flags := addCrawlFlags(command.Flags())
	command.RunE = func(_ *cobra.Command, args []string) error {
		return a.runSpider(args, flags, runner.Run, (*session).summarise)
	}
	return command
}

func (a *app) spiderNames() (names []string) {
	for _, s := range a.spiders {
		names = append(names, s.Name)
	}
	return names
}

func (a *app) findSpider(args []string) (*runner.Spider, error) {
	switch {
	case len(args) == 0 && len(a.spiders) == 1:
		return bridge.Compile(a.spiders[0])
	case len(args) == 0 && len(a.spiders) > 1:
		return nil, crawl.Usagef("name one of the spiders: %s", strings.Join(a.spiderNames(), ", "))
	case len(args) == 0:
		return nil, crawl.Usagef("give a URL or a spider file, as in: %s crawl https://example.com/ -o pages.jsonl", a.program)
	}
	what := args[0]
	for _, s := range a.spiders {
		if s.Name == what {
			return bridge.Compile(s)
		}
	}
	if strings.Contains(what, "://") {
		return runner.Site(what), nil
	}
	_, err := os.Stat(what)
	switch {
	case err == nil || isSpiderFile(what):
		return spiderfile.Load(what)
	case strings.Contains(what, "@"): // it may hold a password
		return nil, crawl.Usagef("that is neither a file nor a URL; a URL starts with https:// or http://")
	case len(a.spiders) > 0:
		return nil, crawl.Usagef("%q is not a spider, a file or a URL; %s", what, suggest.Hint(what, a.spiderNames()))
	}
	return nil, crawl.Usagef("%q is neither a file nor a URL; for a site, write https://%s", what, what)
}

func isSpiderFile(name string) bool {
	return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
}

// heapFloor spaces out garbage collections. A crawl keeps a few megabytes and
// discards a DOM for every page, so by default it would collect hundreds of
// times a second. Memory that is never touched takes no room.
const heapFloor = 12 << 20

type runFunc func(context.Context, *runner.Spider, runner.Options, runner.Hooks) (*runner.Report, error)

// runSpider makes a run, and has summarise tell of it and say whether it fell short.
func (a *app) runSpider(args []string, flags *crawlFlags, run runFunc, summarise func(*session, *runner.Report) bool) error {
	spider, err := a.findSpider(args)
	if err != nil {
		return err
	}
	options, err := flags.options()
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(make([]byte, heapFloor))
	display := newDisplay(a.stderr)
	options.Store, options.Log = a.store, slog.New(slog.NewTextHandler(display, nil))
	ctx, signalled := watchSignals(display, "Finishing the pages in flight.")

	session := &session{app: a, display: display, started: time.Now()}
	report, err := run(ctx, spider, options, runner.Hooks{
		Stdout: display.share(a.stdout), Items: a.job.itemsPath, Retry: a.job.retry,
		Began: func(b *runner.Beginning) func() {
			stopShowing, stopReporting := session.begin(b), a.job.follow(b.Status)
			return func() {
				stopShowing()
				stopReporting()
			}
		},
	})
	code := signalled()
	if errors.As(err, new(*crawl.StoreError)) && code != 0 { // it gave up waiting for the store because it was asked to stop
		display.say("%s: %v", a.program, err)
		return code
	} else if err != nil {
		return err
	}
	a.job.note(report.Status)
	a.job.report.Reason = cmp.Or(string(report.Ending), report.Shortfall)
	switch short := summarise(session, report); {
	case report.Ending == runner.Cancelled:
		return code
	case report.Behind != nil:
		return report.Behind
	case short:
		return exit(exitShort)
	}
	return nil
}
