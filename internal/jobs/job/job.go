// Package job holds the plain types of the job queue.
package job

import (
	"cmp"
	"time"
)

// State is where a job stands. Stores keep the numbers, so they never change.
type State int

// A job goes from Pending to Running, and from there back or to an outcome.
const (
	Pending State = iota
	Running
	Succeeded
	Failed
	Short     // of its spider's expectations
	Cancelled // after it had started
	Dropped   // cancelled before it ever started
)

// StateNames gives the name that users see for each State.
var StateNames = []string{"pending", "running", "succeeded", "failed", "short", "cancelled", "dropped"}

func (s State) String() string { return StateNames[s] }

// IsTerminal reports whether s is an outcome.
func (s State) IsTerminal() bool { return s > Running }

// Job is an order in the queue.
type Job struct {
	// Seq tells it from all others. ID is the caller's name for it, which need not.
	Seq int64  `json:"seq"`
	ID  string `json:"id"`
	Spec
	Schedule string `json:"schedule,omitempty"` // that fired it
	OwnCrawl string `json:"own_crawl,omitempty"`

	State     State  `json:"state"`
	Reason    string `json:"reason,omitempty"`
	Lane      Lane   `json:"lane"`
	Position  int64  `json:"place"`
	Sweep     int64  `json:"sweep,omitempty"`  // that put it in this state
	EndNumber int64  `json:"ending,omitempty"` // its number among the jobs that have run and ended
	// Retried says that it is to try its crawl's failed requests again.
	Retried bool `json:"retried,omitempty"`
	// DuplicateID says that an earlier job of its spider has its id, and so the plain name for an items file.
	DuplicateID bool `json:"namesake,omitempty"`
	// Cleared says that its log, items and own crawl have been given up.
	Cleared bool `json:"cleared,omitempty"`

	Scheduled time.Time `json:"scheduled"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	// Starts has the number of each of its starts, among those of the whole queue.
	Starts []int64 `json:"starts,omitempty"`
	// Pinned is the version that it runs, from its first start on.
	Pinned *Pin   `json:"pinned,omitempty"`
	Server int64  `json:"server,omitempty"`
	Node   string `json:"node,omitempty"`
	PID    int    `json:"pid,omitempty"`
	Counts Counts `json:"counts,omitzero"`
	// Crashes counts the deaths since it last got further, which was to CrashedAt pages.
	Crashes      int   `json:"crashes,omitempty"`
	PagesAtCrash int64 `json:"crashed_at,omitempty"`
	// Signals are for its process, in order. Cancelling says that one of them was meant to end it.
	Signals    []int `json:"signals,omitempty"`
	Cancelling bool  `json:"cancelling,omitempty"`
}

// Lane comes before priority in the order of the queue. Stores keep the numbers.
type Lane int

const (
	// LaneResumed jobs were running when their server stopped.
	LaneResumed Lane = iota
	// LaneNormal jobs wait for a slot.
	LaneNormal
	// LaneBlocked jobs wait for another job that is working their crawl.
	LaneBlocked
)

// SharesFiles reports whether another job has a log and an items file under the same name.
func (j *Job) SharesFiles(other *Job) bool {
	return other.Seq != j.Seq && other.ID == j.ID && other.Project == j.Project &&
		other.Spider == j.Spider && len(other.Starts) > 0 && !other.Cleared
}

// CrawlName is that of the crawl that the job works.
func (j *Job) CrawlName() string { return cmp.Or(j.Crawl, j.OwnCrawl) }
