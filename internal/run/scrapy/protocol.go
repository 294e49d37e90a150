package scrapy

import (
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/feed"
)

// protocolVersion is raised with any change that an add-on from before it could not work with.
const protocolVersion = 1

// The add-on sends a line of JSON, and waits for one in reply: first an opening, then a feedList, and then any number of
// steps, of which the last is final. Any reply may instead be a refusal, after which this process ends.

type refusal struct {
	Error string `json:"error"`
	// Usage says that the fault is in what the user asked for.
	Usage bool `json:"usage"`
	// Transient says that another run may well succeed, as after a lost lease or while the store is down.
	Transient bool `json:"transient"`
}

type opening struct {
	Protocol int               `json:"protocol"`
	Spider   string            `json:"spider"`
	Args     map[string]string `json:"args"`

	Store     string  `json:"store"`
	Name      string  `json:"name"`
	Window    string  `json:"window"`
	Overwrite bool    `json:"overwrite"`
	Lease     float64 `json:"lease"` // in seconds
	// ItemsFile and RetryFailed are for a job. See [run.Hooks].
	ItemsFile   string `json:"items_file"`
	RetryFailed bool   `json:"retry_failed"`
}

type opened struct {
	Crawl  string `json:"crawl"`
	Window string `json:"window"`
	Opened int64  `json:"opened"` // when the window was opened, in Unix microseconds
	// Resumed says that another run has worked on the window.
	Resumed bool                       `json:"resumed"`
	Totals  totals                     `json:"totals"`
	State   map[string]json.RawMessage `json:"state"`
	Cookies []cookie                   `json:"cookies"`
	// Before is the window that export --changes compares this one with, if any. StateBefore is what is left of its state.
	Before      string                     `json:"before"`
	StateBefore map[string]json.RawMessage `json:"state_before"`
	// Pending counts the pending requests by label.
	Pending map[string]int64 `json:"pending"`
}

// totals are the counts of the window, over all its runs.
type totals struct {
	Pending int64 `json:"pending"` // with those in flight
	Done    int64 `json:"done"`
	Failed  int64 `json:"failed"`
	// Errors are the failures other than of an HTTP status, which are those that Scrapy logs as errors.
	Errors int64 `json:"errors"`
	Items  int64 `json:"items"`
}

func totalsOf(s *crawl.Status) totals {
	q := s.Requests
	return totals{
		Pending: q.Left(), Done: q.Done, Failed: q.Failed, Errors: q.Failed - s.Failures[crawl.HTTP], Items: s.Items.Stored,
	}
}

type feedList struct {
	Feeds []feed.Rendered `json:"feeds"`
	// Mismatch, if set, says why the spider cannot carry on with what the window has. The run then ends.
	Mismatch string `json:"mismatch"`
}

// step asks for its pages, starts, state and cookies to be committed in one transaction, and then for more requests.
type step struct {
	Pages   []page                     `json:"pages"`
	Starts  []request                  `json:"starts"`
	State   map[string]json.RawMessage `json:"state"`
	Cookies []cookie                   `json:"cookies"`
	// Ask has the keys of requests that the add-on would make in memory, unless they are duplicates.
	Ask  []key `json:"ask"`
	Want int   `json:"want"`
	// Idle says that the add-on has nothing left to do.
	Idle bool `json:"idle"`
	// Final gives back the requests that are still claimed, and is answered when the feeds are complete.
	Final bool `json:"final"`
	// In the final step, Reason is Scrapy's for closing the spider, and Starting says that start() was cut off.
	Reason   string `json:"reason"`
	Starting bool   `json:"starting"`
}

type stepped struct {
	Claimed []claimed `json:"claimed"`
	// Users has, for each key that was asked about, the request that has used it, or 0.
	Users []int64 `json:"users"`
	// Cookies are those that peers have stored.
	Cookies []cookie `json:"cookies"`
	Workers int      `json:"workers"`
	// AllIdle says that no worker has anything left to do.
	AllIdle bool   `json:"all_idle"`
	Totals  totals `json:"totals"`
}

type request struct {
	Key      key         `json:"key"`
	URL      string      `json:"url"`
	Method   string      `json:"method"`
	Label    string      `json:"label"`
	Priority int         `json:"priority"`
	Depth    int         `json:"depth"`
	Order    crawl.Order `json:"order"`
	// Data is the whole of Scrapy's request. Only the add-on reads it.
	Data json.RawMessage `json:"data"`
}

type claimed struct {
	ID       int64           `json:"id"`
	Key      key             `json:"key"`
	Priority int             `json:"priority"` // which a sweep may have changed
	Data     json.RawMessage `json:"data"`
}

// page is what became of a claimed request.
type page struct {
	ID       int64          `json:"id"`
	State    string         `json:"state"` // one of [crawl.StateNames]
	Attempts int            `json:"attempts"`
	Status   int            `json:"status"`
	Category crawl.Category `json:"category"`
	Reason   string         `json:"reason"`

	Links     []request `json:"links"`
	Successor *request  `json:"successor"`
	Visited   []key     `json:"visited"`
	Items     []item    `json:"items"`
}

type item struct {
	Type     string          `json:"type"`
	Key      string          `json:"key"`
	Fields   json.RawMessage `json:"fields"`
	Rendered json.RawMessage `json:"rendered"`
}

// cookie is one of Python's cookies, as JSON. Its value is empty if it was deleted.
type cookie struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// key is a [crawl.Key] in hexadecimal.
type key crawl.Key

func (k key) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, k[:]), nil }

func (k *key) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(k)) {
		return fmt.Errorf("%q is not a key", text)
	}
	_, err := hex.Decode(k[:], text)
	return err
}
