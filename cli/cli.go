// Package cli is dogged's command line. A program that calls [Main] with its own
// spiders has every command that the dogged binary has.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged"
	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/human"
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

// app holds the state that all commands share.
type app struct {
	program        string
	spiders        []*dogged.Spider
	stdout, stderr io.Writer
	store          string // as given with --store
	job            jobReporter
	logging        logFlags
}

// Main runs the command that the program's arguments name, and exits. The crawl
// command takes the name of one of the spiders, or no name if there is only one.
//
// Without --store, every command uses the store that the spiders' options name. A panic
// that nothing recovers from ends the process with SIGABRT, and not with Go's exit code 2.
func Main(spiders ...*dogged.Spider) {
	abortOnCrash()
	a := &app{
		program: strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"),
		spiders: spiders, stdout: os.Stdout, stderr: os.Stderr, job: newJobReporter(),
	}
	os.Exit(a.run(os.Args[1:]))
}

func (a *app) run(args []string) int {
	began := false // an error before the command starts is a usage error
	root := &cobra.Command{
		Use:     a.program,
		Short:   "A web crawler that can be killed at any moment and loses nothing",
		Version: version(),
		Example: a.examples(`crawl https://example.com/docs/ -o pages.jsonl`, `crawl spider.yaml -o items.csv`, `status`),

		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { began = true },
	}
	root.SetVersionTemplate("dogged {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version") // with no -v, which is check's --verbose
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVar(&a.store, "store", "",
		"`FOLDER` or postgres:// URL that holds the crawls (default "+a.describeDefaultStore()+")")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Crawling", a.crawlCommand(), a.getCommand(), a.newCommand(), a.tryCommand(), a.replayCommand(), a.schemaCommand(),
		a.scrapyCommand())
	group("Looking after a crawl", a.statusCommand(), a.requestsCommand(), a.whyCommand(), a.exportCommand(),
		a.addCommand(), a.retryCommand(), a.sweepCommand(), a.unpauseCommand(), a.refreshCommand(), a.pruneCommand(),
		a.cookiesCommand(), a.verifyCommand(), a.listCommand(), a.deleteCommand())
	group("Checking links", a.checkCommand())
	group("Serving jobs", a.serveCommand(), a.deployCommand(),
		a.scheduleCommand(), a.jobsCommand(), a.cancelCommand(), a.logsCommand())
	root.AddCommand(a.versionCommand(), a.listSpidersCommand(), a.scrapyQueueCommand())
	a.addCompletion(root)
	root.SetArgs(args)

	command, err := root.ExecuteC()
	a.job.writeFinalReport(err)
	if code, reported := errors.AsType[exitCode](err); reported || err == nil {
		return int(code)
	}
	for line := range strings.Lines(strings.TrimSpace(err.Error()) + "\n") {
		if line = strings.TrimSpace(line); line != "" {
			if a.logging.asJSON {
				a.logging.logger(a.stderr).Error(line)
			} else {
				fmt.Fprintf(a.stderr, "%s: %s\n", a.program, human.Printable(line))
			}
		}
	}
	var usage *crawl.UsageError
	switch {
	case !began && a.logging.asJSON:
		return exitUsage
	case !began:
		fmt.Fprintf(a.stderr, "See '%s --help'.\n", command.CommandPath())
		return exitUsage
	case errors.As(err, &usage):
		return exitUsage
	}
	return exitFailed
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

func (a *app) examples(lines ...string) string {
	return "  " + a.program + " " + strings.Join(lines, "\n  "+a.program+" ")
}

// commandLine returns a shell command line for a hint, such as "dogged retry shop". It adds --store if the user gave that flag.
func (a *app) commandLine(name, crawl string, flags ...string) string {
	words := append([]string{a.program, name, crawl}, flags...)
	if at, err := store.Locate(a.store); a.store != "" && err == nil {
		words = append(words, "--store", at.String())
	}
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ")
}
