// Package job holds the plain types of the job queue.
package job

import (
	"fmt"
	"math"
	"strconv"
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

// Over reports whether s is an outcome.
func (s State) Over() bool { return s > Running }

// Order is what a caller asks to have run. Later versions must be able to read its JSON, and a Job's.
type Order struct {
	Project string `json:"project"`
	Spider  string `json:"spider"`
	// Version is empty for whichever is the latest when the job starts.
	Version  string            `json:"version,omitempty"`
	Priority float64           `json:"priority,omitempty"`
	Args     map[string]string `json:"args,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
	// Crawl and Window name what to work on. Without them the job has a crawl of its own.
	Crawl   string        `json:"crawl,omitempty"`
	Window  string        `json:"window,omitempty"`
	MaxTime time.Duration `json:"max_time,omitempty"`
}

// ParsePriority reads a priority, which is any finite number.
func ParsePriority(text string) (float64, error) {
	priority, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(priority) || math.IsInf(priority, 0) {
		return 0, fmt.Errorf("%q is not a finite number", text)
	}
	return priority, nil
}

// Job is an order in the queue.
type Job struct {
	// Seq tells it from all others. ID is the caller's name for it, which need not.
	Seq int64  `json:"seq"`
	ID  string `json:"id"`
	Order
	Schedule string `json:"schedule,omitempty"` // that fired it
	OwnCrawl string `json:"own_crawl,omitempty"`

	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	Lane   Lane   `json:"lane"`
	Place  int64  `json:"place"`
	Sweep  int64  `json:"sweep,omitempty"`  // that put it in this state
	Ending int64  `json:"ending,omitempty"` // its number among the jobs that have run and ended
	// Retried says that it is to try its crawl's failed requests again.
	Retried bool `json:"retried,omitempty"`
	// Namesake says that an earlier job of its spider has its id, and so the plain name for an items file.
	Namesake bool `json:"namesake,omitempty"`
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
	Crashes   int   `json:"crashes,omitempty"`
	CrashedAt int64 `json:"crashed_at,omitempty"`
	// Signals are for its process, in order. Cancelling says that one of them was meant to end it.
	Signals    []int `json:"signals,omitempty"`
	Cancelling bool  `json:"cancelling,omitempty"`
}

// Lane comes before priority in the order of the queue. Stores keep the numbers.
type Lane int

const (
	// Resumed jobs were running when their server stopped.
	Resumed Lane = iota
	// Ordinary jobs wait for a slot.
	Ordinary
	// Behind jobs wait for another job that is working their crawl.
	Behind
)

// SharesFiles reports whether another job has a log and an items file under the same name.
func (j *Job) SharesFiles(other *Job) bool {
	return other.Seq != j.Seq && other.ID == j.ID && other.Project == j.Project && other.Spider == j.Spider && len(other.Starts) > 0 && !other.Cleared
}

// CrawlName is that of the crawl that the job works.
func (j *Job) CrawlName() string {
	if j.Crawl != "" {
		return j.Crawl
	}
	return j.OwnCrawl
}

// Counts are how far a job has come.
type Counts struct {
	Pages   int64 `json:"pages"`
	Items   int64 `json:"items"`
	Failed  int64 `json:"failed"` // requests; for an egg, errors logged
	Pending int64 `json:"pending"`
}

// Report is what a job's process tells its server, in a file that it replaces now and then.
type Report struct {
	Counts
	// Final says that the process has reached its own end, and Reason why that is not a success.
	Final  bool   `json:"final"`
	Reason string `json:"reason"`
}

// The environment by which a process knows that it is a job.
const (
	ReportEnv = "DOGGED_JOB_REPORT"
	RetryEnv  = "DOGGED_JOB_RETRY"
	ItemsEnv  = "DOGGED_JOB_ITEMS"
)

// Update is news of a running job from its server.
type Update struct {
	Seq    int64
	PID    int
	Counts Counts
	// State is Running until the process ends. Then Pending means that it is to start again.
	State   State
	Crashed bool
	Reason  string
}

// Turn is one transaction of a server.
type Turn struct {
	Now     time.Time
	Updates []Update
	Free    int // slots
	Shares  Shares
	// Keep, unless zero, is how many finished jobs of each spider keep their files.
	Keep int
}

// Shares give the most slots that a project takes while another is waiting. The name "" stands for all the rest.
type Shares map[string]int

// Reached reports whether a project with so many jobs running has its share.
func (s Shares) Reached(project string, running int) bool {
	share, ok := s[project]
	if !ok {
		share = s[""]
	}
	return share > 0 && running >= share
}

// Duties are what a turn leaves for its server to do.
type Duties struct {
	Start   []*Job // in order
	Running []*Job // on any server, those in Start too
	Clear   []*Job // whose files are to go
}

// Server is a process that runs jobs.
type Server struct {
	ID    int64
	Node  string
	Slots int
}

// Tally counts a project's jobs by state.
type Tally [Dropped + 1]int64

// Finished is how many have run and ended.
func (t Tally) Finished() int64 { return t[Succeeded] + t[Failed] + t[Short] + t[Cancelled] }

// Overview is the queue as of one moment.
type Overview struct {
	Total    Tally
	Projects map[string]Tally
	Servers  []Server
	// Pending is in the order in which they would start, and Finished has the newest first.
	Pending, Running, Finished []*Job
}

// Refusal is an error that the caller's own request has caused.
type Refusal struct{ error }

// Refusef formats a [Refusal].
func Refusef(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }
