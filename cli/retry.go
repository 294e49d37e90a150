package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func (a *app) retryCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:     "retry [CRAWL]",
		Short:   "Make failed requests pending again",
		Long:    "Make failed requests pending again. A running crawl picks them up; otherwise the next crawl command does.",
		Example: a.examples(`retry`, `retry suppliers --category http --reason 'the site is back'`),
		Args:    cobra.MaximumNArgs(1),
	}
	flags := addFilterFlags(command.Flags())
	command.Flags().StringVar(&reason, "reason", "", "`TEXT` to show beside the requests while they wait")
	command.RunE = func(_ *cobra.Command, args []string) error {
		filter, err := flags.filter()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(filter.States, func(s crawl.State) bool { return s != crawl.Failed }) {
			return crawl.Usagef("only failed requests can be retried; leave --state out")
		}
		return a.withCrawl(args, func(c opened) error {
			retried, err := c.Retry(time.Now(), filter, reason)
			if err != nil {
				return err
			}
			status, err := c.status()
			switch {
			case retried == 0:
				fmt.Fprintln(a.stdout, "No failed request matches.")
			case status.State == crawl.Running:
				fmt.Fprintf(a.stdout, "%s made pending again, for the running crawl to pick up.\n", plural(retried, "request"))
			default:
				fmt.Fprintf(a.stdout, "%s made pending again. Run the same crawl command to carry on.\n", plural(retried, "request"))
			}
			return err
		})
	}
	return command
}
