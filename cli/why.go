package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run/lookup"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/spf13/cobra"
)

// whyReport is what the why command prints.
type whyReport struct {
	URL      string `json:"url"`
	Accepted bool   `json:"accepted"`
	*lookup.Absence
	// DuplicateOf is the URL of the request that stands for URL, if that is another.
	DuplicateOf    string       `json:"duplicate_of,omitzero"`
	Request        *requestLine `json:"request,omitzero"`
	Redirects      []int        `json:"redirects,omitzero"`
	Chain          []string     `json:"chain,omitzero"`
	Items          []triedItem  `json:"items,omitzero"`
	DuplicateItems int64        `json:"duplicate_items,omitzero"`
}

func (a *app) whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "why [CRAWL] URL",
		Short:   "Say what became of a URL, or which rule keeps it out",
		Example: a.examples(`why https://example.com/docs/missing.html`, `why suppliers https://example.com/supplier/7 --json`),
		Args:    argsBetween(1, 2),

		ValidArgsFunction: a.completeCrawl,
	}
	asJSON := command.Flags().Bool("json", false, "print one JSON object")
	name := command.Flags().String("name", "", "the `CRAWL`, in place of the first argument")
	command.RunE = func(_ *cobra.Command, args []string) error {
		last := len(args) - 1
		return a.withLookup(append(strings.Fields(*name), args[:last]...), func(_ openedCrawl, c *lookup.Crawl) error {
			history, u, err := c.Find(args[last])
			report := whyReport{URL: string(u), Accepted: history != nil}
			if history != nil {
				report.describe(history)
			} else if err == nil {
				report.Absence = &lookup.Absence{}
				*report.Absence, err = c.Explain(u)
			}
			if err != nil {
				return err
			} else if *asJSON {
				return rawjson.NewEncoder(a.stdout).Encode(report)
			}
			report.print(a.stdout)
			return nil
		})
	}
	return command
}

func (a *app) withLookup(args []string, use func(openedCrawl, *lookup.Crawl) error) error {
	return a.withCrawl(args, func(c openedCrawl) error {
		byURL, err := lookup.New(c.Crawl)
		if err != nil {
			return err
		}
		return use(c, byURL)
	})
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

func (w *whyReport) print(out io.Writer) {
	row := func(name, format string, args ...any) { printLine(out, "%-10s %s", name, fmt.Sprintf(format, args...)) }
	r := w.Request
	switch {
	case r == nil:
		printLine(out, "%s was never accepted: %s.", w.URL, w.Reason)
		return
	case w.DuplicateOf != "" && r.RedirectedTo != "":
		printLine(out, "%s is where %s leads, so that request stands for it.", w.URL, r.URL)
	case w.DuplicateOf != "":
		printLine(out, "%s is a duplicate of %s, from which it differs only in ignored parameters or their order.", w.URL, r.URL)
	}
	row("Request", "%s %s, labelled %s, at depth %d", r.Method, r.URL, r.Label, r.Depth)
	row("State", "%s", strings.TrimSuffix(strings.TrimSpace(r.State+" "+string(r.Category))+": "+cmp.Or(r.Error, r.Note), ": "))
	if r.Status != 0 {
		row("Attempts", "%d; the last status was %d", max(r.Attempts, 1), r.Status)
	} else if r.Attempts > 0 {
		row("Attempts", "%d, with no response", r.Attempts)
	}
	if !r.NotBefore.IsZero() {
		row("Due", "%s", human.Clock(r.NotBefore))
	}
	if r.RedirectedTo != "" {
		row("Redirects", "%s to %s", strings.Trim(fmt.Sprint(w.Redirects), "[]"), r.RedirectedTo)
	}
	if len(w.Chain) == 0 {
		row("Found", "as a seed")
	}
	heading := "Found from"
	for _, page := range w.Chain {
		row(heading, "%s", page)
		heading = "then"
	}
	for _, item := range w.Items {
		row("Item", "%s %s  %.1000s", item.Type, item.Key, item.Fields)
	}
	if w.DuplicateItems > 0 {
		row("Duplicates", "%s had a key that another page gave first", human.Plural(w.DuplicateItems, "item"))
	} else if len(w.Items) == 0 && r.State == crawl.Done.String() {
		row("Items", "none")
	}
}
