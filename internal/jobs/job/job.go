// Package job holds the plain types of the job queue.
package job

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"time"
)

// State is a job's stage in its life. Stores keep the numbers, so they never change.
type State int

// A job goes from Pending to Running, and from there either back to Pending or to one of the terminal states.
const (
	Pending State = iota
	Running
	Succeeded
	Failed
	Short     // it ran to its end, but fell short of its spider's expectations
	Cancelled // cancelled after it had started
	Dropped   // cancelled before it ever started
)

// StateNames gives the name that users see for each State.
var StateNames = []string{"pending", "running", "succeeded", "failed", "short", "cancelled", "dropped"}

func (s State) String() string { return StateNames[s] }

// IsTerminal reports whether a job in this state has ended.
func (s State) IsTerminal() bool { return s > Running }

// Job is a [Spec] in the queue, with everything that has happened to it.
type Job struct {
	// Seq is the job's unique number. ID is the caller's name for the job, which other jobs may have too.
	Seq int64  `json:"seq"`
	ID  string `json:"id"`
	Spec
	Schedule string `json:"schedule,omitempty"` // the name of the schedule that added the job
	OwnCrawl string `json:"own_crawl,omitempty"`

	State     State  `json:"state"`
	Reason    string `json:"reason,omitempty"`
	Lane      Lane   `json:"lane"`
	Position  int64  `json:"place"`
	Sweep     int64  `json:"sweep,omitempty"`  // the id of the sweep that put the job in this state
	EndNumber int64  `json:"ending,omitempty"` // counts up as jobs end; zero for a dropped job
	// Retried says that a sweep retried the job, so its process must try the crawl's failed requests again.
	Retried bool `json:"retried,omitempty"`
	// DuplicateID says that an earlier job of the same spider has the same ID, so this job's items file needs another name.
	DuplicateID bool `json:"namesake,omitempty"`
	// Cleared says that the job's log, items file and own crawl have been deleted, or are about to be.
	Cleared bool `json:"cleared,omitempty"`

	Scheduled time.Time `json:"scheduled"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	// Changed is when the job's state or priority last changed.
	Changed time.Time `json:"changed,omitzero"`
	// OldPriorities are the priorities that the last few sweeps have replaced, the latest last.
	OldPriorities []OldPriority `json:"old_priorities,omitempty"`
	// Starts has a number for each time that the job was started. One counter numbers all the starts of a queue.
	Starts []int64 `json:"starts,omitempty"`
	// Pinned is the version that the job runs. It is chosen at the first start, and kept through restarts.
	Pinned *Pin   `json:"pinned,omitempty"`
	Server int64  `json:"server,omitempty"`
	Node   string `json:"node,omitempty"`
	PID    int    `json:"pid,omitempty"`
	Counts Counts `json:"counts,omitzero"`
	// PagesBefore is as in the [Report].
	PagesBefore int64 `json:"pages_before,omitempty"`
	// StartedOver is why an egg that does not resume was last interrupted, if it was.
	StartedOver string `json:"started_over,omitempty"`
	// Resumes says that the job is an egg's, and that its process has put its crawl in the store.
	Resumes bool `json:"resumes,omitempty"`
	// Crashes counts the job's crashes since its count of pages last grew. PagesAtCrash is the count that it had then reached.
	Crashes      int   `json:"crashes,omitempty"`
	PagesAtCrash int64 `json:"crashed_at,omitempty"`
	// Signals are to be sent to the job's process, in order. Cancelling says that at least one of them is meant to end the job.
	Signals    []int `json:"signals,omitempty"`
	Cancelling bool  `json:"cancelling,omitempty"`
}

// NewID returns a random ID in the form that Scrapyd uses: 32 hexadecimal digits.
func NewID() string {
	var random [16]byte
	_, _ = rand.Read(random[:]) // it never fails
	return hex.EncodeToString(random[:])
}

// OldPriority is the priority that a job had before a sweep.
type OldPriority struct {
	Sweep    int64   `json:"sweep"`
	Priority float64 `json:"priority"`
}

// Lane is the first key by which pending jobs are sorted, before priority and position. Stores keep the numbers.
type Lane int

const (
	// LaneResumed is for jobs that were interrupted by a crash or by their server's stop. They start first.
	LaneResumed Lane = iota
	// LaneNormal is for jobs that only wait for a slot.
	LaneNormal
	// LaneBlocked is for jobs that cannot start while another job is running on their crawl.
	LaneBlocked
)

// SharesFiles reports whether other is a different job whose files, which still exist, are named after
// the same project, spider and ID.
func (j *Job) SharesFiles(other *Job) bool {
	sameName := other.ID == j.ID && other.Project == j.Project && other.Spider == j.Spider
	return sameName && other.Seq != j.Seq && len(other.Starts) > 0 && !other.Cleared
}

// HasCrawl reports whether the job has started, and keeps a crawl in the store.
func (j *Job) HasCrawl() bool { return j.Pinned != nil && (j.Pinned.Kind != Egg || j.Resumes) }

// CrawlName returns the name of the job's crawl: the one that its spec names, or else its own.
func (j *Job) CrawlName() string { return cmp.Or(j.Crawl, j.OwnCrawl) }
