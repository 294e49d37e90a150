package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

func (cmds *storeCommands) refreshCommand() *cobra.Command {
	var reason string
	var force bool
	command := &cobra.Command{
		Use:   "refresh [CRAWL]",
		Short: "Open the next window, to crawl the site again",
		Long: `Open the next window: a new pass over the site, which the next crawl command works.
The items of earlier windows stay, so 'export --changes' can say what differs.`,
		Example: cmds.examples(`refresh suppliers --reason 'the spring catalogue is out'`),
		Args:    argsBetween(0, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
		RunE: func(_ *cobra.Command, args []string) error {
			return cmds.stores.withCrawl(args, func(c openedCrawl) error {
				label, err := c.Refresh(time.Now(), reason, force)
				if err == nil {
					fmt.Fprintf(cmds.stdout, "Opened window %s of crawl %s. Run its crawl command to work it.\n", label, c.name)
				}
				return err
			})
		},
	}
	command.Flags().StringVar(&reason, "reason", "a refresh", "`TEXT` to record with the window")
	command.Flags().BoolVar(&force, "force", false, "abandon the current window if it is not finished")
	return command
}
