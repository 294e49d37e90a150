package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
)

type pruneFlags struct {
	keep   int
	forget []string
	dry    bool
}

func (cmds *storeCommands) pruneCommand() *cobra.Command {
	var f pruneFlags
	command := &cobra.Command{
		Use:   "prune [CRAWL] --keep N",
		Short: "Remove old windows from the store",
		Long: `Remove the requests, items and cached pages of old windows, and give the space back.
A window that a feed still needs is kept. What the feeds have written is left alone.`,
		Example: cmds.examples(`prune suppliers --keep 7`, `prune --keep 2 --forget-feed trial.csv`),
		Args:    argsBetween(0, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
		RunE: func(_ *cobra.Command, args []string) error {
			if f.keep < 1 {
				return crawl.Usagef("say how many of the newest windows to keep, as in --keep 2; 'export --changes' needs two")
			}
			return cmds.stores.withCrawl(args, func(c openedCrawl) error { return cmds.prune(c, f) })
		},
	}
	command.Flags().IntVar(&f.keep, "keep", 0, "keep the `N` newest finished windows, and all that are newer")
	command.Flags().StringArrayVar(&f.forget, "forget-feed", nil,
		"stop keeping items for this `FEED`, which is no longer used; may be repeated")
	command.Flags().BoolVar(&f.dry, "dry-run", false, "say what would go, and change nothing")
	return command
}

func (cmds *storeCommands) prune(c openedCrawl, f pruneFlags) error {
	forgotten := map[string]bool{}
	for _, text := range f.forget {
		name, err := feed.FindStoredName(&feed.Config{Store: c, Home: c.store.Home()}, text)
		if err != nil {
			return err
		}
		forgotten[name] = true
	}
	labels, holdErr, err := c.prunable(f.keep, forgotten)
	if err != nil {
		return err
	}
	list := cmp.Or(strings.Join(labels, ", "), "none")
	if f.dry {
		fmt.Fprintf(cmds.stdout, "Windows that would be pruned: %s. Nothing was changed.\n", list)
		return holdErr
	}
	for name := range forgotten {
		if err := c.ForgetFeed(name); err != nil {
			return err
		}
	}
	needsRemovals, err := feed.AnyNeedsRemovals(c)
	if err != nil {
		return err
	}
	before, err := c.Size()
	if err = cmp.Or(err, c.Prune(labels, needsRemovals)); err != nil {
		return err
	}
	after, err := c.Size()
	size := "The crawl takes %.1f MB, from %.1f MB."
	if c.store.Shared() {
		size = "The store's tables take %.1f MB, from %.1f MB; PostgreSQL keeps the room inside them for new rows."
	}
	fmt.Fprintf(cmds.stdout, "Windows pruned: %s. "+size+"\n", list, float64(after)/1e6, float64(before)/1e6)
	return cmp.Or(err, holdErr)
}

// prunable returns the labels of the old windows that can be pruned. It stops at the first window that a feed still needs, and
// explains that in holdErr.
func (c openedCrawl) prunable(keep int, forgotten map[string]bool) (labels []string, holdErr, err error) {
	coverage, err := c.Coverage()
	if err != nil {
		return nil, nil, err
	}
	old := coverage.Windows
	for ; keep > 0 && len(old) > 0; old = old[:len(old)-1] {
		if old[len(old)-1].Complete { // an empty or abandoned window does not count towards keep
			keep--
		}
	}
	for i, window := range old {
		if window.Pruned {
			continue
		}
		holds, err := feed.Holds(c, window, coverage.Windows[i+1:])
		if err != nil {
			return nil, nil, err
		}
		for _, hold := range holds {
			if name := feed.ResolveName(c.store.Home(), hold.Name); !forgotten[hold.Name] {
				return labels,
					fmt.Errorf("window %s is kept, since the feed %s %s; if that feed is no longer used, add --forget-feed %s",
						window.Label, name, hold.Reason, shellWord(name)), nil
			}
		}
		labels = append(labels, window.Label)
	}
	return labels, nil, nil
}
