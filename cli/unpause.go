package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/store"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

func (cmds *storeCommands) unpauseCommand() *cobra.Command {
	u := &unpauser{stdout: cmds.stdout}
	var checks bool
	command := &cobra.Command{
		Use:   "unpause [CRAWL]",
		Short: "Lift the pauses of a crawl's hosts",
		Long: `Lift the pauses of a crawl's hosts, forget the pace that rate limits have taught, and have robots.txt read again.
A running crawl goes on within a second; otherwise the next crawl command does. A host that still refuses is paused again.`,
		Example: cmds.examples(`unpause`, `unpause suppliers --host '*.example.com'`, `unpause --check`),
		Args:    argsBetween(0, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
		RunE: func(_ *cobra.Command, args []string) (err error) {
			switch {
			case checks && len(args) > 0:
				return crawl.Usagef("--check is for the link checker's pauses, and takes no crawl")
			case checks:
				err = u.unpauseChecks(cmds.stores.common())
			default:
				err = cmds.stores.withCrawl(args, func(c openedCrawl) error { return u.unpause(c.Crawl) })
			}
			if err != nil {
				return err
			}
			return u.summarise()
		},
	}
	command.Flags().Func("host", "only the hosts that match this `GLOB`; may be repeated", func(text string) error {
		glob, err := weburl.ParseHostGlob(text)
		u.globs = append(u.globs, glob)
		return err
	})
	command.Flags().BoolVar(&checks, "check", false, "lift the link checker's pauses, and not a crawl's")
	return command
}

// unpauser lifts the pauses of the hosts that match its globs, or of all hosts if it has none.
type unpauser struct {
	stdout          io.Writer
	globs           []weburl.HostGlob
	matched, lifted int64
}

func (u *unpauser) match(host string) bool {
	ok := len(u.globs) == 0 || slices.ContainsFunc(u.globs, func(g weburl.HostGlob) bool { return g.Match(host) })
	if ok {
		u.matched++
	}
	return ok
}

func (u *unpauser) unpause(c *store.Crawl) error {
	const maxListed = 20
	err := c.Unpause(u.match, func(h crawl.Host) {
		if u.lifted++; u.lifted <= maxListed {
			printLine(u.stdout, "%s %s", h.Name, describeHold(h))
		}
	})
	if err != nil || u.matched == 0 {
		return err
	}
	return c.ReleaseDeferred()
}

// checkCrawlName matches the names of the link checker's crawls. In a shared store, those are among the user's own.
var checkCrawlName = regexp.MustCompile(`^check(-[0-9a-f]{8})?$`)

func (u *unpauser) unpauseChecks(location string) error {
	at, err := store.Locate(location)
	if err != nil {
		return err
	}
	at = at.Sub("check")
	names, err := at.Names()
	for _, name := range names {
		if !checkCrawlName.MatchString(name) {
			continue
		}
		if c, openErr := at.Open(name); openErr == nil {
			err = errors.Join(err, u.unpause(c), c.Close())
		} else if !errors.Is(openErr, store.ErrNoCrawl) {
			err = errors.Join(err, openErr)
		}
	}
	return err
}

func describeHold(h crawl.Host) string {
	var holds []string
	if h.PausedUntil.After(time.Now()) {
		holds = append(holds, fmt.Sprintf("was paused until %s (%s)", human.Clock(h.PausedUntil), h.PauseReason))
	}
	if h.Pace > 0 {
		holds = append(holds, fmt.Sprintf("was slowed to a request every %v", h.Pace.Round(time.Millisecond)))
	}
	if h.CrawlDelay > 0 {
		holds = append(holds, fmt.Sprintf("had a Crawl-delay of %v, which holds for as long as robots.txt has it", h.CrawlDelay))
	}
	return strings.Join(holds, ", and ")
}

func (u *unpauser) summarise() error {
	switch {
	case u.matched == 0 && len(u.globs) > 0:
		return crawl.Usagef("no host matches --host; 'status' lists the hosts, and those that are paused")
	case u.lifted == 0:
		fmt.Fprintln(u.stdout, "No host was paused or slowed. robots.txt will be read again.")
	default:
		fmt.Fprintf(u.stdout, "Unpaused %s. A run that is under way goes on; otherwise run its command again.\n",
			human.Plural(u.lifted, "host"))
	}
	return nil
}
