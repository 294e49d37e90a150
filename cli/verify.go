package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

func (cmds *storeCommands) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [CRAWL]",
		Short: "Check a crawl's store and its feeds",
		Long: `Check the invariants of a crawl's store, and that each feed holds its items once.
It changes nothing, and exits 1 if it finds a problem.`,
		Example: cmds.examples(`verify suppliers`),
		Args:    argsBetween(0, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
		RunE:              func(_ *cobra.Command, args []string) error { return cmds.stores.withCrawl(args, cmds.verify) },
	}
}

func (cmds *storeCommands) verify(c openedCrawl) error {
	violations, err := c.Verify()
	for _, violation := range violations {
		printLine(cmds.stdout, "problem: %s", violation)
	}
	if err != nil {
		return err
	}
	problems := int64(len(violations))
	if problems == 0 {
		fmt.Fprintf(cmds.stdout, "ok: the store of crawl %s is consistent\n", c.name)
	}
	findings, err := feed.Verify(&feed.Config{Store: c, Home: c.store.Home()})
	if err != nil {
		return err
	}
	for _, finding := range findings {
		if finding.Verdict == feed.Problem {
			problems++
		}
		printLine(cmds.stdout, "%s: %s", finding.Verdict, finding.Text)
	}
	if problems > 0 {
		return fmt.Errorf("crawl %s has %s", c.name, human.Plural(problems, "problem"))
	}
	return nil
}
