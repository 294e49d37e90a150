package cli

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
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

// spiderCommands are the commands that run a spider, on a whole crawl or on one page.
type spiderCommands struct {
	console
	spiders spiderSet
	stores  *storeSet
	hints   hints
	logging *logFlags
	job     *jobReporter
}

type (
	// runFunc is run.Run or run.Replay.
	runFunc func(context.Context, *spider.Spider, options.Options, run.Hooks) (*run.Report, error)
	// summaryFunc prints the summary of a run, and reports whether the run fell short.
	summaryFunc func(*runPrinter, *run.Report) (short bool)
)

// runSpider finds the spider that args name, runs it with start, and prints the summary.
func (cmds *spiderCommands) runSpider(args []string, flags *crawlFlags, start runFunc, summarise summaryFunc) error {
	spider, err := cmds.spiders.findWithFlags(args, flags)
	if err != nil {
		return err
	}
	options, err := flags.options()
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(make([]byte, heapFloor))
	display := cmds.logging.newDisplay(cmds.stderr)
	options.Store, options.Log = cmds.stores.flag, display.log
	if len(args) > 0 && !slices.Contains(cmds.spiders.names(), args[0]) { // a URL or a spider file, which names no store
		options.Store = cmds.stores.common()
	}
	ctx, signalled := watchSignals(display, "Finishing the pages in flight.")

	printer := &runPrinter{stores: cmds.stores, hints: cmds.hints, display: display, started: time.Now()}
	report, err := start(ctx, spider, options, run.Hooks{
		Stdout: display.wrap(cmds.stdout), ItemsFile: cmds.job.itemsPath, RetryFailed: cmds.job.retry, Pacer: cmds.job.pacer,
		Command: cmds.commandToStore(spider), OnGrowth: printer.warnOfGrowth,
		OnStart: func(info *run.StartInfo) func() {
			stopShowing, stopReporting := printer.begin(info), cmds.job.reportPeriodically(info.Status)
			return func() {
				stopShowing()
				stopReporting()
			}
		},
	})
	code := signalled()
	if errors.As(err, new(*crawl.StoreError)) && code != 0 { // a signal ended the run's wait for the store
		display.printLine("%s: %v", cmds.program, err)
		return code
	}
	if err != nil {
		return err
	}
	cmds.job.setCounts(report.Status)
	cmds.job.report.Reason = cmp.Or(string(report.Ending), report.Shortfall)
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
