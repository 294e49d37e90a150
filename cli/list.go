package cli

import (
	"bufio"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

func (cmds *storeCommands) listCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the crawls in the store",
		Example: cmds.examples(`list`, `list --store /var/lib/dogged --json`),
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return cmds.list(asJSON) },
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print each crawl's status, as JSON Lines")
	return command
}

// list continues after a crawl that cannot be read, so that one damaged file does not hide the other crawls.
func (cmds *storeCommands) list(asJSON bool) error {
	crawls, where, err := cmds.stores.allCrawls()
	if err != nil {
		return err
	}
	if len(crawls) == 0 {
		fmt.Fprintf(cmds.stderr, "There is no crawl in %s.\n", where)
	}
	const batchSize = 500 // the first lines of a long list are printed before the rest is read
	width := len("CRAWL")
	for _, c := range crawls {
		width = max(width, utf8.RuneCountInString(c.name))
	}
	out := bufio.NewWriter(cmds.stdout)
	const format = "%-*s  %-11s  %-10s  %-10s  %-10s  %s"
	if !asJSON && len(crawls) > 0 {
		printLine(out, format, width, "CRAWL", "STATE", "DONE", "PENDING", "FAILED", "ITEMS")
	}
	var errs []error
	for size := batchSize / 10; len(crawls) > 0; size = batchSize {
		at, names := crawls[0].store, []string{}
		for ; len(crawls) > 0 && crawls[0].store == at && len(names) < size; crawls = crawls[1:] {
			names = append(names, crawls[0].name)
		}
		for _, s := range at.List(names, !asJSON) {
			switch {
			case s.Err != nil:
				errs = append(errs, s.Err)
			case asJSON:
				resolveFeedNames(s.Status, at)
				errs = append(errs, rawjson.NewEncoder(out).Encode(s.Status))
			default:
				n := numberCells(s.Requests.Done, s.Requests.Left(), s.Requests.Failed, s.Items.Stored)
				printLine(out, format, width, s.Crawl, s.State, n[0], n[1], n[2], n[3])
			}
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return errors.Join(errs...)
}
