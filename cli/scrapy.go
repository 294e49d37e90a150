package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run/scrapy"
	"github.com/dogged-crawler/dogged/internal/sys/child"
)

func scrapyCommand(out console, stores *storeSet) *cobra.Command {
	command := &cobra.Command{
		Use:   "scrapy [flags] crawl SPIDER|runspider FILE [SCRAPY'S OWN ARGUMENTS]",
		Short: "Run an unchanged Scrapy spider so that it survives a kill",
		Long: `Run an unchanged Scrapy spider with its queue, items, cookies and state in the store.
After a crash, a kill or Ctrl-C, run the same command again: its feeds get each item once.
These flags go before crawl or runspider. What follows is Scrapy's own command line.`,
		Example: out.examples(`scrapy crawl quotes -O quotes.json`, `scrapy runspider quotes.py -a tag=life -o quotes.csv`,
			`scrapy --store postgres://db/crawls crawl quotes`),
	}
	set := command.Flags()
	set.SetInterspersed(false)
	name := set.String("name", "", "the crawl's `NAME` (default the spider's, with a hash of any -a)")
	window := set.String("window", "", "work the window with this `LABEL`, and open it if it is new")
	python := set.String("python", "", "the `PATH` of a Python that has Scrapy (default that of the scrapy on PATH)")
	overwrite := set.Bool("overwrite", false, "replace output files that this crawl did not write")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || args[0] != "crawl" && args[0] != "runspider" {
			return crawl.Usagef("say crawl SPIDER in a project's folder, or runspider FILE; run Scrapy's other commands with scrapy itself")
		}
		for _, arg := range args {
			flag, _, _ := strings.Cut(arg, "=")
			if name, isFlag := strings.CutPrefix(flag, "--"); isFlag && name != "help" && set.Lookup(name) != nil {
				return crawl.Usagef("%s is a flag of dogged's, so it goes before %s; what follows that word is Scrapy's", flag, args[0])
			}
		}
		scrapyProcess, err := scrapy.Command(*python, args)
		if err != nil {
			return err
		}
		// These go in the environment and not as -s, because a store's URL may hold a password.
		scrapyProcess.Env = append(scrapyProcess.Env, "DOGGED_LAUNCH_NAME="+*name, "DOGGED_LAUNCH_WINDOW="+*window,
			"DOGGED_LAUNCH_STORE="+cmp.Or(stores.flag, os.Getenv("DOGGED_STORE")))
		if *overwrite {
			scrapyProcess.Env = append(scrapyProcess.Env, "DOGGED_LAUNCH_OVERWRITE=1")
		}
		scrapyProcess.Output, scrapyProcess.Errors = os.Stdout, os.Stderr
		if asTerminal(os.Stdin) == nil {
			scrapyProcess.Input = os.Stdin
		}
		return runToEnd(scrapyProcess)
	}
	return command
}

// runToEnd runs a child process, forwards signals to it, and returns its exit code as an error.
func runToEnd(command *child.Command) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	process, err := child.Start(command)
	if err != nil {
		return err
	}
	var first atomic.Int32 // the number of the first signal
	go func() {
		for received := range signals {
			first.CompareAndSwap(0, int32(received.(syscall.Signal)))
			process.Signal(received.(syscall.Signal))
		}
	}()
	state := process.Wait()
	const bySignal, byCtrlC = 128, 130 // Python exits with byCtrlC after SIGTERM too
	if n := first.Load(); n != 0 && (state.ExitCode() == byCtrlC || !state.Exited()) {
		return exitCode(bySignal + n)
	}
	if !state.Exited() {
		return fmt.Errorf("the spider's process ended with %s; run the same command to carry on", state)
	}
	return exitCode(state.ExitCode())
}

// scrapyQueueCommand is what the Scrapy add-on starts, and talks to over standard input and output.
func scrapyQueueCommand(out console, stores *storeSet, logging *logFlags) *cobra.Command {
	return &cobra.Command{
		Use: "scrapy-queue", Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			signal.Ignore(os.Interrupt, syscall.SIGTERM) // Scrapy decides when to stop, and has pages to commit until then
			return scrapy.Serve(context.Background(), scrapy.Config{
				In: os.Stdin, Out: out.stdout, Store: stores.common(), Log: logging.logger(out.stderr),
				Abandoned: func() { os.Exit(1) },
			})
		},
	}
}
