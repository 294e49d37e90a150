package crawl

import (
	"fmt"
	"time"
)

// The states of a crawl. The same words describe the outcome of a run.
const (
	Running     = "running"     // a run is alive
	Interrupted = "interrupted" // the run died without recording its end
	Stopped     = "stopped"     // the run ended cleanly, but work is left
	Finished    = "finished"    // no request is left in the window
)

// Status describes a crawl and its current window, as `dogged status --json` prints them.
type Status struct {
	Crawl    string             `json:"crawl"`
	Spider   string             `json:"spider"`
	Window   string             `json:"window"`
	State    string             `json:"state"`
	Requests RequestCounts      `json:"requests"`
	Items    ItemCounts         `json:"items"`
	Failures map[Category]int64 `json:"failures"` // failed requests by category
	Counters map[string]int64   `json:"counters"` // the counters in the spider's state
	Paused   []Pause            `json:"paused_hosts"`
	Feeds    []FeedStatus       `json:"feeds"`
	Runs     []Run              `json:"runs"`
	Workers  []Worker           `json:"workers"`
	// Growing lists the URL patterns that keep growing the queue, and so may be traps.
	Growing []GrowingPattern `json:"growing_patterns,omitempty"`

	SeedsDone int64 `json:"-"` // done requests at depth 0
	Gone      int64 `json:"-"` // requests that failed with 404 or 410
	Partial   int64 `json:"-"` // times that a page was read only in part; see [Yield.Partial]
}

// Complete reports whether the window is finished and at least one seed was fetched. A window in which every seed failed
// is finished, but shows nothing about the site.
func (s *Status) Complete() bool { return s.Requests.Finished() && s.SeedsDone > 0 }

// SetState derives State from the workers and the request counts. The outcome is that of the last run to leave the crawl,
// or empty if no run has begun. Owned means that a process holds the crawl's lock, which only SQLite stores have.
func (s *Status) SetState(outcome string, owned bool) {
	switch {
	case outcome == Finished && s.Requests.Finished():
		s.State = Finished
	case len(s.Workers) > 0 || owned && outcome == "":
		s.State = Running
	case outcome == Interrupted || outcome == "":
		s.State = Interrupted
	default:
		s.State = Stopped
	}
}

// GrowingPattern is a family of URLs that keeps growing the queue, such as the months of an endless calendar.
type GrowingPattern struct {
	Pattern  string `json:"pattern"`
	Latest   string `json:"latest_url"` // of the last request that it added
	LatestID int64  `json:"-"`
	// Sweep is the command that drops the pattern's pending requests. Only the status command fills it in.
	Sweep string `json:"sweep,omitempty"`
}

// Worker is a run that is alive.
type Worker struct {
	Run     int       `json:"run"` // the run's number in [Status.Runs], from 1
	Machine string    `json:"machine"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// State is "working", "idle" (waiting for its peers) or "closing" (completing its feeds).
	State string `json:"state"`
	// Hosts is roughly how many of the worker's hosts have requests waiting. Only a shared store counts them.
	Hosts    int64 `json:"hosts"`
	InFlight int64 `json:"in_flight"`
	Done     int64 `json:"done"`
}

func (w Worker) String() string { return fmt.Sprintf("process %d on %s", w.PID, w.Machine) }

// RequestCounts counts the requests of a window.
type RequestCounts struct {
	Discovered  int64 `json:"discovered"` // seeds and links found, including duplicate and rejected links
	Accepted    int64 `json:"accepted"`   // requests that were queued: the sum of the next five counts
	Pending     int64 `json:"pending"`
	InFlight    int64 `json:"in_flight"`
	Done        int64 `json:"done"`
	Failed      int64 `json:"failed"`
	Dropped     int64 `json:"dropped"`
	OutOfScope  int64 `json:"out_of_scope"` // links rejected by the scope or the depth limit
	TooLong     int64 `json:"too_long"`     // links rejected for the length of their URL
	NotModified int64 `json:"not_modified"` // pages taken from the cache after a 304
	Cached      int64 `json:"cached"`       // requests whose response is in the cache
	Repeating   int64 `json:"repeating"`    // links that were dropped when found, because their URL keeps repeating itself
	Unread      int64 `json:"unread"`       // pages that a spider file could not read as HTML, such as images

	Loading bool `json:"loading,omitempty"` // a list of seeds is loaded only in part
}

// Left returns the number of requests that have not reached a final state.
func (c RequestCounts) Left() int64 { return c.Pending + c.InFlight }

// Finished reports whether the window has requests, all of them have reached a final state, and no seeds are to come.
func (c RequestCounts) Finished() bool { return c.Accepted > 0 && c.Left() == 0 && !c.Loading }

// ItemCounts counts the items of a window.
type ItemCounts struct {
	Stored     int64 `json:"stored"`             // records added to the log
	Duplicates int64 `json:"duplicates"`         // items left out because the window already had their type and key
	Revisions  int64 `json:"revisions,omitzero"` // stored records that gave new values to an item of the window
	Withdrawn  int64 `json:"withdrawn,omitzero"` // stored items that their page no longer emitted when it was handled again
}

// Distinct is the number of items, each counted once however often it was revised.
func (c ItemCounts) Distinct() int64 { return c.Stored - c.Revisions }

// Pause describes a paused host, to which no request is sent before Until.
type Pause struct {
	Host   string    `json:"host"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}

// FeedStatus is the part of a [Feed] that users are shown.
type FeedStatus struct {
	Name  string `json:"name"`
	Lag   int64  `json:"lag"` // items committed but not yet written
	Error string `json:"error,omitempty"`
}

// Run is one process's time on a crawl.
type Run struct {
	Started time.Time  `json:"started"`
	Ended   *time.Time `json:"ended"`            // nil if the run is alive, or died
	Outcome string     `json:"outcome"`          // one of the states of a crawl
	Reason  string     `json:"reason,omitempty"` // why the run stopped, or which expectations it missed
	Window  string     `json:"window"`
	Version string     `json:"version"` // the spider's version
	// SpiderChanged means that the spider's version or definition differed from the previous run's.
	SpiderChanged bool `json:"spider_changed"`
}
