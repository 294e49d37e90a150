// Package cli is dogged's command line. A program that calls [Main] with its own
// spiders has every command that the dogged binary has.
package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
)

// The exit codes, other than 0 and the codes for signals.
const (
	exitFailed = 1
	exitUsage  = 2
	exitShort  = 3
)

// exitCode is an error that only sets the exit code. A command returns it after printing its own explanation.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// app is one execution of the command line. It builds the commands, and turns the error of the one that ran into an exit code.
type app struct {
	console
	spiders []*dogged.Spider
	job     jobReporter
	logging logFlags
}

// Main runs the command that the program's arguments name, and exits. The crawl
// command takes the name of one of the spiders, or no name if there is only one.
//
// Without --store, every command uses the store that the spiders' options name. A panic
// that nothing recovers from ends the process with SIGABRT, and not with Go's exit code 2.
func Main(spiders ...*dogged.Spider) {
	abortOnCrash()
	program := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	a := &app{console: console{program, os.Stdout, os.Stderr}, spiders: spiders, job: newJobReporter()}
	os.Exit(a.run(os.Args[1:]))
}

func (a *app) run(args []string) int {
	root := a.rootCommand()
	began := false // an error before the command starts is a usage error
	root.PersistentPreRun = func(*cobra.Command, []string) { began = true }
	root.SetArgs(args)

	command, err := root.ExecuteC()
	a.job.writeFinalReport(err)
	if code, reported := errors.AsType[exitCode](err); reported || err == nil {
		return int(code)
	}
	a.printError(err)
	if !began && !a.logging.asJSON {
		fmt.Fprintf(a.stderr, "See '%s --help'.\n", command.CommandPath())
	}
	if !began || errors.As(err, new(*crawl.UsageError)) {
		return exitUsage
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     a.program,
		Short:   "A web crawler that can be killed at any moment and loses nothing",
		Version: version(),
		Example: a.examples(`crawl https://example.com/docs/ -o pages.jsonl`, `crawl spider.yaml -o items.csv`, `status`),

		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("dogged {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version") // with no -v, which is check's --verbose
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	stores := &storeSet{program: a.program, spiders: a.spiders}
	root.PersistentFlags().StringVar(&stores.flag, "store", "",
		"`FOLDER` or postgres:// URL that holds the crawls (default "+stores.describeDefault()+")")

	out, hints := a.console, hints{a.program, &stores.flag}
	spider := &spiderCommands{
		console: out, spiders: spiderSet{a.program, a.spiders}, stores: stores, hints: hints, logging: &a.logging, job: &a.job,
	}
	stored, client := &storeCommands{console: out, stores: stores, hints: hints}, &clientCommands{out}
	addGroup(root, "Crawling",
		spider.crawlCommand(), spider.getCommand(), spider.tryCommand(), spider.replayCommand(),
		newCommand(out), schemaCommand(out), scrapyCommand(out, stores))
	addGroup(root, "Looking after a crawl",
		stored.statusCommand(), stored.requestsCommand(), stored.whyCommand(), stored.exportCommand(), stored.addCommand(),
		stored.retryCommand(), stored.sweepCommand(), stored.unpauseCommand(), stored.refreshCommand(), stored.pruneCommand(),
		stored.cookiesCommand(), stored.verifyCommand(), stored.listCommand(), stored.deleteCommand())
	addGroup(root, "Checking links", checkCommand(out, stores))
	addGroup(root, "Serving jobs", serveCommand(out, stores, &a.logging),
		client.deployCommand(), client.scheduleCommand(), client.jobsCommand(), client.cancelCommand(), client.logsCommand())
	root.AddCommand(versionCommand(out), spider.listSpidersCommand(), scrapyQueueCommand(out, stores, &a.logging))
	addCompletion(root, out, stores)
	return root
}

// addGroup adds commands that the help lists under one title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

func (a *app) printError(err error) {
	for line := range strings.Lines(err.Error()) {
		switch line = strings.TrimSpace(line); {
		case line == "":
		case a.logging.asJSON:
			a.logging.logger(a.stderr).Error(line)
		default:
			printLine(a.stderr, "%s: %s", a.program, line)
		}
	}
}

// argsBetween accepts from minArgs to maxArgs arguments. For any other number, the error shows the command's usage line.
func argsBetween(minArgs, maxArgs int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < minArgs || len(args) > maxArgs {
			return fmt.Errorf("it is used as: %s", c.UseLine())
		}
		return nil
	}
}
