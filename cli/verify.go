package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/feed"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [CRAWL]",
		Short: "Check a crawl's store and its feeds",
		Long: `Check the invariants of a crawl's store, and that each feed holds its items once.
It changes nothing, and exits 1 if it finds a problem.`,
		Example: a.examples(`verify suppliers`),
		Args:    argsBetween(0, 1),

		ValidArgsFunction: a.completeCrawl,
		RunE:              func(_ *cobra.Command, args []string) error { return a.withCrawl(args, a.verify) },
	}
}

func (a *app) verify(c openedCrawl) error {
	violations, err := c.Verify()
	for _, violation := range violations {
		fmt.Fprintln(a.stdout, "problem:", human.Printable(violation))
	}
	if err != nil {
		return err
	}
	problems := int64(len(violations))
	if problems == 0 {
		fmt.Fprintf(a.stdout, "ok: the store of crawl %s is consistent\n", c.name)
	}
	findings, err := feed.Verify(&feed.Config{Store: c, Home: c.store.Home()})
	if err != nil {
		return err
	}
	for _, finding := range findings {
		if finding.Verdict == feed.Problem {
			problems++
		}
		fmt.Fprintf(a.stdout, "%s: %s\n", finding.Verdict, human.Printable(finding.Text))
	}
	if problems > 0 {
		return fmt.Errorf("crawl %s has %s", c.name, human.Plural(problems, "problem"))
	}
	return nil
}
