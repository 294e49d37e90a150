package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/run"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

type triedItem struct {
	Type   string          `json:"type"`
	Key    string          `json:"key"`
	Fields json.RawMessage `json:"fields"`
}

type triedRequest struct {
	URL      string          `json:"url"`
	Method   string          `json:"method"`
	Label    string          `json:"label"`
	Priority int             `json:"priority"`
	Body     string          `json:"body,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"`
	Download bool            `json:"download,omitempty"`
	InScope  bool            `json:"in_scope"`
}

type triedPage struct {
	URL       string         `json:"url"`
	Label     string         `json:"label"`
	Items     []triedItem    `json:"items"`
	Requests  []triedRequest `json:"requests"`
	Unmatched []string       `json:"unmatched"`
	Hints     []string       `json:"hints,omitempty"`
	Warnings  []string       `json:"warnings,omitempty"`
	Error     string         `json:"error,omitempty"`
}

func newTriedPage(t *run.Trial) triedPage {
	page := triedPage{
		URL: t.Page.URL, Label: t.Page.Request.Label, Items: []triedItem{},
		Requests: []triedRequest{}, Unmatched: t.Trace.Unmatched(), Hints: t.Trace.Hints(), Warnings: t.Warnings,
	}
	for _, change := range t.StateChanges {
		if note := crawl.Notes[change.Name]; note != "" && !slices.Contains(page.Hints, note+".") {
			page.Hints = append(page.Hints, note+".")
		}
	}
	for _, item := range t.Items {
		page.Items = append(page.Items, triedItem{item.Type, item.Key, item.Fields})
	}
	for _, r := range t.Links {
		shown := triedRequest{
			URL: r.URL, Method: cmp.Or(r.Method, http.MethodGet), Label: r.Label, Priority: r.Priority,
			Body: string(r.Body), Data: r.Data, Download: r.Download, InScope: !t.OutOfScope[r],
		}
		if r.Label == crawl.SitemapLabel {
			shown.Data = nil
		}
		page.Requests = append(page.Requests, shown)
	}
	if t.Err != nil {
		page.Error = t.Err.Error()
	}
	return page
}

func printTrial(out io.Writer, t *run.Trial) {
	heading := func(format string, args ...any) { fmt.Fprintln(out); printLine(out, format, args...) }
	page := newTriedPage(t)
	printLine(out, "%s, as %s", page.URL, page.Label)
	heading("%s", human.Plural(int64(len(page.Items)), "item"))
	for _, item := range page.Items {
		printLine(out, "  %s %s", item.Type, item.Fields)
	}
	heading("%s", human.Plural(int64(len(page.Requests)), "link"))
	for _, r := range page.Requests {
		words := []string{r.Label, r.Method, r.URL, r.Body}
		if r.Data != nil {
			words = append(words, "with "+string(r.Data))
		}
		if !r.InScope {
			words = append(words, "(out of scope)")
		}
		words = slices.DeleteFunc(words, func(word string) bool { return word == "" || word == http.MethodGet })
		printLine(out, "  %s", strings.Join(words, " "))
	}
	switch {
	case t.Unread != "":
		heading("The page is %s, so the rules that need its body were not applied.", t.Unread)
	case len(page.Unmatched) == 0 && len(page.Hints) > 0:
		fmt.Fprintln(out)
	case len(page.Unmatched) == 0:
		heading("Every selector that was tried matched.")
	default:
		heading("Matched nothing:")
	}
	for _, selector := range page.Unmatched {
		printLine(out, "  %s", selector)
	}
	for _, use := range t.Trace.Uses {
		if use.Matched > 0 && use.Matched < use.Tried {
			printLine(out, "%s matched in %d of %d places.", use.Selector, use.Matched, use.Tried)
		}
	}
	for _, warning := range t.Warnings {
		printLine(out, "Warning: %s", warning)
	}
	for _, hint := range page.Hints {
		printLine(out, "%s", hint)
	}
	for _, change := range t.StateChanges {
		if change.Value == nil {
			printLine(out, "Counted: %s %+d", change.Name, change.Add)
		}
	}
}
