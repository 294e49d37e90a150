package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sweep"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// requestLine is a request as --json prints it. It leaves out the headers, body and data, because they may hold secrets.
type requestLine struct {
	URL          string         `json:"url"`
	Key          string         `json:"key"`
	Label        string         `json:"label"`
	State        string         `json:"state"`
	Attempts     int            `json:"attempts"`
	Category     crawl.Category `json:"category"`
	Error        string         `json:"error"`
	Referrer     string         `json:"referrer"`
	Method       string         `json:"method"`
	Priority     int            `json:"priority"`
	Depth        int            `json:"depth"`
	Status       int            `json:"status,omitzero"`
	RedirectedTo string         `json:"redirected_to,omitzero"`
	NotBefore    time.Time      `json:"not_before,omitzero"`
	Note         string         `json:"note,omitzero"`
}

func newRequestLine(r *crawl.Request) requestLine {
	line := requestLine{
		URL: r.URL, Key: r.Key.String(), Label: r.Label, State: r.State.String(), Attempts: r.Attempts,
		Category: r.Category, Referrer: r.Referrer, Method: r.Method, Priority: r.Priority, Depth: r.Depth,
		Status: r.Status, NotBefore: r.NotBefore,
	}
	if r.Category != "" || r.State == crawl.Dropped {
		line.Error = r.Reason.String()
	} else {
		line.Note = r.Reason.String()
	}
	if r.Hop != nil {
		line.RedirectedTo = r.Hop.URL
	}
	return line
}

func (l requestLine) String() string {
	text := fmt.Sprintf("%-9s  %s  %s", l.State, l.Label, l.URL)
	if l.RedirectedTo != "" {
		text += " -> " + l.RedirectedTo
	}
	if l.Category != "" {
		text += fmt.Sprintf("  %s after %s:", l.Category, human.Plural(int64(l.Attempts), "attempt"))
	}
	if reason := cmp.Or(l.Error, l.Note); reason != "" {
		text += "  " + reason
	}
	return human.Printable(text)
}

func (cmds *storeCommands) requestsCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "requests [CRAWL]",
		Short:   "List a crawl's requests, also while it runs",
		Example: cmds.examples(`requests --state failed`, `requests suppliers --url '*/supplier/*' --json`),
		Args:    argsBetween(0, 1),

		ValidArgsFunction: cmds.stores.completeCrawl,
	}
	var selector sweep.Selector
	addFilterFlags(command.Flags(), &selector)
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines")
	command.RunE = func(_ *cobra.Command, args []string) error {
		now := time.Now()
		filter := crawl.Filter{States: selector.States(), Match: func(r *crawl.Request) bool { return selector.Match(r, now) }}
		return cmds.stores.withCrawl(args, func(c openedCrawl) error {
			if err := c.checkNames(&selector); err != nil {
				fmt.Fprintf(cmds.stderr, "%s: %v\n", cmds.program, err) // only a warning, since an empty list is still correct
			}
			out := bufio.NewWriter(cmds.stdout)
			encoder, none := rawjson.NewEncoder(out), true
			err := c.EachRequest(filter, func(r *crawl.Request) error {
				none = false
				if asJSON {
					return encoder.Encode(newRequestLine(r))
				}
				_, err := fmt.Fprintln(out, newRequestLine(r))
				return err
			})
			if none && err == nil {
				fmt.Fprintln(cmds.stderr, "No request matches.")
			}
			return cmp.Or(err, out.Flush())
		})
	}
	return command
}
