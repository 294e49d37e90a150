package cli

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/spider"
)

// heapFloor is the size of a ballast allocation that makes garbage collections less frequent. A crawl has only a few megabytes
// of live data but discards a DOM for every page, so by default it would collect hundreds of times a second. The ballast is
// never touched, so it takes no physical memory.
const heapFloor = 12 << 20

type runFunc func(context.Context, *spider.Spider, options.Options, run.Hooks) (*run.Report, error)

// spiderFor is findSpider for a command that has --content.
func (a *app) spiderFor(args []string, flags *crawlFlags) (*spider.Spider, error) {
	switch {
	case flags.content == "" && !flags.render:
		return a.findSpider(args)
	case len(args) > 0 && strings.Contains(args[0], "://"):
		s := spider.ForURL(args[0], flags.content)
		if flags.render {
			s.RenderAll()
		}
		return s, nil
	case flags.render:
		return nil, crawl.Usagef("--render is for a URL, which starts with https:// or http://; in a spider file, give a page render: true")
	}
	return nil, crawl.Usagef("--content is for a URL, which starts with https:// or http://; in a spider file, give a field such as "+
		"content: {content: %s}", flags.content)
}

// runSpider finds the spider that args name and runs it with start. Afterwards summarise prints the summary, and reports
// whether the run fell short.
func (a *app) runSpider(args []string, flags *crawlFlags, start runFunc, summarise func(*runPrinter, *run.Report) bool) error {
	spider, err := a.spiderFor(args, flags)
	if err != nil {
		return err
	}
	options, err := flags.options()
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(make([]byte, heapFloor))
	display := a.newDisplay()
	options.Store, options.Log = a.store, display.log
	if len(args) > 0 && !slices.Contains(a.spiderNames(), args[0]) { // a URL or a spider file, which names no store
		options.Store = a.commonStore()
	}
	ctx, signalled := watchSignals(display, "Finishing the pages in flight.")

	printer := &runPrinter{app: a, display: display, started: time.Now()}
	report, err := start(ctx, spider, options, run.Hooks{
		Stdout: display.wrap(a.stdout), ItemsFile: a.job.itemsPath, RetryFailed: a.job.retry, OnGrowth: printer.warnOfGrowth,
		Pacer: a.job.pacer, Command: a.commandToStore(spider),
		OnStart: func(b *run.StartInfo) func() {
			stopShowing, stopReporting := printer.begin(b), a.job.reportPeriodically(b.Status)
			return func() {
				stopShowing()
				stopReporting()
			}
		},
	})
	code := signalled()
	if errors.As(err, new(*crawl.StoreError)) && code != 0 { // a signal ended the run's wait for the store
		display.printLine("%s: %v", a.program, err)
		return code
	}
	if err != nil {
		return err
	}
	a.job.setCounts(report.Status)
	a.job.report.Reason = cmp.Or(string(report.Ending), report.Shortfall)
	switch short := summarise(printer, report); {
	case report.Ending == run.Cancelled:
		return code
	case report.DeliveryErr != nil:
		return report.DeliveryErr
	case short:
		return exitCode(exitShort)
	}
	return nil
}
