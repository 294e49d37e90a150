package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/sweep"
)

func (cmds *storeCommands) retryCommand() *cobra.Command {
	f := sweepFlags{rule: sweep.Rule{Action: sweep.Action{Retry: true}}}
	command := &cobra.Command{
		Use:   "retry [CRAWL]",
		Short: "Make failed requests pending again",
		Long: `Make failed requests pending again. A running crawl picks them up; otherwise the next crawl command does.
It is short for 'sweep requests --retry'.`,
		Example: cmds.examples(`retry`, `retry suppliers --category http --reason 'the site is back'`),
		Args:    argsBetween(0, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
		RunE: func(_ *cobra.Command, args []string) error {
			f.name = cmp.Or(args...)
			return cmds.sweep(&f)
		},
	}
	f.addShared(command)
	return command
}
