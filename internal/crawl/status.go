package crawl

import (
	"fmt"
	"time"
)

// The states of a crawl, which are also the outcomes of a run.
const (
	Running     = "running"
	Interrupted = "interrupted"
	Stopped     = "stopped"
	Finished    = "finished"
)

// Status is a crawl as `dogged status --json` prints it.
type Status struct {
	Crawl    string             `json:"crawl"`
	Spider   string             `json:"spider"`
	Window   string             `json:"window"`
	State    string             `json:"state"`
	Requests RequestCounts      `json:"requests"`
	Items    ItemCounts         `json:"items"`
	Failures map[Category]int64 `json:"failures"`
	Counters map[string]int64   `json:"counters"`
	Paused   []Pause            `json:"paused_hosts"`
	Feeds    []FeedStatus       `json:"feeds"`
	Runs     []Run              `json:"runs"`
	Workers  []Worker           `json:"workers"`

	SeedsDone int64 `json:"-"`
	Gone      int64 `json:"-"` // failed with 404 or 410
}

// Complete reports whether the window is finished, and got past its start.
func (s *Status) Complete() bool { return s.Requests.Finished() && s.SeedsDone > 0 }

// SetState sets the state from the workers and counts, given how the last run to
// leave the crawl ended, and whether a process has the crawl to itself.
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

// Worker is a run that is alive.
type Worker struct {
	Run     int       `json:"run"` // its place among the runs, from 1
	Machine string    `json:"machine"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// State is working, idle (it waits for the others) or closing (it completes its feeds).
	State string `json:"state"`
	// Hosts is about how many of its hosts have work, if the store is shared.
	Hosts    int64 `json:"hosts"`
	InFlight int64 `json:"in_flight"`
	Done     int64 `json:"done"`
}

func (w Worker) String() string { return fmt.Sprintf("process %d on %s", w.PID, w.Machine) }

// RequestCounts are a window's requests. Accepted is the sum of the five states.
type RequestCounts struct {
	Discovered  int64 `json:"discovered"`
	Accepted    int64 `json:"accepted"`
	Pending     int64 `json:"pending"`
	InFlight    int64 `json:"in_flight"`
	Done        int64 `json:"done"`
	Failed      int64 `json:"failed"`
	Dropped     int64 `json:"dropped"`
	OutOfScope  int64 `json:"out_of_scope"`
	TooLong     int64 `json:"too_long"`
	NotModified int64 `json:"not_modified"`
	Cached      int64 `json:"cached"`
}

// Left is the number of requests that have not reached an end.
func (c RequestCounts) Left() int64 { return c.Pending + c.InFlight }

// Finished reports whether the window was begun, and nothing is left of it.
func (c RequestCounts) Finished() bool { return c.Accepted > 0 && c.Left() == 0 }

// ItemCounts are a window's items.
type ItemCounts struct {
	Stored     int64 `json:"stored"`
	Duplicates int64 `json:"duplicates"`
	Withdrawn  int64 `json:"withdrawn,omitzero"`
}

// Pause is a host that may not be asked yet.
type Pause struct {
	Host   string    `json:"host"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}

// FeedStatus is how far a feed has come.
type FeedStatus struct {
	Name  string `json:"name"`
	Lag   int64  `json:"lag"` // items committed but not yet written
	Error string `json:"error,omitempty"`
}

// Run is one process's time on a crawl.
type Run struct {
	Started time.Time  `json:"started"`
	Ended   *time.Time `json:"ended"`
	Outcome string     `json:"outcome"`
	Reason  string     `json:"reason,omitempty"`
	Window  string     `json:"window"`
	Version string     `json:"version"`
	// SpiderChanged says that the spider differed from that of the run before.
	SpiderChanged bool `json:"spider_changed"`
}
