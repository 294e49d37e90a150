package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (cmds *storeCommands) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "delete CRAWL",
		Short:   "Forget a crawl, to start afresh",
		Long:    "Forget a crawl: its queue, items, cookies and state. The files that it wrote are left alone.",
		Example: cmds.examples(`delete suppliers`),
		Args:    argsBetween(1, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
		RunE: func(_ *cobra.Command, args []string) error {
			c, err := cmds.stores.findCrawl(args)
			if err != nil {
				return err
			}
			if err := c.store.Delete(c.name); err != nil {
				return err
			}
			fmt.Fprintf(cmds.stdout, "Deleted crawl %s. The files that it wrote are still there.\n", c.name)
			return nil
		},
	}
}
