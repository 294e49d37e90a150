package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

func (a *app) listCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the crawls in the store",
		Example: a.examples(`list`, `list --store /var/lib/dogged --json`),
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.list(asJSON) },
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print each crawl's status, as JSON Lines")
	return command
}

// list continues after a crawl that cannot be read, so that one damaged file does not hide the other crawls.
func (a *app) list(asJSON bool) error {
	crawls, where, err := a.allCrawls()
	if err != nil {
		return err
	}
	if len(crawls) == 0 {
		fmt.Fprintf(a.stderr, "There is no crawl in %s.\n", where)
	}
	rows := [][]string{{"CRAWL", "STATE", "DONE", "PENDING", "FAILED", "ITEMS"}}
	var errs []error
	for _, stored := range crawls {
		at, name := stored.store, stored.name
		c, err := at.Open(name)
		if err != nil {
			if !errors.Is(err, store.ErrNoCrawl) {
				errs = append(errs, err)
			}
			continue
		}
		s, err := openedCrawl{c, name, at}.status()
		switch q := s.Requests; {
		case err != nil:
		case asJSON:
			err = rawjson.NewEncoder(a.stdout).Encode(s)
		default:
			rows = append(rows, append([]string{name, s.State}, numberCells(q.Done, q.Left(), q.Failed, s.Items.Stored)...))
		}
		errs = append(errs, err, c.Close())
	}
	writeRows(a.stdout, rows)
	return errors.Join(errs...)
}
