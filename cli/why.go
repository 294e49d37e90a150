package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run/lookup"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// whyReport is what the why command prints as JSON.
type whyReport struct {
	URL      string `json:"url"`
	Accepted bool   `json:"accepted"`
	*lookup.Absence
	// DuplicateOf is the URL of the request that stands for URL, if the two differ.
	DuplicateOf    string       `json:"duplicate_of,omitzero"`
	Request        *requestLine `json:"request,omitzero"`
	Redirects      []int        `json:"redirects,omitzero"`
	Chain          []string     `json:"chain,omitzero"`
	Items          []triedItem  `json:"items,omitzero"`
	DuplicateItems int64        `json:"duplicate_items,omitzero"`
}

func (cmds *storeCommands) whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "why [CRAWL] URL",
		Short: "Say what became of a URL, or which rule keeps it out",
		Example: cmds.examples(
			`why https://example.com/docs/missing.html`,
			`why suppliers https://example.com/supplier/7 --json`),
		Args: argsBetween(1, 2),

		ValidArgsFunction: cmds.stores.completeCrawl,
	}
	asJSON := command.Flags().Bool("json", false, "print one JSON object")
	name := command.Flags().String("name", "", "the `CRAWL`, in place of the first argument")
	command.RunE = func(_ *cobra.Command, args []string) error {
		last := len(args) - 1
		return cmds.stores.withLookup(append(strings.Fields(*name), args[:last]...), func(_ openedCrawl, c *lookup.Crawl) error {
			answer, err := c.Why(args[last])
			if err != nil {
				return err
			} else if *asJSON {
				report := whyReport{URL: answer.URL, Accepted: answer.History != nil, Absence: answer.Absence}
				if report.Accepted {
					report.describe(answer.History)
				}
				return rawjson.NewEncoder(cmds.stdout).Encode(report)
			}
			if headline := answer.Headline(); headline != "" {
				printLine(cmds.stdout, "%s", headline)
			}
			for _, fact := range answer.Facts() {
				printLine(cmds.stdout, "%-10s %s", fact.Name, fact.Text)
			}
			return nil
		})
	}
	return command
}

func (w *whyReport) describe(h *crawl.History) {
	w.Request, w.DuplicateItems = new(newRequestLine(h.Request)), h.DuplicateItems
	if h.URL != w.URL {
		w.DuplicateOf = h.URL
	}
	if h.Hop != nil {
		w.Redirects = h.Hop.Chain.Statuses
	}
	if h.ChainIsCut {
		w.Chain = []string{"…"}
	}
	for _, page := range slices.Backward(h.Chain) {
		w.Chain = append(w.Chain, page.URL)
	}
	for _, item := range h.Items {
		w.Items = append(w.Items, triedItem{item.Type, item.Key, item.Fields})
	}
}
