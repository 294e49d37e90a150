package lookup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

// Answer says what became of a URL. It has either a History or an Absence.
type Answer struct {
	URL     string
	History *crawl.History
	Absence *Absence
}

// Why finds out what became of a URL that a user has typed.
func (c *Crawl) Why(text string) (Answer, error) {
	history, u, err := c.find(text)
	if history != nil || err != nil {
		return Answer{URL: string(u), History: history}, err
	}
	absence, err := c.explain(u)
	return Answer{URL: string(u), Absence: &absence}, err
}

// Headline is a sentence to show before the facts. It is empty if the URL is simply that of its request.
func (a Answer) Headline() string {
	switch h := a.History; {
	case h == nil:
		return fmt.Sprintf("%s was never accepted: %s.", a.URL, a.Absence.Reason)
	case h.URL == a.URL:
		return ""
	case h.Hop != nil:
		return fmt.Sprintf("%s is where %s leads, so that request stands for it.", a.URL, h.URL)
	}
	return fmt.Sprintf("%s is a duplicate of %s, from which it differs only in ignored parameters or their order.", a.URL, a.History.URL)
}

// Fact is a line of an answer. It may be about another request, or about an item.
type Fact struct {
	Name, Text string
	Request    *crawl.Request
	Item       *crawl.Record
}

// Facts returns what the crawl has on the URL's request.
func (a Answer) Facts() (facts []Fact) {
	h := a.History
	if h == nil {
		return nil
	}
	add := func(name, format string, args ...any) *Fact {
		facts = append(facts, Fact{Name: name, Text: fmt.Sprintf(format, args...)})
		return &facts[len(facts)-1]
	}
	add("Request", "%s %s, labelled %s, at depth %d", h.Method, h.URL, h.Label, h.Depth)
	state := strings.TrimSpace(h.State.String() + " " + string(h.Category))
	add("State", "%s", strings.TrimSuffix(state+": "+h.Reason.String(), ": "))
	if h.Status != 0 {
		add("Attempts", "%d; the last status was %d", max(h.Attempts, 1), h.Status)
	} else if h.Attempts > 0 {
		add("Attempts", "%d, with no response", h.Attempts)
	}
	if !h.NotBefore.IsZero() {
		add("Due", "%s", human.Clock(h.NotBefore))
	}
	if h.Hop != nil {
		add("Redirects", "%s to %s", strings.Trim(fmt.Sprint(h.Hop.Chain.Statuses), "[]"), h.Hop.URL)
	}
	heading := "Found from"
	if len(h.Chain) == 0 {
		add("Found", "as a seed")
	} else if h.ChainIsCut {
		add(heading, "…")
		heading = "then"
	}
	for _, page := range slices.Backward(h.Chain) {
		add(heading, "%s", page.URL).Request, heading = page, "then"
	}
	for _, item := range h.Items {
		add("Item", "%s %s  %.1000s", item.Type, item.Key, item.Fields).Item = &item
	}
	if h.DuplicateItems > 0 {
		add("Duplicates", "%s had a key that another page gave first", human.Plural(h.DuplicateItems, "item"))
	} else if len(h.Items) == 0 && h.State == crawl.Done {
		add("Items", "none")
	}
	return facts
}
