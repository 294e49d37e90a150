package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "delete CRAWL",
		Short:   "Forget a crawl, to start afresh",
		Long:    "Forget a crawl: its queue, items, cookies and state. The files that it wrote are left alone.",
		Example: a.examples(`delete suppliers`),
		Args:    argsBetween(1, 1),

		ValidArgsFunction: a.completeCrawl,
		RunE: func(_ *cobra.Command, args []string) error {
			at, name, err := a.findCrawl(args)
			if err != nil {
				return err
			}
			if err := at.Delete(name); err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Deleted crawl %s. The files that it wrote are still there.\n", name)
			return nil
		},
	}
}
